//! The board's memory as the checker's atomics, with faults and deaths on demand.

use std::collections::HashMap;
use std::sync::atomic::Ordering::{self, Acquire, Relaxed, SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chunkboard_board::{Layout, Memory, SlotId};

use crate::checker::sync::atomic::{AtomicU64, fence};
use crate::checker::thread::{self, Thread};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plant {
    /// Exchanges on status words neither acquire nor release.
    WeakOrdering,
    /// They store without comparing.
    StoredClaim,
    /// A counter's bit is subtracted, not cleared.
    CountingDecrement,
    /// The system call that wakes a sleeper is left out.
    MissedWake,
    /// The fences are left out.
    NoFence,
    /// Recovery requeues the dead worker's claim and does nothing else.
    NoSweep,
    /// An empty queue bit is cleared whatever its word's version.
    UnversionedClear,
}

/// What a load may return under loom. Stale values multiply the schedules, which the longest models
/// cannot afford.
#[derive(Clone, Copy)]
pub enum Reads {
    Stale,
    Latest,
}

/// A word, and a twin that every access to it changes first. loom compares a write only with the
/// last access before it, so a thread's own load would hide a race with another's.
struct Word {
    value: AtomicU64,
    twin: AtomicU64,
}

pub struct Shared {
    /// Made before any thread starts, since loom counts making one as a write, and given to
    /// offsets as those are first used.
    words: Vec<Word>,
    places: Mutex<HashMap<usize, usize>>,
    sleepers: Mutex<HashMap<usize, Thread>>,
    layout: Layout,
    reads: Reads,
    plant: Option<Plant>,
}

/// What a worker unwinds with when its time has come.
pub struct Killed;

/// One thread's access.
pub struct Model {
    shared: Arc<Shared>,
    /// The operations left before this thread dies.
    pub fuse: std::sync::atomic::AtomicUsize,
}

impl Shared {
    pub fn new(layout: Layout, words: usize, reads: Reads, plant: Option<Plant>) -> Arc<Self> {
        let word = |_| Word { value: AtomicU64::new(0), twin: AtomicU64::new(0) };
        let (places, sleepers) = Default::default();
        Arc::new(Self {
            words: (0..words).map(word).collect(),
            places,
            sleepers,
            layout,
            reads,
            plant,
        })
    }

    pub fn access(self: &Arc<Self>) -> Model {
        Model { shared: self.clone(), fuse: usize::MAX.into() }
    }
}

impl Model {
    fn word(&self, at: usize) -> &AtomicU64 {
        if self.fuse.fetch_sub(1, Relaxed) == 0 {
            std::panic::resume_unwind(Box::new(Killed));
        }
        let word = {
            let mut places = self.shared.places.lock().unwrap();
            let next = places.len();
            &self.shared.words[*places.entry(at).or_insert(next)]
        };
        word.twin.fetch_add(1, Relaxed);
        &word.value
    }

    fn has(&self, plant: Plant) -> bool {
        self.shared.plant == Some(plant)
    }

    fn is_in_a_slot(&self, at: usize, place: impl Fn(&Layout, SlotId) -> usize) -> bool {
        let layout = &self.shared.layout;
        (0..layout.shape().slots).any(|slot| place(layout, SlotId::new(slot)) == at)
    }
}

impl Memory for Model {
    fn load(&self, at: usize, order: Ordering) -> u64 {
        match self.shared.reads {
            Reads::Stale => self.word(at).load(order),
            Reads::Latest => self.word(at).fetch_add(0, order),
        }
    }

    fn store(&self, at: usize, value: u64, order: Ordering) {
        match self.shared.reads {
            Reads::Stale => self.word(at).store(value, order),
            // loom leaves a store unordered against another thread's read-modify-write.
            Reads::Latest => _ = self.word(at).swap(value, order),
        }
    }

    fn compare_exchange(&self, at: usize, old: u64, new: u64, order: Ordering) -> Result<(), u64> {
        let (word, status) = (self.word(at), self.is_in_a_slot(at, Layout::slot));
        match self.shared.plant {
            Some(Plant::StoredClaim) if status => _ = word.swap(new, order),
            Some(Plant::WeakOrdering) if status => {
                _ = word.compare_exchange(old, new, Relaxed, Relaxed)?
            }
            Some(Plant::UnversionedClear) if !status && new < old => {
                _ = word.fetch_and(!(old ^ new), order)
            }
            _ => _ = word.compare_exchange(old, new, order, Acquire)?,
        }
        Ok(())
    }

    fn fetch_and(&self, at: usize, mask: u64, order: Ordering) -> u64 {
        let is_counter = || self.is_in_a_slot(at, |layout, slot| layout.counter(slot, 0));
        match self.has(Plant::CountingDecrement) && is_counter() {
            true => self.word(at).fetch_sub(!mask, order),
            false => self.word(at).fetch_and(mask, order),
        }
    }

    fn fetch_or(&self, at: usize, mask: u64, order: Ordering) -> u64 {
        self.word(at).fetch_or(mask, order)
    }

    fn load32(&self, at: usize, order: Ordering) -> u32 {
        self.load(at, order) as u32
    }

    fn store32(&self, at: usize, value: u32, order: Ordering) {
        self.store(at, value.into(), order);
    }

    fn swap32(&self, at: usize, value: u32, order: Ordering) -> u32 {
        self.word(at).swap(value.into(), order) as u32
    }

    fn compare_exchange32(
        &self,
        at: usize,
        old: u32,
        new: u32,
        order: Ordering,
    ) -> Result<(), u32> {
        let result = self.word(at).compare_exchange(old.into(), new.into(), order, Acquire);
        result.map(drop).map_err(|found| found as u32)
    }

    fn fence(&self) {
        // A word of their own makes the order of fences a choice that loom explores.
        self.word(usize::MAX);
        if !self.has(Plant::NoFence) {
            fence(SeqCst);
        }
    }

    /// No timeout ever passes, so a wake that is missed shows as a deadlock.
    fn wait(&self, at: usize, expected: u32, _: Option<Duration>) {
        // The kernel reads the latest value, and no other thread runs before this is listed.
        if self.word(at).fetch_add(0, Relaxed) == u64::from(expected) {
            self.shared.sleepers.lock().unwrap().insert(at, thread::current());
            thread::park();
        }
    }

    fn wake(&self, at: usize) {
        self.word(at);
        let sleeper = self.shared.sleepers.lock().unwrap().remove(&at);
        sleeper.filter(|_| !self.has(Plant::MissedWake)).inspect(|it| it.unpark());
    }
}
