//! Vines that hang from the leaves. Each side of each leaf draws whether it has one.

use super::decorator::{Decorator, Outline, Parts, Site, vines};
use crate::kinds::trees::settings::chance;
use crate::prelude::*;

const LONGEST: i32 = 5;

pub struct LeaveVine {
    probability: f32,
}

impl LeaveVine {
    pub(super) fn read(at: At<'_>) -> Result<Self> {
        Ok(Self { probability: chance(at, "probability")? })
    }
}

impl Decorator for LeaveVine {
    fn place(&self, site: &mut Site<'_, '_>, tree: &Parts<'_>) {
        let vines = vines();
        for leaf in tree.leaves(site.level) {
            for (side, vine) in vines {
                if site.random.float() >= self.probability {
                    continue;
                }
                for at in (0..LONGEST).map(|depth| leaf.beside(side).up(-depth)) {
                    if !site.level.is_air(at) {
                        break;
                    }
                    site.set(at, vine);
                }
            }
        }
    }

    fn footprint(&self, tree: Outline) -> Footprint {
        tree.leaves.moved(1).times(4 * LONGEST)
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn vines_hang_far_from_the_trunk() {
        for run in grown("tree_mega_jungle") {
            let vines = places(&run, "vine");
            assert!(vines.iter().any(|at| aside(*at) > 4 && vines.contains(&at.up(-4))));
        }
    }
}
