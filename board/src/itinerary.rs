//! The itinerary: a ring of planned tasks, in an order in which each is likely to find its inputs
//! published.
//!
//! A planned task is Ready from the start, and no input lists it as a dependent, so it costs no
//! counter and no announcement of its own. A worker that claims one too early puts it back, as it
//! does any task, and only then links it.
//!
//! Workers take the ring in *legs*, so that each keeps to cache lines of its own. That reserves
//! nothing: every planned task is in a queue too, where a worker with no leg left finds it.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::slot::{pack_edge, unpack_edge};
use crate::{Board, Memory, SlotId};

/// The entries that one worker means to try.
pub(crate) type Leg = std::ops::Range<u64>;

impl<M: Memory> Board<M> {
    /// Appends planned tasks, in legs of at most `leg`. Entries that are overwritten unread leave
    /// their tasks to the queues.
    pub(crate) fn extend_itinerary(&self, slots: &[SlotId], leg: usize) {
        // Relaxed: only the keeper writes it.
        let mut head = self.memory.load(self.layout.itinerary_head, Relaxed);
        for leg in slots.chunks(slots.len().div_ceil(slots.len().div_ceil(leg))) {
            for &slot in leg {
                let entry = pack_edge(slot, leg.len());
                self.memory.store32(self.layout.itinerary(head), entry, Relaxed);
                head += 1;
            }
        }
        // Release: pairs with `next_leg`, so that the entries and their tasks are seen.
        self.memory.store(self.layout.itinerary_head, head, Release);
    }

    /// The first leg that no worker has taken. The caller knows those before entry `tail` to be
    /// taken, and learns of more.
    #[inline]
    pub(crate) fn next_leg(&self, tail: &mut u64) -> Option<Leg> {
        // Acquire: pairs with `extend_itinerary`.
        let head = self.memory.load(self.layout.itinerary_head, Acquire);
        while *tail < head {
            let start = head.saturating_sub(self.layout.shape.itinerary as u64).max(*tail);
            let end = head.min(start + self.stop(start)?.1 as u64);
            // Relaxed: the tail guards no data.
            match self.memory.compare_exchange(self.layout.itinerary_tail, *tail, end, Relaxed) {
                Ok(()) => {
                    *tail = end;
                    return Some(start..end);
                }
                Err(found) => *tail = found,
            }
        }
        None
    }

    /// Gives the rest of a leg back, unless a later one has been taken.
    pub(crate) fn return_leg(&self, leg: Leg) {
        if !leg.is_empty() {
            let _ = self.memory.compare_exchange(
                self.layout.itinerary_tail,
                leg.end,
                leg.start,
                Relaxed,
            );
        }
    }

    /// An entry's slot, which may have another tenant by now, and the length of its leg.
    #[inline]
    pub(crate) fn stop(&self, entry: u64) -> Option<(SlotId, usize)> {
        unpack_edge(self.memory.load32(self.layout.itinerary(entry), Relaxed))
    }
}
