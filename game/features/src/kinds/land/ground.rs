//! Finding the ground under a feature's origin.

use crate::{Level, Pos};

/// The first block at or below `start` that is not air. The search ends two blocks above the bottom of
/// the world.
pub(super) fn ground_under(level: &Level<'_>, start: Pos) -> Pos {
    let mut at = start.at_y(start.y.min(level.max_y()));
    while at.y > level.min_y() + 2 && level.is_air(at) {
        at = at.below();
    }
    at
}
