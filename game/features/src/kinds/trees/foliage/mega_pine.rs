//! A tall cone of discs, from the bottom up, in which some at even heights jut out. It draws
//! nothing.

use super::placer::{Crown, FoliagePlacer, Widest};
use crate::kinds::trees::growth::Growth;
use crate::prelude::*;

pub struct MegaPine {
    crown_height: Ints,
}

impl MegaPine {
    pub(super) fn read(at: At<'_>) -> Result<Self> {
        Ok(Self { crown_height: Ints::read_in(at.get("crown_height")?, 0..=24)? })
    }
}

impl FoliagePlacer for MegaPine {
    fn height(&self, random: &mut Random, _: i32) -> i32 {
        self.crown_height.draw(random)
    }

    fn place(&self, growth: &mut Growth<'_, '_>, crown: Crown) {
        let mut previous = 0;
        for y in crown.offset - crown.height..=crown.offset {
            // A crown of no height divides by zero, which gives 0 or the lowest number.
            let flare = (-y as f32 / crown.height as f32 * 3.5).floor() as i32;
            let radius = crown.full_radius().saturating_add(flare);
            let juts = y < 0 && radius == previous && (crown.anchor.at.y + y) % 2 == 0;
            crown.layer(growth, y, radius + i32::from(juts), |_, cell| cell.is_outside_disc());
            previous = radius;
        }
    }

    fn footprint(&self, widest: Widest) -> Footprint {
        Footprint::square((widest.radius + 4).min(6), self.crown_height.most() + 1)
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn it_widens_with_layers_that_jut_out() {
        for radii in grown("tree_mega_pine").iter().map(radii) {
            assert!(
                radii[0] == 1 && radii[radii.len() - 1] == 4 && !radii.is_sorted(),
                "{radii:?}"
            );
        }
    }
}
