//! A huge mushroom whose cap hangs down around its stem. It draws its height, the cap's states by y, x
//! and z, and then the stem's from the ground up.

use super::mushroom::{Mushroom, square};
use crate::prelude::*;

struct HugeRedMushroom(Mushroom);

pub(super) fn read(reader: &mut Reader<'_>, config: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(HugeRedMushroom(Mushroom::read(reader, config)?)))
}

impl Feature for HugeRedMushroom {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        let radius = self.0.radius;
        let Some(height) = self.0.height(level, random, origin, 0) else { return false };
        let is_outer = |along: i32| along > radius - 2;
        for y in height - 3..=height {
            let is_cap = |[x, z]: &[i32; 2]| {
                let edges = u8::from(x.abs() == radius) + u8::from(z.abs() == radius);
                edges == u8::from(y < height)
            };
            for [x, z] in square(radius).filter(is_cap) {
                let skin = [
                    (Direction::Up, y >= height - 1),
                    (Direction::West, is_outer(-x)),
                    (Direction::East, is_outer(x)),
                    (Direction::North, is_outer(-z)),
                    (Direction::South, is_outer(z)),
                ];
                let state = self.0.cap_state(level, random, origin, &skin);
                self.0.put(level, origin.offset(x, y, z), state);
            }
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
    fn only_its_stem_needs_room() {
        let bed = Bed::new(&[("mycelium", 64)]).block([9, 4, 8], "stone");
        for run in bed.runs("sample:huge_red_mushroom", ORIGIN) {
            let is_dented = run.count("mushroom_stem") == 4;
            assert_eq!(run.count("red_mushroom_block"), 3 * 12 + 9 - usize::from(is_dented));
        }
        let runs = bed.block([8, 4, 8], "stone").runs("sample:huge_red_mushroom", ORIGIN);
        assert!(runs.iter().all(|run| !run.succeeded));
    }
}
