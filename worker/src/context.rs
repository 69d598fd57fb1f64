//! The worlds' contexts, which lie before the extents so that every process can read them.
//!
//! Each is its length in 8 bytes, then its bytes. None is ever changed or removed, so a task may
//! outlive its world; equal ones are stored once.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use crate::Site;

/// A context's number is its offset in these units. 0 is the empty one.
const UNIT: usize = 64;
/// The room for all contexts.
pub(crate) const AREA: usize = UNIT << u16::BITS;
const LONGEST: usize = 64 << 10;

type Numbers = HashMap<Box<[u8]>, u16>;

/// The contexts that this process has written, and the units that they take.
#[derive(Default)]
pub(crate) struct Contexts(Mutex<(Numbers, usize)>);

impl Site {
    fn context_start(&self, number: u16) -> usize {
        self.board.layout().extents() + UNIT * usize::from(number)
    }

    /// Where the extents start.
    pub fn extents(&self) -> usize {
        self.board.layout().extents() + AREA
    }

    /// Puts a context on the board, and returns its number. Only the pool's own process may.
    ///
    /// # Errors
    /// With the limit that it would pass.
    pub fn add_context(&self, bytes: &[u8]) -> Result<u16, String> {
        let (known, units) = &mut *self.contexts.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(number) = known.get(bytes).copied().or(bytes.is_empty().then_some(0)) {
            return Ok(number);
        }
        let (len, end) = (bytes.len(), *units + (8 + bytes.len()).div_ceil(UNIT));
        if len > LONGEST {
            return Err(format!("a world's context has {len} bytes; the limit is {LONGEST}"));
        } else if end > usize::from(u16::MAX) {
            return Err(format!("the different contexts of one pool may take {AREA} bytes in all"));
        }
        let number = std::mem::replace(units, end) as u16 + 1;
        let (memory, start) = (self.board.memory(), self.context_start(number));
        memory.commit(start + 8 + len).map_err(|error| error.to_string())?;
        // SAFETY: no task has this number yet, and the lock keeps other writers out.
        unsafe { memory.bytes_mut(start + 8..start + 8 + len) }.copy_from_slice(bytes);
        // Relaxed: it reaches the keeper under the inbox's lock, and workers with a task's status.
        memory.word(start).store(len as u64, Relaxed);
        known.insert(bytes.into(), number);
        Ok(number)
    }

    /// The context that a task names.
    #[inline]
    pub(crate) fn context(&self, number: u16) -> &[u8] {
        if number == 0 {
            return &[];
        }
        let (memory, start) = (self.board.memory(), self.context_start(number));
        memory.commit(start + 8).expect("its writer has committed it");
        let len = (memory.word(start).load(Relaxed) as usize).min(LONGEST);
        // SAFETY: it was written before any task named it, and is never written again.
        unsafe { memory.bytes(start + 8..start + 8 + len) }
    }
}
