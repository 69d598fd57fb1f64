//! Tiers that each widen downwards, and each further than the last. It draws the radius of its top
//! layer.

use super::placer::{Crown, FoliagePlacer, Widest};
use crate::kinds::trees::growth::Growth;
use crate::prelude::*;

pub struct Spruce {
    /// How much of the trunk is bare.
    trunk_height: Ints,
}

impl Spruce {
    pub(super) fn read(at: At<'_>) -> Result<Self> {
        Ok(Self { trunk_height: Ints::read_in(at.get("trunk_height")?, 0..=24)? })
    }
}

impl FoliagePlacer for Spruce {
    fn height(&self, random: &mut Random, tree_height: i32) -> i32 {
        (tree_height - self.trunk_height.draw(random)).max(4)
    }

    fn place(&self, growth: &mut Growth<'_, '_>, crown: Crown) {
        let mut radius = growth.random.below(2);
        let mut tier_radius = 1;
        let mut restart = 0;
        for y in (-crown.height..=crown.offset).rev() {
            crown.layer(growth, y, radius, |_, cell| cell.is_outer_corner());
            if radius < tier_radius {
                radius += 1;
            } else {
                radius = std::mem::replace(&mut restart, 1);
                tier_radius = (tier_radius + 1).min(crown.full_radius());
            }
        }
    }

    fn footprint(&self, widest: Widest) -> Footprint {
        Footprint::square(widest.radius.max(1), widest.tree_height + 21)
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn it_narrows_again_below_a_tier() {
        for radii in grown("tree_spruce").iter().map(radii) {
            assert!(radii.contains(&2) && !radii.is_sorted(), "{radii:?}");
        }
    }
}
