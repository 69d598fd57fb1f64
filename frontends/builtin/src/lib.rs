//! The built-in world as the front ends offer it: one pipeline with every payload as bytes, and
//! worlds that load from and save to a folder.
//!
//! | stage | its bytes |
//! |---|---|
//! | `blocks` | a little-endian 16-bit [id](Block::id) for each block: y slowest, from the bottom up, then z, then x |
//! | `light_levels` | a byte for each block in that order: 16 × sky light + block light |
//! | `digest` | the chunk's 16 bytes of the world's digest |
//! | `java`, `java_compressed`, `bedrock` | network packets |
//! | `java_26.3`, `java_compressed_26.3` | the same for each of [`Recipe::clients`] |
//! | `bedrock_hashed`, `bedrock_sub_chunks` | see [`bedrock::Form`] and [`Builtin::add_geometry`] |
//! | `anvil` | the chunk's record in a region file |
//! | `biomes`, `heightmap`, `collision`, `mesh` | see [`Builtin::add_geometry`] |

mod error;
#[doc(hidden)]
pub mod foreign;
mod packs;
mod payloads;

use std::path::Path;
use std::time::{Duration, Instant};

use chunkboard::{Edit, Pipeline, PipelineBuilder, Pool, Stage, World, WorldBuilder};
use chunkboard_formats::anvil::{self, Access, AnvilStore, AnvilWorld, GameVersion, WorldSpec};
use chunkboard_formats::java::Framing;
use chunkboard_formats::{bedrock, java};
use chunkboard_voxel::{Block, Release};
use chunkboard_worldgen::{BlockEdits, Generator, GeneratorBuilder, Settings, Stages};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

pub use error::{Code, Error};
pub use packs::PackTerrain;

/// A world that was dropped with edits unsaved lets go of its folder once it has saved them.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);
/// In chunks.
const SPAWN_SEARCH: u32 = 64;

/// Everything that a worker process needs to build the same stages.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recipe {
    /// The generator's.
    pub settings: Settings,
    /// Of saved worlds.
    pub game_version: GameVersion,
    /// The releases whose clients get packets of their own.
    #[serde(default)]
    pub clients: Vec<Release>,
    /// What takes the place of the built-in terrain and features.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub packs: Option<PackTerrain>,
}

/// The built-in stages in one pipeline.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Builtin {
    /// What makes the blocks. With packs it only adds features and light, and knows nothing of the ground.
    pub generator: Generator,
    /// Its stages.
    pub stages: Stages,
    /// The generator without features that can only run on a front end's own workers.
    plain: Generator,
    records: Stage<[u8]>,
    game_version: GameVersion,
    seed: Option<i64>,
    packs: Option<PackTerrain>,
}

impl Recipe {
    /// These settings, saved for the default version of the game.
    pub fn new(settings: Settings) -> Self {
        Self { settings, game_version: GameVersion::default(), clients: Vec::new(), packs: None }
    }

    /// From a settings file and a version's name; each has its default. A saved world's
    /// `chunkboard.json` will do as the file, and gives its seed and version too.
    ///
    /// # Errors
    /// Here and below: for the first setting that is wrong.
    pub fn read(config: Option<&Path>, game_version: Option<&str>) -> Result<Self, Error> {
        Self::load(config, game_version, None)
    }

    /// The same for the world in `folder`. If that exists, its own record supplies the seed, the
    /// settings and the version that are left out.
    pub fn load(
        config: Option<&Path>,
        game_version: Option<&str>,
        folder: Option<&Path>,
    ) -> Result<Self, Error> {
        let recorded = folder.filter(|it| it.is_dir()).map(Self::recorded).transpose()?.flatten();
        let mut recipe = match config {
            None => recorded.clone().unwrap_or_else(|| Self::new(Settings::default_preset())),
            Some(path) if path.ends_with("chunkboard.json") => {
                let absent =
                    || Error::invalid(format_args!("{}: there is no such file", path.display()));
                Self::recorded(path.parent().unwrap_or(path))?.ok_or_else(absent)?
            }
            Some(path) => {
                let game_version = recorded.as_ref().map(|it| it.game_version).unwrap_or_default();
                Self { game_version, ..Self::new(Settings::from_file(path)?) }
            }
        };
        if let Some(recorded) = &recorded {
            recipe.settings.seed = recipe.settings.seed.or(recorded.settings.seed);
            recipe.settings.follow(&recorded.settings);
        }
        if let Some(name) = game_version {
            recipe.game_version = name.parse().map_err(Error::invalid)?;
        }
        Ok(recipe)
    }

