//! The worlds' contexts, which lie before the extents so that every process can read them.
//!
//! Each is its length in 8 bytes, then its bytes. Equal ones are stored once. The keeper lets go of
//! one only when no task that names it can run any more.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use range_alloc::RangeAllocator;

use crate::Site;

/// A context's number is its offset in these units. 0 is the empty one.
const UNIT: usize = 64;
/// The room for all contexts.
pub(crate) const AREA: usize = UNIT << u16::BITS;
const LONGEST: usize = 64 << 10;

/// Why a context cannot be put on the board.
#[derive(Debug, thiserror::Error)]
pub enum ContextError {
    /// It is too long by itself.
    #[error("a world's context has {0} bytes; the limit is {LONGEST}")]
    TooLong(usize),
    /// The others leave no room.
    #[error("the different contexts of a pool's open worlds may take {AREA} bytes in all")]
    NoRoom,
    /// The system has no memory for it.
    #[error("{0}")]
    System(String),
}

struct Written {
    bytes: Arc<[u8]>,
    users: usize,
}

/// The contexts that this process has written.
pub(crate) struct Contexts {
    numbers: HashMap<Arc<[u8]>, u16>,
    written: HashMap<u16, Written>,
    units: RangeAllocator<usize>,
}

fn units(len: usize) -> usize {
    (8 + len).div_ceil(UNIT)
}

impl Contexts {
    pub fn new() -> Self {
        let units = RangeAllocator::new(1..AREA / UNIT);
        Self { numbers: HashMap::new(), written: HashMap::new(), units }
    }

    /// Puts a context on the board unless it is there, and returns its number. Follow with
    /// [`retain`](Self::retain).
    pub fn add(&mut self, site: &Site, bytes: &[u8]) -> Result<u16, ContextError> {
        if let Some(number) = self.numbers.get(bytes).copied().or(bytes.is_empty().then_some(0)) {
            return Ok(number);
        }
        let len = bytes.len();
        if len > LONGEST {
            return Err(ContextError::TooLong(len));
        }
        let range = self.units.allocate_range(units(len)).map_err(|_| ContextError::NoRoom)?;
        let number = range.start as u16;
        let (memory, start) = (site.board.memory(), site.context_start(number));
        if let Err(error) = memory.commit(start + 8 + len) {
            self.units.free_range(range);
            return Err(ContextError::System(error.to_string()));
        }
        // SAFETY: no task that can run names these units, and `&mut self` keeps other writers out.
        unsafe { memory.bytes_mut(start + 8..start + 8 + len) }.copy_from_slice(bytes);
        // Relaxed: it reaches the keeper under the inbox's lock, and workers with a task's status.
        memory.word(start).store(len as u64, Relaxed);
        let bytes = Arc::<[u8]>::from(bytes);
        self.numbers.insert(bytes.clone(), number);
        self.written.insert(number, Written { bytes, users: 0 });
        Ok(number)
    }

    pub fn retain(&mut self, number: u16) {
        self.written.entry(number).and_modify(|written| written.users += 1);
    }

    pub fn release(&mut self, number: u16) {
        let Some(written) = self.written.get_mut(&number) else { return };
        written.users -= 1;
        if written.users == 0 {
            let first = usize::from(number);
            self.units.free_range(first..first + units(written.bytes.len()));
            self.numbers.remove(&written.bytes);
            self.written.remove(&number);
        }
    }
}

impl Site {
    fn context_start(&self, number: u16) -> usize {
        self.board.layout().extents() + UNIT * usize::from(number)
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
        // SAFETY: it was written before any task named it, and stays while one that does can run.
        unsafe { memory.bytes(start + 8..start + 8 + len) }
    }
}
