//! `level.dat`: the version, the spawn, the enabled packs, and the border.

use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use chunkboard_voxel::nbt::{Tag, Value, Writer};

use super::level_file::{LevelFile, read_json};
use super::version::{DIMENSION_FOLDERS, SPAWN_COMPOUND};
use super::{DimensionName, Error, GameVersion, PackLists};

pub(super) const LEVEL_FILE: &str = "level.dat";
/// The version of the world format itself: Anvil.
const STORAGE_VERSION: i32 = 19133;
const DATA: &[&str] = &["Data"];
/// The feature flag that every world has.
const USUAL_FLAG: &str = "minecraft:vanilla";

pub(super) struct Level {
    pub file: LevelFile,
    /// That of the game that last saved the world.
    pub data_version: i32,
}

impl Level {
    /// `None` if the world has none yet.
    pub fn read(folder: &Path) -> Result<Option<Self>, Error> {
        let path = folder.join(LEVEL_FILE);
        let Some(file) = LevelFile::read(path.clone())? else { return Ok(None) };
        let Some(version) = file.get(&["Data", "DataVersion"]).and_then(Value::int) else {
            let why = "the file is damaged: it lacks its version".into();
            return Err(Error::Unreadable { path, why });
        };
        Ok(Some(Self { file, data_version: version as i32 }))
    }

    /// Of a new world, without generators. Until it has a spawn, the game would choose one.
    pub fn new(folder: &Path, game_version: GameVersion) -> Self {
        let version = game_version.data_version();
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let name = folder.file_name().map_or("world".into(), |it| it.to_string_lossy());
        let mut file = LevelFile::new(folder.join(LEVEL_FILE));
        file.set(DATA, |out| {
            out.int("DataVersion", version).int("version", STORAGE_VERSION);
            out.compound("Version").int("Id", version).string("Name", &game_version.to_string());
            out.string("Series", "main").byte("Snapshot", 0).end();
            out.string("LevelName", &name).long("LastPlayed", now.as_millis() as i64);
            out.int("GameType", 0).long("Time", 0);
            if version >= DIMENSION_FOLDERS {
                out.compound("difficulty_settings").string("difficulty", "normal");
                out.byte("hardcore", 0).byte("locked", 0).end();
            } else {
                out.byte("Difficulty", 2).byte("hardcore", 0).long("DayTime", 1000);
            }
        });
        let mut level = Self { file, data_version: version };
        level.set_spawn([0, 64, 0]);
        level.leave_spawn_to_the_game();
        level.forbid_cheats();
        level.enable_packs(&[]);
        level
    }

    fn number(&self, key: &str) -> Option<i64> {
        self.file.get(&["Data", key])?.int()
    }

    /// Whether the game has run the world. From then on its spawn and rules are its owner's.
    pub fn was_played(&self) -> bool {
        self.number("Time").is_some_and(|it| it != 0)
    }

    pub fn has_spawn(&self) -> bool {
        self.number("initialized") != Some(0)
    }

    /// In the overworld, of a world whose spawn is a compound.
    pub fn spawn(&self) -> Option<[i32; 3]> {
        let spawn = read_json(self.file.get(&["Data", "spawn"]).filter(|_| self.has_spawn())?);
        let is_here = spawn["dimension"].as_str().is_none_or(|name| name == "minecraft:overworld");
        serde_json::from_value(spawn["pos"].clone()).ok().filter(|_| is_here)
    }

    pub fn set_spawn(&mut self, [x, y, z]: [i32; 3]) {
        self.file.set(DATA, |out| {
            out.byte("initialized", 1);
            if self.data_version < SPAWN_COMPOUND {
                out.int("SpawnX", x).int("SpawnY", y).int("SpawnZ", z);
                return;
            }
            out.compound("spawn").string("dimension", "minecraft:overworld");
            out.entry(Tag::IntArray, "pos").raw([3, x, y, z].map(i32::to_be_bytes).as_flattened());
            out.entry(Tag::Float, "yaw").raw(&[0; 4]).entry(Tag::Float, "pitch").raw(&[0; 4]).end();
        });
    }

    pub fn leave_spawn_to_the_game(&mut self) {
        self.file.set(DATA, |out| _ = out.byte("initialized", 0));
    }

