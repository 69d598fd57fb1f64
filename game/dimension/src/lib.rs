//! A whole dimension from the data packs of Java Edition 26.2: terrain, structures and features, as
//! stages of a pipeline. This crate has none of the game's data; bring its jar and its biome parameters.
//!
//! ```no_run
//! use chunkboard::{Pipeline, Pool};
//! use chunkboard_dimension::{Dimension, open_packs};
//!
//! let packs = open_packs(["server.jar"])?.biome_parameters("generated/reports")?;
//! let overworld = Dimension::new(&packs, "overworld")?;
//! let mut pipeline = Pipeline::builder("overworld");
//! let stages = overworld.add_stages(&mut pipeline);
//! let pool = Pool::new(pipeline.build()?)?;
//!
//! let chunk = pool.world(13579).get(stages.features, (0, 0))?;
//! println!("{} block entities", chunk.block_entities().count());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! In the game, what a chunk gets depends on which of its neighbours were decorated before it. Here that
//! order is fixed by their positions. [`Serial`] takes any order. `docs/features.md` has the rest.

mod chunk_set;
mod dimension;
mod plan;
mod serial;
mod stages;

pub use chunk_set::ChunkSet;
#[doc(hidden)]
pub use chunkboard_features::internal::Mods;
pub use chunkboard_features::{
    Event, Footprint, Heightmap, Journal, Level, Pos, SetOrder, Unfinished, What,
};
pub use chunkboard_structures::open_packs;
pub use dimension::{Dimension, Files};
pub use plan::{Plan, Progress};
pub use serial::{Serial, SerialError};
pub use stages::Stages;
