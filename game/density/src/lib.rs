//! Minecraft's own terrain, from the data packs of Java Edition 26.2, as stages of a pipeline: biomes,
//! noise with aquifers and ore veins, surface rules and carvers. The packs' features are not made;
//! `chunkboard-structures` adds the ground that their structures bend. This crate has none of the game's data; bring its jar and its biome parameters.
//!
//! ```no_run
//! use chunkboard::{Pipeline, Pool};
//! use chunkboard_density::{Generator, Packs};
//!
//! let packs = Packs::open(["server.jar"])?.biome_parameters("generated/reports")?;
//! let generator = Generator::new(&packs, "overworld")?;
//! let mut pipeline = Pipeline::builder("overworld");
//! let stages = generator.add_stages(&mut pipeline);
//! let pool = Pool::new(pipeline.build()?)?;
//!
//! let chunk = pool.world(13579).get(stages.carvers, (0, 0))?;
//! assert_eq!(chunk.block([0, -64, 0]).name(), "bedrock");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bands;
#[cfg(test)]
mod checks;
mod compile;
mod error;
mod generator;
#[doc(hidden)]
pub mod ground;
mod interpreter;
mod math;
mod model;
mod noise;
mod packs;
mod seeded;
mod stages;
mod terrain;
mod tuning;

pub use chunkboard_pack::{Dimension, ErrorKind, Source};
pub use error::PackError;
pub use generator::Generator;
pub use packs::Packs;
pub use stages::Stages;
#[doc(hidden)]
pub use tuning::Optimisation;
