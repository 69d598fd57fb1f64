//! One seed's chunks on a pool, and the ways to ask for them.

use std::fmt;
use std::sync::{Arc, Mutex};

use chunkboard_board::Band;
use chunkboard_stepper::exec::{Change, EditParts, Moment};
use chunkboard_stepper::{Area, ChunkPos, Edit, Stage, StageRef};

use crate::api::closing::Closing;
use crate::api::handle::{Current, WorldHandle};
use crate::api::stream::{Pending, Stream};
use crate::api::ticket::{Lease, Ticket};
use crate::api::viewer::{View, Viewer};
use crate::channel::chunk::Chunk;
use crate::channel::command::{AcceptedEdit, Command};
use crate::channel::outbox::{Closed, Outbox};
use crate::channel::shared::Shared;
use crate::channel::store_cell::StoreCell;
use crate::channel::sync::{is_called_by_pool, lock};
use crate::storage::job::EDIT_OVERHEAD;
use crate::storage::world::WAIT_FROM;
use crate::types::error::Error;
use crate::types::ids::{EpochId, Origin, WorldId};

/// The chunks of one seed. Clones share it, on any thread. It closes when they, and its tickets
/// and viewers, are all dropped.
///
/// Requests that overlap share their tasks, and finished chunks stay cached while there is room.
#[derive(Clone)]
pub struct World(pub(crate) Arc<WorldHandle>);

impl World {
    pub(crate) fn open(shared: Arc<Shared>, origin: Origin, store: Option<Arc<StoreCell>>) -> Self {
        let id = WorldId(shared.new_id());
        let has_saving_store = store.as_ref().is_some_and(|store| store.saved_stage.is_some());
        let current = Current::open(&shared, id, origin, store);
        let first_epoch = current.epoch.id;
        Self(Arc::new(WorldHandle {
            id,
            first_epoch,
            has_saving_store,
            shared,
            current: Mutex::new(current),
        }))
    }

    /// The id that its events carry.
    pub fn id(&self) -> WorldId {
        self.0.id
    }

    /// Its seed.
    pub fn seed(&self) -> i64 {
        lock(&self.0.current).epoch.origin.seed
    }

    /// Starts over with a new seed and the same context. Once this returns, no chunk of the old one is delivered.
    /// Requests end; viewers stay, are told that their chunks have left, and get the new ones.
    /// Its store gets the edits so far, and is then let go.
    pub fn reset(&self, seed: i64) {
        let mut current = lock(&self.0.current);
        if !current.epoch.has_ended() {
            current.epoch.end();
            let had_storage = current.store.is_some() || current.edits > 0;
            let origin = Origin { seed, ..current.epoch.origin };
            self.0.shared.site().open_world_like(origin);
            *current = Current::open(&self.0.shared, self.0.id, origin, None);
            self.0.shared.driver.get().filter(|_| had_storage).inspect(|it| it.storage_has_work());
        }
    }

    /// Changes outputs, in order, off this thread. What depends on them is redone, once for all the
    /// edits that come within a millisecond of each other, and sent again to viewers. Requests made
    /// after this call see the edits, and no older result is delivered after a newer one.
    ///
    /// An edit counts against the budget until a store has saved it. Where none takes it, it is kept
    /// beside the budget for as long as the world. One that fails arrives as
    /// [`Event::EditFailed`](crate::Event).
    ///
    /// One whose chunk cannot be loaded waits, and is tried again.
    ///
    /// This returns at once, unless unsaved edits already take a quarter of the budget, and this
    /// world's take more than an equal share of that. It then waits for the store to catch up, for as
    /// long as that is getting anywhere.
    ///
    /// # Errors
    /// With no edit made: if a stage is not this pipeline's or is consumed or handed over, a
    /// position is out of range, the world is closed, or the pool has stopped.
    pub fn edit(&self, edits: impl IntoIterator<Item = Edit>) -> Result<(), Error> {
        if self.is_behind_with_saving() && !is_called_by_pool() {
            self.await_answer(Command::AwaitRoom).1.wait()?;
        }
        self.edit_without_waiting(edits)
    }

    /// Whether [`edit`](Self::edit) would wait for the store.
    pub fn is_behind_with_saving(&self) -> bool {
        let current = lock(&self.0.current);
        current.epoch.accounts.unsaved_edits.exceeds_share(self.0.shared.budget / WAIT_FROM)
            && current.store.as_ref().is_some_and(|store| store.saved_stage.is_some())
    }

