//! Blocks that the game fills when a player first opens or brushes them.

use chunkboard_voxel::nbt::Writer;

use crate::prelude::*;

/// Writes such a block, with its loot table and the seed for that.
pub(super) fn put_with_loot(level: &mut Level<'_>, at: Pos, block: Block, table: &str, seed: i64) {
    let mut data = Writer::default();
    data.string("LootTable", table);
    if seed != 0 {
        data.long("LootTableSeed", seed);
    }
    data.end();
    level.set(at, block);
    level.set_block_entity(at, data.0);
}
