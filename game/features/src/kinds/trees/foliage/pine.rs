//! A cone whose lowest layer is drawn in. The tree draws a wider one the more of its trunk is bare;
//! a crown draws nothing.

use super::placer::{Crown, FoliagePlacer, Widest};
use crate::kinds::trees::growth::Growth;
use crate::prelude::*;

pub struct Pine {
    height: Ints,
}

impl Pine {
    pub(super) fn read(at: At<'_>) -> Result<Self> {
        Ok(Self { height: Ints::read_in(at.get("height")?, 0..=24)? })
    }
}

impl FoliagePlacer for Pine {
    fn height(&self, random: &mut Random, _: i32) -> i32 {
        self.height.draw(random)
    }

    fn extra_radius(&self, random: &mut Random, bare_height: i32) -> i32 {
        random.between(0, bare_height.max(0))
    }

    fn place(&self, growth: &mut Growth<'_, '_>, crown: Crown) {
        let mut radius = 0;
        for y in crown.downwards() {
            crown.layer(growth, y, radius, |_, cell| cell.is_outer_corner());
            if radius > 0 && y == crown.offset - crown.height + 1 {
                radius -= 1;
            } else if radius < crown.full_radius() {
                radius += 1;
            }
        }
    }

    fn footprint(&self, widest: Widest) -> Footprint {
        let radius = widest.radius + (widest.tree_height - self.height.least()).max(0);
        Footprint::square(radius.min(self.height.most()), self.height.most() + 1)
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn it_is_a_cone_but_for_its_lowest_layer() {
        for mut radii in grown("tree_pine").iter().map(radii) {
            let lowest = radii.pop().unwrap();
            assert!(radii[0] == 0 && radii.is_sorted() && radii.last() == Some(&(lowest + 1)));
        }
    }
}
