//! Fire, and what it can burn.

use chunkboard_voxel::Block;
use chunkboard_voxel::Direction::{self, Down, Up};

use super::rule::Sides;
use super::tag::Tag;
use crate::state::State;
use crate::{Level, Pos, block};

const WOODS: &str = "acacia bamboo birch cherry dark_oak jungle mangrove oak pale_oak spruce";
const WOODEN: &str = "block fence fence_gate log mosaic mosaic_slab mosaic_stairs planks roots shelf slab stairs wood";
/// The last words of names.
const SERIES: &str = "azalea bush dandelion eyeblossom fern grass leaves tulip wool";
const OTHERS: &str = "allium azure_bluet bamboo bee_nest beehive big_dripleaf big_dripleaf_stem blue_orchid \
    bookshelf cactus_flower cave_vines cave_vines_plant coal_block composter cornflower \
    dried_kelp_block glow_lichen hanging_roots hay_block leaf_litter lectern lilac \
    lily_of_the_valley oxeye_daisy pale_hanging_moss pale_moss_block peony pink_petals \
    pitcher_plant poppy scaffolding small_dripleaf spore_blossom sunflower target tnt torchflower \
    vine wildflowers wither_rose";

fn burns(block: Block) -> bool {
    let name = block.name().trim_start_matches("stripped_");
    if block.is_air() || block.has_fluid() || name.starts_with("potted_") {
        return false;
    }
    let lists = |words: &str, word: &str| words.split(' ').any(|listed| listed == word);
    let mut made_of_wood =
        WOODS.split(' ').filter_map(|wood| name.strip_prefix(wood)?.strip_prefix('_'));
    made_of_wood.any(|thing| lists(WOODEN, thing))
        || lists(SERIES, name.rsplit('_').next().unwrap_or(name))
        || lists(OTHERS, name)
        || name.ends_with("_carpet") && name != "moss_carpet"
}

/// Whether a fire there would stand on something or have something to burn.
pub fn has_hold(level: &Level<'_>, at: Pos) -> bool {
    level.get(at.below()).has_full_face(Up)
        || Direction::ALL.into_iter().any(|side| burns(level.get(at.beside(side))))
}

/// A fire with no floor leans on whatever burns around it.
pub fn reshaped(level: &Level<'_>, at: Pos, state: Block) -> Block {
    let below = level.get(at.below());
    if !has_hold(level, at) {
        return Block::AIR;
    }
    if level.world().rules.has(Tag::SoulFireBase, below) {
        return block!("soul_fire");
    }
    let has_floor = below.has_full_face(Up) || burns(below);
    let lean = |state: Block, side: Direction| {
        state.having(side.name(), !has_floor && burns(level.get(at.beside(side))))
    };
    Sides::ALL.without(Down).iter().fold(state, lean)
}
