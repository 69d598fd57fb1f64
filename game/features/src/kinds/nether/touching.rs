//! The test by which glowstone and wart grow outwards, a block at a time.

use crate::prelude::*;

/// Whether exactly one of a block's six neighbours `counts`.
#[inline]
pub(super) fn touches_one(level: &Level<'_>, at: Pos, counts: impl Fn(Block) -> bool) -> bool {
    let touching = Direction::ALL.into_iter().filter(|side| counts(level.get(at.beside(*side))));
    touching.take(2).count() == 1
}
