//! A worker's side of the protocol: claim, then finish, suspend or fail.

use std::sync::atomic::Ordering::Relaxed;

use crate::layout::WORKER_ACTIVITY;
use crate::{Board, Fault, Flags, Lane, Memory, Role, SlotId, State, Status, WorkerId};

/// Where in the protocol a worker is. It is told to supervision; the protocol never reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Not yet at its seat.
    Starting,
    /// Looking for a task.
    Searching,
    /// Exchanging a status word, or checking the inputs.
    Claiming,
    /// Inside a stage.
    Running,
    /// Giving its claim up.
    Publishing,
    /// Decrementing counters, announcing, waking.
    Releasing,
    /// Going to sleep, asleep, or waking up.
    Parked,
}

impl Phase {
    /// Every phase, in order.
    pub const ALL: [Phase; 7] = [
        Phase::Starting,
        Phase::Searching,
        Phase::Claiming,
        Phase::Running,
        Phase::Publishing,
        Phase::Releasing,
        Phase::Parked,
    ];
}

/// What a worker last said of itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Activity {
    /// Where it is.
    pub phase: Phase,
    /// Its latest claim.
    pub slot: SlotId,
    /// Its claims so far, wrapping. While this stands still, so does the worker's task.
    pub claims: u32,
}

/// One worker's place at the board. Only one may exist per id at a time.
pub struct Seat<'b, M> {
    board: &'b Board<M>,
    id: WorkerId,
    /// The slot of the latest claim from a queue, where the next search starts.
    cursor: SlotId,
    latest: SlotId,
    claims: u32,
    journal_head: u64,
    /// A task that the last finish released and did not queue, in order to run it next.
    released: Option<SlotId>,
    /// Whether a wake may have been spent on this worker since it last searched.
    woken: bool,
    /// The latest time that the caller gave, for stamping tasks as ready.
    now: u32,
}

/// The right to write one task's output. Its inputs are all published.
#[must_use = "a dropped claim blocks its task until the worker is buried"]
pub struct Claim<'s, 'b, M> {
    seat: &'s mut Seat<'b, M>,
    slot: SlotId,
    status: Status,
    queued: bool,
}

impl<M: Memory> Board<M> {
    /// The seat of a worker that is starting.
    pub fn seat(&self, id: WorkerId) -> Seat<'_, M> {
        assert!(id.index() < self.layout.shape.workers);
        let (cursor, journal_head) = (SlotId::new(0), self.journal_head(id));
        let (latest, released) = (cursor, None);
        Seat {
            board: self,
            id,
            cursor,
            latest,
            claims: 0,
            journal_head,
            released,
            woken: false,
            now: 0,
        }
    }

    /// What a worker is doing. Exact only once it has stopped.
    pub fn activity(&self, worker: WorkerId) -> Activity {
        let word = self.memory.load(self.layout.worker(worker) + WORKER_ACTIVITY, Relaxed);
        Activity {
            phase: Phase::ALL[word as u8 as usize % Phase::ALL.len()],
            slot: SlotId::new(word as u32 as usize >> 8),
            claims: (word >> 32) as u32,
        }
    }
}

impl<'b, M: Memory> Seat<'b, M> {
    /// The most urgent task that this worker may take, if there is one.
    #[inline]
    pub fn claim(&mut self) -> Option<Claim<'_, 'b, M>> {
        let (slot, status, queued) = self.find(self.board.role(self.id))?;
        Some(Claim { seat: self, slot, status, queued })
    }

