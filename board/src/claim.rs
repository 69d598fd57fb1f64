//! A claim, and the three ways to end it: finish, suspend or fail.

use crate::{Board, Claimer, Fault, Gather, Lane, Memory, Phase, SlotId, State, Status};

/// The right to write one task's output. Its inputs are all published.
#[must_use = "a dropped claim blocks its task until the worker is buried"]
pub struct Claim<'s, 'b, M, G = ()> {
    pub(crate) claimer: &'s mut Claimer<'b, M, G>,
    pub(crate) slot: SlotId,
    pub(crate) status: Status,
    pub(crate) queued: bool,
}

impl<'b, M: Memory, G: Gather<'b, M>> Claim<'_, 'b, M, G> {
    /// The board.
    #[inline]
    pub fn board(&self) -> &'b Board<M> {
        self.claimer.board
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

    /// What was noted of its inputs.
    #[inline]
    pub fn inputs(&self) -> &G {
        &self.claimer.inputs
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
            || board.role(self.claimer.id).lanes() & lane.bit() == 0
    }

    /// Publishes `length` bytes of output and releases the dependents.
    #[inline]
    pub fn finish(mut self, length: usize, now: u32) {
        let (board, slot) = (self.board(), self.slot);
        let status = self.leave(now, |status| status.published(length));
        // Pairs with the fence in `put_back`: whoever adds a dependent now sees Done, or its edge
        // is seen below.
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
        self.claimer.released = kept.map(|(slot, _)| slot);
        self.report(status.is_watched());
    }

    /// Gives the task up after `progress` steps, which wrote `length` bytes in all.
    pub fn suspend(mut self, progress: u8, length: usize, now: u32) {
        self.board().set_ready_at(self.slot, now);
        let status = self.leave(now, |status| status.suspended(progress, length));
        self.claimer.cursor = self.slot;
        self.board().announce(self.slot, status.lane());
    }

    /// Hands the task to the keeper, who retries or fails it.
    pub fn fail(mut self, fault: &Fault, now: u32) {
        self.board().set_fault(self.slot, fault);
        self.leave(now, |status| status.with_state(State::Faulted));
        self.report(true);
    }

    /// Ends the claim. Others may have changed the lane and the flags meanwhile, and nothing else.
    #[inline]
    fn leave(&mut self, now: u32, change: impl Fn(Status) -> Status) -> Status {
        self.claimer.now = now;
        self.claimer.enter(Phase::Publishing);
        let (Ok(status) | Err(status)) =
            self.board().change_status(self.slot, self.status, |status| Some(change(status)));
        self.claimer.enter(Phase::Releasing);
        status
    }

    #[inline]
    fn report(self, ring: bool) {
        let board = self.board();
        board.append(self.claimer.id, &mut self.claimer.journal_head, self.slot);
        if ring {
            board.ring_as_worker();
        }
    }
}
