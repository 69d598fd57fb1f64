//! The floor and the ceiling of the open stretch of a column.

use crate::prelude::*;

/// The y of the block at each end, if there is one.
#[derive(Clone, Copy)]
pub struct Gap {
    pub floor: Option<i32>,
    pub ceiling: Option<i32>,
}

/// Whether it is air or the block water.
#[inline]
pub fn is_open(block: Block) -> bool {
    block.is_air() || block.is(Block::WATER)
}

impl Gap {
    /// The one that `from` lies within, if any. An end is less than `range` away, and passes `is_end`.
    pub fn around(
        level: &Level<'_>,
        from: Pos,
        range: i32,
        is_within: impl Fn(Block) -> bool,
        is_end: impl Fn(Block) -> bool,
    ) -> Option<Self> {
        let end = |step: i32| {
            let mut ys = (1..range).map(|distance| from.y + step * distance);
            let y = ys.find(|&y| !is_within(level.get(from.at_y(y))))?;
            is_end(level.get(from.at_y(y))).then_some(y)
        };
        is_within(level.get(from)).then(|| Self { floor: end(-1), ceiling: end(1) })
    }

    /// How many blocks lie between its ends, if it has both.
    pub fn height(self) -> Option<i32> {
        Some(self.ceiling? - self.floor? - 1)
    }
}
