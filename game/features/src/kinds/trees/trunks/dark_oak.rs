//! A trunk of 2×2 that leans near its top, with stubs around it. It draws the heading, height and
//! length of its lean. After its logs, each of the 12 columns around the base draws whether it has
//! a stub, and how long.

use super::placer::{Spread, TrunkPlacer};
use crate::kinds::trees::growth::{Anchor, Growth};
use crate::prelude::*;

pub struct DarkOak {
    leaves: Blocks,
}

impl DarkOak {
    pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        Ok(Self { leaves: reader.tag("leaves", at)? })
    }
}

impl TrunkPlacer for DarkOak {
    fn place(&self, growth: &mut Growth<'_, '_>, base: Pos, height: i32) -> Vec<Anchor> {
        growth.wide_soil_under(base);
        let heading = growth.heading();
        let bend = (height - growth.random.below(4)).max(0);
        let lean = 2 - growth.random.below(3);
        let stem = |y: i32| base.up(y).towards(heading, (y + 1 - bend).clamp(0, lean));
        for at in (0..height).map(stem) {
            let block = growth.level.get(at);
            if block.is_air() || self.leaves.contains(block) {
                for [x, z] in [[0, 0], [1, 0], [0, 1], [1, 1]] {
                    growth.log(at.offset(x, 0, z));
                }
            }
        }

        let mut anchors = vec![Anchor::wide(stem(height - 1))];
        for x in -1..=2 {
            for z in -1..=2 {
                let is_trunk = (0..=1).contains(&x) && (0..=1).contains(&z);
                if is_trunk || growth.random.below(3) != 0 {
                    continue;
                }
                let top = base.offset(x, height - 1, z);
                for depth in 1..=2 + growth.random.below(3) {
                    growth.log(top.up(-depth));
                }
                anchors.push(Anchor::narrow(top));
            }
        }
        anchors
    }

    fn spread(&self, _: i32) -> Spread {
        Spread { reach: 3, anchors: 13 }
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn stubs_hang_beside_a_wide_trunk() {
        let all: Vec<_> = grown("tree_dark_oak").iter().map(logs).collect();
        assert!(all.iter().all(|logs| count_at(logs, 0) == 4 && count_at(logs, top(logs)) == 4));
        assert!(all.iter().any(|logs| count_at(logs, top(logs) - 1) > 4));
    }
}
