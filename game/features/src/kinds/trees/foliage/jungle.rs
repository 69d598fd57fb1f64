//! Discs that widen from the top down. Around a narrow anchor it draws whether there are two or
//! three.

use super::placer::{Crown, FoliagePlacer, Widest, fixed_height};
use crate::kinds::trees::growth::Growth;
use crate::prelude::*;

pub struct Jungle {
    height: i32,
}

impl Jungle {
    pub(super) fn read(at: At<'_>) -> Result<Self> {
        Ok(Self { height: fixed_height(at)? })
    }
}

impl FoliagePlacer for Jungle {
    fn height(&self, _: &mut Random, _: i32) -> i32 {
        self.height
    }

    fn place(&self, growth: &mut Growth<'_, '_>, crown: Crown) {
        let height = if crown.anchor.is_wide { crown.height } else { 1 + growth.random.below(2) };
        for y in (Crown { height, ..crown }).downwards() {
            crown.layer(growth, y, crown.full_radius() + 1 - y, |_, cell| cell.is_outside_disc());
        }
    }

    fn footprint(&self, widest: Widest) -> Footprint {
        let height = self.height.max(2);
        Footprint::square((widest.radius + 1 + height - widest.offset).clamp(0, 6), height + 1)
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn its_discs_widen_downwards() {
        assert!(grown("tree_mega_jungle").iter().all(|run| radii(run)[..2] == [4, 5]));
    }
}
