//! What the features share that try their luck at many places around the origin.

use crate::prelude::*;

/// Reads a positive number, which the game does not bound.
pub(super) fn read_size(at: At<'_>, limit: i32) -> Result<i32> {
    match at.int_in(1..=i32::MAX)? {
        size if size <= limit => Ok(size),
        size => Err(at.unsupported(format_args!("{size} is over the limit of {limit}"))),
    }
}

/// The difference of two draws below `bound`, so that it is most often near zero.
#[inline]
pub(super) fn stray(random: &mut Random, bound: i32) -> i32 {
    random.below(bound) - random.below(bound)
}

/// Whether exactly one of a block's six neighbours `counts`.
#[inline]
pub(super) fn touches_one(level: &Level<'_>, at: Pos, counts: impl Fn(Block) -> bool) -> bool {
    let touching = Direction::ALL.into_iter().filter(|side| counts(level.get(at.beside(*side))));
    touching.take(2).count() == 1
}
