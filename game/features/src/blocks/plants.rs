//! How plants follow a change beside them. Each function gives the new state.

use chunkboard_voxel::Block;
use chunkboard_voxel::Direction::{self, Down, Up};

use super::face::is_clingable;
use super::rule::{Need, Reaction, Sides, Stalk};
use super::survival::held_vine_faces;
use super::tag::Tag;
use super::update::Update;
use crate::block;
use crate::state::State;

pub fn tall_plant(update: &Update<'_, '_>, other_half: Direction) -> Block {
    let Update { state, neighbour, .. } = *update;
    let is_whole = || neighbour.is(state) && neighbour.property("half") != state.property("half");
    let is_halved = update.side == other_half && !is_whole();
    if is_halved || update.fails() { Block::AIR } else { state }
}

pub fn attached_stem(update: &Update<'_, '_>) -> Block {
    let [fruit, loose] = match update.state.is(block!("attached_melon_stem")) {
        true => [block!("melon"), block!("melon_stem[age=7]")],
        false => [block!("pumpkin"), block!("pumpkin_stem[age=7]")],
    };
    if update.state.value("facing") == Some(update.side) && update.neighbour != fruit {
        return loose;
    }
    if update.fails() { Block::AIR } else { update.state }
}

/// It thickens under a thicker stalk.
pub fn bamboo(update: &mut Update<'_, '_>) -> Block {
    update.ticks_if_failing(Sides::ALL);
    let Update { state, side, neighbour, .. } = *update;
    let thickens = side == Up && neighbour.is(state) && neighbour.value("age") == Some(1_u8);
    if thickens { state.having("age", 1_u8) } else { state }
}

pub fn bamboo_sapling(update: &Update<'_, '_>) -> Block {
    if update.fails() {
        return Block::AIR;
    }
    let is_overgrown = update.side == Up && update.neighbour.is(block!("bamboo"));
    if is_overgrown { block!("bamboo") } else { update.state }
}

pub fn big_dripleaf(update: &mut Update<'_, '_>) -> Block {
    let Update { state, side, neighbour, .. } = *update;
    if update.fails_on(Sides::only(Down)) {
        return Block::AIR;
    }
    if side != Up || !neighbour.is(state) {
        return state;
    }
    update.level.tick_fluid(update.at, state);
    let stem = block!("big_dripleaf_stem");
    state.properties().fold(stem, |stem, (name, value)| stem.having(name, value))
}

pub fn chorus_plant(update: &mut Update<'_, '_>) -> Block {
    let Update { state, side, neighbour, .. } = *update;
    if update.ticks_if_failing(Sides::ALL) {
        return state;
    }
    let is_rooted = side == Down && update.neighbour_is(Tag::ChorusPlantSoil);
    state.having(
        side.name(),
        is_rooted || neighbour.is(state) || neighbour.is(block!("chorus_flower")),
    )
}

/// Out of water it asks for the tick that kills it, and draws that tick's delay.
pub fn coral(update: &mut Update<'_, '_>, holder: Sides) -> Block {
    if update.fails_on(holder) {
        return Block::AIR;
    }
    if !update.state.has_water()
        && !Direction::ALL.into_iter().any(|side| update.on(side).has_water())
    {
        update.level.own_random().below(40);
        update.tick();
    }
    update.state
}

pub fn hanging_moss(update: &mut Update<'_, '_>) -> Block {
    update.ticks_if_failing(Sides::ALL);
    match update.on(Down).is(update.state) {
        true => block!("pale_hanging_moss[tip=false]"),
        false => block!("pale_hanging_moss[tip=true]"),
    }
}

/// It loses only the face towards the change.
pub fn lichen(update: &Update<'_, '_>, faces: Sides) -> Block {
    let is_held = !faces.has(update.side) || is_clingable(update.neighbour, update.side.opposite());
    with_faces(update.state, faces, if is_held { faces } else { faces.without(update.side) })
}

/// It loses every face that nothing holds.
pub fn vine(update: &Update<'_, '_>, faces: Sides) -> Block {
    match update.side {
        Down => update.state,
        _ => with_faces(update.state, faces, held_vine_faces(update.level, update.at, faces)),
    }
}

