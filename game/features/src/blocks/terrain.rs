//! How ground, fluids and stone spikes follow a change beside them. Each function gives the new state.

use chunkboard_voxel::Block;
use chunkboard_voxel::Direction::{self, Down, Up};

use super::rule::{Reaction, Sides};
use super::tag::Tag;
use super::update::Update;
use crate::state::State;

pub fn snowy(update: &Update<'_, '_>, is_snowy: bool) -> Block {
    let changes = update.side == Up && update.neighbour_is(Tag::Snow) != is_snowy;
    if changes { update.state.having("snowy", !is_snowy) } else { update.state }
}

fn is_source(block: Block) -> bool {
    block.fluid().is_some_and(|fluid| fluid.is_source)
}

pub fn liquid(update: &mut Update<'_, '_>) -> Block {
    let state = update.state;
    if is_source(state) || is_source(update.neighbour) {
        update.level.tick_fluid(update.at, state);
    }
    let is_over_source = update.side == Down && state == Block::WATER;
    if is_over_source && (update.neighbour_is(Tag::DragsDown) || update.neighbour_is(Tag::PushesUp))
    {
        update.tick();
    }
    state
}

pub fn bubble_column(update: &mut Update<'_, '_>) -> Block {
    let can_rise = update.side == Up && update.neighbour == Block::WATER;
    if can_rise || update.side == Down || update.fails() {
        update.tick();
    }
    update.state
}

pub fn concrete_powder(update: &mut Update<'_, '_>) -> Block {
    let wets = |side: Direction| {
        let block = if side == Down { update.level.get(update.at) } else { update.on(side) };
        block.has_water() && !block.has_full_face(side.opposite())
    };
    if Direction::ALL.into_iter().any(wets) {
        return Block::named(update.state.name().trim_end_matches("_powder"))
            .unwrap_or(update.state);
    }
    update.tick();
    update.state
}

pub fn potent_sulfur(update: &Update<'_, '_>) -> Block {
    const PROPERTY: &str = "potent_sulfur_state";
    let below = update.on(Down);
    let is_over = |tag| update.rules().has(tag, below) && (!below.has_fluid() || is_source(below));
    let value = if !update.on(Up).has_water_source() {
        "dry"
    } else if is_over(Tag::ContinuousGeyser) {
        "continuous"
    } else if !is_over(Tag::PeriodicGeyser) {
        "wet"
    } else if update.state.property(PROPERTY) == Some("erupting") {
        "erupting"
    } else {
        "dormant"
    };
    update.state.having(PROPERTY, value)
}

pub fn speleothem(update: &mut Update<'_, '_>, tip: Direction) -> Block {
    let is_falling = || tip == Down && update.level.has_block_tick(update.at, update.state);
    if !update.is_vertical() || is_falling() || update.ticks_if_failing(Sides::only(tip.opposite()))
    {
        return update.state;
    }
    update.state.having("thickness", thickness(update, tip))
}

fn thickness(update: &Update<'_, '_>, tip: Direction) -> &'static str {
    let ahead = update.on(tip);
    if ahead.is(update.state) && update.reaction_of(ahead) == Reaction::Speleothem(tip.opposite()) {
        let is_merged = |block: Block| block.property("thickness") == Some("tip_merge");
        return if is_merged(update.state) || is_merged(ahead) { "tip_merge" } else { "tip" };
    }
    let is_in_line = |block| {
        update.rules().has(Tag::Speleothems, block)
            && update.reaction_of(block) == Reaction::Speleothem(tip)
    };
    if !is_in_line(ahead) {
        "tip"
    } else if matches!(ahead.property("thickness"), Some("tip" | "tip_merge")) {
        "frustum"
    } else if is_in_line(update.on(tip.opposite())) {
        "middle"
    } else {
        "base"
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_stalactite_follows_its_tip_until_it_is_about_to_fall() {
        let tip = block!("pointed_dripstone[vertical_direction=down,thickness=tip]");
        Bed::new(&[]).act(|level| {
            level.set(ORIGIN.below(), tip);
            assert_eq!(
                reshaped(level, ORIGIN, tip, Direction::Down, tip).property("thickness"),
                Some("frustum")
            );
            assert_eq!(reshaped(level, ORIGIN, tip, Direction::Up, Block::AIR), tip);
            assert_eq!(reshaped(level, ORIGIN, tip, Direction::Down, tip), tip);
        });
    }
}
