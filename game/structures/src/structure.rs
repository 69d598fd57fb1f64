//! A structure as its pack describes it.

use chunkboard_density::ground::Adaptation;
use chunkboard_pack::{At, Result};
use chunkboard_stepper::Step;

use crate::Bounds;
use crate::jigsaw::PoolsReader;
use crate::kinds::Kind;
use crate::name::one_of;
use crate::reader::Reader;
use crate::world::{BEND_REACH, Biomes};

pub(crate) const FOLDER: &str = "worldgen/structure";
/// In chunks. No chunk further from a start hears of it.
pub(crate) const MAX_REACH: i32 = 8;
const ADAPTATIONS: [(&str, Option<Adaptation>); 5] = [
    ("none", None),
    ("bury", Some(Adaptation::Bury)),
    ("beard_thin", Some(Adaptation::BeardThin)),
    ("beard_box", Some(Adaptation::BeardBox)),
    ("encapsulate", Some(Adaptation::Encapsulate)),
];

/// The step of the structure at `at`.
pub(crate) fn read_step(at: At<'_>) -> Result<Step> {
    one_of(at.get("step")?, &Step::ALL.map(|step| (step.name(), step)))
}

pub(crate) struct Structure {
    /// With its namespace.
    pub name: String,
    /// Its file.
    pub origin: String,
    /// Its place among the dimension's structures.
    pub number: usize,
    /// In which it is placed.
    pub step: Step,
    pub biomes: Biomes,
    pub adaptation: Option<Adaptation>,
    pub kind: Kind,
}

impl Structure {
    /// `None` if the dimension has none of its biomes. No more of it is then read.
    pub fn read(
        reader: &mut Reader<'_>,
        pools: &mut PoolsReader,
        name: &str,
        number: usize,
        at: At<'_>,
    ) -> Result<Option<Self>> {
        let biomes = reader.biomes(at.get("biomes")?)?;
        if biomes.is_empty() {
            return Ok(None);
        }
        let step = read_step(at)?;
        at.get("spawn_overrides")?;
        let adaptation = at.maybe("terrain_adaptation");
        let adaptation = adaptation.map_or(Ok(None), |it| one_of(it, &ADAPTATIONS))?;
        let kind = Kind::read(reader, pools, at, adaptation.is_some())?;
        Ok(Some(Self {
            name: name.into(),
            origin: at.place(),
            number,
            step,
            biomes,
            adaptation,
            kind,
        }))
    }

    /// False for a building that is left to the game.
    pub fn has_pieces(&self) -> bool {
        !matches!(self.kind, Kind::Drawn(_))
    }

    /// Whether we bend the ground for it. Without its pieces we cannot.
    pub fn bends(&self) -> bool {
        self.adaptation.is_some() && self.has_pieces()
    }

    /// The blocks that a start with pieces in `bounds` may change.
    pub fn influence(&self, bounds: Bounds) -> Bounds {
        bounds.grown(self.margin())
    }

    fn margin(&self) -> i32 {
        if self.adaptation.is_some() { BEND_REACH } else { 0 }
    }

    /// How many chunks from its start it may change a block.
    pub fn reach(&self) -> i32 {
        let beyond = self.kind.overhang().map(|blocks| (blocks + self.margin() + 15) / 16);
        beyond.map_or(MAX_REACH, |chunks| chunks.min(MAX_REACH))
    }
}
