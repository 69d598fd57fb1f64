//! The keeper's side of the protocol. One thread at a time may call these.
//!
//! The keeper owes the workers one thing: it frees a slot only after every task that reads it is
//! Done or cancelled.

use std::sync::atomic::Ordering::{Relaxed, Release};

use crate::layout::WORKER_ACTIVITY;
use crate::slot::pack_edge;
use crate::{Board, Chore, Lane, Memory, SlotId, State, Status, TaskRecord, WorkerId};

/// What came of cancelling a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cancel {
    /// Its slot is free. This was its last status.
    Freed(Status),
    /// It is Running or Done.
    TooLate(Status),
}

impl<M: Memory> Board<M> {
    /// Puts a task into a free slot, after its inputs. It is Ready whatever the state of those, and
    /// linked to none: a worker that claims it too early links it and has it wait on its counter.
    /// It may start at once, but is only sure to once it is
    /// [announced](Self::announce_all).
    #[inline]
    pub fn admit(
        &self,
        slot: SlotId,
        (stage, lane): (usize, Lane),
        task: &TaskRecord,
        inputs: impl ExactSizeIterator<Item = Option<SlotId>>,
        now: u32,
    ) {
        let later = self.layout.slot_after(slot, 8);
        [0, 64].into_iter().for_each(|line| self.memory.prefetch_to_write(later + line));
        let words = inputs.len().div_ceil(64);
        self.fill(slot, stage, task, inputs, now);
        (0..words).for_each(|word| self.memory.store(self.layout.counter(slot, word), 0, Relaxed));
        self.set_status(slot, Status::new(State::Ready, stage, lane));
    }

    /// The same for a chore on `source`, which must be Done, and stay until this has ended.
    pub fn admit_chore(
        &self,
        slot: SlotId,
        (stage, lane): (usize, Lane),
        task: &TaskRecord,
        (chore, source): (Chore, SlotId),
        now: u32,
    ) {
        let inputs = std::iter::repeat_n(None, self.layout.shape.stages[stage].inputs);
        self.fill(slot, stage, task, inputs, now);
        let status = Status::new(State::Ready, stage, lane).suspended(chore as u8, source.index());
        self.set_status(slot, status);
    }

    /// Queues admitted tasks of one lane, and wakes workers for them. Those of a bulk lane are tried
    /// in this order, by one worker at most `stretch` at a time.
    pub fn announce_all(&self, lane: Lane, slots: &[SlotId], stretch: usize) {
        self.enqueue_all(slots.iter().map(|&slot| (slot, lane)));
        if lane.is_bulk() && !slots.is_empty() {
            self.extend_order(slots, stretch);
        }
        self.memory.fence(); // Pairs with the fence in `park`.
        let most = slots.len().min(self.layout.shape.workers);
        let _ = (0..most).all(|_| self.wake_one(lane.band()));
    }

    /// Writes a task with no dependents into a free slot, but for its counter and status.
    #[inline(always)]
    fn fill(
        &self,
        slot: SlotId,
        stage: usize,
        task: &TaskRecord,
        inputs: impl ExactSizeIterator<Item = Option<SlotId>>,
        now: u32,
    ) {
        let shape = self.layout.shape.stages[stage];
        assert!(slot.index() < self.layout.shape.slots && inputs.len() == shape.inputs);
        self.set_task(slot, task, now);
        let inputs = inputs.map(|input| input.map_or(0, |input| pack_edge(input, 0)));
        self.memory.store32s(self.layout.edge(slot, 0), inputs);
        let none = (0..shape.dependents).map(|_| 0);
        self.memory.store32s(self.layout.edge(slot, shape.inputs), none);
    }

    #[inline]
    fn set_status(&self, slot: SlotId, status: Status) {
        // Release: pairs with `status` and the claim's exchange, which then see the whole task.
        self.memory.store(self.layout.slot(slot), status.0, Release);
    }

    /// Puts a task without inputs into a free slot, claimed by the keeper, who will
    /// [`supply`](Self::supply) its output.
    pub fn reserve(&self, slot: SlotId, stage: usize, lane: Lane, task: &TaskRecord) {
        let inputs = std::iter::repeat_n(None, self.layout.shape.stages[stage].inputs);
        self.fill(slot, stage, task, inputs, 0);
        self.set_status(
            slot,
            Status::new(State::Running, stage, lane).claimed_by(WorkerId::KEEPER),
        );
    }

