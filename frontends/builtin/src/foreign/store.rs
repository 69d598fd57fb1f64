//! Opening a world, with a store that keeps one stage's bytes.

use std::path::PathBuf;

use chunkboard::{ChunkPos, Pool, StageError, StageId, StageOutput, Store, Unsaved, World};

use super::{SizedStage, Sizes};
use crate::{Builtin, Error};

/// As [`Store`], for one stage.
pub trait ByteStore: Send + Sync + 'static {
    fn has(&self, pos: ChunkPos) -> bool;
    fn load(&self, pos: ChunkPos) -> Result<Option<Vec<u8>>, StageError>;
    fn saves(&self) -> bool;
    fn save(&self, chunks: &[(ChunkPos, &[u8])]) -> Result<(), StageError>;
}

struct OneStage {
    sized: SizedStage,
    store: Box<dyn ByteStore>,
}

impl Store for OneStage {
    fn has(&self, stage: StageId, pos: ChunkPos) -> bool {
        stage == self.sized.stage.id() && self.store.has(pos)
    }

    fn load(&self, stage: StageId, pos: ChunkPos) -> Result<Option<StageOutput>, StageError> {
        let bytes = if stage == self.sized.stage.id() { self.store.load(pos)? } else { None };
        bytes.map(|bytes| self.sized.output(bytes)).transpose()
    }

    fn saved_stage(&self) -> Option<StageId> {
        self.store.saves().then_some(self.sized.stage.id())
    }

    fn save(&self, chunks: &[Unsaved<'_>]) -> Result<(), StageError> {
        let chunks: Vec<_> = chunks
            .iter()
            .map(|it| (it.pos(), it.get(self.sized.stage).unwrap_or_default()))
            .collect();
        self.store.save(&chunks)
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
    pub fn open(
        self,
        pool: &Pool,
        builtin: Option<&Builtin>,
        sizes: &Sizes,
    ) -> Result<World, Error> {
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
            world = world.store(OneStage { sized: sizes.stage(pool.pipeline(), &stage)?, store });
        }
        Ok(world.context(context).open()?)
    }
}
