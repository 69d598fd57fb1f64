//! One seed's chunks on a pool, and the ways to ask for them.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use chunkboard_board::Band;
use chunkboard_stepper::{Area, ChunkPos, Edit, Stage, StageId, StageRef, Store};

use crate::desk::Desk;
use crate::hub::{Command, Epoch, Hub, Source, lock};
use crate::outbox::Outbox;
use crate::stream::Delivery;
use crate::ticket::Lease;
use crate::{Chunk, Error, Pending, Stream, Ticket, View, Viewer};

/// Tells a pool's worlds apart. A reset does not change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct WorldId(u64);

impl WorldId {
    /// As a number, which is never 0.
    pub const fn get(self) -> u64 {
        self.0
    }
}

struct Inner {
    id: WorldId,
    hub: Arc<Hub>,
    life: Mutex<Life>,
    first_viewer: Arc<OnceLock<Instant>>,
}

/// What a reset starts anew.
struct Life {
    epoch: Arc<Epoch>,
    /// There from the first edit on, or with a store.
    desk: Option<Desk>,
    /// The calls to [`World::edit`] so far.
    edits: u64,
}

impl Life {
    fn begin(hub: &Arc<Hub>, world: WorldId, seed: i64) -> Self {
        let epoch = hub.new_epoch(world, seed);
        // With the pool stopped, every later call reports it.
        let _ = hub.send(Command::Open(Source::new(hub.clone(), epoch.clone(), None, 0)), false);
        Self { epoch, desk: None, edits: 0 }
    }
}

/// The chunks of one seed. Clones share it, on any thread. It closes when they, and its tickets
/// and viewers, are all dropped.
///
/// Requests that overlap share their tasks, and finished chunks stay cached while there is room.
#[derive(Clone)]
pub struct World(Arc<Inner>);

impl World {
    pub(crate) fn open(hub: Arc<Hub>, seed: i64, first_viewer: Arc<OnceLock<Instant>>) -> Self {
        let id = WorldId(hub.new_id());
        let life = Mutex::new(Life::begin(&hub, id, seed));
        Self(Arc::new(Inner { id, hub, life, first_viewer }))
    }

    /// Only before anything is asked of it.
    pub(crate) fn attach(self, store: Arc<dyn Store>) -> Result<Self, Error> {
        let mut life = lock(&self.0.life);
        life.desk = Some(Desk::open(&self.0.hub, &life.epoch, Some(store))?);
        drop(life);
        Ok(self)
    }

    /// The id that its events carry.
    pub fn id(&self) -> WorldId {
        self.0.id
    }

    /// Its seed.
    pub fn seed(&self) -> i64 {
        lock(&self.0.life).epoch.seed
    }

    /// Starts over with a new seed. Once this returns, no chunk of the old one is delivered.
    /// Requests end; viewers stay, are told that their chunks have left, and get the new ones.
    /// Its store gets the edits so far, and is then let go.
    pub fn reset(&self, seed: i64) {
        let mut life = lock(&self.0.life);
        life.epoch.end();
        *life = Life::begin(&self.0.hub, self.0.id, seed);
    }

    /// Changes outputs, in order, off this thread. What depends on them is redone, once for all the
    /// edits that come within a millisecond of each other, and sent again to viewers. Requests made
    /// after this call see the edits, and no older result is delivered after a newer one.
    ///
    /// An edited output is kept on the heap, beside the budget, until a store has saved it; without
    /// a store, for as long as the world. One that fails arrives as [`Event::EditFailed`](crate::Event).
    ///
    /// # Errors
    /// With no edit made: if a stage is not this pipeline's or is consumed or handed over, a
    /// position is out of range, or the pool has stopped.
    pub fn edit(&self, edits: impl IntoIterator<Item = Edit>) -> Result<(), Error> {
        let check = |edit: Edit| {
            let parts = edit.into_parts();
            let stage = self.resolve(parts.stage.clone())?;
            self.check_range(parts.pos.into())?;
            match &self.hub().site.pipeline.graph()[stage] {
                info if info.unshared => Err(Error::Invalid(format!(
                    "stage \"{}\" gives its outputs away, so they cannot be edited",
                    info.name
                ))),
                _ => Ok((stage, parts)),
            }
        };
        let edits = edits.into_iter().map(check).collect::<Result<_, _>>()?;
        let life = &mut *lock(&self.0.life);
        let desk = match &mut life.desk {
            Some(desk) => desk,
            none => none.insert(Desk::open(&self.0.hub, &life.epoch, None)?),
        };
        desk.edit(edits)?;
        life.edits += 1;
        Ok(())
    }

