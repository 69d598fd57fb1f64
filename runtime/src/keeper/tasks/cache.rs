//! Pins, and evicting what has none: oldest first, with a second chance for what was used again.
#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};

use chunkboard_board::SlotId;
use chunkboard_stepper::StageId;

use super::{Life, Node, Tasks};

/// Slots are evicted this many at a time, so that new neighbours get neighbouring slots.
const SLOT_BATCH: usize = 64;

impl Tasks {
    #[inline]
    pub(super) fn pin(&mut self, slot: SlotId) -> &mut Node {
        let node = &mut self.nodes[slot.index()];
        node.pins += 1;
        if node.pins == 1 {
            node.reused = true;
            self.pinned.slots += 1;
            self.pinned.bytes += node.holding.charge();
        }
        node
    }

    /// Adds a pin to each of a range of the tasks just [created](Self::created). One may have
    /// finished and lost its last pin already, so none may be of an unshared stage.
    #[inline]
    pub fn pin_created(&mut self, range: std::ops::Range<usize>) {
        range.for_each(|index| _ = self.pin(self.created.slots[index]));
    }

    #[inline(always)]
    pub fn unpin(&mut self, slot: SlotId) {
        let node = self.node(slot);
        if node.pins > 1 { node.pins -= 1 } else { self.unpin_all(&[slot], false) }
    }

    /// Unpins many tasks, after making them [`transient`](Self::make_transient) or not.
    pub fn unpin_all(&mut self, slots: &[SlotId], transient: bool) {
        for &slot in slots {
            let node = &mut self.nodes[slot.index()];
            node.transient |= transient;
            node.pins -= 1;
            if node.pins == 0 {
                self.pinned.slots -= 1;
                self.pinned.bytes -= node.holding.charge();
                if node.transient || node.entry.is_none() {
                    self.free(slot);
                } else if !std::mem::replace(&mut node.queued, true) {
                    self.eviction_queue.push_back(slot);
                }
            }
        }
    }

    /// Has a pinned task freed with its last pin, instead of cached.
    #[inline]
    pub fn make_transient(&mut self, slot: SlotId) {
        self.node(slot).transient = true;
    }

    /// Hides a task from new requests. Those that have it keep it.
    pub fn forget(&mut self, slot: SlotId) {
        if self.node(slot).pins == 0 {
            return self.free(slot);
        }
        let node = &mut self.nodes[slot.index()];
        if let Some(entry) = node.entry.take() {
            self.index.remove(&node.key, entry);
        }
    }

    /// Forgets every task of an epoch that has ended.
    pub fn forget_realm(&mut self, realm: u32) {
        for index in 0..self.nodes.len() {
            if self.nodes[index].entry.is_some() && self.nodes[index].key.realm == realm {
                self.forget(SlotId::new(index));
            }
        }
    }

    /// Evicts until `count` slots are spare. Here and below, admission has checked that the pinned
    /// tasks leave room.
    #[cold]
    pub(super) fn evict_for_slots(&mut self, count: usize) {
        let batch = SLOT_BATCH.min(self.eviction_queue.len() / 16 + 1).max(count);
        while self.space.spare_slots() < batch && self.evict_one() {}
        assert!(self.space.spare_slots() >= count, "every slot is pinned");
    }

    /// Evicts until an output of `stage` has room.
    #[cold]
    pub(super) fn evict_for_bytes(&mut self, stage: StageId) {
        while !self.space.has_bytes(stage) {
            if self.space.is_hoarding() || !self.evict_one() {
                let pages = self.space.cool().expect("pinned tasks are within the budget");
                // SAFETY: the extent is free: its last task has ended, and had no pin left.
                unsafe { self.board().memory().discard(pages) };
            }
        }
    }

    fn evict_one(&mut self) -> bool {
        while let Some(slot) = self.eviction_queue.pop_front() {
            let node = self.node(slot);
            node.queued = false;
            if node.pins > 0 || node.life == Life::Gone {
                continue;
            }
            if std::mem::take(&mut node.reused) {
                node.queued = true;
                self.eviction_queue.push_back(slot);
                continue;
            }
            self.free(slot);
            self.hub.tallies.evictions.add(1);
            return true;
        }
        false
    }

    /// Frees a task that has ended and has no pin.
    #[inline(always)]
    fn free(&mut self, slot: SlotId) {
        let node = &mut self.nodes[slot.index()];
        if let Some(entry) = node.entry.take() {
            self.index.remove(&node.key, entry);
        }
        if std::mem::take(&mut node.superseded) {
            self.hub.set_superseded(slot, false);
        }
        self.space.free(slot, node.key.stage, node.holding);
        if std::mem::replace(&mut node.life, Life::Gone) == Life::Failed {
            self.failures.remove(&slot);
        }
        // SAFETY: the task has ended, so nobody writes it, and every reader holds a pin.
        if let Some(value) = unsafe { self.site.take_value(slot) } {
            // The user's destructor must not take the keeper down.
            let _ = catch_unwind(AssertUnwindSafe(|| drop(value)));
        }
    }
}
