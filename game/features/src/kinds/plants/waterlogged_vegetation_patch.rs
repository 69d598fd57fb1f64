//! A vegetation patch whose surface is water wherever that cannot run out. It draws for the
//! [ground](Patch::lay_ground), and then for a plant in each block of water, in the order of their set.

use super::patch::Patch;
use crate::prelude::*;

struct WaterloggedVegetationPatch(Patch);

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(WaterloggedVegetationPatch(Patch::read(reader, config)?)))
}

impl Feature for WaterloggedVegetationPatch {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let mut pool = level.pos_set();
        for ground in self.0.lay_ground(level, random, origin).to_vec() {
            if holds_water(level, ground) {
                pool.insert(ground);
            }
        }
        let pool = pool.to_vec();
        for at in &pool {
            level.set(*at, Block::WATER);
        }
        for &at in &pool {
            if self.0.plant(level, random, self.0.outside(at).below()) {
                let plant = level.get(at);
                if plant.value("waterlogged") == Some(false) {
                    level.set(at, plant.having("waterlogged", true));
                }
            }
        }
        !pool.is_empty()
    }

    fn footprint(&self) -> Footprint {
        self.0.footprint()
    }
}

fn holds_water(level: &Level<'_>, at: Pos) -> bool {
    let mut sides = Direction::COMPASS.into_iter().chain([Direction::Down]);
    sides.all(|side| level.get(at.beside(side)).has_full_face(side.opposite()))
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn its_water_cannot_run_out_and_its_plants_stand_in_it() {
        let hole = Pos::new(8, -2, 8);
        let bed = Bed::new(&[("stone", 64)]).block(hole, "air");
        for run in bed.runs("sample:waterlogged_vegetation_patch", ORIGIN) {
            assert!(run.count("water") > 0 && run.count("mangrove_roots") > 0);
            for (at, state) in run.writes.iter().filter(|(at, _)| at.y == -1) {
                assert_eq!(state.has_water(), *at != hole.above(), "{state} at {at:?}");
            }
        }
    }
}
