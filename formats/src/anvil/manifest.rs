//! `chunkboard.json`: what a world was made with.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use chunkboard_voxel::Height;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::notes::{self, Notes};
use super::{Dimension, DimensionName, Edge, Error, GameVersion, PackSetup, write_whole};

pub(super) const MANIFEST_FILE: &str = "chunkboard.json";
/// The layout of this file and of the world around it.
const FORMAT: u64 = 1;
/// Settings under this key correct how others are carried out. A world from before them is the same
/// world.
const CORRECTIONS: &str = "for_game";

/// What a dimension has of its data packs, beside their terrain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Features {
    /// Nothing.
    #[default]
    Off,
    /// Their features, in a world where the game generates no structures either.
    WithoutStructures,
    /// Their features and structures.
    WithStructures,
}

impl Features {
    fn is_off(&self) -> bool {
        *self == Self::Off
    }

    /// What follows "it was made".
    fn in_words(self) -> &'static str {
        match self {
            Self::Off => "without features",
            Self::WithoutStructures => "with features but no structures",
            Self::WithStructures => "with features and structures",
        }
    }
}

/// What a world is made with. A world is only resumed with the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WorldSpec<S> {
    format: u64,
    /// The version whose files are written.
    pub game_version: GameVersion,
    /// The seed.
    pub seed: i64,
    min_y: i32,
    max_y: i32,
    /// The generator's settings.
    pub settings: S,
    /// What the level files of a world with a void edge state as its sea level; by default 63. The game
    /// ignores it, and it is not recorded.
    #[serde(skip)]
    pub sea_level: Option<i32>,
    /// What the game generates past a built-in world. Unlike the rest it can be changed later; `None`
    /// keeps the world's, and is void for a new one.
    #[serde(skip)]
    pub edge: Option<Edge>,
    #[serde(skip)]
    pub(super) setup: Option<PackSetup>,
    /// A hash of the data packs that it is made from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) packs: Option<String>,
    /// Of those packs.
    #[serde(default, skip_serializing_if = "Features::is_off")]
    pub features: Features,
    /// With features: the number of the [`Sight`](chunkboard_stepper::Sight) whose order the chunks are
    /// decorated in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sight: Option<u8>,
    /// Each has a file of its own.
    #[serde(skip)]
    pub(super) dimension: DimensionName,
}

/// No name has a `+`.
fn record(folder: &Path, dimension: &DimensionName) -> PathBuf {
    match dimension.known() {
        Some(Dimension::Overworld) => folder.join(MANIFEST_FILE),
        Some(known) => folder.join(format!("chunkboard-{known}.json")),
        None => {
            folder.join(format!("chunkboard-{}.json", dimension.as_str().replace([':', '/'], "+")))
        }
    }
}

/// The dimensions that have a record, the overworld first.
pub(super) fn recorded(folder: &Path) -> Vec<DimensionName> {
    let dimension = |path: PathBuf| {
        let name = path.file_name()?.to_str()?.strip_prefix("chunkboard")?.strip_suffix(".json")?;
        let name = name.strip_prefix('-').unwrap_or("overworld");
        let dimension = name.replacen('+', ":", 1).replace('+', "/").parse().ok()?;
        (record(folder, &dimension) == path).then_some(dimension)
    };
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut all: Vec<DimensionName> = files.filter_map(|it| dimension(it.path())).collect();
    all.sort_unstable_by_key(|it| (it.known() != Some(Dimension::Overworld), it.clone()));
    all
}

pub(super) fn damaged(
    folder: &Path,
    dimension: &DimensionName,
) -> impl Fn(serde_json::Error) -> Error + use<> {
    let path = record(folder, dimension);
    move |error| Error::Unreadable {
        path: path.clone(),
        why: format!("the file is damaged: {error}"),
    }
}

/// `None` if there is none.
pub(super) fn read_record(
    folder: &Path,
    dimension: &DimensionName,
) -> Result<Option<Value>, Error> {
    let path = record(folder, dimension);
    let bytes = match std::fs::read(&path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        bytes => bytes.map_err(Error::io(&path))?,
    };
    let value = Value::Object(serde_json::from_slice(&bytes).map_err(damaged(folder, dimension))?);
    if let Some(format) = value["format"].as_u64().filter(|&it| it > FORMAT) {
        let why =
            format!("it has format {format}, from a later release; this one reads up to {FORMAT}");
        return Err(Error::refused(&path, why));
    }
    Ok(Some(value))
}

pub(super) fn write_record(
    folder: &Path,
    dimension: &DimensionName,
    mut value: Value,
    notes: &Notes,
) -> Result<(), Error> {
    value[notes::KEY] = serde_json::json!(notes);
    write_whole(&record(folder, dimension), format!("{value}\n").as_bytes())
}

impl<S> WorldSpec<S> {
    /// A world for the default version of the game.
    pub fn new(seed: i64, height: Height, settings: S) -> Self {
        Self {
            format: FORMAT,
            game_version: GameVersion::default(),
            seed,
            min_y: height.min_y(),
            max_y: height.max_y(),
            settings,
            sea_level: None,
            edge: None,
            setup: None,
            packs: None,
            features: Features::Off,
            sight: None,
            dimension: DimensionName::default(),
        }
    }

    /// The same for one dimension that is made from data packs with this hash. It may have any height,
    /// and the game goes on past its edge with terrain of its own.
    pub fn with_packs(self, dimension: Dimension, hash: u128) -> Self {
        Self { packs: Some(format!("{hash:032x}")), dimension: dimension.into(), ..self }
    }

