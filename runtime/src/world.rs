//! One seed's chunks on a pool, and the ways to ask for them.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use chunkboard_board::Band;
use chunkboard_stepper::{Area, ChunkPos, Stage, StageId, StageRef};

use crate::hub::{Command, Epoch, Hub, Request, Source, lock};
use crate::outbox::Outbox;
use crate::ticket::Lease;
use crate::{Chunk, Error, Pending, Stream, Ticket, TicketId, View, Viewer};

/// Tells a pool's worlds apart. A reset does not change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct WorldId(u64);

struct Inner {
    id: WorldId,
    hub: Arc<Hub>,
    epoch: Mutex<Arc<Epoch>>,
    first_viewer: Arc<OnceLock<Instant>>,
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
        let epoch = Mutex::new(begin(&hub, id, seed));
        Self(Arc::new(Inner { id, hub, epoch, first_viewer }))
    }

    /// The id that its events carry.
    pub fn id(&self) -> WorldId {
        self.0.id
    }

    /// Its seed.
    pub fn seed(&self) -> i64 {
        lock(&self.0.epoch).seed
    }

    /// Starts over with a new seed. Once this returns, no chunk of the old one is delivered.
    /// Requests end; viewers stay, are told that their chunks have left, and get the new ones.
    pub fn reset(&self, seed: i64) {
        let mut epoch = lock(&self.0.epoch);
        epoch.end();
        *epoch = begin(&self.0.hub, self.0.id, seed);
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
        Ok(Stream { lease, mailbox, stage, over: false })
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
        let (id, epoch) = (TicketId(hub.new_id()), lock(&self.0.epoch).clone());
        let source = Source::new(hub.clone(), epoch, Some(id), area.count());
        let request = Request { id, source: source.clone(), stage, area, band, mailbox };
        hub.send(Command::Request(request), band == Band::Immediate)?;
        Ok(Lease { id, source, _world: self.clone() })
    }
}

fn begin(hub: &Arc<Hub>, world: WorldId, seed: i64) -> Arc<Epoch> {
    let epoch = hub.new_epoch(world, seed);
    // With the pool stopped, every later call reports it.
    let _ = hub.send(Command::Open(Source::new(hub.clone(), epoch.clone(), None, 0)), false);
    epoch
}

impl Drop for Inner {
    fn drop(&mut self) {
        lock(&self.epoch).end();
        let _ = self.hub.send(Command::Close(self.id), false);
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "World({}, seed {})", self.0.id.0, self.seed())
    }
}