    /// Blocks until the store has every edit made so far.
    ///
    /// Without this call, a dirty chunk is saved once it is in no view, when the unsaved edits reach
    /// a quarter of the budget, and when the world closes or the pool stops.
    ///
    /// # Errors
    /// [`Error::Unsaved`] if the store fails, or if there are edits and no store that saves.
    pub fn save(&self) -> Result<(), Error> {
        if chunkboard_worker::in_stage() {
            return Err(Error::BlockingInStage);
        }
        let answer = lock(&self.0.life).desk.as_ref().map(Desk::save);
        answer.map_or(Ok(()), |answer| {
            answer.recv().map_err(|_| Error::Stopped)?.map_err(Error::Unsaved)
        })
    }

    /// Like [`save`](Self::save), but returns at once. A failure arrives as
    /// [`Event::SaveFailed`](crate::Event).
    pub fn start_save(&self) {
        lock(&self.0.life).desk.as_ref().map(Desk::save);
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
        let lease = self.post(stage.into(), area.into(), band, Some(mailbox.clone()))?;
        Ok(Stream { delivery: Delivery { lease, mailbox, over: false }, stage })
    }

    /// Asks for a chunk or an area of any size, to be delivered by
    /// [`Pool::drain`](crate::Pool::drain). Within a band, requests are served in order, those of
    /// up to 1,024 chunks first.
    ///
    /// # Errors
    /// If the stage is not this pipeline's, a position is out of range, or the pool has stopped.
    pub fn request(
        &self,
        stage: impl Into<StageRef>,
        area: impl Into<Area>,
        band: Band,
    ) -> Result<Ticket, Error> {
        Ok(Ticket(Arc::new(self.post(stage.into(), area.into(), band, None)?)))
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
        let viewer = Viewer::new(self.clone(), pos.into(), views)?;
        self.0.first_viewer.get_or_init(Instant::now);
        Ok(viewer)
    }

    pub(crate) fn hub(&self) -> &Hub {
        &self.0.hub
    }

    pub(crate) fn resolve(&self, stage: StageRef) -> Result<StageId, Error> {
        let pipeline = &self.hub().site.pipeline;
        pipeline.stage_id(stage.clone()).ok_or_else(|| {
            Error::Invalid(format!("{stage} is not a stage of pipeline \"{}\"", pipeline.name()))
        })
    }

    pub(crate) fn check_range(&self, area: Area) -> Result<(), Error> {
        let limit = self.hub().site.pipeline.limit();
        let inside = limit.contains(area.min()) && limit.contains(area.max());
        if inside { Ok(()) } else { Err(Error::OutOfRange { area, limit }) }
    }

    fn post(
        &self,
        stage: StageRef,
        area: Area,
        band: Band,
        mailbox: Option<Arc<Outbox>>,
    ) -> Result<Lease, Error> {
        let (hub, stage) = (&self.0.hub, self.resolve(stage)?);
        self.check_range(area)?;
        let life = lock(&self.0.life);
        let mut lease =
            Lease::post((hub, life.epoch.clone(), life.edits), (stage, area, band), mailbox)?;
        lease._world = Some(self.clone());
        Ok(lease)
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        lock(&self.life).epoch.end();
        let _ = self.hub.send(Command::Close(self.id), false);
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "World({}, seed {})", self.0.id.0, self.seed())
    }
}
