//! Results: chunks, and the events of a drain.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;
use std::time::Duration;

use chunkboard::{AnyChunk, ChunkPos, DrainBudget, StageId, TicketId};

use crate::ffi::{self, Pos, Status, given};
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
}

pub type Handle = Option<unsafe extern "C" fn(event: &Event, user: *mut c_void)>;

fn tell(pool: &Pool, event: chunkboard::Event, handle: impl FnOnce(&Event)) {
    use chunkboard::Event::*;
    let mut kept = None;
    type Parts = (u32, u64, Option<StageId>, ChunkPos, Option<TicketId>, Option<String>);
    let trouble = |kind, world, pos, message| (kind, world, None, pos, None, Some(message));
    let (kind, world, stage, pos, ticket, message): Parts = match event {
        Ready(chunk) => {
            let it = kept.insert(chunk);
            (
                CHUNKBOARD_EVENT_READY,
                it.world().get(),
                Some(it.stage()),
                it.pos(),
                it.ticket(),
                None,
            )
        }
        Left { world, stage, pos, .. } => {
            (CHUNKBOARD_EVENT_LEFT, world.get(), Some(stage), pos, None, None)
        }
        Failed { world, stage, pos, ticket, failure, .. } => (
            CHUNKBOARD_EVENT_FAILED,
            world.get(),
            Some(stage),
            pos,
            ticket,
            Some(failure.to_string()),
        ),
        EditFailed { world, failure, .. } => {
            trouble(CHUNKBOARD_EVENT_EDIT_FAILED, world.get(), failure.pos(), failure.to_string())
        }
        SaveFailed { world, failure, .. } => {
            trouble(CHUNKBOARD_EVENT_SAVE_FAILED, world.get(), failure.pos(), failure.to_string())
        }
        Overdue { failure, .. } => {
            trouble(CHUNKBOARD_EVENT_OVERDUE, 0, failure.pos(), failure.to_string())
        }
        Panicked { message, .. } => {
            trouble(CHUNKBOARD_EVENT_PANICKED, 0, ChunkPos::default(), message)
        }
        Broken { reason, .. } => trouble(CHUNKBOARD_EVENT_BROKEN, 0, ChunkPos::default(), reason),
        _ => return,
    };
    let message = message.map(|message| ffi::c_string(&message));
    let bytes = kept.as_ref().and_then(AnyChunk::bytes);
    let (data, len) = bytes.map_or((ptr::null(), 0), |it| (it.as_ptr().cast(), it.len()));
    handle(&Event {
        kind,
        pos: pos.into(),
        world,
        ticket: ticket.map_or(0, TicketId::get),
        stage: stage.map_or(ptr::null(), |stage| pool.names[stage.index()].as_ptr()),
        data,
        len,
        message: message.as_ref().map_or(ptr::null(), |it| it.as_ptr()),
        reserved: (&raw mut kept).cast(),
    });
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
        // SAFETY: `tell` pointed it at such a value, which it leaves alone during the callback.
        let kept = unsafe { &mut *given(event, "event")?.reserved.cast::<Option<AnyChunk>>() };
        given(kept.take().map(Chunk), "event's chunk")
    })
}

/// Its bytes, aligned to 16. Their number goes to `len`, unless that is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_chunk_data(
    chunk: Option<&Chunk>,
    len: Option<&mut MaybeUninit<usize>>,
) -> *const c_void {
    let bytes = chunk.and_then(|chunk| chunk.0.bytes());
    len.map(|len| len.write(bytes.map_or(0, <[u8]>::len)));
    bytes.map_or(ptr::null(), |bytes| bytes.as_ptr().cast())
}

/// NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_chunk_free(chunk: Option<Box<Chunk>>) {
    ffi::release(chunk);
}
