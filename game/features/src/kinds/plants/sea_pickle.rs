//! Clumps of sea pickles on the sea floor. It draws how many it tries, and for each its column and the
//! number of its pickles.

use super::sea_floor;
use crate::prelude::*;

struct SeaPickle {
    count: Ints,
}

pub(super) fn read(_: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(SeaPickle { count: Ints::read_in(config.get("count")?, 0..=256)? }))
}

impl Feature for SeaPickle {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let mut has_written = false;
        for _ in 0..self.count.draw(random) {
            let at = sea_floor::near(level, random, origin);
            let pickles = random.between(1, 4) as u8;
            if level.get(at).is(Block::WATER) && survives(level, at, block!("sea_pickle")) {
                level.set(at, block!("sea_pickle").having("pickles", pickles));
                has_written = true;
            }
        }
        has_written
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(sea_floor::SPREAD, sea_floor::SPREAD, 2).times(self.count.most())
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn pickles_lie_on_the_floor_and_only_under_water() {
        for run in Bed::new(&[("sand", 64), ("water", 3)]).runs("sample:sea_pickle", ORIGIN) {
            assert!((1..=6).contains(&run.count("sea_pickle")));
            assert!(run.writes.iter().all(|(at, state)| at.y == 0 && state.has_water()));
        }
        let dry = Bed::new(&[("sand", 64)]).runs("sample:sea_pickle", ORIGIN);
        assert!(dry.iter().all(|run| !run.succeeded));
    }
}