    /// The same for any dimension, in a world that gets the packs and names their generators.
    pub fn with_pack_setup(self, dimension: DimensionName, hash: u128, setup: PackSetup) -> Self {
        Self { dimension, setup: Some(setup), ..self.with_packs(Dimension::Overworld, hash) }
    }

    /// Its height, if the game's overworld or its packs' dimension can hold it.
    pub(super) fn height(&self) -> Option<Height> {
        if self.packs.is_none() {
            Height::OVERWORLD.layer(self.min_y).and(Height::OVERWORLD.layer(self.max_y))?;
        }
        Height::new(self.min_y, self.max_y - self.min_y + 1)
    }
}

impl<S: DeserializeOwned> WorldSpec<S> {
    /// What the world in `folder` was made with; `None` if this crate did not make it.
    ///
    /// # Errors
    /// If the record is damaged, or of a later release.
    pub fn read(folder: impl AsRef<Path>) -> Result<Option<Self>, Error> {
        Self::read_dimension(folder.as_ref(), &DimensionName::default())
    }

    /// The same for whichever dimension this crate made. They all have one seed and one version.
    ///
    /// # Errors
    /// Likewise.
    pub fn read_any(folder: impl AsRef<Path>) -> Result<Option<Self>, Error> {
        recorded(folder.as_ref())
            .iter()
            .find_map(|it| Self::read_dimension(folder.as_ref(), it).transpose())
            .transpose()
    }

    pub(super) fn read_dimension(
        folder: &Path,
        dimension: &DimensionName,
    ) -> Result<Option<Self>, Error> {
        let Some(value) = read_record(folder, dimension)? else { return Ok(None) };
        let has_packs = value["packs"].is_string();
        let spec = serde_json::from_value(value).map_err(|error| match has_packs {
            true => needs_packs(folder),
            false => damaged(folder, dimension)(error),
        })?;
        Ok(Some(Self { dimension: dimension.clone(), ..spec }))
    }
}

impl<S: Serialize> WorldSpec<S> {
    fn to_value(&self, folder: &Path) -> Result<Value, Error> {
        serde_json::to_value(self).map_err(|error| {
            Error::refused(folder, format!("the settings cannot be recorded: {error}"))
        })
    }

    pub(super) fn write(&self, folder: &Path, notes: &Notes) -> Result<(), Error> {
        write_record(folder, &self.dimension, self.to_value(folder)?, notes)
    }

    /// Whether the world has its dimension, and whether it has any. Its packs, seed and version must be
    /// those that it has.
    pub(super) fn fits(&self, folder: &Path) -> Result<[bool; 2], Error> {
        let Some(any) = WorldSpec::<IgnoredAny>::read_any(folder)? else { return Ok([false; 2]) };
        let own = WorldSpec::<IgnoredAny>::read_dimension(folder, &self.dimension)?;
        // Whether the game generates structures is one setting for all dimensions.
        let is_bare = |features| features == Features::WithoutStructures;
        let other = Some(&any).filter(|any| is_bare(any.features) != is_bare(self.features));
        let same_kind = own.as_ref().filter(|it| it.packs.is_some() == self.packs.is_some());
        if let Some(own) = same_kind.or(other.filter(|_| own.is_none()))
            && own.features != self.features
        {
            let [was, is] = [own.features, self.features].map(Features::in_words);
            let why =
                format!("this world was made {was}, not {is}; use the same, or another folder");
            return Err(Error::refused(folder, why));
        }
        let why = match (own.map(|it| it.packs), &self.packs) {
            (Some(Some(_)), None) => return Err(needs_packs(folder)),
            (Some(None), Some(_)) => "the built-in generator, not from data packs".into(),
            (Some(Some(was)), Some(is)) if was != *is => {
                format!(
                    "other data packs, biome parameters or preset, whose hash is {was}, not {is}"
                )
            }
            (Some(_), _) => return Ok([true; 2]),
            (None, _) if (any.seed, any.game_version) == (self.seed, self.game_version) => {
                return Ok([false, true]);
            }
            (None, _) => format!("the seed {} for version {}", any.seed, any.game_version),
        };
        Err(Error::refused(
            folder,
            format!("this world was made with {why}; use the same, or another folder"),
        ))
    }

    /// `stored` was read as an `S`, so settings added since it was written have their defaults.
    pub(super) fn must_equal(&self, stored: &Self, folder: &Path) -> Result<(), Error> {
        match difference(&stored.to_value(folder)?, &self.to_value(folder)?) {
            None => Ok(()),
            Some((key, was, is)) => Err(Error::refused(
                folder,
                format!(
                    "this world was made with {} = {was:.80}, not {is:.80}; use the same settings, or another folder",
                    &key[1..]
                ),
            )),
        }
    }
}

fn needs_packs(folder: &Path) -> Error {
    Error::refused(
        folder,
        "this world was made from data packs; give the game's jar again, and any pack that its datapacks folder lacks",
    )
}

/// The path to the first value that differs, and both values.
fn difference(a: &Value, b: &Value) -> Option<(String, String, String)> {
    let under =
        |key: String, a, b| difference(a, b).map(|(path, a, b)| (format!(".{key}{path}"), a, b));
    match (a, b) {
        (Value::Object(x), Value::Object(y)) => x
            .keys()
            .chain(y.keys())
            .filter(|it| *it != CORRECTIONS)
            .find_map(|key| under(key.clone(), &a[key], &b[key])),
        (Value::Array(x), Value::Array(y)) => {
            (0..x.len().max(y.len())).find_map(|at| under(at.to_string(), &a[at], &b[at]))
        }
        _ => (a != b).then(|| (String::new(), a.to_string(), b.to_string())),
    }
}
