//! chunkboard's built-in generator: noise or flat terrain, biomes, caves, ores, trees, structures
//! and light, as stages of a pipeline.
//!
//! ```
//! use chunkboard::{Pipeline, Pool};
//! use chunkboard_worldgen::{Generator, Settings};
//!
//! let generator = Generator::new(Settings::default_preset())?;
//! let mut pipeline = Pipeline::builder("overworld");
//! let stages = generator.add_stages(&mut pipeline);
//! let pool = Pool::new(pipeline.build()?)?;
//!
//! let chunk = pool.world(42).get(stages.merge, (0, 0))?;
//! assert_eq!(chunk.block([0, -64, 0]).name(), "bedrock");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod biomes;
mod caves;
mod decorator;
mod edits;
mod features;
mod generator;
mod landscape;
mod lanes;
mod merge;
mod meshes;
mod noise;
mod ores;
mod placement;
mod queries;
mod relief;
mod rules;
pub mod settings;
mod stages;
mod tables;
mod template;
mod terrain;

pub use decorator::{Decorator, When};
pub use edits::BlockEdits;
pub use generator::{Generator, GeneratorBuilder};
pub use landscape::Landscape;
pub use lanes::Simd;
pub use meshes::MeshStages;
pub use noise::{Noise, Tile, position_hash};
pub use rules::Start;
pub use settings::{Settings, SettingsError};
pub use stages::Stages;
pub use template::Template;
pub use terrain::Terrain;
