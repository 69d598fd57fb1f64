//! Opening a world that has more than a seed.

use std::fmt;
use std::sync::Arc;

use chunkboard_stepper::Store;
use chunkboard_worker::ContextError;

use crate::api::closing::Closing;
use crate::api::world::World;
use crate::channel::command::Command;
use crate::channel::outbox::Outbox;
use crate::channel::shared::Shared;
use crate::channel::store_cell::StoreCell;
use crate::channel::sync::is_called_by_pool;
use crate::types::error::Error;

/// A world that is about to be opened, from [`Pool::world_builder`](crate::Pool::world_builder).
#[must_use]
pub struct WorldBuilder {
    pub(crate) shared: Arc<Shared>,
    pub(crate) seed: i64,
    pub(crate) context: Vec<u8>,
    pub(crate) store: Option<StoreCell>,
}

impl WorldBuilder {
    /// Bytes that each of its tasks can [read](crate::Task::context), in any process: its dimension,
    /// say, or its settings. They may take 64 KiB, and the different ones of a pool's open
    /// worlds 4 MiB.
    pub fn context(self, context: impl Into<Vec<u8>>) -> Self {
        Self { context: context.into(), ..self }
    }

    /// Its chunks come from `store` where that has them, and its edits go to it.
    pub fn store(self, store: impl Store) -> Self {
        Self { store: Some(StoreCell::new(store)), ..self }
    }

    /// Opens it.
    ///
    /// # Errors
    /// If the context is over a limit, the store saves a stage that this pipeline lacks, or the
    /// pool has stopped.
    pub fn open(self) -> Result<World, Error> {
        let Self { shared, seed, context, store } = self;
        let saved = store.as_ref().and_then(|it| it.saved_stage);
        if saved.is_some_and(|stage| shared.pipeline().stage_id(stage).is_none()) {
            return Err(Error::Invalid("the store saves a stage of another pipeline".into()));
        }
        let mut origin = shared.site().open_world(seed, &context);
        if matches!(origin, Err(ContextError::NoRoom)) && !is_called_by_pool() {
            // The keeper may not have heard yet of worlds that have just been dropped.
            let mailbox = Arc::<Outbox>::default();
            shared.send(Command::Ping(mailbox.clone()), true)?;
            Closing { shared: shared.clone(), mailbox }.wait()?;
            origin = shared.site().open_world(seed, &context);
        }
        let origin = origin.map_err(|error| Error::Invalid(error.to_string()))?;
        let world = World::open(shared.clone(), origin, store.map(Arc::new));
        shared.closed().map_or(Ok(world), |why| Err(why.into()))
    }
}

impl fmt::Debug for WorldBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "WorldBuilder(seed {})", self.seed)
    }
}
