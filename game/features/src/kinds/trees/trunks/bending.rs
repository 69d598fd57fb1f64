//! A trunk that bends over at its top, as an azalea's, with a crown at each of its upper logs. It
//! draws its heading before the soil, then for each layer whether the bend starts, and last the
//! length of the level part.

use super::placer::{Spread, TrunkPlacer};
use crate::kinds::trees::growth::{Anchor, Growth};
use crate::prelude::*;

pub struct Bending {
    min_height_for_leaves: i32,
    bend_length: Ints,
}

impl Bending {
    pub(super) fn read(at: At<'_>) -> Result<Self> {
        Ok(Self {
            min_height_for_leaves: at
                .or("min_height_for_leaves", 1, |value| value.int_in(1..=i32::MAX))?,
            bend_length: Ints::read_in(at.get("bend_length")?, 1..=64)?,
        })
    }
}

impl TrunkPlacer for Bending {
    fn place(&self, growth: &mut Growth<'_, '_>, base: Pos, height: i32) -> Vec<Anchor> {
        let heading = growth.heading();
        growth.soil_under(base);
        let mut anchors = Vec::new();
        let mut at = base;
        for y in 0..height {
            if y + 2 >= height + growth.random.below(2) {
                at = at.beside(heading);
            }
            growth.log(at);
            if y >= self.min_height_for_leaves {
                anchors.push(Anchor::narrow(at));
            }
            at = at.above();
        }
        for _ in 0..=self.bend_length.draw(growth.random) {
            growth.log(at);
            anchors.push(Anchor::narrow(at));
            at = at.beside(heading);
        }
        anchors
    }

    fn spread(&self, height: i32) -> Spread {
        Spread { reach: 2 + self.bend_length.most(), anchors: height + self.bend_length.most() + 1 }
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn its_top_is_level_and_off_its_base() {
        for logs in grown("tree_bending").iter().map(logs) {
            let top = top(&logs);
            assert!((3..=4).contains(&count_at(&logs, top)));
            assert!(logs.iter().all(|at| at.y < top || aside(*at) > 0));
        }
    }
}
