//! A round crown from the top down, with leaves that hang from its two lowest layers. Cells near
//! the corners draw whether they are holes, and first so does the rim of the widest low layer.
//! After each of those two layers, each leaf on its rim draws whether one hangs from it, and then a
//! second.

use super::placer::{Cell, Crown, FoliagePlacer, Widest};
use crate::kinds::trees::growth::{Anchor, Growth};
use crate::kinds::trees::settings::chance;
use crate::prelude::*;

pub struct Cherry {
    height: Ints,
    rim_hole_chance: f32,
    corner_hole_chance: f32,
    /// Of the first leaf that hangs, and of the second.
    hanging_chances: [f32; 2],
}

impl Cherry {
    pub(super) fn read(at: At<'_>) -> Result<Self> {
        Ok(Self {
            height: Ints::read_in(at.get("height")?, 4..=16)?,
            rim_hole_chance: chance(at, "wide_bottom_layer_hole_chance")?,
            corner_hole_chance: chance(at, "corner_hole_chance")?,
            hanging_chances: [
                chance(at, "hanging_leaves_chance")?,
                chance(at, "hanging_leaves_extension_chance")?,
            ],
        })
    }

    fn omits(&self, random: &mut Random, cell: Cell) -> bool {
        let is_on_rim = cell.offset.y == -1 && cell.x.max(cell.z) == cell.radius;
        if is_on_rim && random.float() < self.rim_hole_chance {
            return true;
        }
        if cell.radius <= 2 {
            return cell.is_corner() && random.float() < self.corner_hole_chance;
        }
        cell.is_corner()
            || cell.x + cell.z > 2 * cell.radius - 2 && random.float() < self.corner_hole_chance
    }

    /// Goes along the east, south, west and north sides of a layer.
    fn fringe(&self, growth: &mut Growth<'_, '_>, anchor: Anchor, y: i32, radius: i32) {
        let far = radius + i32::from(anchor.is_wide);
        let starts = [[far, radius], [-radius, far], [-radius, -radius], [radius, -radius]];
        for ([x, z], heading) in starts.into_iter().zip(Direction::COMPASS) {
            for step in 0..radius + far {
                let rim = anchor.at.offset(x, y, z).towards(heading, step);
                if growth.has_leaf(rim) {
                    self.hang(growth, rim, anchor.at.below());
                }
            }
        }
    }

    /// None hangs so far from `log` that it would decay.
    fn hang(&self, growth: &mut Growth<'_, '_>, rim: Pos, log: Pos) {
        for (depth, chance) in (1..).zip(self.hanging_chances) {
            let at = rim.up(-depth);
            if at.manhattan(log) >= 7 || growth.random.float() > chance || !growth.leaf(at) {
                break;
            }
        }
    }
}

impl FoliagePlacer for Cherry {
    fn height(&self, random: &mut Random, _: i32) -> i32 {
        self.height.draw(random)
    }

    fn place(&self, growth: &mut Growth<'_, '_>, crown: Crown) {
        let anchor = Anchor { at: crown.anchor.at.up(crown.offset), ..crown.anchor };
        let crown = Crown { anchor, offset: 0, ..crown };
        for y in (-2..=crown.height - 3).rev() {
            let inset = if y == -2 { 1 } else { (y + 5 - crown.height).max(0) };
            let radius = crown.full_radius() - 1 - inset;
            crown.layer(growth, y, radius, |random, cell| self.omits(random, cell));
            if y < 0 {
                self.fringe(growth, anchor, y, radius);
            }
        }
    }

    fn footprint(&self, widest: Widest) -> Footprint {
        Footprint::square((widest.radius - 1).max(0), self.height.most() + 2)
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn a_few_leaves_hang_below_it() {
        for run in grown("tree_cherry") {
            let leaves = leaves(&run);
            let lowest = leaves.iter().map(|at| at.y).min().unwrap();
            assert!(top(&leaves) - lowest >= 5 && count_at(&leaves, lowest) < 21);
        }
    }
}
