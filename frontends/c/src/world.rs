//! Worlds, and the ways to ask them for chunks.

use std::ffi::{c_char, c_void};
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use chunkboard::{Area, Edit, Stage};
use chunkboard_builtin::foreign::Sizes;
use chunkboard_builtin::{Builtin, Error, byte_stage, foreign};

use crate::chunk::Chunk;
use crate::ffi::{self, Pos, Status, given};
use crate::gate::{self, Gate};
use crate::pool::Pool;
use crate::store::{self, Store};

/// A world that is being destroyed pauses for each of these before it tries a failed save again.
const PAUSES: [Duration; 2] = [Duration::from_millis(50), Duration::from_millis(500)];

/// How urgent a request is.
pub type Band = u32;

pub const CHUNKBOARD_IMMEDIATE: Band = 0;
pub const CHUNKBOARD_SOON: Band = 1;
pub const CHUNKBOARD_IDLE: Band = 2;

/// The chunks of one seed.
pub struct World {
    pub(crate) world: chunkboard::World,
    pub(crate) builtin: Option<Builtin>,
    pub(crate) pipeline: chunkboard::Pipeline,
    pub(crate) sizes: Sizes,
    pub(crate) gate: Arc<Gate>,
    /// Whether it was opened with somewhere to save, which a reset lets go of.
    was_saving: bool,
    /// Relaxed, like the pool's flag: they guard no data.
    saves: AtomicBool,
    has_homeless_edits: Arc<AtomicBool>,
}

impl World {
    pub(crate) fn edit(&self, edits: impl IntoIterator<Item = Edit>) -> Result<(), Error> {
        self.world.edit(edits)?;
        self.has_homeless_edits.fetch_or(!self.saves.load(Relaxed), Relaxed);
        Ok(())
    }

    fn end(&self) -> Result<(), chunkboard::Error> {
        self.world.clone().close().wait()
    }

    fn destroy(self) -> Result<(), Error> {
        use chunkboard::Error::{BlockingInStage, Unsaved};
        if gate::is_in_callback() {
            return Ok(());
        }
        if !self.gate.is_used() {
            // A folder needs nothing of the caller's, so the pool can go on trying, and its stop will tell.
            if self.was_saving {
                let _ = self.world.save();
            }
            return Ok(());
        }
        let mut ended = self.end();
        for pause in PAUSES {
            if self.was_saving && matches!(ended, Err(Unsaved(_))) {
                std::thread::sleep(pause);
                ended = self.end();
            }
        }
        if !matches!(ended, Err(BlockingInStage)) {
            self.gate.shut();
        }
        match ended {
            Err(error @ Unsaved(_)) if self.was_saving => Err(error.into()),
            _ => Ok(()),
        }
    }
}

/// A request whose chunks arrive through `chunkboard_pool_drain`, each once.
pub struct Ticket(chunkboard::Ticket);

/// Set `size` to `sizeof(chunkboard_world_options)`. Any other field may be 0 or NULL.
#[repr(C)]
pub struct WorldOptions {
    pub size: usize,
    pub seed: i64,
    /// As for `chunkboard_world_open`.
    pub folder: *const c_char,
    /// Up to 64 KiB that its tasks can read, such as its dimension. They are copied.
    pub context: *const c_void,
    pub context_len: usize,
    /// Where its chunks come from, if they are there, and where its edits go. The struct is copied.
    pub store: *const Store,
}

fn band_of(band: Band) -> Result<chunkboard::Band, Error> {
    match band {
        CHUNKBOARD_IMMEDIATE => Ok(chunkboard::Band::Immediate),
        CHUNKBOARD_SOON => Ok(chunkboard::Band::Soon),
        CHUNKBOARD_IDLE => Ok(chunkboard::Band::Idle),
        other => Err(Error::invalid(format_args!("{other} is not a band"))),
    }
}

/// # Safety
/// The crate's contract.
pub(crate) unsafe fn resolve(
    world: Option<&World>,
    stage: *const c_char,
) -> Result<(&chunkboard::World, Stage<[u8]>), Error> {
    let World { world, pipeline, .. } = given(world, "world")?;
    // SAFETY: the crate's contract.
    Ok((world, byte_stage(pipeline, unsafe { ffi::text(stage, "stage's name") }?)?))
}

/// Opens a world. With the built-in stages, a `folder` other than NULL is a Java Edition world that
/// chunks come from where it has them and that edits go to. It is created if need be.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_world_open(
    pool: Option<&Pool>,
    seed: i64,
    folder: *const c_char,
) -> Option<Box<World>> {
    let (size, context, store) = (size_of::<WorldOptions>(), ptr::null(), ptr::null());
    let options = WorldOptions { size, seed, folder, context, context_len: 0, store };
    // SAFETY: the crate's contract.
    unsafe { chunkboard_world_open_with(pool, &options) }
}

