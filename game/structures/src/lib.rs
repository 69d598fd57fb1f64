//! The structures of Java Edition 26.2's data packs: where each starts, which pieces it has, how
//! those bend the ground, and their blocks.
//!
//! A structure belongs to one chunk, where it has its [`Start`], and consists of [`Piece`]s. A
//! [`Planner`] finds them without making a chunk:
//!
//! ```no_run
//! use chunkboard::Area;
//! use chunkboard_density::Generator;
//! use chunkboard_structures::{Structures, open_packs};
//!
//! let packs = open_packs(["server.jar"])?.biome_parameters("generated/reports")?;
//! let structures = Structures::new(&packs, &Generator::new(&packs, "overworld")?)?;
//! let mut planner = structures.planner(13579);
//! for site in planner.sites(Area::square((0, 0), 100), |name| name.contains("village")) {
//!     let start = planner.start(&site)?;
//!     println!("{} at {:?} has {} pieces", site.name(), site.position(), start.pieces().len());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Structures::add_stages`] declares the terrain with them, and [`Planner::place`] puts their blocks
//! into a chunk that is being decorated. `docs/structures.md` has the rest.

mod attempt;
mod bending;
mod bounds;
mod cache;
mod catalogue;
mod footprint;
mod jigsaw;
mod kinds;
mod name;
mod piece;
mod placement;
mod placing;
mod plan;
mod planner;
mod random;
mod reader;
mod references;
mod residents;
mod site;
mod stages;
mod start;
mod steps;
mod structure;
mod structures;
mod tags;
mod template;
#[cfg(test)]
mod testing;
mod world;

pub use bounds::Bounds;
pub use piece::Piece;
pub use plan::Extent;
pub use planner::Planner;
pub use references::Reference;
pub use site::Site;
pub use stages::Stages;
pub use start::Start;
pub use structures::{Structures, open_packs};
