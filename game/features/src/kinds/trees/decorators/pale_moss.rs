//! A patch of pale moss at the base, and strands that hang from logs and leaves. It shuffles the
//! logs to pick a lowest one, and draws whether that gets the patch. Then each log and each leaf
//! draws whether it has a strand, and each block of a strand whether it is the last.

use super::decorator::{Decorator, Outline, Parts, Site};
use crate::kinds::trees::settings::chance;
use crate::prelude::*;
use crate::reader::CONFIGURED;

const PATCH: &str = "minecraft:pale_moss_patch";

fn hang_strands(site: &mut Site<'_, '_>, holders: &[Pos], probability: f32) {
    for holder in holders {
        let mut at = holder.below();
        if site.random.float() >= probability || !site.level.is_air(at) {
            continue;
        }
        while site.level.is_air(at.below()) && site.random.float() >= 0.5 {
            site.set(at, block!("pale_hanging_moss[tip=false]"));
            at = at.below();
        }
        site.set(at, block!("pale_hanging_moss[tip=true]"));
    }
}

pub struct PaleMoss {
    leaves_probability: f32,
    trunk_probability: f32,
    ground_probability: f32,
    /// As in the game, there is none if no pack has it.
    patch: Option<Arc<Configured>>,
}

impl PaleMoss {
    pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let has_patch = reader.library.has(CONFIGURED, PATCH);
        Ok(Self {
            leaves_probability: chance(at, "leaves_probability")?,
            trunk_probability: chance(at, "trunk_probability")?,
            ground_probability: chance(at, "ground_probability")?,
            patch: has_patch.then(|| Configured::named(reader, PATCH, at)).transpose()?,
        })
    }
}

impl Decorator for PaleMoss {
    fn place(&self, site: &mut Site<'_, '_>, tree: &Parts<'_>) {
        let Some(lowest) = site.shuffled(&tree.logs).into_iter().min_by_key(|log| log.y) else {
            return;
        };
        if site.random.float() < self.ground_probability
            && let Some(patch) = &self.patch
        {
            patch.place(site.level, site.random, lowest.above());
        }
        hang_strands(site, &tree.logs, self.trunk_probability);
        hang_strands(site, tree.leaves(site.level), self.leaves_probability);
    }

    fn footprint(&self, tree: Outline) -> Footprint {
        let patch = self.patch.as_deref().map_or(Footprint::default(), Configured::footprint);
        tree.wood.and(tree.leaves).times(2).and(patch.moved(tree.wood.writes))
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn each_strand_ends_in_a_tip() {
        for run in grown("tree_dark_oak") {
            let moss = places(&run, "pale_hanging_moss");
            assert!(!moss.is_empty());
            assert!(moss.iter().all(|at| run.writes[at].flag("tip") != moss.contains(&at.below())));
        }
    }
}
