//! Where a world keeps the regions of each dimension.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use chunkboard_voxel::{NameError, plain_name};
use serde::{Deserialize, Serialize};

use super::Error;
use super::manifest::recorded;

/// Endings of region files that are not Anvil's, and whose they are.
const OTHER_FORMATS: [(&str, &str); 4] = [
    ("linear", "the Linear format of some servers"),
    ("b_linear", "the buffered Linear format of some servers"),
    ("slime", "the Slime format"),
    ("mcr", "the McRegion format, from before Minecraft 1.2"),
];

/// One of the game's three.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Dimension {
    #[default]
    Overworld,
    TheNether,
    TheEnd,
}

impl Dimension {
    pub(super) const ALL: [Self; 3] = [Self::Overworld, Self::TheNether, Self::TheEnd];

    /// Its name, without `minecraft:`.
    pub fn name(self) -> &'static str {
        ["overworld", "the_nether", "the_end"][self as usize]
    }
}

/// The name of any dimension, with its namespace: one of the game's, or one that a pack adds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DimensionName(String);

impl DimensionName {
    /// Such as `minecraft:the_end`.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Which of the game's three it is, if any.
    pub fn known(&self) -> Option<Dimension> {
        let name = self.0.strip_prefix("minecraft:")?;
        Dimension::ALL.into_iter().find(|it| it.name() == name)
    }

    /// The dimension that a folder is about: the overworld, unless it holds only the Nether or only the
    /// End, as Paper's `world_nether` does.
    pub fn main_one(world: &Path) -> Self {
        let all = Dimension::ALL.map(Self::from);
        let mut there = all.iter().filter(|it| it.region_folder(world).is_some());
        match (there.next(), there.next()) {
            (Some(only), None) => only.clone(),
            _ => Self::default(),
        }
    }

    /// Its folder from 26.1 on, or before.
    pub(super) fn folder(&self, world: &Path, is_moved: bool) -> PathBuf {
        match self.known().filter(|_| !is_moved) {
            None => self.0.split([':', '/']).fold(world.join("dimensions"), |at, it| at.join(it)),
            Some(Dimension::Overworld) => world.into(),
            Some(Dimension::TheNether) => world.join("DIM-1"),
            Some(Dimension::TheEnd) => world.join("DIM1"),
        }
    }

    /// The folder beside the world's to which Paper and Spigot have moved it, before 26.1.
    pub(super) fn sibling(&self, world: &Path) -> Option<PathBuf> {
        let ending = match self.known() {
            Some(Dimension::Overworld) => return None,
            Some(Dimension::TheNether) => "nether".into(),
            Some(Dimension::TheEnd) => "the_end".into(),
            None => self.0.replace([':', '/'], "_"),
        };
        // A path that ends in `..` has no name to add to.
        let named = match world.file_name() {
            Some(_) => std::path::absolute(world),
            None => world.canonicalize(),
        };
        let mut name = named.ok()?.components().collect::<PathBuf>().into_os_string();
        name.push(format!("_{ending}"));
        let sibling = PathBuf::from(name);
        let is_own_world = || !recorded(&sibling).is_empty() || sibling.join("region").is_dir();
        (self.folder(&sibling, false).is_dir() && !is_own_world()).then_some(sibling)
    }

    /// Where its files go, in a world whose game has or has not moved the dimensions.
    pub(super) fn folder_to_write(&self, world: &Path, is_moved: bool) -> PathBuf {
        let own = self.folder(world, is_moved);
        let sibling = self.sibling(world).filter(|_| !is_moved && !own.join("region").is_dir());
        sibling.map_or(own, |it| self.folder(&it, false))
    }

    /// The game may leave the older folder behind when it moves a world, and no longer reads it.
    pub(super) fn region_folder(&self, world: &Path) -> Option<PathBuf> {
        let folders = [true, false].into_iter().map(|it| self.folder_to_write(world, it));
        folders.map(|it| it.join("region")).find(|it| it.is_dir())
    }

    pub(super) fn has_regions(&self, world: &Path) -> bool {
        self.region_folder(world).and_then(|it| it.read_dir().ok()?.next()).is_some()
    }

    /// The same, or why there is nothing to read.
    pub(super) fn readable_regions(&self, world: &Path) -> Result<PathBuf, Error> {
        let folder = self.region_folder(world).ok_or_else(|| {
            Error::refused(
                world,
                match () {
                    () if !world.exists() => "there is no such folder".into(),
                    () if world.join("db").is_dir() => {
                        "this is a world of Bedrock Edition, which cannot be read".into()
                    }
                    () if self.known() == Some(Dimension::Overworld) => {
                        "this is not a world: it has no region folder".into()
                    }
                    () => format!("this world has no region folder for {self}"),
                },
            )
        })?;
        let files = std::fs::read_dir(&folder).map_err(Error::io(&folder))?.flatten();
        let endings: Vec<_> =
            files.filter_map(|it| Some(it.path().extension()?.to_owned())).collect();
        let has = |ending: &str| endings.iter().any(|it| it == ending);
        // The game left McRegion's files where they were when it converted them.
        match OTHER_FORMATS.iter().find(|it| has(it.0) && !(it.0 == "mcr" && has("mca"))) {
            Some((ending, whose)) => Err(Error::refused(
                &folder,
                format!(
                    "its .{ending} files are in {whose}, which cannot be read; convert them to .mca"
                ),
            )),
            None => Ok(folder),
        }
    }
}

impl fmt::Display for Dimension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Dimension {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        let name = plain_name(text);
        // As their folders were called.
        let name = match &*name {
            "dim-1" => "the_nether",
            "dim1" => "the_end",
            other => other,
        };
        let found = Self::ALL
            .into_iter()
            .find(|it| it.name().trim_start_matches("the_") == name.trim_start_matches("the_"));
        found.ok_or_else(|| NameError::unknown("dimension", name, Self::ALL.map(Self::name)))
    }
}

impl Default for DimensionName {
    fn default() -> Self {
        Dimension::Overworld.into()
    }
}

impl From<Dimension> for DimensionName {
    fn from(dimension: Dimension) -> Self {
        Self(format!("minecraft:{dimension}"))
    }
}

/// Without `minecraft:`.
impl fmt::Display for DimensionName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.strip_prefix("minecraft:").unwrap_or(&self.0))
    }
}

impl FromStr for DimensionName {
    type Err = NameError;

    /// One of the game's three in any spelling that [`Dimension`] takes, or `namespace:name`.
    fn from_str(text: &str) -> Result<Self, NameError> {
        // The name becomes a path, which must stay within the world.
        let is_step = |step: &str| {
            let is_allowed = |it| matches!(it, 'a'..='z' | '0'..='9' | '_' | '-' | '.');
            step.chars().all(is_allowed) && step.chars().any(|it| it != '.')
        };
        let is_name = |(space, path): (&str, &str)| is_step(space) && path.split('/').all(is_step);
        match text.parse::<Dimension>() {
            Ok(known) => Ok(known.into()),
            Err(_) if text.split_once(':').is_some_and(is_name) => Ok(Self(text.into())),
            Err(error) => Err(error),
        }
    }
}
