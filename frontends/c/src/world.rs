//! Worlds, and the ways to ask them for chunks.

use std::ffi::{c_char, c_void};
use std::path::Path;
use std::time::Duration;

use chunkboard::{Area, Edit, Stage, View};
use chunkboard_builtin::{Builtin, Error, byte_stage};

use crate::chunk::Chunk;
use crate::ffi::{self, Pos, Status, given};
use crate::pool::Pool;

/// How urgent a request is.
pub type Band = u32;

pub const CHUNKBOARD_IMMEDIATE: Band = 0;
pub const CHUNKBOARD_SOON: Band = 1;
pub const CHUNKBOARD_IDLE: Band = 2;

/// The chunks of one seed.
pub struct World {
    pub(crate) world: chunkboard::World,
    pub(crate) builtin: Option<Builtin>,
    pipeline: chunkboard::Pipeline,
}

/// A request whose chunks arrive through `chunkboard_pool_drain`, each once.
pub struct Ticket(chunkboard::Ticket);

/// Somebody who sees chunks. They arrive through `chunkboard_pool_drain`, nearest first.
pub struct Viewer(chunkboard::Viewer);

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
unsafe fn resolve(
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
    ffi::boxed(|| {
        let Pool { pool, builtin, .. } = given(pool, "pool")?;
        // SAFETY: the crate's contract.
        let world = match (builtin, unsafe { ffi::maybe_text(folder, "folder") }?.map(Path::new)) {
            (Some(builtin), folder) => builtin.open_world(pool, Some(seed), folder)?,
            (None, None) => pool.world(seed),
            (None, Some(_)) => return Err(Error::invalid("only the built-in world has a folder")),
        };
        Ok(World { world, builtin: builtin.clone(), pipeline: pool.pipeline().clone() })
    })
}

/// Releases it. Once its tickets and viewers are gone too, its edits are saved. NULL is allowed.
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

/// Replaces the output of one of your stages with a copy of `data`. What depends on it is redone
/// and sent to viewers again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_world_replace(
    world: Option<&World>,
    stage: *const c_char,
    pos: Pos,
    data: *const c_void,
    len: usize,
) -> Status {
    ffi::status(|| {
        // SAFETY: the crate's contract.
        let ((world, stage), data) =
            unsafe { (resolve(world, stage)?, ffi::slice(data.cast::<u8>(), len, "data")?) };
        Ok(world.edit([Edit::replace(stage, pos, data.into())])?)
    })
}

/// Blocks until its folder has every edit made so far.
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

/// Places a viewer who sees `stage` within `distance` chunks. The 3×3 around it are immediate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_world_viewer(
    world: Option<&World>,
    stage: *const c_char,
    pos: Pos,
    distance: u32,
) -> Option<Box<Viewer>> {
    ffi::boxed(|| {
        // SAFETY: the crate's contract.
        let (world, stage) = unsafe { resolve(world, stage) }?;
        Ok(Viewer(world.viewer(pos, [View::new(stage, distance)])?))
    })
}

/// Walks or teleports. Within one chunk it costs nothing.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_viewer_move(viewer: Option<&mut Viewer>, pos: Pos) -> Status {
    ffi::status(|| given(viewer, "viewer").map(|it| it.0.move_to(pos)))
}

/// Removes it. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_viewer_free(viewer: Option<Box<Viewer>>) {
    ffi::release(viewer);
}
