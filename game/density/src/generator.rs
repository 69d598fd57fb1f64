//! A dimension, compiled.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use chunkboard_pack::{Dimension, Library};
use chunkboard_stepper::ChunkPos;
use chunkboard_voxel::mesh::FarCell;
use chunkboard_voxel::{Biome, Height, NameError, Release};

use crate::compile::Programs;
use crate::compile::machine::Machine;
use crate::interpreter::Context;
use crate::model::Model;
use crate::model::biomes::Source;
use crate::model::rule::Rule;
use crate::noise::LANES;
use crate::seeded::Seeded;
use crate::terrain::nearest::Index;
use crate::terrain::site::Site;
use crate::terrain::{spawn, survey};
use crate::tuning::{Optimisation, Tuning};
use crate::{PackError, Packs};

/// How many seeds' noises are kept.
const SEEDS: usize = 16;

/// All that no tuning changes.
struct Loaded {
    /// No other in this process has the same.
    number: u64,
    dimension: Dimension,
    model: Model,
    index: Option<Index>,
    packs: Packs,
    hash: u128,
    warnings: Vec<String>,
    /// The latest last.
    seeded: Mutex<Vec<Arc<Seeded>>>,
}

/// One dimension of some packs, for any seed. Cheap to clone.
#[derive(Clone)]
pub struct Generator {
    loaded: Arc<Loaded>,
    programs: Arc<Programs>,
    pub(crate) tuning: Tuning,
}

impl Generator {
    /// How far from the origin chunks can be asked for: 30 million blocks, as in the game.
    pub const LIMIT: u32 = 1_875_000;

    /// Reads and compiles `overworld`, `the_nether`, `the_end`, or a dimension that a pack adds.
    /// Show its [`warnings`](Self::warnings) to your user: nothing is logged.
    ///
    /// # Errors
    /// For the first thing that is wrong in a file which that dimension needs.
    pub fn new(packs: &Packs, dimension: &str) -> Result<Self, PackError> {
        // Relaxed: it guards no data.
        static MADE: AtomicU64 = AtomicU64::new(0);
        let mut library = Library::new(&packs.0);
        let (dimension, model) = Dimension::find(&mut library, dimension, Model::read)?;
        let used = library.close();
        let programs = Programs::new(&model, Tuning::default())?.into();
        let index =
            if let Source::Nearest(rows) = &model.source { Some(Index::new(rows)) } else { None };
        let loaded = Loaded {
            number: MADE.fetch_add(1, Relaxed),
            dimension,
            model,
            index,
            packs: Packs(used.stack),
            hash: used.hash,
            warnings: used.warnings,
            seeded: Mutex::default(),
        };
        Ok(Self { loaded: loaded.into(), programs, tuning: Tuning::default() })
    }

    /// The same with the vector instructions that every processor of this architecture has, and noise
    /// one value at a time. It makes the same blocks.
    pub fn without_simd(self) -> Self {
        Self { tuning: self.tuning.without(Optimisation::Vectors), ..self }
    }

    #[doc(hidden)]
    pub fn without(&self, optimisation: Optimisation) -> Result<Self, PackError> {
        let tuning = self.tuning.without(optimisation);
        Ok(Self {
            loaded: self.loaded.clone(),
            programs: Programs::new(self.model(), tuning)?.into(),
            tuning,
        })
    }

    /// The same, but its climate ignores the caches that only a chunk has.
    pub(crate) fn for_single_places(&self) -> Result<Self, PackError> {
        let programs = Programs::with_climate_in(self.model(), self.tuning, Context::Far)?;
        Ok(Self { programs: programs.into(), ..self.clone() })
    }

    /// Only the files that it is made from. With those, a worker process makes the same generator.
    pub fn packs(&self) -> &Packs {
        &self.loaded.packs
    }

    /// Of what those files say, however they were packed or formatted. It does not change between
    /// releases.
    pub fn hash(&self) -> u128 {
        self.loaded.hash
    }

    /// Its name and its definition, as a world records them.
    pub fn dimension(&self) -> &Dimension {
        &self.loaded.dimension
    }

    /// What loaded, but may not give the land that the packs' authors or a server would get: other
    /// formats, mods' files, and values that the game ignores. Each names its file.
    pub fn warnings(&self) -> &[String] {
        &self.loaded.warnings
    }

