//! What every trunk placer can do.

use crate::kinds::trees::growth::{Anchor, Growth};
use crate::prelude::*;

/// Bounds on one trunk.
pub struct Spread {
    /// How far along x or z its logs and anchors lie, with an anchor's width and bonus.
    pub reach: i32,
    pub anchors: i32,
}

pub trait TrunkPlacer: Send + Sync {
    /// Places the soil and the logs, and returns where crowns go.
    fn place(&self, growth: &mut Growth<'_, '_>, base: Pos, height: i32) -> Vec<Anchor>;

    /// Of a trunk that is no higher than this.
    fn spread(&self, height: i32) -> Spread;

    /// What its logs replace, besides what those of every tree do.
    fn can_grow_through(&self) -> Option<Blocks> {
        None
    }
}
