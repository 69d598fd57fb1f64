//! Opening a world, with a store that keeps one stage's bytes.

use std::path::PathBuf;

use chunkboard::{ChunkPos, Pool, Stage, StageError, StageId, StageOutput, Store, Unsaved, World};

use crate::{Builtin, Error, byte_stage};

/// As [`Store`], for one stage.
pub trait ByteStore: Send + Sync + 'static {
    fn has(&self, pos: ChunkPos) -> bool;
    fn load(&self, pos: ChunkPos) -> Result<Option<Vec<u8>>, StageError>;
    fn saves(&self) -> bool;
    fn save(&self, chunks: &[(ChunkPos, &[u8])]) -> Result<(), StageError>;
}

struct OneStage(Stage<[u8]>, Box<dyn ByteStore>);

impl Store for OneStage {
    fn has(&self, stage: StageId, pos: ChunkPos) -> bool {
        stage == self.0.id() && self.1.has(pos)
    }

    fn load(&self, stage: StageId, pos: ChunkPos) -> Result<Option<StageOutput>, StageError> {
        let bytes = if stage == self.0.id() { self.1.load(pos)? } else { None };
        Ok(bytes.map(|bytes| StageOutput::new(self.0, bytes.into())))
    }

    fn saved_stage(&self) -> Option<StageId> {
        self.1.saves().then_some(self.0.id())
    }

    fn save(&self, chunks: &[Unsaved<'_>]) -> Result<(), StageError> {
        let chunks: Vec<_> =
            chunks.iter().map(|it| (it.pos(), it.get(self.0).unwrap_or_default())).collect();
        self.1.save(&chunks)
    }
}

#[derive(Default)]
pub struct WorldOptions {
    pub seed: Option<i64>,
    pub folder: Option<PathBuf>,
    pub context: Vec<u8>,
    /// With the name of its stage.
    pub store: Option<(String, Box<dyn ByteStore>)>,
}

impl WorldOptions {
    pub fn open(self, pool: &Pool, builtin: Option<&Builtin>) -> Result<World, Error> {
        let Self { seed, folder, context, store } = self;
        let mut world = match (builtin, &folder, &store) {
            (None, Some(_), _) => {
                return Err(Error::invalid("only the built-in world has a folder"));
            }
            (_, Some(_), Some(_)) => {
                return Err(Error::invalid("a world has a folder or a store, not both"));
            }
            (Some(builtin), ..) => builtin.world_builder(pool, seed, folder.as_deref())?,
            (None, ..) => pool.world_builder(seed.unwrap_or(0)),
        };
        if let Some((stage, store)) = store {
            world = world.store(OneStage(byte_stage(pool.pipeline(), &stage)?, store));
        }
        Ok(world.context(context).open()?)
    }
}
