//! A pillar of basalt from a ceiling to the floor. On the way down it draws whether each of its four ribs
//! goes on, then whether its lowest block has one on each side, and then each block of rubble around it.

use crate::prelude::*;

const SIDES: [Direction; 4] =
    [Direction::North, Direction::South, Direction::West, Direction::East];
const RUBBLE_REACH: i32 = 3;

struct BasaltPillar;

pub(super) fn read(_: &mut Reader<'_>, _: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(BasaltPillar))
}

fn strew_rubble(level: &mut Level<'_>, random: &mut Random, ground: Pos) {
    for x in -RUBBLE_REACH..=RUBBLE_REACH {
        for z in -RUBBLE_REACH..=RUBBLE_REACH {
            if random.below(10) >= 10 - (x * z).abs() {
                continue;
            }
            let mut fall = (0..=3).map(|depth| ground.offset(x, -depth, z));
            if let Some(at) = fall.find(|at| !level.is_air(at.below())) {
                level.set(at, block!("basalt"));
            }
        }
    }
}

impl Feature for BasaltPillar {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        if !level.is_air(origin) || level.is_air(origin.above()) {
            return false;
        }
        let basalt = block!("basalt");
        let mut ribs = [true; 4];
        let mut at = origin;
        while level.is_air(at) {
            if !level.has_y(at.y) {
                return true;
            }
            level.set(at, basalt);
            for (side, goes_on) in SIDES.into_iter().zip(&mut ribs) {
                *goes_on = *goes_on && random.below(10) != 0;
                if *goes_on {
                    level.set(at.beside(side), basalt);
                }
            }
            at = at.below();
        }
        for side in SIDES {
            if random.flag() {
                level.set(at.above().beside(side), basalt);
            }
        }
        strew_rubble(level, random, at);
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(RUBBLE_REACH, RUBBLE_REACH, 1500)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_pillar_joins_ceiling_and_floor() {
        let cave = Bed::new(&[("netherrack", 50), ("air", 15), ("netherrack", 1)]);
        for run in cave.runs("sample:basalt_pillar", ORIGIN) {
            assert!((-15..=0).all(|y| run.writes.contains_key(&ORIGIN.at_y(y))));
            assert!(run.writes.keys().all(|at| (-15..=0).contains(&at.y)));
        }
    }
}
