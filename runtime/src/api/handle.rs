//! What keeps a world open: each `World`, ticket and viewer holds one of these.

use std::sync::{Arc, Mutex};

use chunkboard_stepper::{Area, StageId, StageRef};

use crate::channel::command::Command;
use crate::channel::outbox::Outbox;
use crate::channel::recipient::Epoch;
use crate::channel::shared::Shared;
use crate::channel::store_cell::StoreCell;
use crate::channel::sync::lock;
use crate::types::error::Error;
use crate::types::ids::{EpochId, Origin, WorldId};

/// What a reset starts anew. Commands that name the epoch are sent under its lock, so that none
/// comes after the epoch's end.
pub struct Current {
    pub epoch: Arc<Epoch>,
    pub store: Option<Arc<StoreCell>>,
    /// The calls to `World::edit` so far, and how many of them a finished save has covered.
    pub edits: u64,
    pub saved: Option<u64>,
}

pub struct WorldHandle {
    pub id: WorldId,
    /// The only one that can have a store.
    pub first_epoch: EpochId,
    /// Whether it was opened with one that saves.
    pub has_saving_store: bool,
    pub shared: Arc<Shared>,
    pub current: Mutex<Current>,
}

impl Current {
    /// The origin must have been counted as open on the board. The keeper closes it.
    pub fn open(
        shared: &Shared,
        world: WorldId,
        origin: Origin,
        store: Option<Arc<StoreCell>>,
    ) -> Self {
        let epoch = shared.new_epoch(world, origin);
        // With the pool stopped, every later call reports it.
        let _ = shared.send(Command::Open(epoch.clone(), store.clone()), false);
        Self { epoch, store, edits: 0, saved: None }
    }
}

impl WorldHandle {
    pub fn resolve(&self, stage: StageRef) -> Result<StageId, Error> {
        let pipeline = self.shared.pipeline();
        pipeline.stage_id(stage.clone()).ok_or_else(|| {
            Error::Invalid(format!("{stage} is not a stage of pipeline \"{}\"", pipeline.name()))
        })
    }

    /// The tasks that `area` stands for, if those may be asked for.
    pub fn locate(&self, stage: StageId, area: Area) -> Result<Area, Error> {
        let pipeline = self.shared.pipeline();
        let (area, limit) = (pipeline.graph().project(stage, area), pipeline.limit());
        if limit.covers(area) { Ok(area) } else { Err(Error::OutOfRange { area, limit }) }
    }

    pub fn close(&self, mailbox: Option<Arc<Outbox>>) -> Result<(), Error> {
        let current = lock(&self.current);
        current.epoch.end();
        let epochs = [self.first_epoch, current.epoch.id];
        let sent = self.shared.send(Command::Close(self.id, epochs, mailbox), false);
        self.shared
            .driver
            .get()
            .filter(|_| current.store.is_some() || current.edits > 0)
            .inspect(|it| it.storage_has_work());
        sent
    }
}

impl Drop for WorldHandle {
    fn drop(&mut self) {
        let _ = self.close(None);
        // Whoever has saved and then dropped a world may open its folder again straight away.
        let current = lock(&self.current);
        current
            .store
            .iter()
            .filter(|_| current.saved == Some(current.edits))
            .for_each(|store| store.let_go());
    }
}
