//! What every type of feature can do.

use crate::{Footprint, Level, Pos, Random};

/// A type of feature with its settings.
pub trait Feature: Send + Sync {
    /// Whether it succeeded, as the game counts that.
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool;

    fn footprint(&self) -> Footprint;
}
