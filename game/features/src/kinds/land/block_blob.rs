//! A boulder of three small lumps. Each draws its reach along x, y and z, and then the way to the next.

use crate::prelude::*;

struct BlockBlob {
    state: Block,
    can_place_on: Predicate,
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(BlockBlob {
        state: reader.state(at.get("state")?)?,
        can_place_on: Predicate::read(reader, at.get("can_place_on")?)?,
    }))
}

impl Feature for BlockBlob {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let mut column = (level.min_y() + 4..=origin.y).rev().map(|y| origin.at_y(y));
        let Some(mut middle) = column.find(|at| self.can_place_on.test(level, at.below())) else {
            return false;
        };
        for _ in 0..3 {
            let reach = Pos::new(random.below(2), random.below(2), random.below(2));
            let radius = (reach.x + reach.y + reach.z) as f32 * 0.333 + 0.5;
            for at in (middle - reach).between(middle + reach) {
                if at.distance_squared(middle) <= f64::from(radius * radius) {
                    level.set(at, self.state);
                }
            }
            middle = middle.offset(random.below(2) - 1, -random.below(2), random.below(2) - 1);
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(3, self.can_place_on.reach(), 500)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_boulder_sinks_to_ground_that_suits_it() {
        let on = |ground| Bed::new(&[(ground, 64)]).runs("sample:block_blob", ORIGIN.up(20));
        for run in on("grass_block") {
            assert!(run.writes.contains_key(&ORIGIN));
            assert!(run.writes.keys().all(|at| (-3..=1).contains(&at.y)));
        }
        assert!(on("sand").iter().all(|run| !run.succeeded));
    }
}
