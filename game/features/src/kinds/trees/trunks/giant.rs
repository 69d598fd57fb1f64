//! A trunk of 2×2 whose top layer is one log. It draws nothing.

use super::placer::{Spread, TrunkPlacer};
use crate::kinds::trees::growth::{Anchor, Growth};
use crate::prelude::*;

pub struct Giant;

impl TrunkPlacer for Giant {
    fn place(&self, growth: &mut Growth<'_, '_>, base: Pos, height: i32) -> Vec<Anchor> {
        growth.wide_soil_under(base);
        for y in 0..height {
            growth.log(base.up(y));
            if y < height - 1 {
                for [x, z] in [[1, 0], [1, 1], [0, 1]] {
                    growth.log(base.offset(x, y, z));
                }
            }
        }
        vec![Anchor::wide(base.up(height))]
    }

    fn spread(&self, _: i32) -> Spread {
        Spread { reach: 1, anchors: 1 }
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn each_layer_but_the_top_has_four_logs() {
        for logs in grown("tree_mega_pine").iter().map(logs) {
            assert_eq!(logs.len() as i32, 4 * top(&logs) + 1);
        }
    }
}
