//! Pale moss carpet, as `simple_block` lays it. It creeps up the walls beside it, and on some into the
//! block above: a boolean for each such wall, clockwise from north, from the level's own generator.

use crate::blocks::can_cling;
use crate::prelude::*;

pub fn lay(level: &mut Level<'_>, at: Pos) {
    level.set(at, fitted(level, at, true));
    let old = level.get(at.above());
    let has_room = if is_carpet(old) { !old.flag("bottom") } else { old.is_replaceable() };
    if !has_room {
        return;
    }
    let mut upper = fitted(level, at.above(), false);
    for side in Direction::COMPASS {
        if climbs(upper, side) && !level.own_random().flag() {
            upper = upper.having(side.name(), "none");
        }
    }
    if upper != old && Direction::COMPASS.into_iter().any(|side| climbs(upper, side)) {
        level.set(at.above(), upper);
        level.set(at, fitted(level, at, true));
    }
}

/// With every side that it can have there.
fn fitted(level: &Level<'_>, at: Pos, is_bottom: bool) -> Block {
    let above = level.get(at.above());
    let below = level.get(at.below());
    let height = |side: Direction| {
        let is_cut_off = !is_bottom && is_carpet(below) && !climbs(below, side);
        if is_cut_off || !can_cling(level, at, side) {
            "none"
        } else if is_carpet(above) && !above.flag("bottom") && climbs(above, side) {
            "tall"
        } else {
            "low"
        }
    };
    let bare = block!("pale_moss_carpet").having("bottom", is_bottom);
    Direction::COMPASS.into_iter().fold(bare, |state, side| state.having(side.name(), height(side)))
}

fn is_carpet(state: Block) -> bool {
    state.is(block!("pale_moss_carpet"))
}

fn climbs(carpet: Block, side: Direction) -> bool {
    carpet.property(side.name()) != Some("none")
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_side_is_tall_where_it_goes_on_above() {
        let bed = Bed::new(&[("stone", 64)]).block([9, 0, 8], "stone").block([9, 1, 8], "stone");
        let runs = bed.runs("sample:simple_block_carpet", ORIGIN);
        assert!([1, 2].iter().all(|count| runs.iter().any(|run| run.writes.len() == *count)));
        for run in runs {
            let east = if run.writes.len() == 2 { "tall" } else { "low" };
            assert_eq!(run.writes[&ORIGIN].property("east"), Some(east));
            assert_eq!(run.writes[&ORIGIN].property("west"), Some("none"));
        }
    }
}