    /// Of a world of 26.1 or later.
    pub fn make_hardcore(&mut self) {
        self.file.set(&["Data", "difficulty_settings"], |out| {
            _ = out.string("difficulty", "hard").byte("hardcore", 1)
        });
    }

    pub fn forbid_cheats(&mut self) {
        self.file.set(DATA, |out| _ = out.byte("allowCommands", 0));
    }

    fn packs(&self, list: &str) -> Vec<String> {
        self.texts(&["Data", "DataPacks", list])
    }

    fn texts(&self, path: &[&str]) -> Vec<String> {
        let items = self.file.get(path).into_iter().flat_map(Value::items);
        items.filter_map(|item| Some(item.text()?.into_owned())).collect()
    }

    pub fn pack_lists(&self) -> PackLists {
        let mut experiments = self.texts(&["Data", "enabled_features"]);
        experiments.retain(|flag| flag != USUAL_FLAG);
        PackLists { enabled: self.packs("Enabled"), disabled: self.packs("Disabled"), experiments }
    }

    /// Of a new world.
    pub fn set_pack_lists(&mut self, lists: &PackLists) {
        self.set_packs(&lists.enabled, &lists.disabled);
        if !lists.experiments.is_empty() {
            let flags = [&[USUAL_FLAG.into()], &lists.experiments[..]].concat();
            self.file.set(DATA, |out| write_texts(out, "enabled_features", &flags));
        }
    }

    fn set_packs(&mut self, enabled: &[String], disabled: &[String]) {
        self.file.set(&["Data", "DataPacks"], |out| {
            write_texts(out, "Enabled", enabled);
            write_texts(out, "Disabled", disabled);
        });
    }

    /// The names of the files in `datapacks` that are `Enabled`, the lowest first, or `Disabled`.
    pub fn pack_files(&self, list: &str) -> Vec<String> {
        self.packs(list).iter().filter_map(|it| Some(it.strip_prefix("file/")?.into())).collect()
    }

    /// Enables these files in `datapacks`, in this order. Packs that were above them stay there.
    pub fn enable_packs(&mut self, files: &[String]) {
        let ours: Vec<_> = files.iter().map(|it| format!("file/{it}")).collect();
        let [mut enabled, mut disabled] = ["Enabled", "Disabled"].map(|it| self.packs(it));
        if enabled.is_empty() {
            enabled.push("vanilla".into());
        }
        let place = enabled.iter().position(|it| ours.contains(it)).unwrap_or(enabled.len());
        enabled.retain(|it| !ours.contains(it));
        disabled.retain(|it| !ours.contains(it));
        enabled.splice(place..place, ours);
        self.set_packs(&enabled, &disabled);
    }
}

fn write_texts(out: &mut Writer, name: &str, texts: &[String]) {
    texts.iter().fold(out.list(name, Tag::String, texts.len()), |out, text| out.text(text));
}

/// Puts a square border around a centre, where the version that last saved the world reads it.
pub(super) fn set_border(
    folder: &Path,
    dimension: &DimensionName,
    [x, z]: [f64; 2],
    size: f64,
) -> Result<(), Error> {
    let missing = || Error::io(&folder.join(LEVEL_FILE))(std::io::ErrorKind::NotFound.into());
    let Level { mut file, data_version } = Level::read(folder)?.ok_or_else(missing)?;
    if data_version < SPAWN_COMPOUND {
        file.set(DATA, |out| {
            out.double("BorderCenterX", x).double("BorderCenterZ", z);
            out.double("BorderSize", size).double("BorderSizeLerpTarget", size);
        });
        return file.save();
    }
    let is_moved = data_version >= DIMENSION_FOLDERS;
    let name = if is_moved { "data/minecraft/world_border.dat" } else { "data/world_border.dat" };
    let mut file = LevelFile::new(dimension.folder_to_write(folder, is_moved).join(name));
    file.set(&[], |out: &mut Writer| {
        out.int("DataVersion", data_version).compound("data");
        out.double("center_x", x).double("center_z", z).double("size", size);
        out.long("lerp_time", 0).double("lerp_target", size).int("warning_blocks", 5);
        out.double("damage_per_block", 0.2).double("safe_zone", 5.0).int("warning_time", 300).end();
    });
    file.save()
}
