//! A giant trunk with branches on its upper half. It draws the first branch's height, and for each
//! branch an angle and then the way down to the next.

use super::giant::Giant;
use super::placer::{Spread, TrunkPlacer};
use crate::kinds::trees::growth::{Anchor, Growth};
use crate::prelude::*;
use chunkboard_density::ground::turn;

pub struct MegaJungle;

impl TrunkPlacer for MegaJungle {
    fn place(&self, growth: &mut Growth<'_, '_>, base: Pos, height: i32) -> Vec<Anchor> {
        let mut anchors = Giant.place(growth, base, height);
        let mut y = height - 2 - growth.random.below(4);
        while y > height / 2 {
            let [sine, cosine] = turn(growth.random.float() * std::f32::consts::TAU);
            let branch = [0, 1, 2, 3, 4].map(|step| {
                let out = |share: f32| (1.5 + share * step as f32) as i32;
                base.offset(out(cosine), y - 3 + step / 2, out(sine))
            });
            for at in branch {
                growth.log(at);
            }
            anchors.push(Anchor { bonus: -2, ..Anchor::narrow(branch[4].at_y(base.y + y)) });
            y -= 2 + growth.random.below(4);
        }
        anchors
    }

    fn spread(&self, height: i32) -> Spread {
        Spread { reach: 5, anchors: 2 + height / 4 }
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn branches_leave_only_the_upper_part() {
        for logs in grown("tree_mega_jungle").iter().map(logs) {
            let lowest = logs.iter().filter(|at| aside(**at) > 1).map(|at| at.y).min();
            assert!(
                lowest.is_none_or(|y| y >= top(&logs) / 2 - 2)
                    && logs.len() as i32 > 4 * top(&logs) + 1
            );
        }
    }
}
