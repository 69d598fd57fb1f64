//! The claim order: a ring of the tasks in the bulk lanes, arranged so that each is likely to find
//! its inputs published.
//!
//! Workers take the ring in stretches, so that each keeps to cache lines of its own. That reserves
//! nothing: every such task is in a queue too, where a worker with no stretch left finds it.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::slot::{pack_edge, unpack_edge};
use crate::{Board, Memory, SlotId};

/// The entries that one worker means to try.
pub(crate) type Stretch = std::ops::Range<u64>;

impl<M: Memory> Board<M> {
    /// Appends bulk tasks, in stretches of at most `stretch`. Entries that are overwritten unread leave
    /// their tasks to the queues.
    pub(crate) fn extend_order(&self, slots: &[SlotId], stretch: usize) {
        // Relaxed: only the keeper writes it.
        let mut head = self.memory.load(self.layout.order_head, Relaxed);
        for stretch in slots.chunks(slots.len().div_ceil(slots.len().div_ceil(stretch))) {
            for &slot in stretch {
                let entry = pack_edge(slot, stretch.len());
                self.memory.store32(self.layout.order(head), entry, Relaxed);
                head = head.wrapping_add(1);
            }
        }
        // Release: pairs with `next_stretch`, so that the entries and their tasks are seen.
        self.memory.store(self.layout.order_head, head, Release);
    }

    /// The first stretch that no worker has taken. The caller knows those before entry `tail` to be
    /// taken, and learns of more.
    #[inline]
    pub(crate) fn next_stretch(&self, tail: &mut u64) -> Option<Stretch> {
        // Acquire: pairs with `extend_order`.
        let head = self.memory.load(self.layout.order_head, Acquire);
        while *tail < head {
            let start = head.saturating_sub(self.layout.shape.order as u64).max(*tail);
            let end = head.min(start + self.order_entry(start)?.1 as u64);
            // Relaxed: the tail guards no data.
            match self.memory.compare_exchange(self.layout.order_tail, *tail, end, Relaxed) {
                Ok(()) => {
                    *tail = end;
                    return Some(start..end);
                }
                Err(found) => *tail = found,
            }
        }
        None
    }

    /// Gives the rest of a stretch back, unless a later one has been taken.
    pub(crate) fn return_stretch(&self, stretch: Stretch) {
        if !stretch.is_empty() {
            let _ = self.memory.compare_exchange(
                self.layout.order_tail,
                stretch.end,
                stretch.start,
                Relaxed,
            );
        }
    }

    /// An entry's slot, which may have another tenant by now, and the length of its stretch.
    #[inline]
    pub(crate) fn order_entry(&self, entry: u64) -> Option<(SlotId, usize)> {
        unpack_edge(self.memory.load32(self.layout.order(entry), Relaxed))
    }
}