fn with_faces(state: Block, old: Sides, kept: Sides) -> Block {
    if kept == Sides::NONE {
        return Block::AIR;
    }
    let lost = old.iter().filter(|side| !kept.has(*side));
    lost.fold(state, |state, side| state.having(side.name(), false))
}

pub fn moss_carpet(update: &Update<'_, '_>) -> Block {
    if update.fails() {
        return Block::AIR;
    }
    let mut state = update.state;
    let mut is_left = state.flag("bottom");
    for side in Direction::COMPASS {
        let height = moss_height(update, side);
        is_left |= height != "none";
        state = state.having(side.name(), height);
    }
    if is_left { state } else { Block::AIR }
}

/// How far a carpet of pale moss climbs the block on one side.
fn moss_height(update: &Update<'_, '_>, side: Direction) -> &'static str {
    if !is_clingable(update.on(side), side.opposite()) {
        return "none";
    }
    let height_of = |carpet: Block| carpet.property(side.name()).unwrap_or("none");
    let state = update.state;
    let is_bottom = state.flag("bottom");
    if !is_bottom && height_of(state) != "low" {
        return height_of(state);
    }
    let below = update.on(Down);
    if !is_bottom && below.is(state) && height_of(below) == "none" {
        return "none";
    }
    let above = update.on(Up);
    let goes_on = above.is(state) && !above.flag("bottom") && height_of(above) != "none";
    if goes_on { "tall" } else { "low" }
}

/// It becomes part of the body once the plant goes on beyond it.
pub fn stalk_head(update: &mut Update<'_, '_>, stalk: Stalk) -> Block {
    let growth = stalk.growth();
    let beyond = if update.side == growth {
        update.neighbour
    } else if update.side == growth.opposite() && !update.ticks_if_failing(Sides::ALL) {
        update.on(growth)
    } else {
        return update.state;
    };
    if update.rules().of(beyond).need != Need::Stalk(stalk) {
        return update.state;
    }
    let body = match stalk {
        Stalk::CaveVines => block!("cave_vines_plant"),
        Stalk::Kelp => block!("kelp_plant"),
        Stalk::TwistingVines => block!("twisting_vines_plant"),
        Stalk::WeepingVines => block!("weeping_vines_plant"),
    };
    body.having("berries", update.state.flag("berries"))
}

/// Where the plant ends it becomes a head, and draws its age.
pub fn stalk_body(update: &mut Update<'_, '_>, stalk: Stalk) -> Block {
    update.ticks_if_failing(Sides::only(stalk.growth().opposite()));
    let parts = [Reaction::StalkHead(stalk), Reaction::StalkBody(stalk)];
    if update.side != stalk.growth() || parts.contains(&update.reaction_of(update.neighbour)) {
        return update.state;
    }
    let head = match stalk {
        Stalk::CaveVines => block!("cave_vines"),
        Stalk::Kelp => block!("kelp"),
        Stalk::TwistingVines => block!("twisting_vines"),
        Stalk::WeepingVines => block!("weeping_vines"),
    };
    let age = update.level.own_random().below(25) as u8;
    head.having("age", age).having("berries", update.state.flag("berries"))
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn a_vine_keeps_the_faces_that_leaves_or_a_vine_above_hold() {
        Bed::new(&[]).block([9, 0, 8], "oak_leaves").block([8, 1, 8], "vine[north=true]").act(
            |level| {
                let vine = block!("vine[east=true,north=true,west=true]");
                assert_eq!(
                    reshaped_by_all(level, ORIGIN, vine),
                    block!("vine[east=true,north=true]")
                );
                assert_eq!(reshaped_by_all(level, ORIGIN, block!("vine[west=true]")), Block::AIR);
                assert_eq!(reshaped(level, ORIGIN, vine, Direction::Down, Block::AIR), vine);
            },
        );
    }

    #[test]
    fn a_stalk_ends_in_a_head_and_keeps_its_berries() {
        Bed::new(&[]).block([8, 1, 8], "stone").act(|level| {
            let body = block!("cave_vines_plant[berries=true]");
            let head = reshaped_by_all(level, ORIGIN, body);
            assert!(head.is(block!("cave_vines")) && head.flag("berries"));
            assert_eq!(reshaped(level, ORIGIN, head, Direction::Down, head), body);
        });
    }
}
