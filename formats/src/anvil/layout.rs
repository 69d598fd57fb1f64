//! Where a world keeps the regions of each dimension.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use chunkboard_voxel::{NameError, plain_name};
use serde::{Deserialize, Serialize};

use super::Error;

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

    /// Its folder from 26.1 on, or before.
    pub(super) fn folder(self, world: &Path, is_moved: bool) -> PathBuf {
        match (is_moved, self) {
            (true, _) => world.join("dimensions").join("minecraft").join(self.name()),
            (false, Self::Overworld) => world.into(),
            (false, Self::TheNether) => world.join("DIM-1"),
            (false, Self::TheEnd) => world.join("DIM1"),
        }
    }

    /// The game may leave the older folder behind when it moves a world, and no longer reads it.
    pub(super) fn region_folder(self, world: &Path) -> Option<PathBuf> {
        [true, false]
            .into_iter()
            .map(|it| self.folder(world, it).join("region"))
            .find(|it| it.is_dir())
    }

    /// The same, or why there is nothing to read.
    pub(super) fn readable_regions(self, world: &Path) -> Result<PathBuf, Error> {
        let folder = self.region_folder(world).ok_or_else(|| {
            Error::refused(
                world,
                match () {
                    () if !world.exists() => "there is no such folder".into(),
                    () if world.join("db").is_dir() => {
                        "this is a world of Bedrock Edition, which cannot be read".into()
                    }
                    () if self == Self::Overworld => {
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
        let found = Self::ALL
            .into_iter()
            .find(|it| it.name().trim_start_matches("the_") == name.trim_start_matches("the_"));
        found.ok_or_else(|| NameError::unknown("dimension", &name, Self::ALL.map(Self::name)))
    }
}
