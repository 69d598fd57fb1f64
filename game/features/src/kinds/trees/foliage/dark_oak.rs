//! A broad crown of three layers around a wide anchor, which then draws whether it has a cap.
//! Around a narrow anchor it has two, and draws nothing.

use super::placer::{Crown, FoliagePlacer, Widest};
use crate::kinds::trees::growth::Growth;
use crate::prelude::*;

pub struct DarkOak;

impl FoliagePlacer for DarkOak {
    fn height(&self, _: &mut Random, _: i32) -> i32 {
        4
    }

    fn place(&self, growth: &mut Growth<'_, '_>, crown: Crown) {
        let Crown { radius, offset, .. } = crown;
        if !crown.anchor.is_wide {
            crown.layer(growth, offset - 1, radius + 2, |_, cell| cell.is_corner());
            crown.layer(growth, offset, radius + 1, |_, _| false);
            return;
        }
        crown.layer(growth, offset - 1, radius + 2, |_, _| false);
        crown.layer(growth, offset, radius + 3, |_, cell| {
            // As in the game, the east and the south have two such rows.
            cell.offset.x.abs() >= cell.radius && cell.offset.z.abs() >= cell.radius
        });
        crown
            .layer(growth, offset + 1, radius + 2, |_, cell| cell.x + cell.z > 2 * cell.radius - 2);
        if growth.random.flag() {
            crown.layer(growth, offset + 2, radius, |_, _| false);
        }
    }

    fn footprint(&self, widest: Widest) -> Footprint {
        Footprint::square(widest.radius + 3, 4)
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn only_some_have_a_cap() {
        let tops = grown("tree_dark_oak")
            .iter()
            .map(leaves)
            .map(|all| count_at(&all, top(&all)))
            .collect::<Vec<_>>();
        assert!(
            tops.contains(&4)
                && tops.contains(&24)
                && tops.iter().all(|count| [4, 24].contains(count))
        );
    }
}