    /// Like [`edit`](Self::edit), for a thread that the store itself needs. It is then for the caller
    /// to hold back [while the store is behind](Self::is_behind_with_saving).
    ///
    /// # Errors
    /// As for `edit`.
    pub fn edit_without_waiting(&self, edits: impl IntoIterator<Item = Edit>) -> Result<(), Error> {
        let shared = &self.0.shared;
        let unsaved = lock(&self.0.current).epoch.accounts.unsaved_edits.clone();
        let accept = |edit: Edit| {
            let EditParts { stage, pos, change, affects } = edit.into_parts();
            let stage = self.0.resolve(stage)?;
            let pos = self.0.locate(stage, pos.into())?.min();
            let info = &shared.pipeline().graph()[stage];
            if info.unshared || info.is_gift {
                let name = &info.name;
                return Err(Error::Invalid(format!(
                    "stage \"{name}\" gives its outputs away, so they cannot be edited"
                )));
            }
            let len = match &change {
                Change::Replace(output) => output.check(shared.pipeline(), stage).unwrap_or(0),
                Change::Rewrite(_) => 0,
            };
            Ok(AcceptedEdit {
                place: (stage, pos),
                change,
                affects,
                _charge: unsaved.charge(len + EDIT_OVERHEAD),
            })
        };
        let edits = edits.into_iter().map(accept).collect::<Result<_, _>>()?;
        let mut current = lock(&self.0.current);
        if current.epoch.has_ended() {
            return Err(Error::WorldGone);
        }
        shared.send(Command::Edit(current.epoch.clone(), edits), false)?;
        current.edits += 1;
        shared.driver.get().inspect(|driver| driver.storage_has_work());
        Ok(())
    }

    /// Drops the cached outputs of every stage in `area`, and what is remembered of the store not
    /// having them. Later requests there ask the store again, or generate anew. Call it when the game
    /// has saved chunks by itself. A chunk that was
    /// [handed over once](crate::StageBuilder::handed_over_once) is then made again.
    ///
    /// Edits stay in force, chunks that were delivered are not sent again, and outputs outside the
    /// area stay cached even if they were made from ones inside. But a view that has got an empty
    /// gift, because the chunk came back before this call, now gets the chunk.
    pub fn forget(&self, area: impl Into<Area>) {
        self.send_forget(area.into(), false);
    }

    /// Like [`forget`](Self::forget), but only for finished chunks: the outputs that no other stage
    /// reads, or that are handed over. Those beneath stay cached, since the chunks next to them will need
    /// them. Call it when the game unloads a chunk.
    ///
    /// If the game has changed what its store supplies for a stage that others read, call `forget`.
    pub fn unload(&self, area: impl Into<Area>) {
        self.send_forget(area.into(), true);
    }

    fn send_forget(&self, area: Area, keeps_margin: bool) {
        let epoch = lock(&self.0.current).epoch.clone();
        let _ =
            self.0.shared.send(Command::Forget(epoch, area, Moment::now(), keeps_margin), false);
    }

    /// Blocks until the store has every edit made so far. If the world is then dropped with no more
    /// edits, its store is dropped with it, so that its files can be opened again at once.
    ///
    /// Without this call, a dirty chunk is saved once it is in no view, when the unsaved edits reach
    /// a sixteenth of the budget, and when the world closes or the pool stops.
    ///
    /// # Errors
    /// [`Error::Unsaved`] if the store fails to save, or to load a chunk that an edit waits for, or if
    /// there are edits and no store that saves them.
    pub fn save(&self) -> Result<(), Error> {
        if chunkboard_worker::in_stage() {
            return Err(Error::BlockingInStage);
        }
        if self.0.has_saving_store && lock(&self.0.current).store.is_none() {
            // It has been reset, and its store may still lack edits from before that.
            self.await_answer(|_, mailbox| Command::Save(self.0.first_epoch, Some(mailbox)))
                .1
                .wait()?;
        }
        if let Current { store: None, edits: 0, .. } = *lock(&self.0.current) {
            return Ok(());
        }
        let (covered, answer) =
            self.await_answer(|epoch, mailbox| Command::Save(epoch, Some(mailbox)));
        answer.wait()?;
        let mut current = lock(&self.0.current);
        current.saved = current.saved.max(Some(covered));
        Ok(())
    }

