//! A flat crown of two layers, the upper a small square with four arms. It draws nothing.

use super::placer::{Crown, FoliagePlacer, Widest};
use crate::kinds::trees::growth::Growth;
use crate::prelude::*;

pub struct Acacia;

impl FoliagePlacer for Acacia {
    fn height(&self, _: &mut Random, _: i32) -> i32 {
        0
    }

    fn place(&self, growth: &mut Growth<'_, '_>, crown: Crown) {
        crown
            .layer(growth, crown.offset - 1, crown.full_radius(), |_, cell| cell.is_outer_corner());
        for radius in [crown.radius - 1, crown.full_radius() - 1] {
            crown.layer(growth, crown.offset, radius, |_, cell| {
                cell.x.max(cell.z) > 1 && cell.x.min(cell.z) > 0
            });
        }
    }

    fn footprint(&self, widest: Widest) -> Footprint {
        Footprint::square(widest.radius, 3)
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn its_top_is_a_square_with_arms() {
        let tops = grown("tree_acacia")
            .iter()
            .map(leaves)
            .map(|all| count_at(&all, top(&all)))
            .collect::<Vec<_>>();
        assert!(tops.contains(&13) && tops.iter().all(|count| *count >= 9), "{tops:?}");
    }
}
