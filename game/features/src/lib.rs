//! The features of Java Edition 26.2's data packs: trees, ores, plants, lakes, geodes and the rest,
//! placed as the game places them.
//!
//! [`Features`] reads those of a dimension, and places one step of them at a time in a [`Level`], which
//! is a chunk and its eight neighbours. `chunkboard-dimension` runs that for whole worlds, with the
//! structures; start there. `docs/features.md` has the rest.

mod allowance;
mod blocks;
mod bounds;
mod changes;
#[allow(missing_docs)]
mod configured;
mod event;
#[allow(missing_docs)]
mod feature;
mod features;
mod fluids;
mod footprint;
mod heights;
mod journal;
mod kinds;
mod level;
mod limits;
mod order;
#[allow(missing_docs)]
mod placed;
mod placement;
mod pos;
mod pos_set;
#[allow(missing_docs)]
mod predicate;
mod prelude;
#[allow(missing_docs)]
mod provider;
#[allow(missing_docs)]
mod reader;
#[allow(missing_docs)]
mod rule_test;
mod saved;
mod schedule;
mod section;
mod state;
mod tags;
#[doc(hidden)]
pub mod template;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod unfinished;
mod world;

pub use bounds::Bounds;
pub use event::{Event, What};
pub use features::Features;
pub use footprint::Footprint;
pub use heights::Heightmap;
pub use journal::Journal;
pub use level::{Level, Random};
pub use pos::Pos;
pub use pos_set::SetOrder;
pub use unfinished::Unfinished;

/// What the crates for structures and dimensions build on. Not part of the stable API.
#[doc(hidden)]
pub mod internal {
    pub use crate::bounds::{minus, plus};
    pub use crate::changes::Changes;
    pub use crate::features::{FOLDERS, reader};
    pub use crate::level::Plot;
    pub use crate::prelude::*;
    pub use crate::saved::{spawner_data, write_loot};
    pub use crate::schedule::Mods;
    pub use crate::template;
}