    /// Like [`save`](Self::save), but returns at once. A failure arrives as
    /// [`Event::SaveFailed`](crate::Event).
    pub fn start_save(&self) {
        let (shared, current) = (&self.0.shared, lock(&self.0.current));
        let _ = shared.send(Command::Save(current.epoch.id, None), false);
        shared.driver.get().filter(|_| current.edits > 0).inspect(|it| it.storage_has_work());
    }

    /// Closes the world for all its clones: its requests end, its viewers' chunks leave, its edits
    /// are saved, and its store is dropped. Wait for the result, or await it. If that fails, call this on
    /// a clone until it succeeds, before another world is given the same files.
    pub fn close(self) -> Closing {
        let mailbox = Arc::<Outbox>::default();
        if self.0.close(Some(mailbox.clone())).is_err() {
            mailbox.close(self.0.shared.closed().unwrap_or(Closed::Stopped));
        }
        Closing { shared: self.0.shared.clone(), mailbox }
    }

    /// Sends a command that will be answered. Also returns how many calls to `edit` came before it.
    fn await_answer(
        &self,
        command: impl FnOnce(EpochId, Arc<Outbox>) -> Command,
    ) -> (u64, Closing) {
        let (shared, current, mailbox) =
            (&self.0.shared, lock(&self.0.current), Arc::<Outbox>::default());
        if shared.send(command(current.epoch.id, mailbox.clone()), true).is_err() {
            mailbox.close(shared.closed().unwrap_or(Closed::Stopped));
        }
        (current.edits, Closing { shared: shared.clone(), mailbox })
    }

    /// Blocks until one chunk is ready, as immediate work.
    ///
    /// # Errors
    /// As for [`fetch`](Self::fetch) and [`Pending::wait`].
    pub fn get<T: ?Sized>(
        &self,
        stage: Stage<T>,
        pos: impl Into<ChunkPos>,
    ) -> Result<Chunk<T>, Error> {
        self.fetch(stage, pos, Band::Immediate)?.wait()
    }

    /// Asks for one chunk, to be awaited or waited for.
    ///
    /// # Errors
    /// As for [`request`](Self::request).
    pub fn fetch<T: ?Sized>(
        &self,
        stage: Stage<T>,
        pos: impl Into<ChunkPos>,
        band: Band,
    ) -> Result<Pending<T>, Error> {
        self.stream(stage, pos.into(), band).map(Pending)
    }

    /// Asks for an area of any size, to be iterated over.
    ///
    /// # Errors
    /// As for [`request`](Self::request).
    pub fn stream<T: ?Sized>(
        &self,
        stage: Stage<T>,
        area: impl Into<Area>,
        band: Band,
    ) -> Result<Stream<T>, Error> {
        let mailbox = Arc::new(Outbox::default());
        let lease = Lease::post(&self.0, (stage.into(), area.into(), band), Some(mailbox.clone()))?;
        Ok(Stream { lease, mailbox, stage, is_over: false })
    }

    /// Asks for a chunk or an area of any size, to be delivered by
    /// [`Pool::drain`](crate::Pool::drain). Within a band, requests are served in order, those of
    /// up to 1,024 chunks first. A soon or idle request for one chunk may be started with an
    /// earlier one beside it, if its own turn is only a moment away.
    ///
    /// # Errors
    /// If the stage is not this pipeline's, a position is out of range, or the pool has stopped.
    pub fn request(
        &self,
        stage: impl Into<StageRef>,
        area: impl Into<Area>,
        band: Band,
    ) -> Result<Ticket, Error> {
        Ok(Ticket(Arc::new(Lease::post(&self.0, (stage.into(), area.into(), band), None)?)))
    }

    /// Places a viewer, whose chunks are delivered by [`Pool::drain`](crate::Pool::drain).
    ///
    /// # Errors
    /// If a stage is not this pipeline's, a view is too large, or the pool has stopped.
    pub fn viewer(
        &self,
        pos: impl Into<ChunkPos>,
        views: impl IntoIterator<Item = View>,
    ) -> Result<Viewer, Error> {
        let viewer = Viewer::new(self.0.clone(), pos.into(), views)?;
        self.0.shared.first_viewer.get_or_init(|| self.0.shared.now());
        Ok(viewer)
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "World({}, seed {})", self.0.id.0, self.seed())
    }
}
