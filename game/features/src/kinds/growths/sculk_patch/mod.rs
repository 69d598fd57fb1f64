//! Sculk that spreads from the origin, with its veins, sensors and shriekers. In each round, fresh
//! [cursors](cursor) take turns and draw. Then it draws whether the origin gets a catalyst, how many more
//! shriekers it tries, and the x and z of each.

mod cursor;
mod veins;

use self::cursor::{Cursor, RANGE, Round};
use self::veins::Veins;
use crate::prelude::*;

const MAX_SHRIEKERS: i32 = 4096;

struct SculkPatch {
    veins: Veins,
    cursors: i32,
    charge: i32,
    /// Of each cursor in a round.
    turns: i32,
    spread_rounds: i32,
    growth_rounds: i32,
    shriekers: Ints,
    catalyst_chance: f32,
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    let extra = at.get("extra_rare_growths")?;
    let shriekers = Ints::read(extra)?;
    if shriekers.most() > MAX_SHRIEKERS {
        return Err(over_limit(extra, MAX_SHRIEKERS, "growths"));
    }
    Ok(Box::new(SculkPatch {
        veins: Veins::read(reader, at)?,
        cursors: at.get("charge_count")?.int_in(1..=32)?,
        charge: at.get("amount_per_charge")?.int_in(1..=500)?,
        // A cursor rests during every second attempt.
        turns: (at.get("spread_attempts")?.int_in(1..=64)? + 1) / 2,
        spread_rounds: at.get("spread_rounds")?.int_in(0..=8)?,
        growth_rounds: at.get("growth_rounds")?.int_in(0..=8)?,
        shriekers,
        catalyst_chance: at.get("catalyst_chance")?.float_in(0.0..=1.0)?,
    }))
}

impl SculkPatch {
    fn can_start(&self, level: &Level<'_>, origin: Pos) -> bool {
        let block = level.get(origin);
        if block.is_air() || block == Block::WATER {
            Direction::ALL.iter().any(|&side| level.get(origin.beside(side)).is_full_cube())
        } else {
            self.veins.carries_charge(block)
        }
    }
}

impl Feature for SculkPatch {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        if !self.can_start(level, origin) {
            return false;
        }
        for nth in 0..self.spread_rounds + self.growth_rounds {
            let round = Round { veins: &self.veins, origin, spreads: nth < self.spread_rounds };
            let mut cursors = vec![Cursor::new(origin, self.charge); self.cursors as usize];
            for _ in 0..self.turns {
                cursors.retain_mut(|cursor| cursor.take_turn(level, random, &round));
            }
        }
        if random.float() <= self.catalyst_chance && level.get(origin.below()).is_full_cube() {
            level.set(origin, block!("sculk_catalyst"));
        }
        for _ in 0..self.shriekers.draw(random) {
            let at = origin.offset(random.between(-2, 2), 0, random.between(-2, 2));
            if level.is_air(at) && level.get(at.below()).has_full_face(Direction::Up) {
                level.set(at, block!("sculk_shrieker[can_summon=true]"));
            }
        }
        true
    }

    fn footprint(&self) -> Footprint {
        let walk = self.turns.min(RANGE) - 1;
        let turns = (self.spread_rounds + self.growth_rounds) * self.cursors * self.turns;
        let shriekers = Footprint::new(2, 2, 2).times(self.shriekers.most());
        Footprint::new(2, 4, 100).moved(walk).times(turns).and(shriekers)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn sculk_takes_the_top_of_the_ground_and_no_more_than_its_charge() {
        for run in Bed::new(&[("stone", 64)]).runs("sample:sculk_patch", ORIGIN) {
            assert!((8..=6 * 20).contains(&run.count("sculk")), "{}", run.count("sculk"));
            assert!(run.count("sculk_vein") > 0);
            assert!(run.writes.iter().all(|(at, block)| (block.name() == "sculk") == (at.y == -1)));
        }
    }
}
