//! One seagrass on the sea floor. It draws its column and then, if that is under water, whether it is
//! tall.

use super::sea_floor;
use crate::prelude::*;

struct Seagrass {
    tall_chance: f32,
}

pub(super) fn read(_: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(Seagrass { tall_chance: config.get("probability")?.float_in(0.0..=1.0)? }))
}

impl Feature for Seagrass {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let at = sea_floor::near(level, random, origin);
        if !level.get(at).is(Block::WATER) {
            return false;
        }
        let is_tall = random.double() < f64::from(self.tall_chance);
        let state = if is_tall { block!("tall_seagrass[half=lower]") } else { block!("seagrass") };
        if !survives(level, at, state) {
            return false;
        }
        if !is_tall {
            level.set(at, state);
        } else if level.get(at.above()).is(Block::WATER) {
            level.set(at, state);
            level.set(at.above(), block!("tall_seagrass[half=upper]"));
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(sea_floor::SPREAD, sea_floor::SPREAD, 3)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn tall_seagrass_needs_two_blocks_of_water() {
        for depth in [1, 2] {
            let runs = Bed::new(&[("sand", 64), ("water", depth)]).runs("sample:seagrass", ORIGIN);
            assert!(runs.iter().all(|run| run.succeeded));
            assert!(runs.iter().any(|run| run.count("seagrass") == 1));
            assert_eq!(runs.iter().any(|run| run.count("tall_seagrass") == 2), depth == 2);
        }
    }
}
