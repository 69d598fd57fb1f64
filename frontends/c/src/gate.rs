//! What a group of callbacks passes through, so that there is a moment after which none runs.
//!
//! What they use may end with the caller's scope. But the pool keeps a world's store for as long as it
//! has edits to save, which is for ever if the store is broken, and a thread keeps the states of the
//! last pipeline that it ran.

use std::cell::Cell;
use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use chunkboard::StageError;

use crate::ffi::{Owned, User};

thread_local! {
    /// How many passes, of any gate, this thread holds.
    static PASSES: Cell<usize> = const { Cell::new(0) };
}

#[derive(Default)]
struct State {
    is_shut: bool,
    passes: usize,
    /// The pointers that have yet to be released, by the order in which they came.
    kept: HashMap<u64, Owned>,
    admitted: u64,
}

#[derive(Default)]
pub(crate) struct Gate {
    state: Mutex<State>,
    emptied: Condvar,
}

/// The right to call the caller's code.
struct Pass<'a>(&'a Gate);

/// A caller's pointer. It is released when this is dropped or its gate is shut, whichever is first.
pub(crate) struct Gated {
    gate: Arc<Gate>,
    key: u64,
    user: User,
}

/// Whether this thread is in such a callback, for which the pool may be waiting.
pub(crate) fn is_in_callback() -> bool {
    PASSES.get() > 0
}

impl Gate {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn enter(&self) -> Option<Pass<'_>> {
        let mut state = self.state();
        if state.is_shut {
            return None;
        }
        state.passes += 1;
        PASSES.set(PASSES.get() + 1);
        Some(Pass(self))
    }

    pub fn admit(self: &Arc<Self>, owned: Owned) -> Gated {
        let user = owned.0;
        let mut state = self.state();
        let key = state.admitted;
        state.admitted += 1;
        state.kept.insert(key, owned);
        Gated { gate: self.clone(), key, user }
    }

    /// Whether any callback has ever been put behind it.
    pub fn is_used(&self) -> bool {
        self.state().admitted > 0
    }

    /// Refuses new calls, waits for those that run, and releases every pointer.
    pub fn shut(&self) {
        let mut state = self.state();
        state.is_shut = true;
        let emptied = self.emptied.wait_while(state, |state| state.passes > 0);
        let kept = std::mem::take(&mut emptied.unwrap_or_else(PoisonError::into_inner).kept);
        drop(kept);
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        PASSES.set(PASSES.get() - 1);
        let mut state = self.0.state();
        state.passes -= 1;
        if state.is_shut {
            self.0.emptied.notify_all();
        }
    }
}

impl Gated {
    /// For a holder that also keeps the gate open.
    pub fn pointer(&self) -> *mut c_void {
        self.user.get()
    }

    pub fn call<T>(&self, callback: impl FnOnce(*mut c_void) -> T) -> Result<T, StageError> {
        let shut = || StageError::new("its world has been destroyed, and its callbacks with it");
        let _pass = self.gate.enter().ok_or_else(shut)?;
        Ok(callback(self.user.get()))
    }
}

impl Drop for Gated {
    fn drop(&mut self) {
        if let Some(_pass) = self.gate.enter() {
            // Not under the lock: releasing it is the caller's code.
            let owned = self.gate.state().kept.remove(&self.key);
            drop(owned);
        }
    }
}
