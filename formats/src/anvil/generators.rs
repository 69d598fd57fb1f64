//! What the level files tell the game about each dimension: its type, and what generates new chunks.
//!
//! They only ever name noise settings, or hold a flat generator. The game upgrades no settings that
//! stand in a level file, so a world with those would not open in its next version.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::level::{LEVEL_FILE, Level};
use super::level_file::{LevelFile, write_json};
use super::version::DIMENSION_FOLDERS;
use super::{Dimension, DimensionName, Error};

pub(super) const FILE: &str = "data/minecraft/world_gen_settings.dat";
const IN_LEVEL: &[&str] = &["Data", "WorldGenSettings"];
const IN_FILE: &[&str] = &["data"];

/// What the game generates past the last chunk of a built-in world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Edge {
    /// Nothing, so the world can be extended later. From 1.21.2 on the game then takes the sea to lie
    /// at y = −63: no fish spawn, and snow falls far lower.
    #[default]
    Void,
    /// Its own land, blended into ours. What it has made there stays when the world is extended.
    Blended,
}

impl fmt::Display for Edge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["void", "blended"][*self as usize])
    }
}

impl FromStr for Edge {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known =
            [Self::Void, Self::Blended].into_iter().find(|it| it.to_string() == text.trim());
        known.ok_or_else(|| format!("the edge is void or blended, not {text:?}"))
    }
}

impl Edge {
    /// The overworld's definition.
    pub(super) fn overworld(self, sea_level: i32) -> Json {
        if self == Self::Blended {
            return usual(Dimension::Overworld);
        }
        let settings = json!({
            "biome": "minecraft:the_void", "layers": [{ "block": "minecraft:air", "height": 1 }],
            "features": false, "lakes": false, "structure_overrides": [],
            // The game ignores this. Programs that read a world's sea level look for it here.
            "sea_level": sea_level,
        });
        json!({ "type": "minecraft:overworld", "generator": { "type": "minecraft:flat", "settings": settings } })
    }
}

/// As in a world that the game creates.
pub(super) fn usual(dimension: Dimension) -> Json {
    let settings = format!("minecraft:{}", dimension.name().trim_start_matches("the_"));
    let biomes = match dimension {
        Dimension::TheEnd => json!({ "type": "minecraft:the_end" }),
        _ => json!({ "type": "minecraft:multi_noise", "preset": settings }),
    };
    let generator =
        json!({ "type": "minecraft:noise", "settings": settings, "biome_source": biomes });
    json!({ "type": format!("minecraft:{dimension}"), "generator": generator })
}

/// Gives an inline type and inline noise settings a name. Returns the files that a pack must then
/// have, by their paths under `data`.
pub(super) fn name_inline(
    dimension: &DimensionName,
    definition: &mut Json,
) -> BTreeMap<String, Json> {
    let name = dimension.as_str().replace(':', "/");
    let kind = definition.pointer("/generator/type").and_then(Json::as_str).unwrap_or_default();
    let is_noise = kind.trim_start_matches("minecraft:") == "noise";
    let places = [("/type", "dimension_type"), ("/generator/settings", "worldgen/noise_settings")];
    let named = |(pointer, folder): &(&str, &str)| {
        let inline = definition.pointer_mut(pointer).filter(|it| it.is_object())?;
        let contents = std::mem::replace(inline, format!("chunkboard:{name}").into());
        Some((format!("chunkboard/{folder}/{name}.json"), contents))
    };
    places[..1 + usize::from(is_noise)].iter().filter_map(named).collect()
}

/// Every file of a world that lists generators, but for `level.dat`.
pub(super) struct Generators(Vec<(LevelFile, &'static [&'static str])>);

impl Generators {
    /// Paper keeps a copy for each dimension: before 26.1 in the `level.dat` of a folder beside the
    /// world's, and since then in the dimension's own folder.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let mut paths = vec![(folder.join(FILE), IN_FILE)];
        for dimension in Dimension::ALL.map(DimensionName::from) {
            paths.push((dimension.folder(folder, true).join(FILE), IN_FILE));
            paths.extend(dimension.sibling(folder).map(|it| (it.join(LEVEL_FILE), IN_LEVEL)));
        }
        let mut files = Vec::new();
        for (path, at) in paths {
            files.extend(
                LevelFile::read(path)?.filter(|it| it.get(at).is_some()).map(|it| (it, at)),
            );
        }
        Ok(Self(files))
    }

    /// Of a new world. They list no dimension yet.
    pub fn new(folder: &Path, level: &mut Level, seed: i64, has_structures: bool) -> Self {
        let version = level.data_version;
        if version < DIMENSION_FOLDERS {
            level.file.set(IN_LEVEL, |out| {
                out.long("seed", seed)
                    .byte("generate_features", has_structures.into())
                    .byte("bonus_chest", 0);
            });
            return Self(Vec::new());
        }
        let mut file = LevelFile::new(folder.join(FILE));
        file.set(&[], |out| {
            out.int("DataVersion", version).compound("data").long("seed", seed);
            out.byte("generate_structures", has_structures.into()).byte("bonus_chest", 0).end();
        });
        Self(vec![(file, IN_FILE)])
    }

    /// Whether any file has this path within a dimension's entry.
    pub fn has(&self, level: &Level, dimension: &DimensionName, path: &[&str]) -> bool {
        let mut files =
            self.0.iter().map(|(file, at)| (file, *at)).chain([(&level.file, IN_LEVEL)]);
        files.any(|(file, at)| {
            file.get(&[at, &["dimensions", dimension.as_str()], path].concat()).is_some()
        })
    }

    /// Whether the overworld has the void that earlier releases wrote: a noise generator of nothing.
    pub fn has_inline_void(&self, level: &Level) -> bool {
        self.has(level, &Dimension::Overworld.into(), &["generator", "settings", "noise_router"])
    }

    pub fn set(&mut self, level: &mut Level, dimension: &DimensionName, definition: &Json) {
        let files =
            self.0.iter_mut().map(|(file, at)| (file, *at)).chain([(&mut level.file, IN_LEVEL)]);
        for (file, at) in files.filter(|(file, at)| file.get(at).is_some()) {
            file.set(&[at, &["dimensions"]].concat(), |out| {
                write_json(out, dimension.as_str(), definition)
            });
        }
    }

    pub fn save(&self) -> Result<(), Error> {
        self.0.iter().try_for_each(|(file, _)| file.save())
    }
}