    /// Waits for a task; `None` once the worker is to stop. Each time that it finds none, it calls
    /// `linger` with the number of fruitless searches, and parks if that returns false.
    #[inline]
    pub fn claim_or_park(
        &mut self,
        mut linger: impl FnMut(u32) -> bool,
    ) -> Option<Claim<'_, 'b, M>> {
        let mut searches = 0;
        loop {
            let role = self.board.role(self.id);
            if let Some((slot, status, queued)) = self.find(role) {
                return Some(Claim { seat: self, slot, status, queued });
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

    /// Queues the task that this worker meant to run next. Call it before giving the core away.
    pub fn share(&mut self) {
        if let Some(slot) = self.released.take() {
            self.cursor = slot;
            self.board.promote(slot, self.board.status(slot), self.now);
        }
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
                match self.take(slot, seen) {
                    Some(status) => return Some((slot, status, false)),
                    // The keeper may have changed its lane meanwhile.
                    None => self.promote_if_unblocked(slot),
                }
            }
        }
        let found = loop {
            self.enter(Phase::Searching);
            let Some((slot, seen)) = board.search(role.lanes(), self.cursor.index()) else {
                break None;
            };
            self.cursor = slot;
            if let Some(status) = self.take(slot, seen) {
                break Some((slot, status, true));
            }
        };
        if std::mem::take(&mut self.woken) {
            self.pass_wake_on();
        }
        found
    }

    /// Claims a task as it was `seen`, and keeps it if its inputs really are published.
    #[inline]
    fn take(&mut self, slot: SlotId, seen: Status) -> Option<Status> {
        let board = self.board;
        (self.latest, self.claims) = (slot, self.claims.wrapping_add(1));
        self.enter(Phase::Claiming);
        #[cfg(feature = "planted-faults")]
        if crate::planted::Planted::StoredClaim.is_on() {
            board.memory.store(board.layout.slot(slot), seen.0, Relaxed);
        }
        let unchanged = |status: Status| (status == seen).then(|| status.claimed_by(self.id));
        let status = board.change_status(slot, seen, unchanged).ok()?;
        if seen.is(State::Ready) {
            board.dequeue(slot, seen.lane());
        }
        for index in 0..board.layout.shape.stages[status.stage()].inputs {
            if let Some(input) = board.input(slot, index)
                && !board.status(input).is(State::Done)
            {
                self.put_back(slot, status, index, input);
                return None;
            }
        }
        self.enter(Phase::Running);
        Some(status)
    }

    /// Returns a task that was released too early, by a decrement meant for its slot's last tenant.
    #[cold]
    fn put_back(&mut self, slot: SlotId, status: Status, index: usize, input: SlotId) {
        let board = self.board;
        board.increment(slot, index);
        let _ = board.change_status(slot, status, |it| Some(it.with_state(State::Waiting)));
        // Pairs with the fence in `finish`: the input's finisher sees the task Waiting, or this
        // sees the input Done.
        board.memory.fence();
        if board.status(input).is(State::Done) {
            board.decrement(slot, index);
            self.promote_if_unblocked(slot);
        }
    }

    #[cold]
    fn promote_if_unblocked(&self, slot: SlotId) {
        if let Some(seen) = self.board.unblocked(slot) {
            self.board.promote(slot, seen, self.now);
        }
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
    fn enter(&self, phase: Phase) {
        let word = phase as u64 | (self.latest.index() as u64) << 8 | u64::from(self.claims) << 32;
        self.board.memory.store(self.board.layout.worker(self.id) + WORKER_ACTIVITY, word, Relaxed);
    }
}

impl<'b, M: Memory> Claim<'_, 'b, M> {
    /// The board.
    #[inline]
    pub fn board(&self) -> &'b Board<M> {
        self.seat.board
    }

    /// The task's slot.
    #[inline]
    pub fn slot(&self) -> SlotId {
        self.slot
    }

    /// The task's status when it was claimed.
    #[inline]
    pub fn status(&self) -> Status {
        self.status
    }

    /// When the task was queued, or `None` if it came straight from the finish that released it.
    #[inline]
    pub fn queued_at(&self) -> Option<u32> {
        self.queued.then(|| self.board().ready_at(self.slot))
    }

    /// Whether to give the claim up at the next step boundary: a more urgent band waits, or this
    /// worker may no longer run the task.
    #[inline]
    pub fn is_outranked(&self) -> bool {
        let (board, lane) = (self.board(), self.board().status(self.slot).lane());
        board.busy_lanes() & Lane::new(lane.band(), 0).ahead() != 0
            || board.role(self.seat.id).lanes() & lane.bit() == 0
    }

    /// Publishes `length` bytes of output and releases the dependents.
    #[inline]
    pub fn finish(mut self, length: usize, now: u32) {
        let (board, slot) = (self.board(), self.slot);
        let status = self.leave(now, |status| status.published(length));
        // Pairs with the fences in `commit` and `put_back`: whoever adds a dependent now sees
        // Done, or its edge is seen below.
        board.memory.fence_after_exchange();
        let mut kept: Option<(SlotId, Status)> = None;
        board.release_dependents(slot, status.stage(), |slot, status| {
            let spare = match kept {
                Some((_, best)) if best.lane() <= status.lane() => Some((slot, status)),
                _ => kept.replace((slot, status)),
            };
            if let Some((slot, status)) = spare {
                board.promote(slot, status, now);
            }
        });
        self.seat.released = kept.map(|(slot, _)| slot);
        self.report(status.flags().contains(Flags::NOTIFY));
    }

    /// Gives the task up after `progress` steps, which wrote `length` bytes in all.
    pub fn suspend(mut self, progress: u8, length: usize, now: u32) {
        self.board().set_ready_at(self.slot, now);
        let status = self.leave(now, |status| status.suspended(progress, length));
        self.seat.cursor = self.slot;
        self.board().announce(self.slot, status.lane());
    }

    /// Hands the task to the keeper, who retries or fails it.
    pub fn fail(mut self, fault: &Fault, now: u32) {
        self.board().set_fault(self.slot, fault);
        self.leave(now, |status| status.with_state(State::Faulted));
        self.report(true);
    }

    /// Ends the claim. The keeper may have changed the lane or flags meanwhile, and nothing else.
    #[inline]
    fn leave(&mut self, now: u32, change: impl Fn(Status) -> Status) -> Status {
        self.seat.now = now;
        self.seat.enter(Phase::Publishing);
        let (Ok(status) | Err(status)) =
            self.board().change_status(self.slot, self.status, |status| Some(change(status)));
        self.seat.enter(Phase::Releasing);
        status
    }

    #[inline]
    fn report(self, ring: bool) {
        let board = self.board();
        board.append(self.seat.id, &mut self.seat.journal_head, self.slot);
        if ring {
            board.ring_as_worker();
        }
    }
}
