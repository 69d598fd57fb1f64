//! The built-in world, or terrain from data packs, as the front ends offer it. A user's [`Choices`] give
//! a [`Recipe`], and that a [`Source`] for a pipeline of your own, or [one](Recipe::pipeline) with every
//! payload as bytes and worlds that load from and save to a folder.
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
mod land;
mod packs;
mod payloads;
mod recipe;
mod server;
mod source;

use std::path::Path;
use std::time::{Duration, Instant};

use chunkboard::{Edit, Pipeline, PipelineBuilder, Pool, Stage, World, WorldBuilder};
use chunkboard_formats::anvil::{self, Access, AnvilStore, AnvilWorld, WorldSpec};
use chunkboard_formats::bedrock::{self, Form};
use chunkboard_formats::java::{self, Framing};
use chunkboard_voxel::Block;
use chunkboard_worldgen::{BlockEdits, Generator, Stages};
use serde::de::IgnoredAny;

pub use error::{Code, Error};
pub use packs::PackTerrain;
pub use recipe::{Choices, Recipe};
pub use server::Server;
pub use source::{Finished, Source};

/// A world that was dropped with edits unsaved lets go of its folder once it has saved them.
const LOCK_PATIENCE: Duration = Duration::from_secs(1);
/// In chunks.
const SPAWN_SEARCH: u32 = 64;

/// A memory budget for a pool with features. One mesh then depends on more chunks than the pool's
/// default holds.
pub const MEMORY_WITH_FEATURES: usize = 512 << 20;

/// The built-in stages in one pipeline.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Builtin {
    /// What makes the blocks, with the front end's features.
    pub generator: Generator,
    /// Its stages.
    pub stages: Stages,
    /// The world without those features, which can only run on the front end's own workers.
    pub source: Source,
    records: Stage<[u8]>,
    seed: Option<i64>,
}

impl Builtin {
    fn new(
        recipe: &Recipe,
        generator: Generator,
        pipeline: &mut PipelineBuilder,
    ) -> Result<Self, Error> {
        let source = recipe.source()?;
        recipe.clients.iter().try_for_each(|&it| source.check_for(it))?;
        generator.check_for(recipe.game_version.release())?;
        let (stages, height) = (generator.add_stages(pipeline), generator.height());
        payloads::add_stages(pipeline, stages, height);
        for framing in [Framing::Plain, Framing::Compressed] {
            java::add_stage(pipeline, stages.merge, stages.light, height, framing);
            for &client in &recipe.clients {
                java::add_stage_for(pipeline, client, stages.merge, stages.light, height, framing);
            }
        }
        let dimension = source.dimension().known().unwrap_or_default();
        bedrock::add_stage_in(pipeline, Form::RuntimeIds, dimension, stages.merge);
        let records = anvil::add_stage_for(pipeline, stages.merge, stages.light, source.target());
        Ok(Self { generator, stages, source, records, seed: recipe.settings.seed })
    }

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
        payloads::add_geometry(pipeline, &self.source, self.stages.merge, wanted);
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
        let store =
            AnvilStore::new(self.open_files(folder, seed)?, self.stages.merge, self.stages.light);
        Ok(pool.world_builder(seed).store(store.saving(self.records)))
    }

    fn open_files(&self, folder: &Path, seed: i64) -> Result<AnvilWorld, Error> {
        // After this, a refusal is for the lock.
        self.source.is_saved_in(folder, seed)?;
        let start = Instant::now();
        loop {
            match self.source.open_in(folder, seed, Access::Exclusive, [0, 0], SPAWN_SEARCH) {
                Err(Error { code: Code::Refused, .. }) if start.elapsed() < LOCK_PATIENCE => {
                    std::thread::sleep(LOCK_PATIENCE / 100);
                }
                opened => return opened,
            }
        }
    }

    /// Where a player can stand, near the origin. It generates up to 17 chunks on this thread.
    ///
    /// # Errors
    /// If one of them fails.
    pub fn spawn_point(&self, seed: i64) -> Result<[i32; 3], Error> {
        self.source.spawn_point(seed, [0, 0], SPAWN_SEARCH)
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
        self.source.target().version.release().state_id(block)?;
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