    /// Publishes the output that the keeper has written for a reserved task.
    pub fn supply(&self, slot: SlotId, stage: usize, length: usize, now: u32) {
        let seen = self.status(slot);
        let _ = self.change_status(slot, seen, |status| Some(status.published(length)));
        self.memory.fence(); // Pairs with the fence in `put_back`.
        self.release_dependents(slot, stage, |slot, seen| self.promote(slot, seen, now));
    }

    /// Moves an unfinished task to another lane. Its bit in the old lane goes stale.
    pub fn set_lane(&self, slot: SlotId, lane: Lane, now: u32) {
        let seen = self.status(slot);
        let moved =
            |it: Status| (!it.is(State::Done) && it.lane() != lane).then(|| it.with_lane(lane));
        if self.change_status(slot, seen, moved).is_ok_and(|status| status.is(State::Ready)) {
            if lane.band() != seen.lane().band() {
                self.set_ready_at(slot, now);
            }
            self.announce(slot, lane);
        }
    }

    /// Frees a task that is neither claimed nor Done.
    pub fn cancel(&self, slot: SlotId) -> Cancel {
        let mut seen = self.status(slot);
        while !seen.is(State::Running) && !seen.is(State::Done) {
            match self.change_status(slot, seen, |it| (it == seen).then_some(Status::FREE)) {
                Ok(_) => return Cancel::Freed(seen),
                Err(found) => seen = found,
            }
        }
        Cancel::TooLate(seen)
    }

    /// Frees a task that nobody else can change: one that is Faulted, reserved, or claimed by a dead
    /// worker. A Done task's slot needs no freeing: once nothing reads it, it may be filled again.
    #[inline]
    pub fn evict(&self, slot: SlotId) {
        // Relaxed: the word has no other writer, and the next `admit` releases.
        self.memory.store(self.layout.slot(slot), Status::FREE.0, Relaxed);
    }

    /// Queues a task again, from its last step boundary. It must be Faulted, or claimed by a worker
    /// that is certainly dead: a live one could still write.
    pub fn requeue(&self, slot: SlotId, lane: Lane, now: u32) {
        self.set_ready_at(slot, now);
        let ready = |status: Status| Some(status.with_state(State::Ready).with_lane(lane));
        let _ = self.change_status(slot, self.status(slot), ready);
        self.announce(slot, lane);
    }

    /// Frees the id of a worker that is certainly dead, and finds its claim among the unfinished
    /// `slots`. Requeue or fail that, then sweep.
    pub fn bury(
        &self,
        worker: WorkerId,
        slots: impl IntoIterator<Item = SlotId>,
    ) -> Option<SlotId> {
        self.forget_sleeper(worker);
        self.memory.store(self.layout.worker(worker) + WORKER_ACTIVITY, 0, Relaxed);
        slots.into_iter().find(|&slot| self.status(slot).owner() == Some(worker))
    }

    /// Rebuilds every hint about the unfinished `slots` from the status words, and so does whatever
    /// a stopped worker was about to do. Safe beside live workers, and safe to repeat. Appends to
    /// `ended` the tasks that are Done or Faulted, or whose word has been wiped.
    pub fn sweep(
        &self,
        slots: impl IntoIterator<Item = SlotId>,
        now: u32,
        ended: &mut Vec<SlotId>,
    ) {
        #[cfg(feature = "planted-faults")]
        if crate::planted::Planted::NoSweep.is_on() {
            return;
        }
        self.enqueue_all(slots.into_iter().filter_map(|slot| {
            let status = self.status(slot);
            match status.state() {
                State::Waiting => self.recount(slot, status.stage(), now),
                State::Ready => return Some((slot, status.lane())),
                State::Done | State::Faulted | State::Free => ended.push(slot),
                State::Running => {}
            }
            None
        }));
        self.memory.fence(); // Pairs with the fence in `park`.
        let lanes = self.busy_lanes();
        for worker in (0..self.layout.shape.workers).map(WorkerId::new) {
            if self.role(worker).lanes() & lanes != 0 {
                self.wake(worker);
            }
        }
    }
}
