//! The keeper's side of the protocol. One thread at a time may call these.
//!
//! The keeper owes the workers one thing: it frees a slot only after every task that reads it is
//! Done or cancelled.

use std::sync::atomic::Ordering::{Relaxed, Release};

use crate::layout::WORKER_ACTIVITY;
use crate::slot::pack_edge;
use crate::{Band, Board, Flags, Lane, Memory, SlotId, State, Status, TaskRecord, WorkerId};

/// One input of a task being admitted.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    packed: u32,
    place: u32,
}

impl Edge {
    const SETTLED: u32 = u32::MAX;
    /// There is no task at that position.
    pub const ABSENT: Edge = Edge { packed: 0, place: Self::SETTLED };

    /// An input that the keeper has seen Done.
    #[inline]
    pub fn published(input: SlotId) -> Self {
        Self::pending(input, Self::SETTLED)
    }

    /// An input that may be unfinished. The new task goes into this
    /// [place](Board::dependent_place) in it.
    #[inline]
    pub fn pending(input: SlotId, place: u32) -> Self {
        Self { packed: pack_edge(input, 0), place }
    }
}

/// Tasks admitted since the last [`commit`](Board::commit).
#[derive(Default)]
pub struct Batch {
    /// The tasks that wait for nothing.
    ready: Vec<(SlotId, Lane)>,
    /// The pending inputs, each once, and a mark per slot for those listed.
    awaited: Vec<SlotId>,
    listed: Vec<bool>,
}

/// What came of cancelling a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cancel {
    /// Its slot is free. This was its last status.
    Freed(Status),
    /// It is Running or Done.
    TooLate(Status),
}

impl<M: Memory> Board<M> {
    /// Where a task of `stage` keeps its dependent number `index`. One reading task owns each.
    #[inline]
    pub fn dependent_place(&self, stage: usize, index: usize) -> u32 {
        (self.layout.shape.stages[stage].inputs + index) as u32
    }

    /// Puts a task into a free slot. It may start at once, but is only sure to after `commit`.
    pub fn admit(
        &self,
        batch: &mut Batch,
        slot: SlotId,
        (stage, lane, flags): (usize, Lane, Flags),
        task: &TaskRecord,
        inputs: &[Edge],
        now: u32,
    ) {
        let shape = self.layout.shape.stages[stage];
        assert!(slot.index() < self.layout.shape.slots && inputs.len() == shape.inputs);
        self.set_task(slot, task);
        self.set_ready_at(slot, now);
        let (edges, mut pending, mut bits) = (self.layout.edge(slot, 0), 0, 0);
        for (index, edge) in inputs.iter().enumerate() {
            self.memory.store32(edges + 4 * index, edge.packed, Relaxed);
            bits |= u64::from(edge.place != Edge::SETTLED) << (index % 64);
            if index % 64 == 63 || index + 1 == inputs.len() {
                self.memory.store(self.layout.counter(slot, index / 64), bits, Relaxed);
                pending |= std::mem::take(&mut bits);
            }
        }
        for index in shape.inputs..shape.inputs + shape.dependents {
            self.memory.store32(edges + 4 * index, 0, Relaxed);
        }
        let state = if pending == 0 { State::Ready } else { State::Waiting };
        // Release: pairs with the claim's exchange, which then sees all of the above.
        self.memory.store(
            self.layout.slot(slot),
            Status::new(state, stage, lane, flags).0,
            Release,
        );
        if pending == 0 {
            return batch.ready.push((slot, lane));
        }
        if batch.listed.is_empty() {
            batch.listed = vec![false; self.layout.shape.slots];
        }
        for (index, edge) in inputs.iter().enumerate() {
            if edge.place != Edge::SETTLED {
                let input = SlotId::new(edge.packed as usize - 1);
                let at = self.layout.edge(input, edge.place as usize);
                // Release: pairs with `dependent`.
                self.memory.store32(at, pack_edge(slot, index), Release);
                if !std::mem::replace(&mut batch.listed[input.index()], true) {
                    batch.awaited.push(input);
                }
            }
        }
    }

