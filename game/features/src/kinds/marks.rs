//! Marks for what stood on a block that has been replaced.

use crate::prelude::*;

/// The two blocks above it, up to the first air: sand there may have to fall, or a plant to break.
pub(super) fn mark_above(level: &mut Level<'_>, ground: Pos) {
    for at in [ground.up(1), ground.up(2)] {
        if level.is_air(at) {
            break;
        }
        level.mark(at);
    }
}
