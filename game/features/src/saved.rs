//! What the game saves for several kinds of block entity and entity.

use chunkboard_voxel::nbt::{Tag, Writer};

use crate::Pos;

/// What the game gives a new spawner.
const SPAWNER: [(&str, i16); 7] = [
    ("Delay", 20),
    ("MinSpawnDelay", 200),
    ("MaxSpawnDelay", 800),
    ("SpawnCount", 4),
    ("MaxNearbyEntities", 6),
    ("RequiredPlayerRange", 16),
    ("SpawnRange", 4),
];

/// Adds a block's position: an array of three ints.
pub fn write_position(data: &mut Writer, name: &str, at: Pos) {
    data.entry(Tag::IntArray, name).raw([3, at.x, at.y, at.z].map(i32::to_be_bytes).as_flattened());
}

/// Adds the table from which the game fills something when a player first opens or brushes it. A seed
/// of zero is not saved.
pub fn write_loot(data: &mut Writer, table: &str, seed: i64) {
    data.string("LootTable", table);
    if seed != 0 {
        data.long("LootTableSeed", seed);
    }
}

/// The data of a block that has only its [loot](write_loot).
pub fn loot_data(table: &str, seed: i64) -> Vec<u8> {
    let mut data = Writer::default();
    write_loot(&mut data, table, seed);
    data.end();
    data.0
}

/// The data of a new spawner of one mob.
pub fn spawner_data(mob: &str) -> Vec<u8> {
    let mut data = Writer::default();
    for (name, value) in SPAWNER {
        data.entry(Tag::Short, name).raw(&value.to_be_bytes());
    }
    data.compound("SpawnData").compound("entity").string("id", mob).end().end();
    data.list("SpawnPotentials", Tag::End, 0).end();
    data.0
}
