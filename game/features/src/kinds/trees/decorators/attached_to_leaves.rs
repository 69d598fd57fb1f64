//! Blocks on the leaves that keep apart from each other, such as propagules. It shuffles the
//! leaves. Each draws a side, and unless that is too near an earlier block, whether it has one.

use super::decorator::{Decorator, Outline, Parts, Site};
use crate::kinds::trees::settings::{chance, directions, provided};
use crate::prelude::*;

pub struct AttachedToLeaves {
    probability: f32,
    provider: Provider,
    directions: Vec<Direction>,
    exclusion_radius_xz: i32,
    exclusion_radius_y: i32,
    required_empty_blocks: i32,
}

impl AttachedToLeaves {
    pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        Ok(Self {
            probability: chance(at, "probability")?,
            provider: Provider::read(reader, at.get("block_provider")?)?,
            directions: directions(at.get("directions")?)?,
            exclusion_radius_xz: at.get("exclusion_radius_xz")?.int_in(0..=16)?,
            exclusion_radius_y: at.get("exclusion_radius_y")?.int_in(0..=16)?,
            required_empty_blocks: at.get("required_empty_blocks")?.int_in(1..=16)?,
        })
    }

    fn excludes(&self, offset: Pos) -> bool {
        offset.y.abs() <= self.exclusion_radius_y
            && offset.x.abs().max(offset.z.abs()) <= self.exclusion_radius_xz
    }
}

impl Decorator for AttachedToLeaves {
    fn place(&self, site: &mut Site<'_, '_>, tree: &Parts<'_>) {
        let earlier = site.decorations.len();
        for leaf in site.shuffled(tree.leaves(site.level)) {
            let side = site.random.pick(&self.directions);
            let at = leaf.beside(side);
            if !site.decorations[earlier..].iter().any(|other| self.excludes(*other - at))
                && site.random.float() < self.probability
                && (1..=self.required_empty_blocks)
                    .all(|steps| site.level.is_air(leaf.towards(side, steps)))
            {
                site.provide(at, &self.provider);
            }
        }
    }

    fn footprint(&self, tree: Outline) -> Footprint {
        let outwards = i32::from(self.directions.iter().any(|side| side.axis() != Axis::Y));
        let looks =
            Footprint::new(0, tree.leaves.writes + outwards * self.required_empty_blocks, 0);
        provided(tree.leaves.moved(outwards), &self.provider)
            .or(looks)
            .times(self.required_empty_blocks)
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn they_hang_apart_from_each_other() {
        for run in grown("tree_bees") {
            let all = places(&run, "shroomlight");
            assert!(!all.is_empty() && all.iter().all(|at| run.writes[&at.above()].is_leaves()));
            assert!(
                all.iter()
                    .all(|at| all.iter().all(|other| at == other || at.manhattan(*other) > 1))
            );
        }
    }
}
