//! A trunk that leans near its top, and mostly has a fork with a second crown, as an acacia's. It
//! draws the heading, height and length of its lean, and after its logs the same of the fork.

use super::placer::{Spread, TrunkPlacer};
use crate::kinds::trees::growth::{Anchor, Growth};
use crate::prelude::*;

pub struct Forking;

impl TrunkPlacer for Forking {
    fn place(&self, growth: &mut Growth<'_, '_>, base: Pos, height: i32) -> Vec<Anchor> {
        growth.soil_under(base);
        let heading = growth.heading();
        let bend = height - growth.random.below(4) - 1;
        let lean = 3 - growth.random.below(3);
        let mut anchors = Vec::with_capacity(2);
        let stem =
            (0..height).map(|y| base.up(y).towards(heading, (y + 1 - bend.max(0)).clamp(0, lean)));
        anchors.extend(limb(growth, stem).map(|at| Anchor { bonus: 1, ..Anchor::narrow(at) }));

        let other = growth.heading();
        if other != heading {
            let start = bend - growth.random.below(2) - 1;
            let end = height.min(start + 1 + growth.random.below(3));
            let fork =
                (start.max(1)..end).zip(1..).map(|(y, steps)| base.up(y).towards(other, steps));
            anchors.extend(limb(growth, fork).map(Anchor::narrow));
        }
        anchors
    }

    fn spread(&self, _: i32) -> Spread {
        Spread { reach: 4, anchors: 2 }
    }
}

/// Tries some logs. If any has room, the crown goes in the last one's column, just above the highest
/// that had.
fn limb(growth: &mut Growth<'_, '_>, logs: impl Iterator<Item = Pos>) -> Option<Pos> {
    let mut crown: Option<Pos> = None;
    for at in logs {
        crown = if growth.log(at) { Some(at.above()) } else { crown.map(|lower| at.at_y(lower.y)) };
    }
    crown
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn it_leans_and_often_forks() {
        let all: Vec<_> = grown("tree_acacia").iter().map(logs).collect();
        assert!(all.iter().all(|logs| logs.iter().any(|at| aside(*at) > 0)));
        assert!(all.iter().any(|logs| logs.len() as i32 > top(logs) + 1));
    }
}
