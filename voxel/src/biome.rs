//! Java Edition's biomes.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};

use crate::names::rows;
use crate::{NameError, plain_name};

static NAMES: LazyLock<Vec<&str>> =
    LazyLock::new(|| rows(include_str!("../data/biomes.tsv")).collect());

/// A biome of Java Edition, or one that only a data pack or a mod has. Those are numbered by each
/// [`Column`](crate::Column), which knows [their names](crate::Column::biome_name); apart from it they
/// pass for plains.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Biome(u8);

impl Biome {
    /// The biome of a chunk that names none.
    pub const PLAINS: Biome = Biome(39);

    /// The number of a column's first biome that the game lacks.
    pub(crate) const FIRST_CUSTOM: u8 = 128;

    /// The same if the game has it, or else plains.
    pub fn or_plains(self) -> Self {
        if self.0 < Self::FIRST_CUSTOM { self } else { Self::PLAINS }
    }

    pub(crate) fn custom(place: usize) -> Option<Self> {
        Self::FIRST_CUSTOM.checked_add(place.try_into().ok()?).map(Self)
    }

    /// Its place in the registry of 1.21.1, which is in alphabetical order. Newer biomes follow.
    pub const fn id(self) -> u8 {
        self.0
    }

    /// The biome with this number.
    pub fn from_id(id: u8) -> Option<Self> {
        (usize::from(id) < NAMES.len()).then_some(Self(id))
    }

    /// Its name, without `minecraft:`.
    pub fn name(self) -> &'static str {
        NAMES.get(usize::from(self.0)).unwrap_or(&"plains")
    }

    /// The biome of exactly this name, without `minecraft:`.
    pub fn named(name: &str) -> Option<Self> {
        NAMES.iter().position(|it| *it == name).map(|id| Self(id as u8))
    }
}

impl FromStr for Biome {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        let name = plain_name(text);
        Self::named(&name).ok_or_else(|| NameError::unknown("biome", &name, NAMES.iter().copied()))
    }
}

impl fmt::Debug for Biome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
