//! A coral whose two or three arms all bend one way. It draws its block, that way, the number of arms
//! and their sides, and then each arm's shape. Each [piece](Coral::grow) draws as it is laid.

use super::reef::{Coral, Reef};
use crate::prelude::*;

struct CoralClaw(Arc<Reef>);

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(CoralClaw(Reef::read(reader, config)?)))
}

impl Feature for CoralClaw {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let Some(coral) = self.0.coral(random) else { return false };
        if !coral.grow(level, random, origin) {
            return false;
        }
        let forwards = random.pick(&Direction::COMPASS);
        let arms = 2 + random.index(2);
        let turns = [Rotation::None, Rotation::Clockwise, Rotation::Counterclockwise];
        let mut sides = turns.map(|turn| forwards.turned(turn));
        random.shuffle(&mut sides);
        for side in &sides[..arms] {
            Arm::draw(random, origin, *side, forwards).grow(&coral, level, random);
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(7, 7, 6 * 22)
    }
}

/// A straight root, and then a finger that creeps upwards.
struct Arm {
    start: Pos,
    root_way: Direction,
    root_length: i32,
    finger_way: Direction,
    finger_length: i32,
}

impl Arm {
    fn draw(random: &mut Random, origin: Pos, side: Direction, forwards: Direction) -> Self {
        let is_lateral = side != forwards;
        let root_length = random.between(1, 2);
        let root_way = if is_lateral { random.pick(&[side, Direction::Up]) } else { forwards };
        Self {
            start: origin.beside(side).up(is_lateral.into()),
            root_way,
            root_length,
            finger_way: forwards,
            finger_length: random.between(2, 4) + i32::from(is_lateral),
        }
    }

    fn grow(&self, coral: &Coral<'_>, level: &mut Level<'_>, random: &mut Random) {
        let is_refused =
            |nth: &i32| !coral.grow(level, random, self.start.towards(self.root_way, *nth));
        let laid = (0..self.root_length).find(is_refused).unwrap_or(self.root_length);
        let mut at = self.start.towards(self.root_way, laid - 1).above();
        for _ in 0..self.finger_length {
            at = at.beside(self.finger_way);
            if !coral.grow(level, random, at) {
                break;
            }
            if random.float() < 0.25 {
                at = at.above();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_claw_needs_water_above_its_foot() {
        let runs =
            |depth| Bed::new(&[("sand", 64), ("water", depth)]).runs("sample:coral_claw", ORIGIN);
        assert!(runs(1).iter().all(|run| !run.succeeded && run.writes.is_empty()));
        for run in runs(20) {
            assert!((2..=21).contains(&run.count(run.writes[&ORIGIN].name())));
        }
    }
}
