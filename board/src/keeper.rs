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
pub enum Edge {
    /// There is no task at that position.
    Absent,
    /// An input that the keeper has seen Done.
    Published(SlotId),
    /// An input that may be unfinished.
    Pending(SlotId),
}

impl Edge {
    #[inline]
    fn input(self) -> Option<SlotId> {
        match self {
            Edge::Absent => None,
            Edge::Published(input) | Edge::Pending(input) => Some(input),
        }
    }
}

/// Tasks admitted since the last [`commit`](Board::commit).
#[derive(Default)]
pub struct Batch {
    /// The tasks that wait for nothing.
    ready: Vec<(SlotId, Lane)>,
    /// By band, the tasks queued.
    queued: [usize; 3],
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
    /// Puts a task into a free slot. It may start at once, but is only sure to after `commit`.
    pub fn admit(
        &self,
        batch: &mut Batch,
        slot: SlotId,
        (stage, lane): (usize, Lane),
        task: &TaskRecord,
        inputs: &[Edge],
        now: u32,
    ) {
        self.fill(slot, stage, task, inputs.iter().map(|edge| edge.input()), now);
        let mut pending = 0;
        for (word, edges) in inputs.chunks(64).enumerate() {
            let bit = |edge: &Edge| u64::from(matches!(edge, Edge::Pending(_)));
            let bits = edges.iter().rfold(0, |bits, edge| bits << 1 | bit(edge));
            self.memory.store(self.layout.counter(slot, word), bits, Relaxed);
            pending |= bits;
        }
        self.set_status(
            slot,
            Status::new(if pending == 0 { State::Ready } else { State::Waiting }, stage, lane),
        );
        if pending == 0 {
            return batch.ready.push((slot, lane));
        }
        if batch.listed.is_empty() {
            batch.listed = vec![false; self.layout.shape.slots];
        }
        for (index, edge) in inputs.iter().enumerate() {
            if let Edge::Pending(input) = *edge {
                self.link(input, (slot, stage), index);
                if !std::mem::replace(&mut batch.listed[input.index()], true) {
                    batch.awaited.push(input);
                }
            }
        }
    }

    /// Puts soon or idle tasks into free slots, Ready whatever the state of their inputs, and
    /// linked to none. They are sure to start only after [`route`](Self::route) and `commit`.
    #[inline(never)]
    pub fn plan<I: ExactSizeIterator<Item = Option<SlotId>>>(
        &self,
        (stage, band, flags): (usize, Band, Flags),
        tasks: impl Iterator<Item = (SlotId, TaskRecord, I)>,
        now: u32,
    ) {
        let status = Status::new(State::Ready, stage, Lane::planned(band)).with_flags(flags);
        let words = self.layout.shape.stages[stage].inputs.div_ceil(64);
        for (slot, task, inputs) in tasks {
            let later = self.layout.slot_after(slot, 8);
            [0, 64].into_iter().for_each(|line| self.memory.prefetch_to_write(later + line));
            self.fill(slot, stage, &task, inputs, now);
            self.memory.store(self.layout.counter(slot, 0), 0, Relaxed);
            (1..words)
                .for_each(|word| self.memory.store(self.layout.counter(slot, word), 0, Relaxed));
            self.set_status(slot, status);
        }
    }

    /// Queues planned tasks, and has workers try them in this order, at most `leg` at a time.
    pub fn route(&self, batch: &mut Batch, band: Band, slots: &[SlotId], leg: usize) {
        if !slots.is_empty() {
            self.enqueue_all(slots.iter().map(|&slot| (slot, Lane::planned(band))));
            self.extend_itinerary(slots, leg);
            batch.queued[band as usize] += slots.len();
        }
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

    /// Lists a task of some stage as a dependent of `input`, its input number `index`.
    #[inline]
    pub fn link(&self, input: SlotId, (slot, stage): (SlotId, usize), index: usize) {
        // Release: pairs with `dependents`.
        self.memory.store32(self.layout.link(input, stage, index), pack_edge(slot, index), Release);
    }

    /// Undoes [`link`](Self::link) for a cancelled task, unless a newer one has taken its place.
    pub fn unlink(&self, input: SlotId, (slot, stage): (SlotId, usize), index: usize) {
        let at = self.layout.link(input, stage, index);
        // Relaxed: a finisher that still sees the edge makes a harmless decrement.
        let _ = self.memory.compare_exchange32(at, pack_edge(slot, index), 0, Relaxed);
    }

    /// Announces a batch, and releases its tasks from inputs that finished while it was admitted.
    pub fn commit(&self, batch: &mut Batch, now: u32) {
        // Pairs with the fence in `finish`: a finisher that missed a new edge is seen as Done.
        self.memory.fence();
        for input in batch.awaited.drain(..) {
            batch.listed[input.index()] = false;
            let status = self.watch(input, Flags::empty());
            if status.is(State::Done) {
                self.release_dependents(input, status.stage(), |slot, seen| {
                    self.promote(slot, seen, now)
                });
            }
        }
        batch.ready.iter().for_each(|(_, lane)| batch.queued[lane.band() as usize] += 1);
        self.enqueue_all(batch.ready.drain(..));
        self.memory.fence(); // Pairs with the fence in `park`.
        for (band, mut tasks) in Band::ALL.into_iter().zip(std::mem::take(&mut batch.queued)) {
            while tasks > 0 && self.wake_one(band) {
                tasks -= 1;
            }
        }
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
        self.enqueue_all(slots.into_iter().filter_map(|slot| {
            let status = self.status(slot);
            match status.state() {
                State::Waiting => self.recount(slot, status.stage(), now),
                State::Ready => return Some((slot, status.lane())),
                State::Done | State::Faulted => ended.push(slot),
                State::Free | State::Running => {}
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
