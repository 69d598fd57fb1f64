//! Heights that are given from the bottom or the top.

use std::ops::RangeInclusive;

use crate::document::At;
use crate::error::Result;

/// No pack that the game loads names a y beyond these.
pub const YS: RangeInclusive<i32> = -4064..=4064;

/// The part of the world's height that has terrain.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// The lowest y.
    pub bottom: i32,
    /// How many layers it has.
    pub blocks: i32,
}

impl Span {
    /// The highest y.
    #[inline]
    pub fn top(self) -> i32 {
        self.bottom + self.blocks - 1
    }

    /// A y that is given outright, or from the bottom or the top.
    pub fn anchor(self, at: At<'_>) -> Result<i32> {
        let ways =
            [("absolute", 0, 1), ("above_bottom", self.bottom, 1), ("below_top", self.top(), -1)];
        let found = ways.into_iter().find_map(|(key, from, way)| Some((at.maybe(key)?, from, way)));
        let (number, from, way) =
            found.ok_or_else(|| at.expected("absolute, above_bottom or below_top"))?;
        Ok(from + way * number.int_in(YS)?)
    }
}
