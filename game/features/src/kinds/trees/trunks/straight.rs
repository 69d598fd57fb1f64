//! One column of logs, with a crown on top. It draws nothing.

use super::placer::{Spread, TrunkPlacer};
use crate::kinds::trees::growth::{Anchor, Growth};
use crate::prelude::*;

pub struct Straight;

impl TrunkPlacer for Straight {
    fn place(&self, growth: &mut Growth<'_, '_>, base: Pos, height: i32) -> Vec<Anchor> {
        growth.soil_under(base);
        for y in 0..height {
            growth.log(base.up(y));
        }
        vec![Anchor::narrow(base.up(height))]
    }

    fn spread(&self, _: i32) -> Spread {
        Spread { reach: 0, anchors: 1 }
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn it_is_one_column_of_the_drawn_height() {
        for run in grown("tree") {
            let logs = logs(&run);
            assert!((5..=8).contains(&logs.len()) && logs.iter().all(|at| aside(*at) == 0));
        }
    }
}