    /// Announces a batch, and releases its tasks from inputs that finished while it was admitted.
    pub fn commit(&self, batch: &mut Batch, now: u32) {
        // Pairs with the fence in `finish`: a finisher that missed a new edge is seen as Done.
        self.memory.fence();
        for input in batch.awaited.drain(..) {
            batch.listed[input.index()] = false;
            let status = self.status(input);
            if status.is(State::Done) {
                self.release_dependents(input, status.stage(), |slot, seen| {
                    self.promote(slot, seen, now)
                });
            }
        }
        let mut counts = [0; 3];
        let leaf = |&(slot, lane): &(SlotId, Lane)| (lane, self.split(slot.index()).0);
        for run in batch.ready.chunk_by(|a, b| leaf(a) == leaf(b)) {
            let bits = run.iter().fold(0, |bits, (slot, _)| bits | 1 << self.split(slot.index()).1);
            let (lane, word) = leaf(&run[0]);
            self.enqueue(lane, word, bits);
            counts[lane.band() as usize] += run.len();
        }
        batch.ready.clear();
        self.memory.fence(); // Pairs with the fence in `park`.
        for (band, mut tasks) in Band::ALL.into_iter().zip(counts) {
            while tasks > 0 && self.wake_one(band) {
                tasks -= 1;
            }
        }
    }

    /// Puts a task without inputs into a free slot, claimed by the keeper, who will
    /// [`supply`](Self::supply) its output.
    pub fn reserve(&self, slot: SlotId, stage: usize, lane: Lane, task: &TaskRecord) {
        self.set_task(slot, task);
        let shape = self.layout.shape.stages[stage];
        for index in 0..shape.inputs + shape.dependents {
            self.memory.store32(self.layout.edge(slot, index), 0, Relaxed);
        }
        let status = Status::new(State::Running, stage, lane, Flags::empty());
        // Release: pairs with `status`.
        self.memory.store(self.layout.slot(slot), status.claimed_by(WorkerId::KEEPER).0, Release);
    }

    /// Publishes the output that the keeper has written for a reserved task.
    pub fn supply(&self, slot: SlotId, length: usize, now: u32) {
        let seen = self.status(slot);
        let _ = self.change_status(slot, seen, |status| Some(status.published(length)));
        self.memory.fence(); // Pairs with the fence in `put_back`.
        self.release_dependents(slot, seen.stage(), |slot, seen| self.promote(slot, seen, now));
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

    /// Asks the task's finisher to ring the bell. Returns false if it is Done already.
    pub fn notify_when_done(&self, slot: SlotId) -> bool {
        let marked =
            |it: Status| (!it.is(State::Done)).then(|| it.with_flags(it.flags() | Flags::NOTIFY));
        self.change_status(slot, self.status(slot), marked).is_ok()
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

    /// Takes a cancelled task out of the `place` that it has in its input.
    pub fn unlink(&self, input: SlotId, place: u32) {
        self.memory.store32(self.layout.edge(input, place as usize), 0, Relaxed);
    }

    /// Frees a task that nobody else can change: one that is Done and no longer read, Faulted,
    /// reserved, or claimed by a dead worker.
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
    /// `ended` the tasks that are Done or Faulted.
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
        let mut run: Option<((Lane, usize), u32)> = None;
        for slot in slots {
            let status = self.status(slot);
            match status.state() {
                State::Waiting => self.recount(slot, status, now),
                State::Ready => {
                    let (word, bit) = self.split(slot.index());
                    let leaf = (status.lane(), word);
                    if let Some(((lane, word), bits)) = run.take_if(|run| run.0 != leaf) {
                        self.enqueue(lane, word, bits);
                    }
                    run.get_or_insert((leaf, 0)).1 |= 1 << bit;
                }
                State::Done | State::Faulted => ended.push(slot),
                State::Free | State::Running => {}
            }
        }
        if let Some(((lane, word), bits)) = run {
            self.enqueue(lane, word, bits);
        }
        self.memory.fence(); // Pairs with the fence in `park`.
        let lanes = self.busy_lanes();
        for worker in (0..self.layout.shape.workers).map(WorkerId::new) {
            if self.role(worker).lanes() & lanes != 0 {
                self.wake(worker);
            }
        }
    }

    /// Decrements a waiting task for every published input, and promotes it at zero.
    fn recount(&self, slot: SlotId, status: Status, now: u32) {
        for index in 0..self.layout.shape.stages[status.stage()].inputs {
            if self.counter_word(slot, index / 64) >> (index % 64) & 1 == 1
                && self.input(slot, index).is_some_and(|input| self.status(input).is(State::Done))
            {
                self.decrement(slot, index);
            }
        }
        if let Some(seen) = self.unblocked(slot) {
            self.promote(slot, seen, now);
        }
    }
}
