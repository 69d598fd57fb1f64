//! A tree. It draws its height twice, then its crown's height and radius, and the lift of a trunk on
//! roots. If there is room, it places the roots, the trunk, a crown at each of the trunk's anchors, and
//! the decorations. Last, the leaves get their distances.

use super::decorators::{self, Decorators, Outline};
use super::distances::settle;
use super::foliage::{self, Foliage};
use super::growth::{Growth, Materials, in_set_order};
use super::roots::{self, Mangrove};
use super::settings::provided;
use super::size::Size;
use super::trunks::{self, Trunk};
use crate::prelude::*;

struct Tree {
    materials: Materials,
    trunk: Trunk,
    foliage: Foliage,
    roots: Option<Mangrove>,
    size: Size,
    decorators: Decorators,
    ignores_vines: bool,
    prevents_decay: Blocks,
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    let trunk = trunks::read(reader, at.get("trunk_placer")?)?;
    Ok(Box::new(Tree {
        materials: Materials::read(reader, at, trunk.placer.can_grow_through())?,
        trunk,
        foliage: foliage::read(at.get("foliage_placer")?)?,
        roots: at.maybe("root_placer").map(|placer| roots::read(reader, placer)).transpose()?,
        size: Size::read(at.get("minimum_size")?)?,
        decorators: decorators::read(reader, at.get("decorators")?)?,
        ignores_vines: at.or("ignore_vines", false, At::flag)?,
        prevents_decay: reader.tag("prevents_nearby_leaf_decay", at)?,
    }))
}

impl Tree {
    /// The height to which it may grow from `base`, if it may at all.
    fn room(&self, level: &Level<'_>, base: Pos, height: i32) -> Option<i32> {
        let is_obstacle = |block: Block| {
            !block.is_air()
                && (!self.materials.is_clear(block)
                    || !self.ignores_vines && block.is(block!("vine")))
        };
        let is_blocked = |y: &i32| {
            let radius = self.size.radius(height, *y);
            (-radius..=radius)
                .any(|z| (-radius..=radius).any(|x| is_obstacle(level.get(base.offset(x, *y, z)))))
        };
        let Some(blocked) = (0..=height + 1).find(is_blocked) else { return Some(height) };
        let clipped = blocked - 2;
        (clipped >= self.size.min_clipped_height?).then_some(clipped)
    }
}

impl Feature for Tree {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let full_height = self.trunk.height(random);
        let size = self.foliage.size(random, full_height);
        let base = origin.up(self.roots.as_ref().map_or(0, |roots| roots.lift(random)));
        if origin.y.min(base.y) <= level.min_y()
            || origin.y.max(base.y) + full_height > level.max_y()
        {
            return false;
        }
        let Some(height) = self.room(level, base, full_height) else { return false };

        let mut growth = Growth::new(level, random, &self.materials);
        if self.roots.as_ref().is_some_and(|roots| !roots.place(&mut growth, origin, base)) {
            return false;
        }
        for anchor in self.trunk.placer.place(&mut growth, base, height) {
            self.foliage.place(&mut growth, anchor, size);
        }
        let mut written = growth.written;
        if written.logs.is_empty() && written.leaves.is_empty() {
            return false;
        }

        written.logs = in_set_order(level, &written.logs);
        let decorations = self.decorators.place(level, random, &written);
        settle(level, &self.prevents_decay, &written, &decorations);
        true
    }

    fn footprint(&self) -> Footprint {
        let height = self.trunk.tallest();
        let spread = self.trunk.placer.spread(height);
        let logs = Footprint::square(spread.reach, height + 2);
        let roots = self.roots.as_ref().map_or(Footprint::default(), Mangrove::footprint);
        let leaves = self.foliage.footprint(height).moved(spread.reach).times(spread.anchors);
        let outline = Outline { wood: logs.and(roots), leaves };
        let whole = provided(logs, &self.materials.trunk)
            .or(provided(logs, &self.materials.soil))
            .and(provided(leaves, &self.materials.foliage))
            .and(roots)
            .and(self.decorators.footprint(outline));
        // The blocks beside it are reshaped, and look at those beside them.
        let edges = Footprint::square(whole.writes.saturating_add(1), height + 2);
        let room = Footprint::new(
            0,
            self.size.widest(),
            Footprint::square(self.size.widest(), height + 2).work,
        );
        whole.and(edges).and(room)
    }
}

#[cfg(test)]
mod tests {
    use super::super::samples::*;

    #[test]
    fn leaves_know_how_far_a_log_is() {
        for run in grown("tree") {
            assert_eq!(run.writes[&ORIGIN.below()], Block::DIRT);
            for leaf in leaves(&run) {
                let nearest = logs(&run).iter().map(|log| log.manhattan(leaf)).min().unwrap();
                let distance = i32::from(run.writes[&leaf].value::<u8>("distance").unwrap());
                assert!((nearest..7).contains(&distance), "{distance} at {leaf:?}");
            }
        }
    }

    #[test]
    fn an_obstacle_stops_a_tree_or_cuts_it_down() {
        let roofed = lawn().block(ORIGIN.up(3), "stone");
        assert!(
            roofed
                .runs("sample:tree", ORIGIN)
                .iter()
                .all(|run| !run.succeeded && run.writes.is_empty())
        );
        for run in lawn().block(ORIGIN.up(8), "stone").runs("sample:tree_fancy", ORIGIN) {
            assert!(run.succeeded && top(&logs(&run)) < 8);
        }
    }

    #[test]
    fn one_at_the_levels_edge_grows_what_is_inside() {
        for run in lawn().runs("sample:tree_fancy", Pos::new(31, 0, -16)) {
            assert!(run.succeeded && !leaves(&run).is_empty());
        }
    }
}
