//! Stores whose methods are callbacks.

use std::cell::Cell;
use std::ffi::{c_char, c_void};

use chunkboard::{ChunkPos, StageError};
use chunkboard_builtin::Error;
use chunkboard_builtin::foreign::ByteStore;

use crate::ffi::{
    self, CHUNKBOARD_FAILED, CHUNKBOARD_OK, Owned, Pos, Release, Status, User, given,
};

/// Where a store's `load` puts what it has found.
pub struct Loaded(Option<Vec<u8>>);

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
    /// Calls `chunkboard_loaded_set` if it has the chunk, which is otherwise generated.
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

thread_local! {
    /// Why the callback that is running fails.
    static REASON: Cell<Option<String>> = const { Cell::new(None) };
}

/// In a store's callback, says why it fails. Returns `CHUNKBOARD_FAILED`, for the callback to return.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_store_fail(message: *const c_char) -> Status {
    // SAFETY: the crate's contract.
    REASON.set(unsafe { ffi::text(message, "message") }.ok().map(String::from));
    CHUNKBOARD_FAILED
}

/// Gives a `load` a copy of `data` as its result.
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

struct Callbacks(Store, Owned);

// SAFETY: its pointers are only handed back to callbacks, which the header says run on any thread.
unsafe impl Send for Callbacks {}
// SAFETY: likewise.
unsafe impl Sync for Callbacks {}

/// The store, with the name of its stage.
///
/// # Safety
/// The crate's contract.
pub(crate) unsafe fn adopt(store: *const Store) -> Result<(String, Box<dyn ByteStore>), Error> {
    // SAFETY: the crate's contract, and zero is valid for every field.
    let store = unsafe { ffi::sized(store, ("store", "chunkboard_store"), &[]) }?;
    let owned = Owned(User::new(store.user), store.release);
    given(store.load, "store's load")?;
    // SAFETY: the crate's contract.
    Ok((
        unsafe { ffi::text(store.stage, "store's stage") }?.into(),
        Box::new(Callbacks(store, owned)),
    ))
}

fn checked(callback: &str, status: Option<Status>) -> Result<(), StageError> {
    match (status, REASON.take()) {
        (None | Some(CHUNKBOARD_OK), _) => Ok(()),
        (_, Some(reason)) => Err(StageError::new(reason)),
        (Some(status), None) => {
            Err(StageError::new(format_args!("the store's {callback} returned {status}")))
        }
    }
}

impl ByteStore for Callbacks {
    fn has(&self, pos: ChunkPos) -> bool {
        // SAFETY: it gets the pointer that came with it.
        self.0.has.is_none_or(|has| unsafe { has(pos.into(), self.1.0.get()) })
    }

    fn load(&self, pos: ChunkPos) -> Result<Option<Vec<u8>>, StageError> {
        let mut loaded = Loaded(None);
        // SAFETY: likewise, and the result is valid for the call.
        let status =
            self.0.load.map(|load| unsafe { load(pos.into(), &mut loaded, self.1.0.get()) });
        checked("load", status)?;
        Ok(loaded.0)
    }

    fn saves(&self) -> bool {
        self.0.save.is_some()
    }

    fn save(&self, chunks: &[(ChunkPos, &[u8])]) -> Result<(), StageError> {
        let unsaved = |&(pos, bytes): &(ChunkPos, &[u8])| Unsaved {
            pos: pos.into(),
            data: bytes.as_ptr().cast(),
            len: bytes.len(),
        };
        let chunks: Vec<_> = chunks.iter().map(unsaved).collect();
        // SAFETY: likewise, and the chunks are valid for the call.
        checked(
            "save",
            self.0.save.map(|save| unsafe { save(chunks.as_ptr(), chunks.len(), self.1.0.get()) }),
        )
    }
}
