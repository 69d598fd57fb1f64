//! How fences, panes, walls, gates and stairs join their neighbours. Each function gives the new state.

use chunkboard_voxel::Direction::{self, Down, East, North, South, Up, West};
use chunkboard_voxel::{Block, Rotation};

use super::face::Face;
use super::rule::{Reaction, Sides};
use super::tag::Tag;
use super::update::Update;
use crate::state::State;

/// Whether the neighbour is a block that all of them join.
fn meets_full_face(update: &Update<'_, '_>) -> bool {
    const SHUNNED: [&str; 5] = ["barrier", "carved_pumpkin", "jack_o_lantern", "melon", "pumpkin"];
    let neighbour = update.neighbour;
    neighbour.has_full_face(update.side.opposite())
        && !neighbour.is_leaves()
        && !update.neighbour_is(Tag::ShulkerBoxes)
        && !SHUNNED.contains(&neighbour.name())
}

fn meets_gatepost(update: &Update<'_, '_>) -> bool {
    matches!(update.reaction_of(update.neighbour), Reaction::Gate(facing) if facing.axis() != update.side.axis())
}

fn meets_pane_or_wall(update: &Update<'_, '_>) -> bool {
    update.reaction_of(update.neighbour) == Reaction::Pane || update.neighbour_is(Tag::Walls)
}

pub fn fence(update: &Update<'_, '_>) -> Block {
    if update.is_vertical() {
        return update.state;
    }
    let is_wooden = update.rules().has(Tag::WoodenFences, update.state);
    let is_alike =
        update.neighbour_is(Tag::Fences) && update.neighbour_is(Tag::WoodenFences) == is_wooden;
    update
        .state
        .having(update.side.name(), is_alike || meets_full_face(update) || meets_gatepost(update))
}

pub fn pane(update: &Update<'_, '_>) -> Block {
    if update.is_vertical() {
        return update.state;
    }
    update.state.having(update.side.name(), meets_pane_or_wall(update) || meets_full_face(update))
}

pub fn gate(update: &Update<'_, '_>, facing: Direction) -> Block {
    if update.is_vertical() || update.side.axis() == facing.axis() {
        return update.state;
    }
    let far = update.on(update.side.opposite());
    update
        .state
        .having("in_wall", update.neighbour_is(Tag::Walls) || update.rules().has(Tag::Walls, far))
}

/// Its arms and its post rise to meet the block above.
pub fn wall(update: &Update<'_, '_>) -> Block {
    let Update { mut state, side, neighbour, .. } = *update;
    if side == Down {
        return state;
    }
    let arms = Sides::ALL.without(Up).without(Down).filter(|arm| match arm == side {
        true => meets_pane_or_wall(update) || meets_full_face(update) || meets_gatepost(update),
        false => state.property(arm.name()) != Some("none"),
    });
    let above = if side == Up { neighbour } else { update.on(Up) };
    let ceiling = Face::of(above, Down);
    let tall = arms.filter(|arm| match arm {
        North => ceiling.covers(7..9, 0..9),
        South => ceiling.covers(7..9, 7..16),
        West => ceiling.covers(0..9, 7..9),
        East => ceiling.covers(7..16, 7..9),
        Down | Up => false,
    });
    for arm in Direction::COMPASS {
        let height = if tall.has(arm) { "tall" } else { "low" };
        state = state.having(arm.name(), if arms.has(arm) { height } else { "none" });
    }

    let is_under_post = update.reaction_of(above) == Reaction::Wall && above.flag("up");
    let is_straight = arms != Sides::NONE && arms.iter().all(|arm| arms.has(arm.opposite()));
    let is_tall_across = tall.iter().any(|arm| tall.has(arm.opposite()));
    let is_loaded = update.rules().has(Tag::RaisesPost, above) || ceiling.covers(7..9, 7..9);
    state.having("up", is_under_post || !is_straight || !is_tall_across && is_loaded)
}

pub fn stairs(update: &Update<'_, '_>, facing: Direction) -> Block {
    if update.is_vertical() {
        return update.state;
    }
    // The way that stairs on a side face, if they are the same way up.
    let facing_on = |side| {
        let block = update.on(side);
        match update.reaction_of(block) {
            Reaction::Stairs(way) if block.property("half") == update.state.property("half") => {
                Some(way)
            }
            _ => None,
        }
    };
    let is_across = |way: &Direction| way.axis() != facing.axis();
    let outer =
        facing_on(facing).filter(is_across).filter(|way| facing_on(way.opposite()) != Some(facing));
    let inner = facing_on(facing.opposite())
        .filter(is_across)
        .filter(|way| facing_on(*way) != Some(facing));
    let left = facing.turned(Rotation::Counterclockwise);
    let shape = match (outer, inner) {
        (Some(way), _) if way == left => "outer_left",
        (Some(_), _) => "outer_right",
        (None, Some(way)) if way == left => "inner_left",
        (None, Some(_)) => "inner_right",
        (None, None) => "straight",
    };
    update.state.having("shape", shape)
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_fence_joins_stone_and_wood_but_no_melon_and_no_brick_fence() {
        let bed = Bed::new(&[]).block([9, 0, 8], "stone").block([7, 0, 8], "spruce_fence");
        bed.block([8, 0, 9], "melon").block([8, 0, 7], "nether_brick_fence").act(|level| {
            let fence = reshaped_by_all(level, ORIGIN, block!("oak_fence[north=true]"));
            assert_eq!(fence, block!("oak_fence[east=true,west=true]"));
        });
    }

    #[test]
    fn a_straight_wall_rises_where_the_block_above_covers_it() {
        Bed::new(&[]).block([9, 0, 8], "stone").block([7, 0, 8], "iron_bars").act(|level| {
            let wall = block!("cobblestone_wall");
            assert_eq!(
                reshaped_by_all(level, ORIGIN, wall),
                block!("cobblestone_wall[east=low,west=low,up=false]")
            );
            level.set(ORIGIN.above(), block!("glass_pane[east=true]"));
            assert_eq!(
                reshaped_by_all(level, ORIGIN, wall),
                block!("cobblestone_wall[east=tall,west=low,up=true]")
            );
        });
    }

    #[test]
    fn stairs_turn_a_corner_unless_their_row_goes_on() {
        let stairs = block!("oak_stairs[facing=north]");
        Bed::new(&[]).block([8, 0, 7], "brick_stairs[facing=west]").act(|level| {
            assert_eq!(
                reshaped_by_all(level, ORIGIN, stairs).property("shape"),
                Some("outer_left")
            );
            level.set(ORIGIN.beside(Direction::East), stairs);
            assert_eq!(reshaped_by_all(level, ORIGIN, stairs), stairs);
        });
    }
}
