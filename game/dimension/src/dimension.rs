//! A dimension's terrain, structures and features, together.

use chunkboard_density::{Generator, PackError, Packs};
use chunkboard_features::internal::Mods;
use chunkboard_features::{Features, Footprint, Level};
use chunkboard_stepper::{Area, ChunkPos, PipelineBuilder, Sight, Stage, Step, Task};
use chunkboard_structures::{Planner, Structures};
use chunkboard_voxel::Column;
use serde::{Deserialize, Serialize};

/// Two runs that are two chunks apart touch no common block if neither reaches further than this.
const HALF_A_CHUNK: i32 = 8;

/// One dimension of some packs, for any seed. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Dimension {
    terrain: Generator,
    structures: Option<Structures>,
    pub(crate) features: Features,
    sight: Sight,
}

/// The stages that decoration starts from.
#[derive(Clone, Copy)]
pub(crate) struct Ground {
    pub climate: Stage<[u16]>,
    pub terrain: Stage<Column>,
}

/// Only the files that a [`Dimension`] is made from. Serialized, they can be a pipeline's settings, so
/// that worker processes read nothing from disk.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Files {
    name: String,
    terrain: Packs,
    structures: Option<Packs>,
    features: Packs,
}

impl Files {
    /// The same dimension again.
    ///
    /// # Errors
    /// If they were changed.
    pub fn compile(&self) -> Result<Dimension, PackError> {
        let terrain = Generator::new(&self.terrain, &self.name)?;
        // Where those were refused, there are no such files.
        Dimension::over(terrain, self.structures.as_ref(), &self.features, Mods::LeftToTheGame)
    }
}

impl Dimension {
    /// Reads and compiles `overworld`, `the_nether`, `the_end`, or a dimension that a pack adds. `packs`
    /// must come from [`open_packs`](crate::open_packs). Show the [`warnings`](Self::warnings) to your
    /// user: nothing is logged.
    ///
    /// # Errors
    /// For the first thing that is wrong in a file which that dimension needs, or that only a mod knows.
    pub fn new(packs: &Packs, name: &str) -> Result<Self, PackError> {
        Self::with_options(packs, name, true, Mods::Refused)
    }

    /// The same, as with a server's `generate-structures=false`.
    ///
    /// # Errors
    /// The same.
    pub fn without_structures(packs: &Packs, name: &str) -> Result<Self, PackError> {
        Self::with_options(packs, name, false, Mods::Refused)
    }

    #[doc(hidden)]
    pub fn with_options(
        packs: &Packs,
        name: &str,
        has_structures: bool,
        mods: Mods,
    ) -> Result<Self, PackError> {
        Self::over(Generator::new(packs, name)?, has_structures.then_some(packs), packs, mods)
    }

    fn over(
        terrain: Generator,
        structures: Option<&Packs>,
        features: &Packs,
        mods: Mods,
    ) -> Result<Self, PackError> {
        let structures = structures.map(|packs| Structures::new(packs, &terrain)).transpose()?;
        let features = Features::with_mods(features, &terrain, mods)?;
        let mut dimension = Self { terrain, structures, features, sight: Sight::Two };
        dimension.sight = dimension.least_exact_sight();
        Ok(dimension)
    }

    fn least_exact_sight(&self) -> Sight {
        match self.footprint().reads {
            _ if self.structures.as_ref().is_some_and(Structures::remembers) => Sight::Two,
            0 => Sight::Zero,
            1..=HALF_A_CHUNK => Sight::One,
            _ => Sight::Two,
        }
    }

    /// See [`Generator::without_simd`].
    pub fn without_simd(self) -> Self {
        let structures = self.structures.map(Structures::without_simd);
        Self { terrain: self.terrain.without_simd(), structures, ..self }
    }

    /// With another [`sight`](Self::sight), and so with another order of chunks. Use it if steps of your
    /// own reach further than the packs' features. With less than the least that is exact, the world is
    /// still the same every time, but not quite one that the game could have made.
    pub fn with_sight(self, sight: Sight) -> Self {
        Self { sight, ..self }
    }

    /// How far a chunk's run sees the runs around it. It is the least with which the result is that of a
    /// [serial](crate::Serial) loop, in the order of [`Sight::rank`].
    pub fn sight(&self) -> Sight {
        self.sight
    }

    /// An area's chunks in the order in which the stages decorate them.
    pub fn in_order(&self, area: Area) -> Vec<ChunkPos> {
        let mut all: Vec<_> = area.positions().collect();
        all.sort_by_key(|pos| self.sight.rank(1.into(), *pos));
        all
    }

    /// How far beyond its chunk any feature or structure can reach, by their settings.
    pub fn footprint(&self) -> Footprint {
        let structures = self.structures.as_ref().map(Structures::footprint).unwrap_or_default();
        self.features.footprints().map(|(_, footprint)| footprint).fold(structures, Footprint::or)
    }

    /// Its terrain.
    pub fn terrain(&self) -> &Generator {
        &self.terrain
    }

    /// Its structures, unless it is without.
    pub fn structures(&self) -> Option<&Structures> {
        self.structures.as_ref()
    }

    /// Its features.
    pub fn features(&self) -> &Features {
        &self.features
    }

    /// What it is made from.
    pub fn files(&self) -> Files {
        Files {
            name: self.terrain.dimension().name.clone(),
            terrain: self.terrain.packs().clone(),
            structures: self.structures.as_ref().map(|structures| structures.packs().clone()),
            features: self.features.packs().clone(),
        }
    }

    /// Of what those files say, however they were packed or formatted. It is never that of the terrain
    /// alone.
    pub fn hash(&self) -> u128 {
        self.terrain.hash() ^ self.hash_without_terrain()
    }

    /// The same for the files of its structures and features alone.
    pub fn hash_without_terrain(&self) -> u128 {
        let structures = self.structures.as_ref().map_or(0, Structures::hash);
        structures.rotate_left(1) ^ self.features.hash().rotate_left(2)
    }

    /// What loaded, but may not give the world that the packs' authors meant. Each names its file.
    pub fn warnings(&self) -> Vec<&str> {
        let structures = self.structures.iter().flat_map(Structures::warnings);
        let mut all = Vec::new();
        for warning in
            self.terrain.warnings().iter().chain(structures).chain(self.features.warnings())
        {
            if !all.contains(&warning.as_str()) {
                all.push(warning);
            }
        }
        all
    }

    /// Declares the stages up to the carvers.
    pub(crate) fn add_ground(&self, pipeline: &mut PipelineBuilder) -> Ground {
        let structures = self.structures.clone();
        let bends = move |task: &Task<'_>| {
            structures.as_ref().map_or(Ok(Vec::new()), |all| all.bends(task))
        };
        let (climate, terrain) = self.terrain.add_carved(pipeline, bends);
        Ground { climate, terrain }
    }

    /// One step of one chunk: its structures, and then its features.
    pub(crate) fn run(
        &self,
        step: Step,
        level: &mut Level<'_>,
        planner: Option<&mut Planner>,
    ) -> Result<(), PackError> {
        if let Some(planner) = planner {
            planner.place(step, level)?;
        }
        self.features.run(step, level)
    }
}
