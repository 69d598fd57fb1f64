//! Templates: the structure files that pieces and some features are made from.
//!
//! [`Template::place`] takes a [`Pose`], which says where and how turned, and [`Settings`], which have
//! the clip and the [`Processor`]s. Those change or drop each block before any is written.

mod contents;
mod data;
mod entities;
mod file;
mod liquids;
mod placing;
mod pose;
mod processor;
mod processors;
#[cfg(test)]
pub(crate) mod sample;

pub use data::{holds_loot, write_json};
pub use file::{Survey, Template};
pub use placing::Settings;
pub use pose::Pose;
pub use processor::Processor;
pub use processors::{
    BlackstoneReplace, BlockAge, BlockIgnore, BlockRot, Capped, Gravity, JigsawReplacement,
    LavaSubmergedBlock, Processors, ProtectedBlocks, Rule, Rules,
};
