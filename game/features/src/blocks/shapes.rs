//! How a block follows a change beside it.
//!
//! Note blocks keep their instruments and nether portals stay, which in the game they may not.

use chunkboard_voxel::Block;
use chunkboard_voxel::Direction::{self, Down, East, North, South, Up, West};

use super::rule::{Reaction, Rule, WaterTick};
use super::tag::Tag;
use super::update::Update;
use super::{connecting, fire, furniture, plants, redstone, terrain};
use crate::state::State;
use crate::{Level, Pos, block};

/// What `state` at `at` becomes now that `neighbour` is on its `side`. It may schedule ticks, and
/// writes no block. It reads at most one block away along each axis.
#[inline]
pub fn reshaped(
    level: &mut Level<'_>,
    at: Pos,
    state: Block,
    side: Direction,
    neighbour: Block,
) -> Block {
    let rule = level.world().rules.of(state);
    if is_inert(rule) {
        return state;
    }
    follow(rule, Update { level, at, state, side, neighbour })
}

/// The same after each of its six neighbours in turn.
pub fn reshaped_by_all(level: &mut Level<'_>, at: Pos, state: Block) -> Block {
    if is_inert(level.world().rules.of(state)) {
        return state;
    }
    [West, East, North, South, Down, Up].into_iter().fold(state, |state, side| {
        let neighbour = level.get(at.beside(side));
        reshaped(level, at, state, side, neighbour)
    })
}

#[inline]
fn is_inert(rule: Rule) -> bool {
    matches!(rule, Rule { reaction: Reaction::Nothing, water_tick: WaterTick::Never, .. })
}

/// Whether leaves ask for a tick, in which they would look for the nearest log again.
#[inline]
pub(super) fn leaves_tick(level: &Level<'_>, is_beside_log: bool, neighbour: Block) -> bool {
    !(is_beside_log && level.world().rules.has(Tag::KeepsLeaves, neighbour))
}

fn follow(rule: Rule, mut update: Update<'_, '_>) -> Block {
    let new = react(rule.reaction, &mut update);
    let moves_water = match rule.water_tick {
        WaterTick::Never => false,
        WaterTick::Always => true,
        WaterTick::IfUnchanged => new == update.state,
    };
    if moves_water {
        update.level.tick_fluid(update.at, Block::WATER);
    }
    new
}

fn react(reaction: Reaction, update: &mut Update<'_, '_>) -> Block {
    let Update { state, side, neighbour, .. } = *update;
    match reaction {
        Reaction::Breaks(sides) if update.fails_on(sides) => Block::AIR,
        Reaction::Campfire if side == Down => {
            state.having("signal_fire", neighbour.is(block!("hay_block")))
        }
        Reaction::MushroomBlock if neighbour.is(state) => state.having(side.name(), false),
        Reaction::Nothing | Reaction::Breaks(_) | Reaction::Campfire | Reaction::MushroomBlock => {
            state
        }
        Reaction::BreaksLater(sides) => {
            update.ticks_if_failing(sides);
            state
        }
        Reaction::Ticks => {
            update.tick();
            state
        }
        Reaction::Leaves { is_beside_log } => {
            if leaves_tick(update.level, is_beside_log, neighbour) {
                update.tick();
            }
            state
        }
        Reaction::AttachedStem => plants::attached_stem(update),
        Reaction::Bamboo => plants::bamboo(update),
        Reaction::BambooSapling => plants::bamboo_sapling(update),
        Reaction::Bed(other_part) => furniture::bed(update, other_part),
        Reaction::Bell => furniture::bell(update),
        Reaction::BigDripleaf => plants::big_dripleaf(update),
        Reaction::BubbleColumn => terrain::bubble_column(update),
        Reaction::Chest => furniture::chest(update),
        Reaction::ChorusPlant => plants::chorus_plant(update),
        Reaction::ConcretePowder => terrain::concrete_powder(update),
        Reaction::Coral(holder) => plants::coral(update, holder),
        Reaction::Door(other_half) => furniture::door(update, other_half),
        Reaction::Fence => connecting::fence(update),
        Reaction::Fire => fire::reshaped(update.level, update.at, state),
        Reaction::Gate(facing) => connecting::gate(update, facing),
        Reaction::HangingMoss => plants::hanging_moss(update),
        Reaction::Lichen(faces) => plants::lichen(update, faces),
        Reaction::Liquid => terrain::liquid(update),
        Reaction::MossCarpet => plants::moss_carpet(update),
        Reaction::Observer => redstone::observer(update),
        Reaction::Pane => connecting::pane(update),
        Reaction::PotentSulfur => terrain::potent_sulfur(update),
        Reaction::Repeater => redstone::repeater(update),
        Reaction::Snowy(is_snowy) => terrain::snowy(update, is_snowy),
        Reaction::Speleothem(tip) => terrain::speleothem(update, tip),
        Reaction::Stairs(facing) => connecting::stairs(update, facing),
        Reaction::StalkBody(stalk) => plants::stalk_body(update, stalk),
        Reaction::StalkHead(stalk) => plants::stalk_head(update, stalk),
        Reaction::TallPlant(other_half) => plants::tall_plant(update, other_half),
        Reaction::Tripwire => redstone::tripwire(update),
        Reaction::Vine(faces) => plants::vine(update, faces),
        Reaction::Wall => connecting::wall(update),
        Reaction::Wire => redstone::wire(update),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn no_block_breaks_where_it_survives_unless_it_lacks_a_half() {
        let bed = Bed::new(&[("dirt", 64)]).block([9, 0, 8], "oak_log").block([8, 1, 8], "stone");
        bed.act(|level| {
            for state in (1..).map_while(Block::from_any_id).filter(|state| !state.is_air()) {
                let is_half =
                    state.property("part").is_some() || state.property("half") == Some("lower");
                if reshaped_by_all(level, ORIGIN, state).is_air() {
                    assert!(is_half || !survives(level, ORIGIN, state), "{state}");
                }
            }
        });
    }
}
