//! What a drain hands over, and how much.

use std::time::Duration;

use chunkboard_stepper::{ChunkPos, StageId};

use crate::channel::chunk::AnyChunk;
use crate::types::error::Failure;
use crate::types::ids::{TicketId, ViewerId, WorldId};

/// One thing from [`Pool::drain`](crate::Pool::drain).
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// A chunk of a ticket, one that has come into view, or one in view that an edit has changed.
    Ready(AnyChunk),
    /// A chunk that will not come. If it is in a view and [could not be loaded](Failure::is_load),
    /// it is tried again, and comes once it can.
    #[non_exhaustive]
    Failed {
        /// Its world.
        world: WorldId,
        /// The stage that was asked for.
        stage: StageId,
        /// Where.
        pos: ChunkPos,
        /// The request; `None` for a view.
        ticket: Option<TicketId>,
        /// The task that failed: this chunk's, or one that it depends on.
        failure: Failure,
    },
    /// An edit was not carried out. The output stays as it was.
    #[non_exhaustive]
    EditFailed {
        /// Its world.
        world: WorldId,
        /// Where and why.
        failure: Failure,
    },
    /// Edited chunks could not be saved, or the chunk that an edit changes could not be loaded. The
    /// edits are kept, and tried again.
    #[non_exhaustive]
    SaveFailed {
        /// Their world.
        world: WorldId,
        /// The first of them, and why.
        failure: Failure,
    },
    /// A chunk that was delivered for a view is now in none.
    #[non_exhaustive]
    Left {
        /// Its world.
        world: WorldId,
        /// The stage that was viewed.
        stage: StageId,
        /// Where.
        pos: ChunkPos,
    },
    /// A viewer that [reports](crate::Viewer::report_chunks) now sees a chunk. The chunk's `Ready`
    /// has come before this, maybe long ago and for another viewer.
    #[non_exhaustive]
    Entered {
        /// Its world.
        world: WorldId,
        /// Who sees it.
        viewer: ViewerId,
        /// The stage that is viewed.
        stage: StageId,
        /// Where.
        pos: ChunkPos,
    },
    /// That viewer no longer sees it. If it was the last, the chunk's `Left` follows.
    #[non_exhaustive]
    Exited {
        /// Its world.
        world: WorldId,
        /// Who saw it.
        viewer: ViewerId,
        /// The stage that was viewed.
        stage: StageId,
        /// Where.
        pos: ChunkPos,
    },
    /// A task on a thread has passed its [deadline](crate::PoolBuilder::deadlines). A thread cannot
    /// be killed, so the task goes on, and so does whatever waits for it.
    #[non_exhaustive]
    Overdue {
        /// Its stage and position, and which deadline.
        failure: Failure,
    },
    /// A ranking, a destructor, a waker or [`Store::has`](crate::Store::has) panicked on a thread of
    /// the pool, which goes on without its answer. Each kind is reported once.
    #[non_exhaustive]
    Panicked {
        /// Which, and the panic's message.
        message: String,
    },
    /// A thread of the pool has died. This is the last event, and ends every request.
    #[non_exhaustive]
    Broken {
        /// Which thread, and why.
        reason: String,
    },
}

/// How long one drain may take, the caller's handling included, and how many events it may yield.
///
/// The default is 2 ms and any number, and 14 ms at start-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DrainBudget {
    pub(crate) normal: (Duration, usize),
    pub(crate) startup: (Duration, usize),
}

impl DrainBudget {
    /// Everything that is ready.
    pub const UNLIMITED: Self = Self::new(Duration::MAX, usize::MAX);

    /// A drain stops after `count` events, or after the event during which `time` ran out.
    pub const fn new(time: Duration, count: usize) -> Self {
        Self { normal: (time, count), startup: (time, count) }
    }

    /// Another budget for start-up: from the pool's first viewer until all of the first view has
    /// been drained, for 30 s at most.
    pub const fn at_startup(self, time: Duration, count: usize) -> Self {
        Self { startup: (time, count), ..self }
    }

    /// The same times, with `count` events at most, at start-up too.
    pub const fn at_most(self, count: usize) -> Self {
        Self { normal: (self.normal.0, count), startup: (self.startup.0, count) }
    }
}

impl Default for DrainBudget {
    fn default() -> Self {
        Self::new(Duration::from_millis(2), usize::MAX)
            .at_startup(Duration::from_millis(14), usize::MAX)
    }
}