/// Opens a world that has a store of your own or a context.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_world_open_with(
    pool: Option<&Pool>,
    options: *const WorldOptions,
) -> Option<Box<World>> {
    ffi::boxed(|| {
        let gate = Arc::<Gate>::default();
        // SAFETY: the crate's contract, and zero is valid for every field.
        let options = unsafe {
            let it = ffi::sized(options, ("options", "chunkboard_world_options"), &[])?;
            foreign::WorldOptions {
                store: (!it.store.is_null()).then(|| store::adopt(it.store, &gate)).transpose()?,
                seed: Some(it.seed),
                folder: ffi::maybe_text(it.folder, "folder")?.map(Into::into),
                context: ffi::slice(it.context.cast::<u8>(), it.context_len, "context")?.into(),
            }
        };
        let Pool { pool, builtin, sizes, has_homeless_edits, .. } = given(pool, "pool")?;
        let saves =
            options.folder.is_some() || options.store.as_ref().is_some_and(|it| it.1.saves());
        Ok(World {
            world: options.open(pool, builtin.as_ref(), sizes)?,
            builtin: builtin.clone(),
            pipeline: pool.pipeline().clone(),
            sizes: sizes.clone(),
            gate,
            was_saving: saves,
            saves: saves.into(),
            has_homeless_edits: has_homeless_edits.clone(),
        })
    })
}

/// Ends its tickets and views, saves its edits and lets go of its store, and blocks until then. If the save
/// fails, the pool keeps the store and goes on trying. The world must still be released.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_world_end(world: Option<&World>) -> Status {
    ffi::status(|| Ok(given(world, "world")?.end()?))
}

/// Releases it, so that what its callbacks use can be freed at once. If it has had a store of yours or an
/// edit by function, it is ended first, and a save that fails is tried twice more. When this returns, none
/// of those callbacks runs or will, and each `release` has been called; `CHUNKBOARD_UNSAVED` says that edits
/// were lost for that. Any other world is saved to its folder, if it has one, and released as by
/// `chunkboard_world_free`. From within a stage, a store or an edit this cannot wait, and promises no more
/// than that function. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_world_destroy(world: Option<Box<World>>) -> Status {
    ffi::status(|| world.map_or(Ok(()), |world| world.destroy()))
}

/// Ends it as `chunkboard_world_end` does, and releases it, also if that fails.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_world_close(world: Option<Box<World>>) -> Status {
    ffi::status(|| Ok(given(world, "world")?.end()?))
}

/// Starts over with a new seed. Tickets end; viewers stay, and get the new chunks. Its store gets the
/// edits so far, and is let go.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_world_reset(world: Option<&World>, seed: i64) -> Status {
    ffi::status(|| {
        let world = given(world, "world")?;
        world.saves.store(false, Relaxed);
        world.world.reset(seed);
        Ok(())
    })
}

/// Drops what is cached or remembered of the box between two corners, as when you have saved chunks by
/// yourself. Later requests there ask the store again. Edits stay in force.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_world_forget(world: Option<&World>, from: Pos, to: Pos) -> Status {
    ffi::status(|| given(world, "world").map(|it| it.world.forget(Area::between(from, to))))
}

/// Releases it, and does not wait. Once its tickets and viewers are gone too, its edits are saved. Its store
/// is in use until the store's `release` is called. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_world_free(world: Option<Box<World>>) {
    ffi::release(world);
}

/// The number that its events carry.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_world_id(world: Option<&World>) -> u64 {
    world.map_or(0, |it| it.world.id().get())
}

/// Blocks until one chunk is ready, as immediate work, for `timeout_ms` at most; 0 means no limit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_world_get(
    world: Option<&World>,
    stage: *const c_char,
    pos: Pos,
    timeout_ms: u32,
) -> Option<Box<Chunk>> {
    ffi::boxed(|| {
        // SAFETY: the crate's contract.
        let (world, stage) = unsafe { resolve(world, stage) }?;
        let mut pending = world.fetch(stage, pos, chunkboard::Band::Immediate)?;
        let chunk = match timeout_ms {
            0 => pending.wait(),
            millis => pending.wait_timeout(Duration::from_millis(millis.into())),
        };
        Ok(Chunk(chunk?.into()))
    })
}

/// Asks for the box of chunks between two corners, both included, of any size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_world_request(
    world: Option<&World>,
    stage: *const c_char,
    from: Pos,
    to: Pos,
    band: Band,
) -> Option<Box<Ticket>> {
    ffi::boxed(|| {
        // SAFETY: the crate's contract.
        let (world, stage) = unsafe { resolve(world, stage) }?;
        Ok(Ticket(world.request(stage, Area::between(from, to), band_of(band)?)?))
    })
}

/// Blocks until its folder or store has every edit made so far.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_world_save(world: Option<&World>) -> Status {
    ffi::status(|| Ok(given(world, "world")?.world.save()?))
}

/// The number that its events carry.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_ticket_id(ticket: Option<&Ticket>) -> u64 {
    ticket.map_or(0, |it| it.0.id().get())
}

/// How many of its chunks have yet to be drained.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_ticket_remaining(ticket: Option<&Ticket>) -> u64 {
    ticket.map_or(0, |it| it.0.remaining())
}

/// Raises or lowers the request, and everything that it depends on.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_ticket_set_band(ticket: Option<&Ticket>, band: Band) -> Status {
    ffi::status(|| {
        given(ticket, "ticket")?.0.set_band(band_of(band)?);
        Ok(())
    })
}

/// Cancels what is left of it. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_ticket_free(ticket: Option<Box<Ticket>>) {
    ffi::release(ticket);
}
