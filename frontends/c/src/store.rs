//! Stores whose methods are callbacks.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use chunkboard::{ChunkPos, StageError};
use chunkboard_builtin::Error;
use chunkboard_builtin::foreign::ByteStore;

use crate::callback;
use crate::ffi::{self, Owned, Pos, Release, Status, User, given};
use crate::gate::{Gate, Gated};

/// Where a store's `load` puts what it has found, or an edit what it has made.
#[derive(Default)]
pub struct Loaded(pub(crate) Option<Vec<u8>>);

/// One output to be saved, valid during the callback.
#[repr(C)]
pub struct Unsaved {
    pub pos: Pos,
    pub data: *const c_void,
    pub len: usize,
}

/// Where one stage's outputs are kept between runs. Set `size` to `sizeof(chunkboard_store)`. The
/// callbacks get `user`, on the library's threads, several at once; one `save` runs at a time.
#[repr(C)]
pub struct Store {
    pub size: usize,
    pub stage: *const c_char,
    /// Whether `load` is worth calling. It must not block. NULL says yes.
    pub has: Option<unsafe extern "C" fn(pos: Pos, user: *mut c_void) -> bool>,
    /// Calls `chunkboard_loaded_set` if it has the chunk, which is otherwise generated. A length that the
    /// stage does not allow fails the chunk.
    pub load:
        Option<unsafe extern "C" fn(pos: Pos, loaded: &mut Loaded, user: *mut c_void) -> Status>,
    /// Stores, for good, outputs that edits have changed. After a failure it gets them again. NULL
    /// makes a store that is only read.
    pub save: Option<
        unsafe extern "C" fn(chunks: *const Unsaved, count: usize, user: *mut c_void) -> Status,
    >,
    /// Called once, after the last of those, also if the world does not open. It may be NULL.
    pub release: Release,
    pub user: *mut c_void,
}

/// Gives a `load` or an edit a copy of `data` as its result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_loaded_set(
    loaded: Option<&mut Loaded>,
    data: *const c_void,
    len: usize,
) -> Status {
    ffi::status(|| {
        // SAFETY: the crate's contract.
        given(loaded, "result")?.0 =
            Some(unsafe { ffi::slice(data.cast::<u8>(), len, "data") }?.into());
        Ok(())
    })
}

struct Callbacks {
    store: Store,
    user: Gated,
}

// SAFETY: its pointers are only handed back to callbacks, which the header says run on any thread.
unsafe impl Send for Callbacks {}
// SAFETY: likewise.
unsafe impl Sync for Callbacks {}

/// The store, with the name of its stage.
///
/// # Safety
/// The crate's contract.
pub(crate) unsafe fn adopt(
    store: *const Store,
    gate: &Arc<Gate>,
) -> Result<(String, Box<dyn ByteStore>), Error> {
    // SAFETY: the crate's contract, and zero is valid for every field.
    let store = unsafe { ffi::sized(store, ("store", "chunkboard_store"), &[]) }?;
    let user = gate.admit(Owned(User::new(store.user), store.release));
    given(store.load, "store's load")?;
    // SAFETY: the crate's contract.
    let stage = unsafe { ffi::text(store.stage, "store's stage") }?;
    Ok((stage.into(), Box::new(Callbacks { store, user })))
}

impl ByteStore for Callbacks {
    fn has(&self, pos: ChunkPos) -> bool {
        let Some(has) = self.store.has else { return true };
        // SAFETY: it gets the pointer that came with it.
        let answer = self.user.call(|user| unsafe { has(pos.into(), user) });
        // Behind a shut gate, the load must fail: generating the chunk would pass over what is stored.
        answer.unwrap_or(true)
    }

    fn load(&self, pos: ChunkPos) -> Result<Option<Vec<u8>>, StageError> {
        let Some(load) = self.store.load else { return Ok(None) };
        let mut loaded = Loaded::default();
        // SAFETY: likewise, and the result is valid for the call.
        let status = self.user.call(|user| unsafe { load(pos.into(), &mut loaded, user) })?;
        callback::outcome("the store's load", status)?;
        Ok(loaded.0)
    }

    fn saves(&self) -> bool {
        self.store.save.is_some()
    }

    fn save(&self, chunks: &[(ChunkPos, &[u8])]) -> Result<(), StageError> {
        let Some(save) = self.store.save else { return Ok(()) };
        let unsaved = |&(pos, bytes): &(ChunkPos, &[u8])| Unsaved {
            pos: pos.into(),
            data: bytes.as_ptr().cast(),
            len: bytes.len(),
        };
        let chunks: Vec<_> = chunks.iter().map(unsaved).collect();
        // SAFETY: likewise, and the chunks are valid for the call.
        let status = self.user.call(|user| unsafe { save(chunks.as_ptr(), chunks.len(), user) })?;
        callback::outcome("the store's save", status)
    }
}
