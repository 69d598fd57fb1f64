//! A lump of nether wart under a ceiling, with vines hanging around it. It draws x, y and z of 200 places
//! for the lump, and then of 100 for vines, each with a length and the age of its tip if it has a hold.

use super::strand::{Strand, draw_length};
use super::touching::touches_one;
use crate::kinds::stray::stray;
use crate::prelude::*;

struct WeepingVines;

pub(super) fn read(_: &mut Reader<'_>, _: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(WeepingVines))
}

fn is_roof(block: Block) -> bool {
    block == block!("netherrack") || block == block!("nether_wart_block")
}

fn can_hang(level: &Level<'_>, at: Pos) -> bool {
    level.is_air(at) && is_roof(level.get(at.above()))
}

fn draw_offset(random: &mut Random, width: i32, depth: i32) -> Pos {
    Pos::new(stray(random, width), random.below(2) - random.below(depth), stray(random, width))
}

impl Feature for WeepingVines {
    fn place(&self, level: &mut Level<'_>, random: &mut Random, origin: Pos) -> bool {
        if !can_hang(level, origin) {
            return false;
        }
        level.set(origin, block!("nether_wart_block"));
        for _ in 0..200 {
            let at = origin + draw_offset(random, 6, 5);
            if level.is_air(at) && touches_one(level, at, is_roof) {
                level.set(at, block!("nether_wart_block"));
            }
        }
        let strand = Strand::weeping(17);
        for _ in 0..100 {
            let at = origin + draw_offset(random, 8, 7);
            if can_hang(level, at) {
                let length = draw_length(random, 8);
                strand.grow(level, random, at, length + 1);
            }
        }
        true
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(7, 7, 3200)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn each_strand_hangs_from_something_and_ends_in_a_tip() {
        for run in Bed::new(&[("air", 65), ("netherrack", 2)]).runs("sample:weeping_vines", ORIGIN)
        {
            assert!(run.count("weeping_vines") > 0);
            for (at, _) in
                run.writes.iter().filter(|(_, block)| block.name() == "weeping_vines_plant")
            {
                assert!(at.y == 0 || run.writes.contains_key(&at.above()));
                assert!(run.writes[&at.below()].name().starts_with("weeping_vines"));
            }
        }
    }
}
