//! A worker's search for a task, up to its claim.

use std::sync::atomic::Ordering::Release;

use crate::activity::Beacon;
use crate::order::Stretch;
use crate::queue::Claimed;
use crate::slot::pack_edge;
use crate::{Board, Claim, Lane, Memory, Phase, Role, SlotId, State, Status, WorkerId};

/// Takes note of a task's inputs while its claimer checks them, which saves a second visit.
pub trait Gather<'b, M> {
    /// Input number `index` is absent, or Done with this status. It stays until the claim ends.
    fn note(&mut self, board: &'b Board<M>, index: usize, input: Option<(SlotId, Status)>);
}

impl<M> Gather<'_, M> for () {
    fn note(&mut self, _: &Board<M>, _: usize, _: Option<(SlotId, Status)>) {}
}

/// What one worker remembers between claims. Only one may exist per id at a time.
pub struct Claimer<'b, M, G = ()> {
    pub(crate) board: &'b Board<M>,
    pub(crate) id: WorkerId,
    pub(crate) inputs: G,
    pub(crate) beacon: Beacon,
    /// The slot of the latest claim from a queue, where the next search starts.
    pub(crate) cursor: SlotId,
    pub(crate) journal_head: u64,
    /// A task that the last finish released and did not queue, in order to run it next.
    pub(crate) released: Option<SlotId>,
    /// What is left of its stretch of the claim order, and the queue bits of what is not.
    stretch: Stretch,
    claimed: Claimed,
    /// The claim order's tail, when last seen.
    tail: u64,
    /// Whether a wake may have been spent on this worker since it last searched.
    woken: bool,
    /// The latest time that the caller gave, for stamping tasks as ready.
    pub(crate) now: u32,
}

impl<M: Memory> Board<M> {
    /// For a worker that is starting.
    pub fn claimer<'b, G: Gather<'b, M>>(&'b self, id: WorkerId, inputs: G) -> Claimer<'b, M, G> {
        assert!(id.index() < self.layout.shape.workers);
        Claimer {
            board: self,
            id,
            inputs,
            beacon: self.beacon(id),
            cursor: SlotId::new(0),
            journal_head: self.journal_head(id),
            released: None,
            stretch: 0..0,
            claimed: Claimed::default(),
            tail: 0,
            woken: false,
            now: 0,
        }
    }

    /// Whether every input of a claimed task is published. Not inlined, so that the layout can stay
    /// in registers across the loop's atomic loads.
    #[inline(never)]
    fn check_inputs<'b>(
        &'b self,
        slot: SlotId,
        stage: usize,
        gather: &mut impl Gather<'b, M>,
    ) -> bool {
        for (index, input) in self.inputs(slot, stage).enumerate() {
            let input = input.map(|input| {
                self.memory.prefetch(self.layout.slot_after(input, 1));
                (input, self.status(input))
            });
            if input.is_some_and(|(_, status)| !status.is(State::Done)) {
                return false;
            }
            gather.note(self, index, input);
        }
        true
    }
}

