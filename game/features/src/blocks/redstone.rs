//! How the parts of circuits follow a change beside them. Each function gives the new state.

use chunkboard_voxel::Direction::{self, Down, Up};
use chunkboard_voxel::{Block, Rotation};

use super::rule::Sides;
use super::survival::carries_wire;
use super::update::Update;
use crate::block;
use crate::state::State;

/// The ends of the names of blocks that give power.
const SOURCES: &str = "_button _pressure_plate comparator daylight_detector detector_rail jukebox lectern lever \
    lightning_rod redstone_block redstone_torch redstone_wall_torch sculk_sensor target \
    trapped_chest tripwire_hook";

pub fn observer(update: &mut Update<'_, '_>) -> Block {
    if update.state.value("facing") == Some(update.side) && !update.state.flag("powered") {
        update.tick();
    }
    update.state
}

pub fn repeater(update: &Update<'_, '_>) -> Block {
    if update.fails_on(Sides::only(Down)) {
        return Block::AIR;
    }
    let facing = update.state.value("facing").unwrap_or(update.side);
    if update.side.axis() == facing.axis() {
        return update.state;
    }
    let locks = |turn| {
        let side = facing.turned(turn);
        let block = update.on(side);
        let is_diode = block.is(update.state) || block.is(block!("comparator"));
        is_diode && block.flag("powered") && block.value("facing") == Some(side)
    };
    update.state.having("locked", locks(Rotation::Clockwise) || locks(Rotation::Counterclockwise))
}

pub fn tripwire(update: &Update<'_, '_>) -> Block {
    let Update { state, side, neighbour, .. } = *update;
    let is_hooked =
        neighbour.is(block!("tripwire_hook")) && neighbour.value("facing") == Some(side.opposite());
    state.having(side.name(), is_hooked || neighbour.is(state))
}

pub fn wire(update: &Update<'_, '_>) -> Block {
    let Update { state, side, .. } = *update;
    if side == Down {
        return if carries_wire(update.neighbour) { state } else { Block::AIR };
    }
    let level_sides = Sides::ALL.without(Up).without(Down);
    let arms = level_sides.filter(|arm| state.property(arm.name()) != Some("none"));
    let natural = level_sides.filter(|arm| natural_arm(update, arm) != "none");
    if side == Up && arms == Sides::NONE && natural == Sides::NONE {
        return state;
    }
    if side != Up && arms != level_sides && arms.has(side) == natural.has(side) {
        return state.having(side.name(), natural_arm(update, side));
    }
    level_sides.iter().fold(state, |state, arm| {
        // A line goes on through the block, unless it turns there.
        let goes_on = !natural.has(arm) && natural.iter().all(|other| other.axis() == arm.axis());
        state.having(arm.name(), if goes_on { "side" } else { natural_arm(update, arm) })
    })
}

/// The arm that dust has on one side for the sake of what is there.
fn natural_arm(update: &Update<'_, '_>, side: Direction) -> &'static str {
    let beside = update.on(side);
    let has_wire = |rise| update.level.get(update.at.beside(side).up(rise)).is(update.state);
    let is_step = carries_wire(beside) || beside.name().ends_with("_trapdoor");
    if is_step && has_wire(1) && !conducts(update.on(Up)) {
        return if beside.has_full_face(side.opposite()) { "up" } else { "side" };
    }
    let facing: Option<Direction> = beside.value("facing");
    let attracts = match beside.name() {
        "redstone_wire" => true,
        "repeater" => facing.map(Direction::axis) == Some(side.axis()),
        "observer" => facing == Some(side),
        name => SOURCES.split(' ').any(|end| name.ends_with(end)),
    };
    if attracts || has_wire(-1) && !conducts(beside) { "side" } else { "none" }
}

fn conducts(block: Block) -> bool {
    const INSULATORS: [&str; 7] =
        ["glowstone", "observer", "piston", "redstone_block", "sea_lantern", "tnt", "_bulb"];
    block.is_opaque_cube() && !INSULATORS.iter().any(|end| block.name().ends_with(end))
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn dust_runs_straight_on_from_its_only_source() {
        Bed::new(&[("stone", 64)]).block([9, 0, 8], "lever").act(|level| {
            let dust = reshaped_by_all(level, ORIGIN, block!("redstone_wire"));
            assert_eq!(dust, block!("redstone_wire[east=side,west=side]"));
        });
    }
}
