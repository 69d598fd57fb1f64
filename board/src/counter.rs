//! Dependency counters: one bit per unpublished input.
//!
//! A decrement clears a bit, so doing it twice is harmless. That lets the finisher, the keeper and
//! the sweep all do it without agreeing on who should. Whoever sees zero on a waiting task may
//! start it, whether or not they cleared the last bit. A bit cleared by mistake, in a slot that was
//! reused, is put back by the claimer, who checks every input.

use std::sync::atomic::Ordering::{AcqRel, Acquire};

use crate::{Board, Memory, SlotId, State, Status};

impl<M: Memory> Board<M> {
    /// Notes that one input of `slot` is published. Returns the task's status if it is now waiting
    /// for nothing.
    #[inline]
    pub(crate) fn decrement(&self, slot: SlotId, input: usize) -> Option<Status> {
        let (at, bit) = (self.layout.counter(slot, input / 64), 1 << (input % 64));
        #[cfg(feature = "planted-faults")]
        if crate::planted::Planted::CountingDecrement.is_on() {
            return crate::planted::subtract(self, slot, at, bit);
        }
        // AcqRel: pairs with the other finishers' decrements, so that the last one sees every
        // input published, and with `increment`'s caller, so that it sees the task Waiting again.
        if self.memory.fetch_and(at, !bit, AcqRel) & !bit != 0 {
            return None;
        }
        let status = self.status(slot);
        if self.layout.stage(status.stage()).inputs > 64 {
            // Two finishers may each empty one word and then read the other's.
            self.memory.fence();
            return self.unblocked(slot);
        }
        status.is(State::Waiting).then_some(status)
    }

    /// Sets the bit of an input that turned out to be unpublished. Only the task's owner may.
    pub(crate) fn increment(&self, slot: SlotId, input: usize) {
        self.memory.fetch_or(self.layout.counter(slot, input / 64), 1 << (input % 64), AcqRel);
    }

    #[inline]
    pub(crate) fn counter_word(&self, slot: SlotId, word: usize) -> u64 {
        // Acquire: pairs with `decrement`.
        self.memory.load(self.layout.counter(slot, word), Acquire)
    }

    /// The task's status if it is waiting for nothing.
    pub(crate) fn unblocked(&self, slot: SlotId) -> Option<Status> {
        let status = self.status(slot);
        let words = self.layout.stage(status.stage()).inputs.div_ceil(64);
        (status.is(State::Waiting) && (0..words).all(|word| self.counter_word(slot, word) == 0))
            .then_some(status)
    }

    /// Decrements each dependent of a published task, and passes on those that reach zero.
    #[inline]
    pub(crate) fn release_dependents(
        &self,
        slot: SlotId,
        stage: usize,
        mut released: impl FnMut(SlotId, Status),
    ) {
        for (dependent, input) in self.dependents(slot, stage) {
            if let Some(status) = self.decrement(dependent, input) {
                released(dependent, status);
            }
        }
    }

    /// Decrements a waiting task for every published input, and promotes it at zero.
    pub(crate) fn recount(&self, slot: SlotId, stage: usize, now: u32) {
        for index in 0..self.layout.stage(stage).inputs {
            if self.counter_word(slot, index / 64) >> (index % 64) & 1 == 1
                && self.input(slot, index).is_some_and(|input| self.status(input).is(State::Done))
            {
                self.decrement(slot, index);
            }
        }
        self.promote_if_unblocked(slot, now);
    }

    pub(crate) fn promote_if_unblocked(&self, slot: SlotId, now: u32) {
        if let Some(seen) = self.unblocked(slot) {
            self.promote(slot, seen, now);
        }
    }

    /// Makes a waiting task ready and announces it, unless somebody else got there first.
    pub(crate) fn promote(&self, slot: SlotId, seen: Status, now: u32) {
        self.set_ready_at(slot, now);
        let ready =
            |status: Status| status.is(State::Waiting).then(|| status.with_state(State::Ready));
        if let Ok(status) = self.change_status(slot, seen, ready) {
            self.announce(slot, status.lane());
        }
    }
}