impl<'b, M: Memory, G: Gather<'b, M>> Claimer<'b, M, G> {
    /// The most urgent task that this worker may take, if there is one.
    #[inline]
    pub fn claim(&mut self) -> Option<Claim<'_, 'b, M, G>> {
        let (slot, status, queued) = self.find(self.board.role(self.id))?;
        Some(Claim { claimer: self, slot, status, queued })
    }

    /// Waits for a task; `None` once the worker is to stop. Each time that it finds none, it calls
    /// `linger` with the number of fruitless searches, and parks if that returns false.
    #[inline]
    pub fn claim_or_park(
        &mut self,
        mut linger: impl FnMut(u32) -> bool,
    ) -> Option<Claim<'_, 'b, M, G>> {
        let mut searches = 0;
        loop {
            let role = self.board.role(self.id);
            if let Some((slot, status, queued)) = self.find(role) {
                return Some(Claim { claimer: self, slot, status, queued });
            }
            if role == Role::Stop {
                return None;
            }
            if searches == 0 {
                // The keeper may have more to admit, and results to deliver.
                self.board.ring_as_worker();
            }
            searches += 1;
            if !linger(searches) {
                self.enter(Phase::Parked);
                self.board.park(self.id, role);
                self.woken = true;
            }
        }
    }

    /// Says that it has found no task, for a caller that has its own way to wait for one.
    pub fn show_idle(&self, rings: bool) {
        if rings {
            self.board.ring_as_worker();
        }
        self.enter(Phase::Parked);
    }

    /// Queues the task that this worker meant to run next. Call it before giving the core away.
    pub fn share(&mut self) {
        if let Some(slot) = self.released.take() {
            self.cursor = slot;
            self.board.promote(slot, self.board.status(slot), self.now);
        }
    }

    /// Leaves to the next claimer of this id what this one meant to do.
    pub fn vacate(mut self) {
        self.share();
        self.board.dequeue_all(&mut self.claimed);
        self.board.return_stretch(self.stretch);
    }

    #[inline]
    fn find(&mut self, role: Role) -> Option<(SlotId, Status, bool)> {
        let board = self.board;
        if let Some(slot) = self.released.take() {
            let seen = board.status(slot);
            let lane = seen.lane();
            if role.lanes() & lane.bit() == 0 || board.busy_lanes() & lane.ahead() != 0 {
                board.promote(slot, seen, self.now);
            } else if seen.is(State::Waiting) {
                match self.take(slot, seen, false) {
                    Some(status) => return Some((slot, status, false)),
                    // The keeper may have changed its lane meanwhile.
                    None => board.promote_if_unblocked(slot, self.now),
                }
            }
        }
        let found = loop {
            let bulk = if role == Role::All { self.next_in_order() } else { None };
            let lanes = bulk.map_or(role.lanes(), |(_, seen)| seen.lane().ahead());
            if board.busy_lanes() & lanes != 0
                && let Some((slot, seen)) = self.search(lanes)
            {
                if let Some(status) = self.take(slot, seen, true) {
                    break Some((slot, status, true));
                }
            } else if let Some((slot, seen)) = bulk {
                self.stretch.start += 1;
                self.prefetch_next();
                board.note_claim(&mut self.claimed, slot, seen.lane());
                if let Some(status) = self.take(slot, seen, false) {
                    break Some((slot, status, true));
                }
            } else {
                self.enter(Phase::Searching);
                break None;
            }
        };
        if std::mem::take(&mut self.woken) {
            self.pass_wake_on();
        }
        found
    }

    /// The next task of the claim order that nobody has claimed or moved.
    #[inline]
    fn next_in_order(&mut self) -> Option<(SlotId, Status)> {
        loop {
            if self.stretch.is_empty() {
                self.enter(Phase::Searching);
                self.board.dequeue_all(&mut self.claimed);
                self.stretch = self.board.next_stretch(&mut self.tail)?;
            }
            let (slot, _) = self.board.order_entry(self.stretch.start)?;
            let seen = self.board.status(slot);
            if seen.is(State::Ready) && seen.lane().is_bulk() {
                return Some((slot, seen));
            }
            self.stretch.start += 1;
        }
    }

    /// Has the record of the stretch's next task fetched from the keeper's cache while this one runs.
    #[inline]
    fn prefetch_next(&self) {
        if !self.stretch.is_empty()
            && let Some((next, _)) = self.board.order_entry(self.stretch.start)
        {
            self.board.memory.prefetch_to_write(self.board.layout.slot(next));
            self.board.memory.prefetch(self.board.layout.slot(next) + 64);
        }
    }

    #[inline(never)]
    fn search(&mut self, lanes: u32) -> Option<(SlotId, Status)> {
        self.enter(Phase::Searching);
        self.board.search(lanes, self.cursor.index()).inspect(|found| self.cursor = found.0)
    }

    /// Claims a task as it was `seen`, and keeps it if its inputs really are published.
    #[inline(always)]
    fn take(&mut self, slot: SlotId, seen: Status, dequeue: bool) -> Option<Status> {
        let board = self.board;
        self.beacon.claim(slot);
        self.enter(Phase::Claiming);
        #[cfg(feature = "planted-faults")]
        if crate::planted::Planted::StoredClaim.is_on() {
            board.memory.store(board.layout.slot(slot), seen.0, Release);
        }
        let unchanged = |status: Status| (status == seen).then(|| status.claimed_by(self.id));
        let Ok(status) = board.change_status(slot, seen, unchanged) else {
            self.claimed = Claimed::default();
            return None;
        };
        if dequeue {
            board.dequeue(slot, seen.lane());
        }
        if !board.check_inputs(slot, status.stage(), &mut self.inputs) {
            self.put_back(slot, status);
            return None;
        }
        self.enter(Phase::Running);
        Some(status)
    }

    /// Has a task that was claimed too early wait on its counter, linked to its unfinished inputs.
    #[cold]
    fn put_back(&mut self, slot: SlotId, status: Status) {
        let (board, stage) = (self.board, status.stage());
        for (index, input) in board.inputs(slot, stage).enumerate() {
            if let Some(input) = input.filter(|&it| !board.status(it).is(State::Done)) {
                board.increment(slot, index);
                // Whoever had the place was cancelled, or is a twin that the sweep will release.
                let at = board.layout.link(input, (stage, index), || board.task(slot).position[1]);
                board.memory.store32(at, pack_edge(slot, index), Release); // Pairs with `dependents`.
            }
        }
        let _ = board.change_status(slot, status, |it| Some(it.with_state(State::Waiting)));
        // Pairs with the fence in `finish`: an input's finisher sees the task linked and Waiting, or
        // this sees the input Done.
        board.memory.fence();
        board.recount(slot, stage, self.now);
    }

    #[cold]
    fn pass_wake_on(&self) {
        self.board.memory.fence(); // Pairs with the fence in `park`.
        for lanes in [Lane::IMMEDIATE_MASK, !Lane::IMMEDIATE_MASK] {
            if let Some((_, status)) = self.board.search(lanes, self.cursor.index()) {
                self.board.wake_one(status.lane().band());
            }
        }
    }

    #[inline]
    pub(crate) fn enter(&self, phase: Phase) {
        self.beacon.show(&self.board.memory, phase);
    }
}
