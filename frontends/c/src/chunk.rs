//! Results: chunks, and the events of a drain.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;
use std::time::Duration;

use chunkboard::{AnyChunk, ChunkPos, DrainBudget, Failure, StageId, TicketId, WorldId};

use crate::ffi::{self, CHUNKBOARD_CAUSE_NONE, Cause, Pos, Status, given};
use crate::pool::Pool;

/// One output, read in place. It counts against the memory budget until it is released.
pub struct Chunk(pub(crate) AnyChunk);

/// A chunk of a ticket, one that has come into view, or one in view that an edit has changed.
pub const CHUNKBOARD_EVENT_READY: u32 = 0;
/// A chunk that was delivered for a view is now in none.
pub const CHUNKBOARD_EVENT_LEFT: u32 = 1;
/// A chunk will not come.
pub const CHUNKBOARD_EVENT_FAILED: u32 = 2;
/// An edit was not carried out.
pub const CHUNKBOARD_EVENT_EDIT_FAILED: u32 = 3;
/// Edited chunks could not be saved. They are tried again.
pub const CHUNKBOARD_EVENT_SAVE_FAILED: u32 = 4;
/// A task on a thread has passed its deadline, and goes on. The message names its stage.
pub const CHUNKBOARD_EVENT_OVERDUE: u32 = 5;
/// Code that a thread of the pool called has panicked. The pool goes on.
pub const CHUNKBOARD_EVENT_PANICKED: u32 = 6;
/// A thread of the pool has died. This is the last event, and ends every ticket.
pub const CHUNKBOARD_EVENT_BROKEN: u32 = 7;
/// A viewer that reports its chunks now sees one, which has been ready before this.
pub const CHUNKBOARD_EVENT_ENTERED: u32 = 8;
/// It no longer does.
pub const CHUNKBOARD_EVENT_EXITED: u32 = 9;

/// Valid during its callback. Later releases may add kinds, and fields at the end.
#[repr(C)]
pub struct Event {
    /// One of `CHUNKBOARD_EVENT_*`.
    pub kind: u32,
    pub pos: Pos,
    /// As from `chunkboard_world_id`; 0 if it is about the whole pool.
    pub world: u64,
    /// As from `chunkboard_ticket_id`; 0 if it answers none.
    pub ticket: u64,
    /// NULL unless it is about a chunk.
    pub stage: *const c_char,
    /// A ready chunk's bytes, aligned to 16; otherwise NULL.
    pub data: *const c_void,
    pub len: usize,
    /// Why it failed; otherwise NULL.
    pub message: *const c_char,
    /// For `chunkboard_event_keep`.
    pub reserved: *mut c_void,
    /// As from `chunkboard_viewer_id`; 0 unless it has entered or exited.
    pub viewer: u64,
    /// The stage whose task, load, edit or save failed or is overdue; otherwise NULL. It may lie beneath
    /// `stage`.
    pub failed_stage: *const c_char,
    /// Where that was.
    pub failed_pos: Pos,
    /// One of `CHUNKBOARD_CAUSE_*`.
    pub cause: Cause,
}

pub type Handle = Option<unsafe extern "C" fn(event: &Event, user: *mut c_void)>;

impl Event {
    /// The runtime's own event, unless that has been taken.
    ///
    /// # Safety
    /// It must be in its callback, and this must be the only borrow.
    #[allow(clippy::mut_from_ref)]
    pub(crate) unsafe fn source(&self) -> &mut Option<chunkboard::Event> {
        // SAFETY: `tell` pointed it at such a value, which it leaves alone during the callback.
        unsafe { &mut *self.reserved.cast() }
    }
}

