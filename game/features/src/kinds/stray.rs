//! Offsets that are most often near zero.

use crate::prelude::*;

/// The difference of two draws below `bound`.
#[inline]
pub(super) fn stray(random: &mut Random, bound: i32) -> i32 {
    random.below(bound) - random.below(bound)
}
