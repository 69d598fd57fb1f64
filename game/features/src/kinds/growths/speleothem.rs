//! One short stalactite or stalagmite, on a patch of its base block. It draws which way it points if it
//! could point both, then how the patch spreads to each side, and last whether it is two blocks long.

use super::spikes::{Spike, Spikes};
use crate::kinds::caves::gap::is_open;
use crate::prelude::*;

struct Speleothem {
    spikes: Spikes,
    taller_chance: f32,
    /// That the patch takes its first, second and third step.
    spread_chances: [f32; 3],
}

pub(super) fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Box<dyn Feature>> {
    let chance = |key, usual| at.or(key, usual, |at| at.float_in(0.0..=1.0));
    Ok(Box::new(Speleothem {
        spikes: Spikes::read(reader, at)?,
        taller_chance: chance("chance_of_taller_generation", 0.2)?,
        spread_chances: [
            chance("chance_of_directional_spread", 0.7)?,
            chance("chance_of_spread_radius2", 0.5)?,
            chance("chance_of_spread_radius3", 0.5)?,
        ],
    }))
}

impl Speleothem {
    fn lay_patch(&self, level: &mut Level<'_>, random: &mut Random, root: Pos) {
        self.spikes.coat(level, root);
        for side in Direction::COMPASS {
            let mut at = root;
            for (nth, chance) in self.spread_chances.into_iter().enumerate() {
                if random.float() > chance {
                    break;
                }
                at = at.beside(if nth == 0 { side } else { random.pick(&Direction::ALL) });
                self.spikes.coat(level, at);
            }
        }
    }
}

impl Feature for Speleothem {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let can_hang = self.spikes.is_anchor(level.get(origin.above()));
        let can_stand = self.spikes.is_anchor(level.get(origin.below()));
        if !can_hang && !can_stand {
            return false;
        }
        let hangs = can_hang && (!can_stand || random.flag());
        let pointing = if hangs { Direction::Down } else { Direction::Up };
        self.lay_patch(level, random, origin.beside(pointing.opposite()));
        let is_taller =
            random.float() < self.taller_chance && is_open(level.get(origin.beside(pointing)));
        let length = 1 + i32::from(is_taller);
        self.spikes.grow(level, Spike { start: origin, pointing, length, is_merged: false });
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(3, 3, 18)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_stalagmite_stands_on_its_base_block_and_ends_in_a_wet_tip() {
        for run in Bed::new(&[("stone", 64), ("water", 4)]).runs("sample:speleothem", ORIGIN) {
            assert_eq!(run.writes[&ORIGIN.below()].name(), "dripstone_block");
            let tip = run.writes[&ORIGIN.up(run.count("pointed_dripstone") as i32 - 1)];
            let wanted =
                block!("pointed_dripstone[thickness=tip,vertical_direction=up,waterlogged=true]");
            assert_eq!(tip, wanted);
        }
    }
}