    /// The same with terrain from `packs`, if there are any. Their worlds are saved for 26.2 by default.
    pub fn load_with(
        packs: Option<PackTerrain>,
        config: Option<&Path>,
        game_version: Option<&str>,
        folder: Option<&Path>,
    ) -> Result<Self, Error> {
        let Some(packs) = packs else { return Self::load(config, game_version, folder) };
        if config.is_some() {
            return Err(Error::invalid(
                "a settings file is for the built-in terrain, and cannot go with data packs",
            ));
        }
        let recorded = folder
            .filter(|it| it.is_dir())
            .map(WorldSpec::<IgnoredAny>::read_any)
            .transpose()?
            .flatten();
        let mut settings = packs.settings()?;
        settings.seed = recorded.as_ref().map(|it| it.seed);
        let game_version = match (game_version, recorded) {
            (None, Some(recorded)) => recorded.game_version,
            (name, _) => name.unwrap_or("26.2").parse().map_err(Error::invalid)?,
        };
        Ok(Self { game_version, packs: Some(packs), ..Self::new(settings) })
    }

    fn recorded(folder: &Path) -> Result<Option<Self>, Error> {
        Ok(WorldSpec::<Settings>::read(folder)?.map(
            |WorldSpec { mut settings, seed, game_version, .. }| {
                settings.seed = Some(seed);
                Self { game_version, ..Self::new(settings) }
            },
        ))
    }

    /// Adds [`clients`](Self::clients) by their names, which have commas or spaces between.
    pub fn with_clients(mut self, names: &str) -> Result<Self, Error> {
        for name in names.split([',', ' ']).filter(|it| !it.is_empty()) {
            self.clients.push(name.parse()?);
        }
        self.clients.sort_unstable();
        self.clients.dedup();
        Ok(self)
    }

    /// Declares the stages in a pipeline that may have more.
    pub fn add_stages(&self, pipeline: &mut PipelineBuilder) -> Result<Builtin, Error> {
        self.add_stages_with(pipeline, |generator| generator)
    }

    fn add_stages_with(
        &self,
        pipeline: &mut PipelineBuilder,
        add_features: impl FnOnce(GeneratorBuilder) -> GeneratorBuilder,
    ) -> Result<Builtin, Error> {
        let (mut settings, game_version) = (self.settings.clone(), self.game_version);
        let seed = settings.seed.take();
        let plain = Generator::new(settings.clone())?;
        self.clients
            .iter()
            .chain([&game_version.release()])
            .try_for_each(|&it| plain.check_for(it))?;
        let generator = add_features(Generator::builder(settings)).build()?;
        let stages = match self.packs.as_ref().map(PackTerrain::generator).transpose()? {
            None => generator.add_stages(pipeline),
            Some(terrain) => {
                self.clients.iter().try_for_each(|&it| terrain.check_for(it))?;
                let ground = terrain.add_stages(pipeline).carvers;
                generator.add_stages_over(pipeline, ground)
            }
        };
        let height = generator.height();
        payloads::add_stages(pipeline, stages, height);
        for framing in [Framing::Plain, Framing::Compressed] {
            java::add_stage(pipeline, stages.merge, stages.light, height, framing);
            for &client in &self.clients {
                java::add_stage_for(pipeline, client, stages.merge, stages.light, height, framing);
            }
        }
        bedrock::add_stage(pipeline, stages.merge);
        let records = anvil::add_stage(pipeline, stages.merge, stages.light, game_version);
        Ok(Builtin {
            generator,
            plain,
            stages,
            records,
            game_version,
            seed,
            packs: self.packs.clone(),
        })
    }

    /// A pipeline of these stages alone, which `chunkboard-builtin-worker` can run.
    pub fn pipeline(&self) -> Result<(Pipeline, Builtin), Error> {
        let mut pipeline = Pipeline::builder("builtin");
        let settings = serde_json::to_vec(self).map_err(Error::invalid)?;
        let builtin =
            self.add_stages(pipeline.version(env!("CARGO_PKG_VERSION")).settings(settings))?;
        builtin.add_geometry(&mut pipeline, |_| true);
        Ok((pipeline.build()?, builtin))
    }

    /// That pipeline again, from its settings. For [`chunkboard::worker_main`].
    pub fn worker_pipeline(settings: &[u8]) -> Result<Pipeline, Error> {
        Ok(serde_json::from_slice::<Self>(settings).map_err(Error::invalid)?.pipeline()?.0)
    }
}

impl Builtin {
    /// Declares those of these stages that are `wanted`. All numbers are little-endian.
    ///
    /// | stage | its bytes |
    /// |---|---|
    /// | `bedrock_hashed`, `bedrock_sub_chunks` | see [`bedrock::Form`] |
    /// | `biomes` | a biome's id for each cube of 4×4×4 blocks: y slowest, from the bottom up, then z, then x |
    /// | `heightmap` | for each column, z slowest, the signed 16-bit y just above its highest block that is not air |
    /// | `collision` | boxes, each six signed 16-bit numbers: x, y and z of its lowest block, then one past its highest |
    /// | `mesh` | the 64-bit numbers of solid, fluid and skirt quads, then four vertices of 8 bytes for each of those |
    ///
    /// A vertex is x and z as bytes, a signed 16-bit y, a 16-bit block state, a byte for the face
    /// (west, east, down, up, north, south) and one for 16 × sky light + block light.
    pub fn add_geometry(&self, pipeline: &mut PipelineBuilder, wanted: impl Fn(&str) -> bool) {
        payloads::add_geometry(pipeline, &self.generator, self.stages.merge, wanted);
    }

