//! `level.dat`, and the files that later versions have split off it.

use std::io::Read;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use chunkboard_voxel::nbt::{Tag, Value, Writer};

use super::compression::MAX_CHUNK;
use super::version::{DIMENSION_FOLDERS, SPAWN_COMPOUND};
use super::{Dimension, Error, WorldSpec, write_whole};
use crate::zlib::Zlib;

pub(super) const LEVEL_FILE: &str = "level.dat";
/// The version of the world format itself: Anvil.
const STORAGE_VERSION: i32 = 19133;
/// What any version's noise router must name. Each ignores the others'.
const ROUTER: &str = "barrier fluid_level_floodedness fluid_level_spread lava temperature vegetation \
    continents erosion depth ridges initial_density_without_jaggedness preliminary_surface_level \
    chunk_surface_level final_density vein_toggle vein_ridged vein_gap";

fn write_file(path: &Path, nbt: &Writer) -> Result<(), Error> {
    let mut file = Vec::new();
    Zlib::gzip().append(&nbt.0, &mut file);
    path.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(Error::io(path))?;
    write_whole(path, &file)
}

/// A file under `data`, whose entries `fill` writes.
fn write_data(path: &Path, data_version: i32, fill: impl FnOnce(&mut Writer)) -> Result<(), Error> {
    let mut out = Writer::default();
    fill(out.compound("").int("DataVersion", data_version).compound("data"));
    write_file(path, out.end().end())
}

/// Puts a square border around a centre, where the version that last saved the world reads it.
pub(super) fn set_border(
    folder: &Path,
    dimension: Dimension,
    [x, z]: [f64; 2],
    size: f64,
) -> Result<(), Error> {
    let (path, mut nbt) = (folder.join(LEVEL_FILE), Vec::new());
    let file = std::fs::File::open(&path).map(flate2::read::GzDecoder::new);
    file.and_then(|it| it.take(MAX_CHUNK as u64).read_to_end(&mut nbt))
        .map_err(Error::io(&path))?;
    let data = Value::root(&nbt).ok().and_then(|it| it.get("Data"));
    let Some((data, version)) =
        data.and_then(|it| Some((it, it.get("DataVersion")?.int()? as i32)))
    else {
        return Err(Error::Unreadable {
            path,
            why: "the file is damaged: it lacks its version".into(),
        });
    };
    if version < SPAWN_COMPOUND {
        let keys = ["BorderCenterX", "BorderCenterZ", "BorderSize", "BorderSizeLerpTarget"];
        let mut out = Writer::default();
        out.compound("").compound("Data");
        keys.into_iter().zip([x, z, size, size]).for_each(|(key, it)| _ = out.double(key, it));
        return write_file(&path, out.raw(&data.without(&keys)).end());
    }
    let is_moved = version >= DIMENSION_FOLDERS;
    let file = if is_moved { "data/minecraft/world_border.dat" } else { "data/world_border.dat" };
    write_data(&dimension.folder(folder, is_moved).join(file), version, |out| {
        out.double("center_x", x).double("center_z", z).double("size", size);
        out.long("lerp_time", 0).double("lerp_target", size).int("warning_blocks", 5);
        out.double("damage_per_block", 0.2).double("safe_zone", 5.0).int("warning_time", 300);
    })
}

/// `level.dat` comes last, so that a world that has it is whole.
pub(super) fn create<S>(
    folder: &Path,
    spec: &WorldSpec<S>,
    [x, y, z]: [i32; 3],
) -> Result<(), Error> {
    let (version, now) = (
        spec.game_version.data_version(),
        SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default(),
    );
    let name = folder.file_name().map_or("world".into(), |it| it.to_string_lossy());
    let mut out = Writer::default();
    out.compound("").compound("Data").int("DataVersion", version).int("version", STORAGE_VERSION);
    out.compound("Version").int("Id", version).string("Name", &spec.game_version.to_string());
    out.string("Series", "main").byte("Snapshot", 0).end();
    out.string("LevelName", &name)
        .long("LastPlayed", now.as_millis() as i64)
        .byte("initialized", 1);
    out.int("GameType", 0).byte("allowCommands", 1).long("Time", 0);
    if version >= SPAWN_COMPOUND {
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

    if version >= DIMENSION_FOLDERS {
        out.compound("difficulty_settings")
            .string("difficulty", "normal")
            .byte("hardcore", 0)
            .byte("locked", 0)
            .end();
        let path = folder.join("data/minecraft/world_gen_settings.dat");
        write_data(&path, version, |out| generators(out.byte("generate_structures", 1), spec))?;
    } else {
        out.byte("Difficulty", 2).byte("hardcore", 0).long("DayTime", 1000);
        generators(out.compound("WorldGenSettings").byte("generate_features", 1), spec);
        out.end();
    }
    write_file(&folder.join(LEVEL_FILE), out.end().end())
}

/// A generator of nothing, so that the game grows no terrain of its own against the edge. A flat one
/// would tell the game that the sea lies at y = −63, and then no fish spawn and snow falls low.
fn void(out: &mut Writer, sea_level: i32) {
    out.string("type", "minecraft:noise").compound("biome_source");
    out.string("type", "minecraft:fixed").string("biome", "minecraft:the_void").end();
    // Tools that tell a void world look for its biome here.
    out.compound("settings").string("biome", "minecraft:the_void").int("sea_level", sea_level);
    for key in ["default_block", "default_fluid"] {
        out.compound(key).string("Name", "minecraft:air").string("id", "minecraft:air").end();
    }
    out.compound("noise")
        .int("min_y", 0)
        .int("height", 16)
        .int("size_horizontal", 4)
        .int("size_vertical", 4)
        .end();
    ROUTER.split(' ').fold(out.compound("noise_router"), |out, key| out.double(key, 0.0)).end();
    out.compound("surface_rule")
        .string("type", "minecraft:sequence")
        .list("sequence", Tag::End, 0)
        .end();
    out.string("material_rule", "minecraft:end").list("spawn_target", Tag::End, 0);
    out.byte("aquifers_enabled", 0).byte("ore_veins_enabled", 0).byte("legacy_random_source", 0);
    out.byte("disable_mob_generation", 1).end().end().end();
}

/// The Nether and the End are the game's usual ones, and so is an overworld from data packs.
fn generators<S>(out: &mut Writer, spec: &WorldSpec<S>) {
    out.long("seed", spec.seed).byte("bonus_chest", 0).compound("dimensions");
    if spec.packs.is_some() {
        by_climate(out, "minecraft:overworld", "minecraft:overworld");
    } else {
        void(dimension(out, "minecraft:overworld"), spec.sea_level.unwrap_or(63));
    }
    by_climate(out, "minecraft:the_nether", "minecraft:nether");
    dimension(out, "minecraft:the_end")
        .string("type", "minecraft:noise")
        .string("settings", "minecraft:end");
    out.compound("biome_source").string("type", "minecraft:the_end").end().end().end();
    out.end();
}

fn by_climate(out: &mut Writer, name: &str, preset: &str) {
    dimension(out, name).string("type", "minecraft:noise").string("settings", preset);
    out.compound("biome_source")
        .string("type", "minecraft:multi_noise")
        .string("preset", preset)
        .end()
        .end()
        .end();
}

/// Opens a dimension and its generator.
fn dimension<'a>(out: &'a mut Writer, name: &str) -> &'a mut Writer {
    out.compound(name).string("type", name).compound("generator")
}
