//! Patches of other ground, such as podzol, around the base. Each of its lowest blocks has four,
//! and then draws five places of an 8×8, of which those on the rim get one too.

use super::decorator::{Decorator, Outline, Parts, Site};
use crate::kinds::trees::settings::provided;
use crate::prelude::*;

pub struct AlterGround {
    provider: Provider,
}

impl AlterGround {
    pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        Ok(Self { provider: Provider::read(reader, at.get("provider")?)? })
    }

    /// A 5×5 without its corners.
    fn patch(&self, site: &mut Site<'_, '_>, middle: Pos) {
        for x in -2_i32..=2 {
            for z in (-2_i32..=2).filter(|z| x.abs() + z.abs() < 4) {
                self.column(site, middle.offset(x, 0, z));
            }
        }
    }

    fn column(&self, site: &mut Site<'_, '_>, middle: Pos) {
        for y in (-3..=2).rev() {
            let at = middle.up(y);
            if let Some(state) = self.provider.optional_state(site.level, site.random, at) {
                return site.set(at, state);
            }
            if y < 0 && !site.level.is_air(at) {
                return;
            }
        }
    }
}

impl Decorator for AlterGround {
    fn place(&self, site: &mut Site<'_, '_>, tree: &Parts<'_>) {
        for base in tree.base(site.level) {
            for [x, z] in [[-1, -1], [2, -1], [-1, 2], [2, 2]] {
                self.patch(site, base.offset(x, 0, z));
            }
            for _ in 0..5 {
                let drawn = site.random.below(64);
                let [x, z] = [drawn % 8, drawn / 8];
                if x % 7 == 0 || z % 7 == 0 {
                    self.patch(site, base.offset(x - 3, 0, z - 3));
                }
            }
        }
    }

    fn footprint(&self, tree: Outline) -> Footprint {
        // A column has no more than one of the lowest logs, and one of the lowest roots.
        let bases = Footprint::square(tree.wood.writes, 2);
        provided(bases.moved(6), &self.provider).times(9 * 21 * 6)
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn the_ground_around_the_trunk_is_changed() {
        for run in grown("tree_mega_pine") {
            let podzol = places(&run, "podzol");
            assert!(podzol.len() > 60 && podzol.iter().all(|at| at.y == -1));
        }
    }
}
