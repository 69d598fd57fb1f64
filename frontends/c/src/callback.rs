//! How a callback that has no task says why it fails.

use std::cell::Cell;
use std::ffi::c_char;

use chunkboard::StageError;

use crate::ffi::{self, CHUNKBOARD_FAILED, CHUNKBOARD_OK, Status};

thread_local! {
    /// Why the callback that is running fails.
    static REASON: Cell<Option<String>> = const { Cell::new(None) };
}

/// In the callback of a store, an edit or a state, says why it fails. Returns `CHUNKBOARD_FAILED`, for
/// the callback to return.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_callback_fail(message: *const c_char) -> Status {
    // SAFETY: the crate's contract.
    REASON.set(unsafe { ffi::text(message, "message") }.ok().map(String::from));
    CHUNKBOARD_FAILED
}

/// The same as `chunkboard_callback_fail`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chunkboard_store_fail(message: *const c_char) -> Status {
    // SAFETY: the crate's contract.
    unsafe { chunkboard_callback_fail(message) }
}

/// How the callback went that has just returned `status` on this thread.
pub(crate) fn outcome(callback: &str, status: Status) -> Result<(), StageError> {
    match (status, REASON.take()) {
        (CHUNKBOARD_OK, _) => Ok(()),
        (_, Some(reason)) => Err(StageError::new(reason)),
        (_, None) => Err(StageError::new(format_args!("{callback} returned {status}"))),
    }
}
