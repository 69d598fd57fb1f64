//! `buried_treasure`: one chest, at the same column of every chunk. It draws only its loot's seed.
//!
//! The chest sinks to the first rock, and whatever is open around it is filled in.

use chunkboard_features::internal::{self as features, Block, Direction, Level, Pos, State, block};
use chunkboard_voxel::nbt::Writer;

use crate::attempt::{Attempt, Heightmap};
use crate::piece::{self, UNPLACED_Y};
use crate::placing::Placing;
use crate::plan::{Outcome, Plan};
use crate::{Bounds, Piece};

pub(super) fn attempt(attempt: &mut Attempt<'_>) -> Option<Outcome> {
    let anchor = attempt.center_anchor(Heightmap::Floor)?;
    let bounds = Bounds::of_block(attempt.at([9, UNPLACED_Y, 9]));
    Some(Outcome { anchor, plan: Plan::Pieces(vec![Piece::new(bounds, Part)]) })
}

struct Part;

impl piece::Part for Part {
    fn id(&self) -> &'static str {
        "minecraft:btp"
    }

    fn heading(&self) -> Option<Direction> {
        None
    }

    fn write(&self, _: &mut Writer) {}

    fn place(&self, placing: &mut Placing<'_, '_>) {
        let level = &mut *placing.level;
        let [x, _, z] = placing.bounds.min;
        let floor = level.height(features::Heightmap::OceanFloorWg, x, z);
        let mut column = (level.min_y() + 1..=floor).rev().map(|y| Pos::new(x, y, z));
        let Some(at) = column.find(|at| is_rock(level.get(at.below()))) else { return };
        bury(level, at);
        if placing.has(at) && !placing.level.get(at).is(block!("chest")) {
            let chest = block!("chest").having("facing", facing(placing.level, at));
            placing.level.set(at, chest);
            placing.give_loot(at, "buried_treasure");
        }
    }
}

fn is_rock(block: Block) -> bool {
    matches!(block.name(), "sandstone" | "stone" | "andesite" | "granite" | "diorite")
}

fn is_open(block: Block) -> bool {
    block.is_air() || block.is(block!("water")) || block.is(block!("lava"))
}

/// Rock goes where the cover would have nothing to lie on.
fn bury(level: &mut Level<'_>, chest: Pos) {
    let rock = level.get(chest.below());
    let cover = Some(level.get(chest)).filter(|block| !is_open(*block)).unwrap_or(block!("sand"));
    for side in Direction::ALL {
        let at = chest.beside(side);
        if is_open(level.get(at)) {
            let would_fall = side != Direction::Up && is_open(level.get(at.below()));
            level.set(at, if would_fall { rock } else { cover });
        }
    }
}

/// Away from its only wall, or else to the first side that has none.
fn facing(level: &Level<'_>, chest: Pos) -> Direction {
    let is_wall = |side: Direction| level.get(chest.beside(side)).is_opaque_cube();
    let mut walls = Vec::new();
    for side in Direction::COMPASS {
        if walls.len() < 2 && level.get(chest.beside(side)).is(block!("chest")) {
            return Direction::North;
        }
        walls.extend(is_wall(side).then_some(side));
    }
    if let [only] = walls[..] {
        return only.opposite();
    }
    let mut preferred = [Direction::North, Direction::South, Direction::West].into_iter();
    preferred.find(|side| !is_wall(*side)).unwrap_or(Direction::East)
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn the_chest_lies_on_the_rock_and_is_covered() {
        for run in Bed::new(json!({"type": "buried_treasure"}), "", "").runs() {
            let [chest] = run.places("chest")[..] else { panic!("there is not one chest") };
            assert_eq!((chest.y, run.places("sand").len()), (64, 5));
            assert_eq!(run.tagged("LootTable", "minecraft:chests/buried_treasure"), 1);
        }
    }
}