    /// Opens a world. With a `folder`, chunks come from there where it has them and edits go there;
    /// it is created if need be, and may be one that `chunkboard generate` wrote. Without a `seed`,
    /// it has the folder's, or else the settings', or else 0.
    ///
    /// # Errors
    /// If the folder is locked, is not a world of chunkboard's, or has another seed or settings.
    pub fn open_world(
        &self,
        pool: &Pool,
        seed: Option<i64>,
        folder: Option<&Path>,
    ) -> Result<World, Error> {
        Ok(self.world_builder(pool, seed, folder)?.open()?)
    }

    fn world_builder(
        &self,
        pool: &Pool,
        seed: Option<i64>,
        folder: Option<&Path>,
    ) -> Result<WorldBuilder, Error> {
        let Some(folder) = folder else {
            return Ok(pool.world_builder(seed.or(self.seed).unwrap_or(0)));
        };
        let stored = || WorldSpec::<IgnoredAny>::read_any(folder).ok().flatten().map(|it| it.seed);
        let seed = seed.or_else(stored).or(self.seed).unwrap_or(0);
        let files = match &self.packs {
            Some(packs) => self.open_files(folder, &packs.spec(seed, self.game_version)?)?,
            None => {
                let mut spec = WorldSpec::new(
                    seed,
                    self.generator.height(),
                    self.generator.settings().clone(),
                );
                (spec.game_version, spec.sea_level) =
                    (self.game_version, self.generator.sea_level());
                self.open_files(folder, &spec)?
            }
        };
        let store = AnvilStore::new(files, self.stages.merge, self.stages.light);
        Ok(pool.world_builder(seed).store(store.saving(self.records)))
    }

    fn open_files<S: Serialize + DeserializeOwned>(
        &self,
        folder: &Path,
        spec: &WorldSpec<S>,
    ) -> Result<AnvilWorld, Error> {
        // A process that was killed while it created the world has left none.
        let has_level = AnvilWorld::check(folder, spec)? && folder.join("level.dat").exists();
        let spawn = if has_level { [0; 3] } else { self.spawn_point(spec.seed)? };
        let start = Instant::now();
        loop {
            match AnvilWorld::create(folder, spec, Access::Exclusive, || spawn) {
                Err(anvil::Error::Refused { .. }) if start.elapsed() < LOCK_PATIENCE => {
                    std::thread::sleep(LOCK_PATIENCE / 100);
                }
                opened => return Ok(opened?),
            }
        }
    }

    /// Where a player can stand, near the origin. It generates up to 16 chunks on this thread.
    ///
    /// # Errors
    /// If one of them fails.
    pub fn spawn_point(&self, seed: i64) -> Result<[i32; 3], Error> {
        if let Some(packs) = &self.packs {
            return packs.spawn_point(seed, [0, 0], SPAWN_SEARCH);
        }
        let found = self.plain.spawn_point(seed, [0, 0], SPAWN_SEARCH);
        found.map_err(|error| Error::new(Code::Failed, error))
    }

    /// Sets one block. It returns at once; see [`World::edit`].
    ///
    /// # Errors
    /// If the place is outside the world, its version lacks the block, or the pool has stopped.
    pub fn set_block(&self, world: &World, at: [i32; 3], block: Block) -> Result<(), Error> {
        Ok(world.edit(self.block_edits(at, block)?)?)
    }

    /// What [`set_block`](Self::set_block) would give the world.
    ///
    /// # Errors
    /// If the place is outside the world, or its version lacks the block.
    pub fn block_edits(&self, at: [i32; 3], block: Block) -> Result<Vec<Edit>, Error> {
        let height = self.generator.height();
        if height.layer(at[1]).is_none() {
            let (y, low, high) = (at[1], height.min_y(), height.max_y());
            let message = format!("y = {y} is outside the world, which runs from {low} to {high}");
            return Err(Error::new(Code::OutOfRange, message));
        }
        self.game_version.release().state_id(block)?;
        let mut edits = BlockEdits::new();
        edits.set_block(at, block);
        Ok(edits.into_edits(self.stages.merge))
    }
}

/// The stage called `name`, whose output is bytes.
///
/// # Errors
/// If there is none. The message lists those that there are.
pub fn byte_stage(pipeline: &Pipeline, name: &str) -> Result<Stage<[u8]>, Error> {
    pipeline.stage(name).ok_or_else(|| {
        let names = pipeline.stage_ids().map(|id| pipeline.stage_name(id));
        let names: Vec<_> = names.filter(|it| pipeline.stage::<[u8]>(it).is_some()).collect();
        Error::invalid(format_args!("\"{name}\" is not one of: {}", names.join(", ")))
    })
}
