//! A branching chorus plant with dead flowers at its ends. Each shoot draws its length, how often it
//! tries to branch, and the side of each try. A branch grows in full before the next is tried.

use crate::prelude::*;

/// Shoots this many branchings from the trunk branch no more. Each branching is one block sideways.
const MAX_DEPTH: i32 = 4;

struct ChorusPlant {
    soil: Blocks,
    /// By the sides that are joined, with a bit for each of [`Direction::ALL`].
    stems: [Block; 64],
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    let stems = std::array::from_fn(|joins| {
        let sides = Direction::ALL.into_iter().enumerate();
        sides.fold(block!("chorus_plant"), |stem, (bit, side)| {
            stem.having(side.name(), joins >> bit & 1 == 1)
        })
    });
    Ok(Box::new(ChorusPlant { soil: reader.tag("minecraft:supports_chorus_plant", at)?, stems }))
}

/// Whether there is air on all four sides, but for the one that is `spared`.
fn stands_free(level: &Level<'_>, at: Pos, spared: Option<Direction>) -> bool {
    Direction::COMPASS.into_iter().all(|side| Some(side) == spared || level.is_air(at.beside(side)))
}

impl ChorusPlant {
    /// Writes a piece of stem that is joined to what is around it now.
    fn lay(&self, level: &mut Level<'_>, at: Pos) {
        let mut joins = 0;
        for (bit, side) in Direction::ALL.into_iter().enumerate() {
            let other = level.get(at.beside(side));
            let is_joined = other.is(block!("chorus_plant"))
                || other.is(block!("chorus_flower"))
                || side == Direction::Down && self.soil.contains(other);
            joins |= usize::from(is_joined) << bit;
        }
        level.set(at, self.stems[joins]);
    }

    fn grow(&self, level: &mut Level<'_>, random: &mut Random, base: Pos, depth: i32) {
        let trunk_bonus = i32::from(depth == 0);
        let mut top = base;
        for _ in 0..1 + random.below(4) + trunk_bonus {
            top = top.above();
            if !stands_free(level, top, None) {
                return;
            }
            self.lay(level, top);
            self.lay(level, top.below());
        }
        let tries = if depth < MAX_DEPTH { random.below(4) + trunk_bonus } else { 0 };
        let mut has_branch = false;
        for _ in 0..tries {
            let side = random.pick(&Direction::COMPASS);
            let fork = top.beside(side);
            if level.is_air(fork)
                && level.is_air(fork.below())
                && stands_free(level, fork, Some(side.opposite()))
            {
                has_branch = true;
                self.lay(level, fork);
                self.lay(level, top);
                self.grow(level, random, fork, depth + 1);
            }
        }
        if !has_branch {
            level.set(top, block!("chorus_flower[age=5]"));
        }
    }
}

impl Feature for ChorusPlant {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        if !level.is_air(origin) || !self.soil.contains(level.get(origin.below())) {
            return false;
        }
        self.lay(level, origin);
        self.grow(level, random, origin, 0);
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::square(MAX_DEPTH, 22)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn every_join_leads_to_more_of_the_plant_or_to_its_soil() {
        for run in Bed::new(&[("end_stone", 64)]).runs("sample:chorus_plant", ORIGIN) {
            assert!(run.writes[&ORIGIN].flag("down") && run.writes[&ORIGIN].flag("up"));
            for (at, block) in run.writes.iter().filter(|(at, _)| **at != ORIGIN) {
                let mut joins = Direction::ALL.into_iter().filter(|side| block.flag(side.name()));
                assert!(joins.all(|side| run.writes.contains_key(&at.beside(side))), "{at:?}");
            }
        }
    }
}
