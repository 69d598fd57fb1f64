//! What holds up a corridor's floor over a cave: a pillar of logs, or a chain from the roof.

use chunkboard_features::internal::{Block, Direction, Level, Pos, State, block};
use chunkboard_voxel::Support;

use super::mine::Mine;

/// How far from the floor the ground and the roof are looked for.
const MAX_DROP: i32 = 21;
const MAX_RISE: i32 = 51;

/// Holds up the planks at `floor` from what is nearer, the ground or the roof.
pub(super) fn place(level: &mut Level<'_>, mine: &Mine, floor: Pos) {
    let deepest = MAX_DROP.min((floor.y - level.min_y() - 1).max(1));
    let highest = MAX_RISE.min((level.max_y() - floor.y).max(1));
    let mut may_stand = true;
    let mut may_hang = true;
    for distance in 1..=MAX_RISE {
        if may_stand {
            let ground = level.get(floor.up(-distance));
            let is_open = is_passable(ground) && !ground.has_lava();
            if !is_open && ground.has_full_face(Direction::Up) {
                (1..distance).for_each(|down| _ = level.set_unmarked(floor.up(-down), mine.log));
                return;
            }
            may_stand = is_open && distance < deepest;
        }
        if may_hang {
            let roof = level.get(floor.up(distance));
            let is_open = is_passable(roof);
            if !is_open && holds_a_chain(mine, roof) {
                level.set_unmarked(floor.above(), mine.fence);
                (2..distance).for_each(|up| _ = level.set_unmarked(floor.up(up), mine.chain));
                return;
            }
            may_hang = is_open && distance < highest;
        }
    }
}

fn is_passable(block: Block) -> bool {
    let plants = [block!("glow_lichen"), block!("seagrass"), block!("tall_seagrass")];
    block.is_air() || block.is_liquid() || plants.contains(&block.default_state())
}

fn holds_a_chain(mine: &Mine, block: Block) -> bool {
    let name = block.name();
    let falls = matches!(name, "sand" | "red_sand" | "gravel" | "dragon_egg")
        || name.ends_with("concrete_powder")
        || name.ends_with("anvil");
    block.is_sturdy(Direction::Down, Support::Center) && !mine.unstable.contains(block) && !falls
}
