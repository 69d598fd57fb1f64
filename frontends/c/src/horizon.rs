//! Levels of detail.

use std::cell::Cell;
use std::ffi::{c_char, c_void};

use chunkboard::TileChange;
use chunkboard_builtin::Error;

use crate::chunk::Event;
use crate::ffi::{self, Owned, Pos, Release, Status, User, given};
use crate::world::{World, resolve};

/// A square of the world that is 2 to the power of `level` chunks wide. `pos` counts such squares.
#[repr(C)]
pub struct Tile {
    pub pos: Pos,
    pub level: u8,
}

/// What a horizon does with its tiles, on the thread that calls it. Set `size` to
/// `sizeof(chunkboard_tile_handlers)`.
#[repr(C)]
pub struct TileHandlers {
    pub size: usize,
    /// Turns an output into a value of yours, such as a mesh, which starts hidden.
    pub make: Option<
        unsafe extern "C" fn(
            tile: Tile,
            data: *const c_void,
            len: usize,
            user: *mut c_void,
        ) -> *mut c_void,
    >,
    /// Starts or stops drawing a value.
    pub set_shown: Option<
        unsafe extern "C" fn(tile: Tile, value: *mut c_void, shown: bool, user: *mut c_void),
    >,
    /// Frees a value, shown or not. It may be NULL.
    pub release: Release,
    pub user: *mut c_void,
}

/// With whether it is shown.
struct Value(Owned, Cell<bool>);

/// Covers the world around its viewers with tiles: chunks nearby, then rings of ever coarser ones. A tile
/// stays shown until all that replaces it has come.
pub struct Horizon(chunkboard::Horizon<Value>, TileHandlers);

impl From<chunkboard::Tile> for Tile {
    fn from(tile: chunkboard::Tile) -> Self {
        Self { pos: tile.pos.into(), level: tile.level }
    }
}

impl TileHandlers {
    fn show(&self, tile: chunkboard::Tile, value: &Value, shown: bool) {
        value.1.set(shown);
        // SAFETY: it gets the pointers that came with it.
        self.set_shown
            .inspect(|set| unsafe { set(tile.into(), value.0.0.get(), shown, self.user) });
    }
}

/// `levels[n]` names the stage whose output at a position shows that tile of level `n`; there are 1 to 17.
/// Each far level has at least `rings` rings of tiles; 0 means 3. No other viewer may see those stages.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_horizon_new(
    world: Option<&World>,
    levels: *const *const c_char,
    level_count: usize,
    rings: u32,
    handlers: *const TileHandlers,
) -> Option<Box<Horizon>> {
    ffi::boxed(|| {
        // SAFETY: the crate's contract, and zero is valid for every field.
        let (stages, handlers) = unsafe {
            let stages = ffi::slice(levels, level_count, "list of levels")?
                .iter()
                .map(|&it| Ok(resolve(world, it)?.1));
            (
                stages.collect::<Result<Vec<_>, Error>>()?,
                ffi::sized(handlers, ("handlers", "chunkboard_tile_handlers"), &[])?,
            )
        };
        given(handlers.make.zip(handlers.set_shown), "make or set_shown callback")?;
        let mut horizon = chunkboard::Horizon::new(&given(world, "world")?.world, stages)?;
        if rings > 0 {
            horizon.set_rings(rings);
        }
        Ok(Horizon(horizon, handlers))
    })
}

/// Adds or moves the viewer that you call `id`, who sees chunks within `distance`. `velocity` is NULL, or
/// x, y and z in chunks a second.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_horizon_place(
    horizon: Option<&mut Horizon>,
    id: u64,
    pos: Pos,
    velocity: *const f32,
    distance: u32,
) -> Status {
    // SAFETY: the crate's contract, with the size above.
    let velocity = unsafe { velocity.cast::<[f32; 3]>().as_ref() }.copied().unwrap_or_default();
    ffi::status(|| Ok(given(horizon, "horizon")?.0.place(id, pos.into(), velocity, distance)?))
}

/// Removes a viewer.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_horizon_remove(horizon: Option<&mut Horizon>, id: u64) -> Status {
    ffi::status(|| given(horizon, "horizon").map(|it| it.0.retain(|other| other != id)))
}

/// Call it in the drain's callback. It returns true if it has taken the event, whose data is then gone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_horizon_handle(
    horizon: Option<&mut Horizon>,
    event: Option<&Event>,
) -> bool {
    let taken = ffi::attempt(|| {
        // SAFETY: the crate's contract.
        let (Horizon(horizon, handlers), source) =
            (given(horizon, "horizon")?, unsafe { given(event, "event")?.source() });
        let (make, Some(event)) = (given(handlers.make, "make callback")?, source.take()) else {
            return Ok(false);
        };
        *source = horizon.handle(event, |tile, chunk, old| {
            let bytes = chunk.bytes().unwrap_or_default();
            // SAFETY: the bytes are valid for the call.
            let made =
                unsafe { make(tile.into(), bytes.as_ptr().cast(), bytes.len(), handlers.user) };
            let value = Value(Owned(User::new(made), handlers.release), Cell::new(false));
            if let Some(old) = old.filter(|it| it.1.get()) {
                handlers.show(tile, &old, false);
                handlers.show(tile, &value, true);
            }
            value
        });
        Ok(source.is_none())
    });
    taken.unwrap_or(false)
}

/// Call it each frame, after the drain. It asks for far tiles, and shows, hides and releases values.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_horizon_update(horizon: Option<&mut Horizon>) -> Status {
    ffi::status(|| {
        let Horizon(horizon, handlers) = given(horizon, "horizon")?;
        horizon.update(|tile, change| match change {
            TileChange::Show(value) => handlers.show(tile, value, true),
            TileChange::Hide(value) => handlers.show(tile, value, false),
            _ => {}
        });
        Ok(())
    })
}

/// How many of the tiles that it wanted at its last update have yet to come. With one level it is 0.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_horizon_missing(horizon: Option<&Horizon>) -> usize {
    horizon.map_or(0, |it| it.0.missing().iter().sum())
}

/// Releases it and its values. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_horizon_free(horizon: Option<Box<Horizon>>) {
    ffi::release(horizon);
}
