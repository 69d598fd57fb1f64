//! The packs that terrain is made from.

use std::path::Path;

use chunkboard_pack::{Dimension, Source, Stack};
use serde::{Deserialize, Serialize};

use crate::error::PackError;

/// Those under `data/<namespace>/` that terrain needs.
const FOLDERS: [&str; 12] = [
    "dimension",
    "dimension_type",
    "tags/block",
    "tags/worldgen/biome",
    "tags/worldgen/configured_carver",
    "worldgen/biome",
    "worldgen/configured_carver",
    "worldgen/density_function",
    "worldgen/multi_noise_biome_source_parameter_list",
    "worldgen/noise",
    "worldgen/noise_settings",
    "worldgen/world_preset",
];

/// The files of some data packs, in memory, as Java Edition 26.2 would read them. Serialized, they
/// can be a pipeline's settings, so that worker processes read nothing from disk.
///
/// `docs/pack-rules.md` says what loads, and lists the limits.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Packs(pub(crate) Stack);

impl Packs {
    /// The major and the minor number of the pack format that every pack is read as.
    pub const FORMAT: [u32; 2] = chunkboard_pack::FORMAT;

    /// Reads folders, zip files and the game's client or server jar. A later one's files take the
    /// place of an earlier one's, so the game's own comes first.
    ///
    /// # Errors
    /// If one cannot be read, is no data pack, or is over a limit.
    pub fn open(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, PackError> {
        Ok(Self(Stack::open(paths, &FOLDERS)?))
    }

    /// The same, with the files of some more folders.
    #[doc(hidden)]
    pub fn open_with(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        folders: &[&str],
    ) -> Result<Self, PackError> {
        Ok(Self(Stack::open(paths, &[&FOLDERS, folders].concat())?))
    }

    #[doc(hidden)]
    pub fn of_stack(stack: Stack) -> Self {
        Self(stack)
    }

    #[doc(hidden)]
    pub fn stack(&self) -> &Stack {
        &self.0
    }

    /// Adds the tables that say which climate has which biome. They are not in the game's jar: `path`
    /// is the folder that its `--reports` wrote, one file from there, or a JSON object of such lists
    /// by preset name.
    ///
    /// # Errors
    /// If it is none of these.
    pub fn biome_parameters(mut self, path: impl AsRef<Path>) -> Result<Self, PackError> {
        self.0.add_report(path.as_ref())?;
        Ok(self)
    }

    /// Chooses the world preset, as a server's `level-type` does: `amplified`, `large_biomes`, `flat`
    /// or a pack's own. Without this it is `normal`. A pack's `dimension` file wins over any preset.
    ///
    /// # Errors
    /// If no pack has it.
    pub fn preset(mut self, name: &str) -> Result<Self, PackError> {
        self.0.set_preset(name)?;
        Ok(self)
    }

    /// The chosen preset's name, with its namespace.
    pub fn preset_name(&self) -> &str {
        self.0.preset()
    }

    /// The names of all presets, with their namespace.
    pub fn presets(&self) -> Vec<String> {
        self.0.presets()
    }

    /// The dimensions that a new world would have, the game's three first. None is compiled.
    ///
    /// # Errors
    /// If the preset or a `dimension` file cannot be read.
    pub fn dimensions(&self) -> Result<Vec<Dimension>, PackError> {
        Ok(Dimension::all(&self.0)?)
    }

    /// One for each path that was opened, in order. Packs that were serialized, or that come from
    /// [`Generator::packs`](crate::Generator::packs), have none.
    pub fn sources(&self) -> &[Source] {
        self.0.sources()
    }
}

impl std::fmt::Debug for Packs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}
