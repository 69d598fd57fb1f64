//! Packing spared outputs before they would have to be evicted.
//!
//! A worker compresses an output into a *packed copy*, which is a task of its own in the index, and
//! the output is then dropped. A survey that misses the output and finds the copy has a worker unpack
//! it, once for all its readers. The copy stays, so that the output can be dropped again at no cost.
//! Eviction happens at once when room is needed, so packing keeps a part of the budget free ahead of it.

use chunkboard_board::{Band, Cancel, Chore, SlotId, State, TaskRecord};

use crate::policy::eviction::List;
use crate::policy::sizing::Room;
use crate::table::demand::{Packing, Table};
use crate::table::tasks::TaskState;
use crate::types::probe;

/// The fraction of the budget that is kept free.
const AHEAD: usize = 16;
/// After an output that packing did not pay for, so many of its stage are not tried.
const REST: u8 = 32;

impl Table {
    /// Sees to it that what has just been surveyed can come in without evicting an output that could
    /// be packed. Returns false if that has to wait for workers.
    #[inline]
    pub fn pack_ahead(&mut self) -> bool {
        !self.can_pack || self.shortage(AHEAD) == 0 || self.pack_until_free()
    }

    /// The bytes that are missing for the survey's new tasks, and this fraction of the budget. Outputs
    /// that are far smaller than declared run out of addresses first.
    fn shortage(&self, fraction: usize) -> usize {
        let lacking = |taken: usize, total: usize| {
            (taken + self.survey.new_bytes + total / fraction).saturating_sub(total)
        };
        let (space, addresses) = (&self.tasks.space, self.tasks.shared.site().setup.extent_bytes);
        let of_addresses = lacking(space.held_addresses, addresses) / self.tasks.sizing.overbooking;
        of_addresses.max(lacking(space.charged() + space.lent, self.tasks.sizing.total.bytes))
    }

    #[cold]
    fn pack_until_free(&mut self) -> bool {
        let found = std::mem::take(&mut self.survey.found);
        found.iter().for_each(|&slot| _ = self.tasks.pin(slot));
        let new = Room { slots: self.survey.counts.iter().sum(), bytes: self.survey.new_bytes };
        while self.shortage(AHEAD) > self.bytes_being_packed() && self.free_one(new) {}
        found.iter().for_each(|&slot| self.tasks.unpin(slot));
        self.survey.found = found;
        self.packings.is_empty() || self.shortage(2 * AHEAD) == 0
    }

    /// What will be free once the packings have ended, but for the little that each leaves.
    fn bytes_being_packed(&self) -> usize {
        let slots = self.packings.iter().flat_map(|packing| [packing.source, packing.packed]);
        slots.map(|slot| self.tasks.nodes[slot.index()].holding.resident()).sum()
    }

    /// Evicts or starts packing one output, and leaves room for `new` tasks. Returns false if it can
    /// do neither without loss.
    fn free_one(&mut self, new: Room) -> bool {
        let tasks = &mut self.tasks;
        if tasks.evict_unspared(true) {
            return true;
        }
        let Some(source) = tasks.cache.oldest(List::Bulky) else {
            // What is left of the fresh ones makes way only for packed copies.
            let fresh = tasks.cache.oldest(List::Fresh).filter(|_| tasks.has_packed);
            return fresh.inspect(|&slot| _ = tasks.judge(slot, true)).is_some();
        };
        let node = tasks.nodes[source.index()];
        if tasks.twin(node.key).is_some() {
            probe::reached("an output that has a packed copy is dropped");
            tasks.evict(source, true);
            return true;
        }
        let class = tasks.space.class_of(node.key.packed());
        let room = Room { slots: 2, bytes: node.holding.charge() + tasks.space.estimate(class) };
        let mut counts = vec![0; tasks.space.classes()];
        counts[class.index()] = 1;
        let needed = tasks.space.charged() + tasks.space.lent + tasks.space.estimate(class);
        let would_evict = needed > tasks.sizing.total.bytes && !self.packings.is_empty();
        if would_evict || !tasks.fits(room + new, Band::Immediate) {
            return false;
        }
        tasks.pin(source);
        let is_provided = tasks.provide(&counts, &[]);
        if is_provided {
            self.start_packing(source)
        } else {
            tasks.unpin(source)
        }
        is_provided
    }

