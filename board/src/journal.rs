//! Completions: each worker lists the slots that it has finished, in a ring of its own.
//!
//! The worker overwrites old entries without asking, so it never waits and shares no word with
//! another worker. An entry only tells the keeper where to look.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::layout::{WORKER_JOURNAL, WORKER_JOURNAL_HEAD};
use crate::{Board, Memory, SlotId, WorkerId};

impl<M: Memory> Board<M> {
    pub(crate) fn journal_head(&self, worker: WorkerId) -> u64 {
        // Acquire: pairs with `append`.
        self.memory.load(self.layout.worker(worker) + WORKER_JOURNAL_HEAD, Acquire)
    }

    #[inline]
    pub(crate) fn append(&self, worker: WorkerId, head: &mut u64, slot: SlotId) {
        self.memory.store32(self.journal_entry(worker, *head), slot.index() as u32, Relaxed);
        *head += 1;
        // Release: pairs with `journal_head`, so the entry and the slot's new status are seen.
        self.memory.store(self.layout.worker(worker) + WORKER_JOURNAL_HEAD, *head, Release);
    }

    /// Appends to `slots` what `worker` has listed since `tail`, and moves `tail` on. Returns false
    /// if entries were overwritten; their tasks must then be found by their status words.
    pub fn read_journal(&self, worker: WorkerId, tail: &mut u64, slots: &mut Vec<SlotId>) -> bool {
        let (head, capacity) = (self.journal_head(worker), self.layout.shape.journal as u64);
        let start = std::mem::replace(tail, head);
        slots.extend((start.max(head.saturating_sub(capacity))..head).filter_map(|entry| {
            let index = self.memory.load32(self.journal_entry(worker, entry), Relaxed) as usize;
            (index < self.layout.shape.slots).then(|| SlotId::new(index))
        }));
        head.wrapping_sub(start) < capacity
    }

    #[inline]
    fn journal_entry(&self, worker: WorkerId, entry: u64) -> usize {
        let index = entry as usize & (self.layout.shape.journal - 1);
        self.layout.worker(worker) + WORKER_JOURNAL + 4 * index
    }
}
