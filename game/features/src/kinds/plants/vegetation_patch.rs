//! A patch of other ground on a floor or a ceiling, with plants on it. It draws for the
//! [ground](Patch::lay_ground), and then for a plant on each column, in the order of their set.

use super::patch::Patch;
use crate::prelude::*;

struct VegetationPatch(Patch);

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(VegetationPatch(Patch::read(reader, config)?)))
}

impl Feature for VegetationPatch {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let surface = self.0.lay_ground(level, random, origin);
        for ground in surface.to_vec() {
            self.0.plant(level, random, self.0.outside(ground));
        }
        !surface.is_empty()
    }

    fn footprint(&self) -> Footprint {
        self.0.footprint()
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn it_finds_the_floor_and_plants_on_its_own_ground() {
        for run in Bed::new(&[("stone", 64)]).runs("sample:vegetation_patch", ORIGIN.up(2)) {
            assert!((25..=45).contains(&run.count("moss_block")) && run.count("moss_carpet") > 0);
            for at in run.writes.keys().filter(|at| at.y != -1) {
                assert_eq!(run.writes[&at.below()].name(), "moss_block");
            }
        }
    }
}
