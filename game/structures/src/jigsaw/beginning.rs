//! A jigsaw structure before it is assembled.

use std::sync::Arc;

use chunkboard_pack::random::Legacy;
use chunkboard_voxel::Rotation;

use super::alias::Resolved;
use super::element::Element;
use crate::Bounds;

/// What assembly needs of a structure's settings.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    /// How many pieces from the first the pools are still used. One step further, only their fallbacks are.
    pub(super) depth: i32,
    /// Whether a low piece keeps room above it for what may be attached within it.
    pub(super) keeps_headroom: bool,
    pub(super) ignores_waterlogging: bool,
}

/// A jigsaw structure of which only the first piece is known.
pub(crate) struct Beginning {
    pub(super) rules: Rules,
    pub(super) element: Arc<Element>,
    pub(super) position: [i32; 3],
    pub(super) rotation: Rotation,
    pub(super) bounds: Bounds,
    /// Where the other pieces must lie, unless they lie within the first.
    pub(super) room: Bounds,
    pub(super) aliases: Resolved,
    pub(super) random: Legacy,
}

impl Beginning {
    /// No piece will lie outside it.
    pub fn reach(&self) -> Bounds {
        self.room.union(self.bounds)
    }
}