    /// The x and z of the block around which the game looks for ground to spawn on. It is within 2,560
    /// blocks of the origin, where the climate is nearest to the settings' `spawn_target`.
    pub fn spawn_near(&self, seed: i64) -> [i32; 2] {
        let seeded = self.seeded(seed);
        spawn::search(&self.site(&seeded, ChunkPos::new(0, 0)), &mut Machine::default())
    }

    /// The dimension's vertical extent.
    pub fn height(&self) -> Height {
        self.model().height
    }

    /// The y below which open ground is flooded. As in the game, a flat dimension says −63.
    pub fn sea_level(&self) -> i32 {
        self.model().sea_level
    }

    /// Whether the dimension has sky light.
    pub fn has_sky(&self) -> bool {
        self.model().has_sky
    }

    /// Whether it has a roof, as the Nether does.
    pub fn has_ceiling(&self) -> bool {
        self.model().has_ceiling
    }

    /// Its biomes' names, with their namespace, in the order of the numbers in
    /// [`Stages::climate`](crate::Stages::climate). Beside each is the game's biome of that name, if it
    /// has one. A column keeps the names of the others.
    pub fn biomes(&self) -> impl ExactSizeIterator<Item = (&str, Option<Biome>)> {
        self.model().biomes.iter().map(|it| (&*it.name, it.known))
    }

    /// Whether a release of the game has every block and biome that the packs would place.
    ///
    /// # Errors
    /// For the first that it lacks, by name.
    pub fn check_for(&self, release: Release) -> Result<(), NameError> {
        let (model, mut rules) = (self.model(), vec![&self.model().surface.rule]);
        while let Some(rule) = rules.pop() {
            match rule {
                Rule::Block(block) => _ = release.state_id(*block)?,
                Rule::Sequence(all) => rules.extend(all),
                Rule::If { then, .. } => rules.push(then),
                Rule::Bands(_) => {}
            }
        }
        model.layers.iter().flatten().try_for_each(|it| release.state_id(*it).map(drop))?;
        release.state_id(model.stone).and(release.state_id(model.fluid))?;
        self.biomes().filter_map(|it| it.1).try_for_each(|it| release.biome_id(it).map(drop))
    }

    /// The ground of a tile of 16×16 cells, by z and x, without generating it. A cell is 2 to the power
    /// `level` blocks wide, and stands for a column near its middle.
    pub fn survey(&self, seed: i64, level: u32, tile: ChunkPos) -> [[(FarCell, Biome); 16]; 16] {
        let (level, limit) = (level.min(24), 16 * i64::from(Self::LIMIT));
        let middle = |tile: i32, cell: i64| {
            ((32 * i64::from(tile) + 2 * cell + 1) << level >> 1).clamp(-limit, limit) as i32 & !3
        };
        let columns: Vec<_> =
            (0..256).map(|at| [middle(tile.x, at % 16), middle(tile.z, at / 16)]).collect();
        let (seeded, mut machine) = (self.seeded(seed), Machine::default());
        let site = self.site(&seeded, ChunkPos::new(0, 0));
        let cells: Vec<_> =
            columns.chunks(LANES).flat_map(|it| survey::survey(&site, &mut machine, it)).collect();
        std::array::from_fn(|z| std::array::from_fn(|x| cells[16 * z + x]))
    }

    pub(crate) fn model(&self) -> &Model {
        &self.loaded.model
    }

    pub(crate) fn number(&self) -> u64 {
        self.loaded.number
    }

    pub(crate) fn seeded(&self, seed: i64) -> Arc<Seeded> {
        let kept = || self.loaded.seeded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = kept().iter().rfind(|it| it.seed == seed) {
            return found.clone();
        }
        let (seeded, mut kept) = (Arc::new(Seeded::new(self.model(), seed)), kept());
        if kept.len() == SEEDS {
            kept.remove(0);
        }
        kept.push(seeded.clone());
        seeded
    }

    pub(crate) fn site<'a>(&'a self, seeded: &'a Seeded, pos: ChunkPos) -> Site<'a> {
        let (model, index) = (self.model(), self.loaded.index.as_ref());
        Site {
            model,
            programs: &self.programs,
            index,
            tuning: self.tuning,
            seeded,
            origin: [16 * pos.x, 16 * pos.z],
            snapped: [[0, 20]; 2],
        }
    }
}

impl std::fmt::Debug for Generator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Generator({})", self.model().origin)
    }
}
