//! Boxes of blocks.

pub use chunkboard_features::Bounds;
pub(crate) use chunkboard_features::internal::{minus, plus};
