//! What the level files of a world say about how it is generated.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chunkboard_voxel::nbt::Value;
use serde_json::Value as Json;

use super::generators::{FILE, name_inline};
use super::level::{LEVEL_FILE, Level};
use super::level_file::{LevelFile, read_json, write_json};
use super::{DimensionName, Error, GameVersion, PackLists, datapacks};

/// What the level files of any world of 26.1 or later say about how it is generated.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SavedLevel {
    /// The overworld's.
    pub seed: i64,
    /// `None` if the game has yet to choose it, or it lies in another dimension than the overworld.
    pub spawn: Option<[i32; 3]>,
    /// Which packs the game is to load.
    pub packs: PackLists,
    /// The overworld is among them.
    pub dimensions: BTreeMap<DimensionName, SavedDimension>,
}

/// How one dimension is generated. Paper keeps all of this for each; the game has one seed for all.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SavedDimension {
    /// The level file that says so.
    pub file: PathBuf,
    /// Its seed.
    pub seed: i64,
    /// Whether it gets structures.
    pub has_structures: bool,
    /// Its `type` and `generator`, as in a pack's `dimension` file.
    pub definition: Json,
}

impl SavedLevel {
    /// `None` if the folder has no `level.dat`. Nothing is changed or locked.
    ///
    /// # Errors
    /// If another version than this one saved the world last, or a level file is damaged or lost.
    pub fn read(folder: &Path, version: GameVersion) -> Result<Option<Self>, Error> {
        let Some(level) = Level::read(folder)? else {
            if folder.join("level.dat_old").exists() {
                let why =
                    "level.dat is missing; copy level.dat_old, the game's backup, to that name";
                return Err(Error::refused(folder, why));
            }
            return Ok(None);
        };
        require_version(folder, &level, version)?;
        let dimensions = read_dimensions(folder)?;
        let Some(overworld) = dimensions.get(&DimensionName::default()) else {
            let why = format!(
                "it has a {LEVEL_FILE}, but no {FILE} with its seed and its overworld; restore that file"
            );
            return Err(Error::refused(folder, why));
        };
        Ok(Some(Self {
            seed: overworld.seed,
            spawn: level.spawn(),
            packs: level.pack_lists(),
            dimensions,
        }))
    }

    /// Whether this definition, had it been saved for the dimension, would be the one that is.
    pub fn has_definition(&self, name: &DimensionName, definition: &Json) -> bool {
        let mut definition = definition.clone();
        name_inline(name, &mut definition);
        let mut file = LevelFile::new(PathBuf::new());
        file.set(&[], |out| write_json(out, "definition", &definition));
        let as_saved = file.get(&["definition"]).map(read_json);
        self.dimensions.get(name).map(|saved| &saved.definition) == as_saved.as_ref()
    }

    /// The packs that the game would find in a world's `datapacks` folder, by their names in
    /// [`PackLists`]. The world need not exist.
    pub fn packs_on_disk(folder: &Path) -> BTreeMap<String, PathBuf> {
        let files = datapacks::present(folder).into_iter();
        files
            .map(|file| (format!("file/{file}"), folder.join(datapacks::FOLDER).join(file)))
            .collect()
    }

    /// Whether one of [those](Self::packs_on_disk) has just the files of `pack`.
    pub fn is_copy(pack: &Path, on_disk: &Path) -> bool {
        datapacks::is_copy(pack, on_disk).unwrap_or(false)
    }
}

fn require_version(folder: &Path, level: &Level, version: GameVersion) -> Result<(), Error> {
    let advice = match level.data_version.cmp(&version.data_version()) {
        std::cmp::Ordering::Equal => return Ok(()),
        std::cmp::Ordering::Less => format!("open it once in {version}, which upgrades it"),
        std::cmp::Ordering::Greater => "a later version makes other terrain".into(),
    };
    let name = level.file.get(&["Data", "Version", "Name"]).and_then(Value::text);
    let why = format!(
        "this world was last saved by {} (DataVersion {}), and only those of {version} can be extended; {advice}",
        name.as_deref().unwrap_or("another version"),
        level.data_version,
    );
    Err(Error::refused(folder, why))
}

/// Paper keeps a file in each dimension's folder, which counts for that dimension.
fn read_dimensions(folder: &Path) -> Result<BTreeMap<DimensionName, SavedDimension>, Error> {
    let own_file = |name: &DimensionName| read_file(name.folder(folder, true).join(FILE));
    let mut dimensions = read_file(folder.join(FILE))?;
    if dimensions.is_empty() {
        dimensions = own_file(&DimensionName::default())?;
    }
    for (name, dimension) in &mut dimensions {
        if let Some(own) = own_file(name)?.remove(name) {
            *dimension = own;
        }
    }
    Ok(dimensions)
}

/// Nothing if it does not exist.
fn read_file(path: PathBuf) -> Result<BTreeMap<DimensionName, SavedDimension>, Error> {
    let Some(file) = LevelFile::read(path.clone())? else { return Ok(BTreeMap::new()) };
    let number = |key| file.get(&["data", key]).and_then(Value::int);
    let Some(seed) = number("seed") else {
        return Err(Error::Unreadable {
            path,
            why: "the file is damaged: it lacks the seed".into(),
        });
    };
    let has_structures = number("generate_structures") != Some(0);
    let mut dimensions = BTreeMap::new();
    for (name, definition) in file.get(&["data", "dimensions"]).into_iter().flat_map(Value::entries)
    {
        if let Ok(name) = String::from_utf8_lossy(name).parse() {
            let definition = read_json(definition);
            dimensions.insert(
                name,
                SavedDimension { file: path.clone(), seed, has_structures, definition },
            );
        }
    }
    Ok(dimensions)
}
