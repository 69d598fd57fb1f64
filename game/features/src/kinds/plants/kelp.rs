//! One stalk of kelp on the sea floor. It draws its length, and then the age of its tip.

use crate::prelude::*;

struct Kelp;

pub(super) fn read(_: &mut Reader<'_>, _: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(Kelp))
}

impl Feature for Kelp {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let base = origin.at_y(level.height(Heightmap::OceanFloor, origin.x, origin.z));
        if !level.get(base).is(Block::WATER) {
            return false;
        }
        let length = 1 + random.below(10);
        let mut tip = None;
        for nth in 0..=length {
            let at = base.up(nth);
            let is_deep = level.get(at).is(Block::WATER) && level.get(at.above()).is(Block::WATER);
            if is_deep && survives(level, at, block!("kelp_plant")) {
                level.set(at, block!("kelp_plant"));
                tip = Some(at);
            } else if nth > 0 {
                let lower = at.below();
                let fits = survives(level, lower, block!("kelp"))
                    && !level.get(lower.below()).is(block!("kelp"));
                tip = fits.then_some(lower);
                break;
            }
        }
        let Some(tip) = tip else { return false };
        level.set(tip, block!("kelp").having("age", 20 + random.below(4) as u8))
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(0, 0, 12)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_stalk_ends_in_one_tip_below_the_surface() {
        for run in Bed::new(&[("sand", 64), ("water", 6)]).runs("sample:kelp", ORIGIN) {
            assert_eq!(run.count("kelp"), 1);
            assert!(run.writes.keys().all(|at| (0..5).contains(&at.y)), "{:?}", run.writes);
        }
    }
}
