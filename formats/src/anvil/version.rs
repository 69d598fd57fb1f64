//! The versions of the game that worlds are written for.

use std::fmt;
use std::str::FromStr;

use chunkboard_voxel::Release;
use serde::{Deserialize, Serialize};

// The data versions from which chunks have today's layout, the spawn point is a compound and the
// border a file, each dimension has a folder under `dimensions`, and palettes name an `id`.
pub(super) const OLDEST_READ: i32 = 2860;
pub(super) const SPAWN_COMPOUND: i32 = 4554;
pub(super) const DIMENSION_FOLDERS: i32 = 4786;
pub(super) const PALETTE_IDS: i32 = 5006;

/// A version of Java Edition that worlds can be written for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum GameVersion {
    #[default]
    #[serde(rename = "1.21.1")]
    V1_21_1,
    #[serde(rename = "1.21.11")]
    V1_21_11,
    #[serde(rename = "26.1")]
    V26_1,
    #[serde(rename = "26.2")]
    V26_2,
    #[serde(rename = "26.3")]
    V26_3,
}

const VERSIONS: [(GameVersion, &str); 5] = [
    (GameVersion::V1_21_1, "1.21.1"),
    (GameVersion::V1_21_11, "1.21.11"),
    (GameVersion::V26_1, "26.1"),
    (GameVersion::V26_2, "26.2"),
    (GameVersion::V26_3, "26.3"),
];

impl GameVersion {
    /// The `DataVersion` in its files.
    pub fn data_version(self) -> i32 {
        self.release().data_version()
    }

    /// Its blocks, biomes and numbers.
    pub fn release(self) -> Release {
        VERSIONS[self as usize].1.parse().expect("the table has it")
    }
}

impl fmt::Display for GameVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(VERSIONS[*self as usize].1)
    }
}

impl FromStr for GameVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = VERSIONS.iter().find(|it| it.1 == text.trim()).map(|it| it.0);
        known.ok_or_else(|| format!("worlds can be written for 1.21.1 and 1.21.11, and for {}; the game upgrades an older one", VERSIONS.map(|it| it.1)[2..].join(", ")))
    }
}
