//! One block of vine, on the first side that it can cling to. It draws nothing.

use crate::blocks::can_cling;
use crate::prelude::*;

const SIDES: [Direction; 5] =
    [Direction::Up, Direction::North, Direction::South, Direction::West, Direction::East];

struct Vines;

pub(super) fn read(_: &mut Reader<'_>, _: At<'_>) -> Result<Box<dyn Feature>> {
    Ok(Box::new(Vines))
}

impl Feature for Vines {
    fn place(&self, level: &mut Level<'_>, _: &mut Random, origin: Pos) -> bool {
        if !level.is_air(origin) {
            return false;
        }
        let side = SIDES.into_iter().find(|side| can_cling(level, origin, *side));
        side.is_some_and(|side| level.set(origin, block!("vine").having(side.name(), true)))
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(0, 1, 6)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_vine_takes_one_wall_and_never_the_floor() {
        let bed = Bed::new(&[("stone", 64)]);
        assert!(!bed.runs("sample:vines", ORIGIN)[0].succeeded);
        let bed = bed.block([9, 0, 8], "stone").block([7, 0, 8], "oak_leaves");
        assert_eq!(bed.runs("sample:vines", ORIGIN)[0].writes[&ORIGIN], block!("vine[west=true]"));
    }
}
