//! An oak's crown, which widens every second layer from the top down. Each corner draws whether it
//! is left out.

use super::placer::{Crown, FoliagePlacer, Widest, fixed_height};
use crate::kinds::trees::growth::Growth;
use crate::prelude::*;

pub struct Blob {
    height: i32,
}

impl Blob {
    pub(super) fn read(at: At<'_>) -> Result<Self> {
        Ok(Self { height: fixed_height(at)? })
    }
}

impl FoliagePlacer for Blob {
    fn height(&self, _: &mut Random, _: i32) -> i32 {
        self.height
    }

    fn place(&self, growth: &mut Growth<'_, '_>, crown: Crown) {
        for y in crown.downwards() {
            let radius = (crown.full_radius() - 1 - y / 2).max(0);
            crown.layer(growth, y, radius, |random, cell| {
                cell.is_corner() && (random.below(2) == 0 || y == 0)
            });
        }
    }

    fn footprint(&self, widest: Widest) -> Footprint {
        Footprint::square(
            (widest.radius - 1 + (self.height - widest.offset) / 2).max(0),
            self.height + 1,
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn it_widens_every_second_layer() {
        for run in grown("tree") {
            assert_eq!(radii(&run), [1, 1, 2, 2]);
            assert_eq!(count_at(&leaves(&run), top(&leaves(&run))), 5);
        }
    }
}
