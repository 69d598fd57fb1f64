//! Locks and calls that survive a panic, and whose calls they are.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

thread_local! {
    static IS_POOL: Cell<bool> = const { Cell::new(false) };
}

/// Whether the caller is a stage, a store, an edit or other code that the pool has called, and for
/// which it may itself be waiting.
pub fn is_called_by_pool() -> bool {
    chunkboard_worker::in_stage() || IS_POOL.get()
}

/// Like [`caught`], for a turn of the keeper or a job of storage.
pub fn as_pool<T>(call: impl FnOnce() -> T) -> Result<T, String> {
    let was_pool = IS_POOL.replace(true);
    let result = caught(call);
    IS_POOL.set(was_pool);
    result
}

/// No lock in this crate guards anything that a panic could leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What `call` returns, or the message of its panic.
pub fn caught<T>(call: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(call))
        .map_err(|panic| chunkboard_worker::panic_message(&*panic).into())
}
