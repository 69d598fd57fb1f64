//! Four roots that arch from a lifted trunk to the ground. All are planned before any is written: north,
//! east, south and west, each depth first, with a draw or two for each step near the trunk. Then each
//! block that is not in mud draws whether something lies on it.

use crate::kinds::trees::growth::Growth;
use crate::kinds::trees::settings::{chance, provided};
use crate::prelude::*;

pub struct Mangrove {
    trunk_offset: Ints,
    roots: Provider,
    cover: Option<Cover>,
    can_grow_through: Blocks,
    mud: Blocks,
    muddy_roots: Provider,
    max_width: i32,
    max_length: usize,
    skew_chance: f32,
}

/// What may lie on a root.
struct Cover {
    provider: Provider,
    chance: f32,
}

/// One root, before it is written.
struct Plan {
    base: Pos,
    heading: Direction,
    blocks: Vec<Pos>,
}

impl Cover {
    fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        Ok(Self {
            provider: Provider::read(reader, at.get("above_root_provider")?)?,
            chance: chance(at, "above_root_placement_chance")?,
        })
    }
}

impl Mangrove {
    pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let own = at.get("mangrove_root_placement")?;
        Ok(Self {
            trunk_offset: Ints::read(at.get("trunk_offset_y")?)?,
            roots: Provider::read(reader, at.get("root_provider")?)?,
            cover: at
                .maybe("above_root_placement")
                .map(|cover| Cover::read(reader, cover))
                .transpose()?,
            can_grow_through: reader.blocks(own.get("can_grow_through")?)?,
            mud: reader.blocks(own.get("muddy_roots_in")?)?,
            muddy_roots: Provider::read(reader, own.get("muddy_roots_provider")?)?,
            max_width: own.get("max_root_width")?.int_in(1..=12)?,
            max_length: own.get("max_root_length")?.int_in(1..=64)? as usize,
            skew_chance: chance(own, "random_skew_chance")?,
        })
    }

    /// How far above the origin the trunk starts.
    pub fn lift(&self, random: &mut Random) -> i32 {
        self.trunk_offset.draw(random)
    }

    /// False, with nothing written, if the way up to `base` is blocked or a root finds no ground.
    pub fn place(&self, growth: &mut Growth<'_, '_>, origin: Pos, base: Pos) -> bool {
        if !(origin.y..base.y).all(|y| self.is_passable(growth, origin.at_y(y))) {
            return false;
        }
        let mut all = vec![base.below()];
        for heading in Direction::COMPASS {
            let start = base.beside(heading);
            let mut plan = Plan { base, heading, blocks: Vec::with_capacity(16) };
            if !self.explore(growth, &mut plan, start, 0) {
                return false;
            }
            all.extend(plan.blocks);
            all.push(start);
        }
        all.into_iter().for_each(|at| self.write(growth, at));
        true
    }

    fn is_passable(&self, growth: &Growth<'_, '_>, at: Pos) -> bool {
        let block = growth.level.get(at);
        growth.materials.is_replaceable(block) || self.can_grow_through.contains(block)
    }

    /// Whether the root ends in time.
    fn explore(
        &self,
        growth: &mut Growth<'_, '_>,
        plan: &mut Plan,
        from: Pos,
        depth: usize,
    ) -> bool {
        if depth == self.max_length || plan.blocks.len() > self.max_length {
            return false;
        }
        let distance = from.manhattan(plan.base);
        let skews = distance <= self.max_width && growth.random.float() < self.skew_chance;
        let is_near = distance <= self.max_width - 3;
        let goes_out = is_near && !skews && growth.random.flag();
        let first = if goes_out { from.beside(plan.heading) } else { from.below() };
        let fork = (skews && !is_near).then(|| from.below().beside(plan.heading));
        std::iter::once(first).chain(fork).all(|next| {
            if !self.is_passable(growth, next) {
                return true;
            }
            plan.blocks.push(next);
            self.explore(growth, plan, next, depth + 1)
        })
    }

    fn write(&self, growth: &mut Growth<'_, '_>, at: Pos) {
        if self.mud.contains(growth.level.get(at)) {
            growth.root(at, &self.muddy_roots);
        } else if self.is_passable(growth, at) {
            growth.root(at, &self.roots);
            if let Some(cover) = &self.cover
                && growth.random.float() < cover.chance
                && growth.level.is_air(at.above())
            {
                growth.root(at.above(), &cover.provider);
            }
        }
    }

    pub fn footprint(&self) -> Footprint {
        let reach = self.max_width + 1;
        let bare = Footprint::new(reach, reach, 8 * (self.max_length as u64 + 2));
        let covered = self.cover.as_ref().map_or(bare, |cover| provided(bare, &cover.provider));
        covered.or(provided(bare, &self.roots)).or(provided(bare, &self.muddy_roots))
    }
}

#[cfg(test)]
mod tests {
    use crate::kinds::trees::samples::*;

    #[test]
    fn roots_are_wet_in_water_and_muddy_in_mud() {
        let swamp = Bed::new(&[("stone", 63), ("mud", 1), ("water", 1)]);
        for run in swamp.runs("sample:tree_mangrove", ORIGIN) {
            assert!(run.count("muddy_mangrove_roots") >= 4);
            for (at, block) in
                run.writes.iter().filter(|(_, block)| block.name() == "mangrove_roots")
            {
                assert_eq!(block.flag("waterlogged"), at.y == 0);
            }
        }
    }

    #[test]
    fn a_tree_whose_roots_find_no_ground_writes_nothing() {
        for run in lawn().runs("sample:tree_mangrove", ORIGIN.up(40)) {
            assert!(!run.succeeded && run.writes.is_empty());
        }
    }
}
