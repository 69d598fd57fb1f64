//! What a dimension's record says beside its spec. Two runs need not agree on it.

use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::level::Level;
use super::manifest::{WorldSpec, damaged, read_record, recorded, write_record};
use super::{DimensionName, Edge, Error, Features, datapacks};

pub(super) const KEY: &str = "notes";

/// The default is what the records of earlier releases, which have none, stand for.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Notes {
    /// Whether its chunks' heightmaps count from its own bottom.
    pub has_right_heights: bool,
    /// Whether the level files describe it, and its chunks suit its edge.
    pub is_described: bool,
    /// Whether the game may have blended our biomes into the void past its edge.
    pub had_blending_void: bool,
    pub edge: Option<Edge>,
    pub has_sky: Option<bool>,
    pub has_ceiling: Option<bool>,
    pub preset: Option<String>,
    /// The user's packs, by their names in the world.
    pub datapacks: Option<Vec<String>>,
    pub needs_game_pack: bool,
}

impl Notes {
    /// `None` if this crate did not make the dimension.
    pub fn read(folder: &Path, dimension: &DimensionName) -> Result<Option<Self>, Error> {
        let Some(mut record) = read_record(folder, dimension)? else { return Ok(None) };
        let notes = record.get_mut(KEY).map(|it| serde_json::from_value(it.take())).transpose();
        Ok(Some(notes.map_err(damaged(folder, dimension))?.unwrap_or_default()))
    }

    pub fn write(&self, folder: &Path, dimension: &DimensionName) -> Result<(), Error> {
        let record = read_record(folder, dimension)?.unwrap_or_default();
        write_record(folder, dimension, record, self)
    }
}

/// What a world's folder supplies to a run that names less than the first did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remembered {
    /// Whether the dimension is made from data packs. For one that is not made yet: whether another is.
    pub is_from_packs: bool,
    /// The packs in its `datapacks` folder that it is made from, the lowest first. For a dimension that
    /// is not made yet, those that the game would load.
    pub packs: Vec<PathBuf>,
    /// Those that the game would load, for every dimension. One may have come with another dimension.
    pub enabled: Vec<PathBuf>,
    /// Whether the dimension is not made yet, and another is.
    pub adds_dimension: bool,
    /// Whether the game's own pack lies beneath those.
    pub needs_game_pack: bool,
    /// The world preset, if one was chosen.
    pub preset: Option<String>,
    /// What it has of the packs beside their terrain.
    pub features: Features,
    /// Of a built-in world.
    pub edge: Option<Edge>,
}

impl Remembered {
    /// For one dimension of the world in `folder`, which need not exist.
    ///
    /// # Errors
    /// If a record or `level.dat` is damaged.
    pub fn read(folder: &Path, dimension: &DimensionName) -> Result<Self, Error> {
        let has_packs = |it: &DimensionName| {
            Ok(read_record(folder, it)?.is_some_and(|it| it["packs"].is_string()))
        };
        let own = Notes::read(folder, dimension)?;
        let mut found = Self::default();
        let path = |name: &String| folder.join(datapacks::FOLDER).join(name);
        found.enabled = loaded_by_the_game(folder)?.iter().map(path).collect();
        found.packs = match &own {
            Some(notes) => notes.datapacks.iter().flatten().map(path).collect(),
            None => found.enabled.clone(),
        };
        found.adds_dimension = own.is_none() && !recorded(folder).is_empty();
        found.edge = own.as_ref().and_then(|it| it.edge);
        for source in if own.is_some() { vec![dimension.clone()] } else { recorded(folder) } {
            if has_packs(&source)? {
                let notes = Notes::read(folder, &source)?.unwrap_or_default();
                found.is_from_packs = true;
                found.needs_game_pack = notes.needs_game_pack || notes.datapacks.is_none();
                found.preset = notes.preset;
                let spec = WorldSpec::<IgnoredAny>::read_dimension(folder, &source)?;
                found.features = spec.map(|it| it.features).unwrap_or_default();
                break;
            }
        }
        Ok(found)
    }

    /// Whether one of the packs that the game would load has just the files of this one.
    pub fn holds(&self, pack: &Path) -> bool {
        self.enabled.iter().any(|copy| datapacks::is_copy(pack, copy).unwrap_or(false))
    }
}

/// The enabled packs, and on top those that it has not seen yet.
fn loaded_by_the_game(folder: &Path) -> Result<Vec<String>, Error> {
    let mut present = datapacks::present(folder);
    present.retain(|it| it != datapacks::OWN_PACK);
    if let Some(level) = present.first().and(Some(folder)).map(Level::read).transpose()?.flatten() {
        let [enabled, disabled] = ["Enabled", "Disabled"].map(|it| level.pack_files(it));
        present.retain(|it| !disabled.contains(it));
        present.sort_by_key(|name| enabled.iter().position(|it| it == name).unwrap_or(usize::MAX));
    }
    Ok(present)
}
