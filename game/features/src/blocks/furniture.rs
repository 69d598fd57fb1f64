//! How doors, beds, chests and bells follow a change beside them. Each function gives the new state.

use chunkboard_voxel::Direction::{self, Down};
use chunkboard_voxel::{Block, Rotation};

use super::rule::{Reaction, Sides};
use super::update::Update;
use crate::state::State;

/// It takes all but its half from its other half, even the wood.
pub fn door(update: &Update<'_, '_>, other_half: Direction) -> Block {
    if update.side != other_half {
        return if update.fails_on(Sides::only(Down)) { Block::AIR } else { update.state };
    }
    match update.reaction_of(update.neighbour) == Reaction::Door(other_half.opposite()) {
        true => update.neighbour.having("half", if other_half == Down { "upper" } else { "lower" }),
        false => Block::AIR,
    }
}

pub fn bed(update: &Update<'_, '_>, other_part: Direction) -> Block {
    let Update { state, neighbour, .. } = *update;
    if update.side != other_part {
        return state;
    }
    let is_whole = neighbour.is(state) && neighbour.property("part") != state.property("part");
    if is_whole { state.having("occupied", neighbour.flag("occupied")) } else { Block::AIR }
}

/// The side on which half of a double chest has its other half.
fn link(chest: Block) -> Option<Direction> {
    let facing: Direction = chest.value("facing")?;
    match chest.property("type")? {
        "left" => Some(facing.turned(Rotation::Clockwise)),
        "right" => Some(facing.turned(Rotation::Counterclockwise)),
        _ => None,
    }
}

pub fn chest(update: &Update<'_, '_>) -> Block {
    let Update { mut state, side, neighbour, .. } = *update;
    let is_copper = |block: Block| block.name().ends_with("copper_chest");
    let is_alike = neighbour.is(state) || is_copper(state) && is_copper(neighbour);
    if !is_alike {
        return if link(state) == Some(side) { state.having("type", "single") } else { state };
    }
    let is_invited = link(neighbour) == Some(side.opposite())
        && neighbour.property("facing") == state.property("facing");
    if is_invited && link(state).is_none() {
        state = state.having(
            "type",
            if neighbour.property("type") == Some("left") { "right" } else { "left" },
        );
    }
    if link(state) != Some(side) || neighbour.is(state) {
        return state;
    }
    // Both halves of a copper chest are of one kind.
    state.properties().fold(neighbour, |chest, (name, value)| chest.having(name, value))
}

/// One that hangs from one wall or between two.
pub fn bell(update: &Update<'_, '_>) -> Block {
    let Update { state, side, neighbour, .. } = *update;
    let facing = state.value("facing").unwrap_or(side);
    if side.axis() != facing.axis() {
        return state;
    }
    let is_double = state.property("attachment") == Some("double_wall");
    if is_double && !neighbour.has_full_face(side) {
        state.having("attachment", "single_wall").having("facing", side.opposite())
    } else if !is_double && update.fails_on(Sides::only(facing)) {
        Block::AIR
    } else if side != facing && neighbour.has_full_face(facing) {
        state.having("attachment", "double_wall")
    } else {
        state
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn halves_need_each_other() {
        let bed = Bed::new(&[("stone", 64)]).block([8, 1, 8], "birch_door[half=upper,open=true]");
        bed.block([9, 0, 8], "chest[facing=north,type=right]").act(|level| {
            let mut after = |state| reshaped_by_all(level, ORIGIN, state);
            assert_eq!(
                after(block!("oak_door[half=lower]")),
                block!("birch_door[half=lower,open=true]")
            );
            assert_eq!(after(block!("red_bed")), Block::AIR);
            assert_eq!(
                after(block!("chest[facing=north]")),
                block!("chest[facing=north,type=left]")
            );
            assert_eq!(
                after(block!("chest[facing=south,type=left]")),
                block!("chest[facing=south]")
            );
        });
    }
}
