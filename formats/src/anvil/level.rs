//! `level.dat`.

use std::time::{SystemTime, UNIX_EPOCH};

use chunkboard_voxel::nbt::{Tag, Writer};

use super::GameVersion;
use crate::zlib::Zlib;

/// The version of the world format itself: Anvil.
const STORAGE_VERSION: i32 = 19133;

/// A world whose overworld generator makes void, so that the game grows no terrain of its own
/// against the edge. The Nether and the End are the game's usual ones.
pub(super) fn level_dat(
    name: &str,
    version: GameVersion,
    seed: i64,
    [x, y, z]: [i32; 3],
) -> Vec<u8> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let mut out = Writer::default();
    out.compound("")
        .compound("Data")
        .int("DataVersion", version.data_version())
        .int("version", STORAGE_VERSION);
    out.compound("Version").int("Id", version.data_version()).string("Name", &version.to_string());
    out.string("Series", "main").byte("Snapshot", 0).end();
    out.string("LevelName", name).long("LastPlayed", now.as_millis() as i64).byte("initialized", 1);
    out.int("GameType", 0).byte("Difficulty", 2).byte("hardcore", 0).byte("allowCommands", 1);
    out.long("Time", 0).long("DayTime", 1000);
    if version.has_spawn_compound() {
        out.compound("spawn")
            .string("dimension", "minecraft:overworld")
            .entry(Tag::IntArray, "pos");
        out.raw([3, x, y, z].map(i32::to_be_bytes).as_flattened());
        out.entry(Tag::Float, "yaw").raw(&[0; 4]).entry(Tag::Float, "pitch").raw(&[0; 4]).end();
    } else {
        out.int("SpawnX", x).int("SpawnY", y).int("SpawnZ", z);
    }
    out.compound("DataPacks")
        .list("Enabled", Tag::String, 1)
        .text("vanilla")
        .list("Disabled", Tag::End, 0)
        .end();

    out.compound("WorldGenSettings")
        .long("seed", seed)
        .byte("generate_features", 1)
        .byte("bonus_chest", 0);
    out.compound("dimensions");
    dimension(&mut out, "minecraft:overworld").string("type", "minecraft:flat");
    out.compound("settings")
        .string("biome", "minecraft:the_void")
        .byte("features", 0)
        .byte("lakes", 0);
    out.list("layers", Tag::Compound, 1).string("block", "minecraft:air").int("height", 1).end();
    out.list("structure_overrides", Tag::End, 0).end().end().end();
    dimension(&mut out, "minecraft:the_nether")
        .string("type", "minecraft:noise")
        .string("settings", "minecraft:nether");
    out.compound("biome_source")
        .string("type", "minecraft:multi_noise")
        .string("preset", "minecraft:nether")
        .end()
        .end()
        .end();
    dimension(&mut out, "minecraft:the_end")
        .string("type", "minecraft:noise")
        .string("settings", "minecraft:end");
    out.compound("biome_source").string("type", "minecraft:the_end").end().end().end();
    let mut file = Vec::new();
    Zlib::gzip().append(&out.end().end().end().end().0, &mut file);
    file
}

/// Opens a dimension and its generator.
fn dimension<'a>(out: &'a mut Writer, name: &str) -> &'a mut Writer {
    out.compound(name).string("type", name).compound("generator")
}
