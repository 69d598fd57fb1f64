//! A ball of round layers, of which the top and the bottom one are smaller. It draws nothing.

use super::placer::{Crown, FoliagePlacer, Widest, fixed_height};
use crate::kinds::trees::growth::Growth;
use crate::prelude::*;

pub struct Fancy {
    height: i32,
}

impl Fancy {
    pub(super) fn read(at: At<'_>) -> Result<Self> {
        Ok(Self { height: fixed_height(at)? })
    }
}

impl FoliagePlacer for Fancy {
    fn height(&self, _: &mut Random, _: i32) -> i32 {
        self.height
    }

    fn place(&self, growth: &mut Growth<'_, '_>, crown: Crown) {
        for y in crown.downwards() {
            let is_end = y == crown.offset || y == crown.offset - crown.height;
            crown.layer(growth, y, crown.radius + i32::from(!is_end), |_, cell| {
                // In half blocks, to the cell's far corner.
                (2 * cell.x + 1).pow(2) + (2 * cell.z + 1).pow(2) > (2 * cell.radius).pow(2)
            });
        }
    }

    fn footprint(&self, widest: Widest) -> Footprint {
        Footprint::square(widest.radius, self.height + 1)
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn the_top_of_a_ball_is_a_cross() {
        for leaves in grown("tree_fancy").iter().map(leaves) {
            assert_eq!(count_at(&leaves, top(&leaves)), 5);
        }
    }
}
