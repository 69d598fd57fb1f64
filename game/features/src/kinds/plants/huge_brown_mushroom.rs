//! A huge mushroom with a flat cap. It draws its height, the cap's states by x and z, and then the
//! stem's from the ground up.

use super::mushroom::{Mushroom, square};
use crate::prelude::*;

struct HugeBrownMushroom(Mushroom);

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(HugeBrownMushroom(Mushroom::read(reader, config)?)))
}

impl Feature for HugeBrownMushroom {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let radius = self.0.radius;
        let Some(height) = self.0.height(level, random, origin, radius) else { return false };
        // The blocks next to a missing corner have skin towards it too.
        let is_rim = |along: i32, across: i32| {
            along == radius || (along == radius - 1 && across.abs() == radius)
        };
        for [x, z] in square(radius).filter(|[x, z]| x.abs() < radius || z.abs() < radius) {
            let skin = [
                (Direction::West, is_rim(-x, z)),
                (Direction::East, is_rim(x, z)),
                (Direction::North, is_rim(-z, x)),
                (Direction::South, is_rim(z, x)),
            ];
            let state = self.0.cap_state(level, random, origin, &skin);
            self.0.put(level, origin.offset(x, height, z), state);
        }
        self.0.grow_stem(level, random, origin, height);
        true
    }

    fn footprint(&self) -> Footprint {
        self.0.footprint()
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn its_cap_has_skin_only_on_the_outside() {
        for run in Bed::new(&[("mycelium", 64)]).runs("sample:huge_brown_mushroom", ORIGIN) {
            assert_eq!(run.count("brown_mushroom_block"), 7 * 7 - 4);
            for (at, state) in
                run.writes.iter().filter(|(_, state)| state.name() != "mushroom_stem")
            {
                for side in Direction::COMPASS {
                    assert_eq!(state.flag(side.name()), !run.writes.contains_key(&at.beside(side)));
                }
            }
        }
    }
}
