//! Everything that differs between versions of the game.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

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
}

const VERSIONS: [(GameVersion, &str, i32); 2] =
    [(GameVersion::V1_21_1, "1.21.1", 3955), (GameVersion::V1_21_11, "1.21.11", 4671)];

/// The data version of 1.18, before which chunks are laid out differently.
pub(super) const OLDEST_READ: i64 = 2860;
/// Blocks that other versions call something else: 1.21.1's name, theirs, and the data versions in
/// which this crate writes theirs.
const RENAMED: [(&str, &str, std::ops::Range<i32>); 2] =
    [("chain", "iron_chain", 4671..i32::MAX), ("short_grass", "grass", 0..0)];

impl GameVersion {
    /// The `DataVersion` in its files.
    pub fn data_version(self) -> i32 {
        VERSIONS[self as usize].2
    }

    /// What it calls a block of 1.21.1.
    pub(super) fn block_name(self, name: &str) -> &str {
        RENAMED
            .iter()
            .find(|it| it.0 == name && it.2.contains(&self.data_version()))
            .map_or(name, |it| it.1)
    }

    /// Whether `level.dat` keeps the spawn point in a compound.
    pub(super) fn has_spawn_compound(self) -> bool {
        self.data_version() >= 4671
    }
}

/// What 1.21.1 calls a block of any version.
pub(super) fn own_block_name(name: &str) -> &str {
    RENAMED.iter().find(|it| it.1 == name).map_or(name, |it| it.0)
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
        known.ok_or_else(|| {
            format!("worlds can be written for {}", VERSIONS.map(|it| it.1).join(" and "))
        })
    }
}