    fn start_packing(&mut self, source: SlotId) {
        let (tasks, lane) = (&mut self.tasks, Packing::lane());
        let key = tasks.nodes[source.index()].key.packed();
        let mut slots = Vec::with_capacity(1);
        tasks.take_slots(1, &mut slots);
        let extent = tasks.create(slots[0], key, lane, TaskState::Generating);
        tasks.has_packed = true;
        // It names no seed and no context, and so may outlive its world.
        let position = [key.pos.x, key.pos.y, key.pos.z];
        let task = TaskRecord { position, extent, ..TaskRecord::default() };
        tasks.board().admit_chore(
            slots[0],
            (key.stage.index(), lane),
            &task,
            (Chore::Pack, source),
            self.now,
        );
        tasks.board().announce_all(lane, &slots, 1);
        self.packings.push(Packing { source, packed: slots[0] });
    }

    /// Looks at a packed copy whose task may have ended.
    pub(super) fn examine_packing(&mut self, slot: SlotId) {
        let status = self.tasks.board().status(slot);
        let room = self
            .tasks
            .space
            .estimate(self.tasks.space.class_of(self.tasks.nodes[slot.index()].key));
        match status.state() {
            State::Waiting | State::Ready | State::Running => {}
            State::Done if (1..=room).contains(&status.length()) => {
                self.end_packing(slot, status.length())
            }
            State::Done | State::Faulted | State::Free => {
                probe::reached("packing does not pay");
                let stage = self.tasks.nodes[slot.index()].key.stage;
                self.tasks.pack_rests[stage.index()] = REST;
                self.abandon_packing(
                    slot,
                    if status.is(State::Done) && status.length() == 0 { 0 } else { room },
                );
            }
        }
    }

    fn take_packing(&mut self, slot: SlotId) -> SlotId {
        let at = self.packings.iter().position(|packing| packing.packed == slot);
        self.packings.swap_remove(at.expect("it is being packed")).source
    }

    /// Unpins a task, and returns whether it is now cache.
    fn release_to_cache(&mut self, slot: SlotId) -> bool {
        self.tasks.unpin(slot);
        let node = self.tasks.node(slot);
        node.pins == 0 && node.is_indexed
    }

    fn end_packing(&mut self, slot: SlotId, len: usize) {
        probe::reached("an output is packed");
        let source = self.take_packing(slot);
        self.tasks.shared.tallies.packed.add(1);
        self.tasks.end(slot, TaskState::Done, len);
        if self.release_to_cache(slot) {
            self.tasks.cache.move_to(slot, List::Spared);
        }
        if self.release_to_cache(source) {
            self.tasks.evict(source, true);
        }
    }

    /// Ends a packing on which nobody is at work, and which may have written so many bytes.
    pub(super) fn abandon_packing(&mut self, slot: SlotId, written: usize) {
        let source = self.take_packing(slot);
        self.tasks.node(source).resists_packing = true;
        self.tasks.board().evict(slot);
        self.tasks.hide(slot);
        self.tasks.end(slot, TaskState::Gone, written);
        self.tasks.unpin(slot);
        if self.release_to_cache(source) {
            self.tasks.cache.move_to(source, List::Spared);
        }
    }

    /// Gives up the packings that no worker has started.
    pub(super) fn cancel_packings(&mut self) {
        for Packing { packed, .. } in self.packings.clone() {
            if let Cancel::Freed(status) = self.tasks.board().cancel(packed) {
                self.abandon_packing(packed, if status.is(State::Ready) { 0 } else { usize::MAX });
            }
        }
    }

    /// Has an output made anew whose unpacking has failed. With `is_spoilt`, not from its packed copy.
    pub(super) fn abandon_unpacking(&mut self, slot: SlotId, is_spoilt: bool) {
        probe::reached("an unpacking fails");
        let node = *self.tasks.node(slot);
        self.give_up(slot);
        if let Some(packed) = self.tasks.twin(node.key).filter(|_| is_spoilt && node.is_indexed) {
            self.tasks.hide(packed);
            self.tasks.pack_rests[node.key.stage.index()] = u8::MAX;
        }
    }
}