fn tell(pool: &Pool, event: chunkboard::Event, handle: impl FnOnce(&Event)) {
    use chunkboard::Event::*;
    let (data, message, reserved) = (ptr::null(), ptr::null(), ptr::null_mut());
    let bare = |kind, world: Option<WorldId>, pos: ChunkPos| {
        let (world, pos, stage) = (world.map_or(0, WorldId::get), pos.into(), ptr::null());
        Event {
            kind,
            pos,
            world,
            ticket: 0,
            stage,
            data,
            len: 0,
            message,
            reserved,
            viewer: 0,
            failed_stage: stage,
            failed_pos: Pos::default(),
            cause: CHUNKBOARD_CAUSE_NONE,
        }
    };
    let about = |kind, world, stage: StageId, pos, ticket: Option<TicketId>| {
        let (stage, ticket) = (pool.names[stage.index()].as_ptr(), ticket.map_or(0, TicketId::get));
        Event { stage, ticket, ..bare(kind, Some(world), pos) }
    };
    let failing = |told: Event, failure: &Failure| {
        let stage = pool.pool.pipeline().stage_id(failure.stage());
        let told = Event {
            failed_stage: stage.map_or(ptr::null(), |stage| pool.names[stage.index()].as_ptr()),
            failed_pos: failure.pos().into(),
            cause: ffi::cause_of(failure.cause()),
            ..told
        };
        (told, Some(failure.to_string()))
    };
    let trouble =
        |kind, world, failure: &Failure| failing(bare(kind, world, failure.pos()), failure);
    let (told, message) = match event {
        Ready(ref it) => {
            let (data, len) = it.bytes().map_or((data, 0), |it| (it.as_ptr().cast(), it.len()));
            (
                Event {
                    data,
                    len,
                    ..about(CHUNKBOARD_EVENT_READY, it.world(), it.stage(), it.pos(), it.ticket())
                },
                None,
            )
        }
        Left { world, stage, pos, .. } => {
            (about(CHUNKBOARD_EVENT_LEFT, world, stage, pos, None), None)
        }
        Entered { world, viewer, stage, pos, .. } | Exited { world, viewer, stage, pos, .. } => {
            let kind = if matches!(event, Entered { .. }) {
                CHUNKBOARD_EVENT_ENTERED
            } else {
                CHUNKBOARD_EVENT_EXITED
            };
            (Event { viewer: viewer.get(), ..about(kind, world, stage, pos, None) }, None)
        }
        Failed { world, stage, pos, ticket, ref failure, .. } => {
            failing(about(CHUNKBOARD_EVENT_FAILED, world, stage, pos, ticket), failure)
        }
        EditFailed { world, ref failure, .. } => {
            trouble(CHUNKBOARD_EVENT_EDIT_FAILED, Some(world), failure)
        }
        SaveFailed { world, ref failure, .. } => {
            trouble(CHUNKBOARD_EVENT_SAVE_FAILED, Some(world), failure)
        }
        Overdue { ref failure, .. } => trouble(CHUNKBOARD_EVENT_OVERDUE, None, failure),
        Panicked { ref message, .. } => {
            (bare(CHUNKBOARD_EVENT_PANICKED, None, ChunkPos::default()), Some(message.clone()))
        }
        Broken { ref reason, .. } => {
            (bare(CHUNKBOARD_EVENT_BROKEN, None, ChunkPos::default()), Some(reason.clone()))
        }
        _ => return,
    };
    let (text, mut source) = (message.map(|message| ffi::c_string(&message)), Some(event));
    let message = text.as_ref().map_or(ptr::null(), |it| it.as_ptr());
    handle(&Event { message, reserved: (&raw mut source).cast(), ..told });
}

/// Calls `handle` with what is ready for all tickets and viewers, most urgent first, until
/// `max_events` have been handled or `budget_us` has passed. 0 events means any number; 0 µs means
/// 2 ms, and 14 ms until the first view is complete. It never blocks on a worker.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_pool_drain(
    pool: Option<&Pool>,
    budget_us: u32,
    max_events: usize,
    handle: Handle,
    user: *mut c_void,
) -> Status {
    ffi::status(|| {
        let (pool, handle) = (given(pool, "pool")?, given(handle, "callback")?);
        let count = if max_events == 0 { usize::MAX } else { max_events };
        let budget = match budget_us {
            0 => DrainBudget::default().at_most(count),
            micros => DrainBudget::new(Duration::from_micros(micros.into()), count),
        };
        // SAFETY: the event is valid for the call.
        pool.pool.drain(budget, |event| tell(pool, event, |event| unsafe { handle(event, user) }));
        Ok(())
    })
}

/// Keeps a ready event's chunk past its callback, with no copy. It works once for each event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_event_keep(event: Option<&Event>) -> Option<Box<Chunk>> {
    ffi::boxed(|| {
        // SAFETY: the crate's contract.
        let source = unsafe { given(event, "event")?.source() };
        let chunk = match source.take_if(|it| matches!(it, chunkboard::Event::Ready(_))) {
            Some(chunkboard::Event::Ready(chunk)) => Some(Chunk(chunk)),
            _ => None,
        };
        given(chunk, "event's chunk")
    })
}

/// Its bytes, aligned to 16. Their number goes to `len`, unless that is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_chunk_data(
    chunk: Option<&Chunk>,
    len: Option<&mut MaybeUninit<usize>>,
) -> *const c_void {
    crate::task::start_and_len(chunk.and_then(|chunk| chunk.0.bytes()), len)
}

/// NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_chunk_free(chunk: Option<Box<Chunk>>) {
    ffi::release(chunk);
}
