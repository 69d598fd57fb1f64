//! Noticing that tasks have ended, and judging those that ended badly.

use chunkboard_board::{Cancel, Fault, Flags, Lane, SlotId, State, WorkerId};

use chunkboard_stepper::exec::Access;

use super::{Answer, Life, Tasks};
use crate::{Cause, Failure};

/// A task fails at its third fault, or its hundredth kill from outside, which says little about it.
const STRIKES: [u8; 2] = [3, 100];

impl Tasks {
    /// Looks at a slot that may have ended.
    #[inline]
    pub fn examine(&mut self, slot: SlotId) {
        if !self.is_flying(slot) {
            return;
        }
        let status = self.board().status(slot);
        if status.is(State::Done) {
            self.settle(slot, status.length());
        } else if status.is(State::Faulted) {
            match self.board().fault(slot) {
                Fault::Error(message) => self.strike(slot, Cause::Error, message),
                Fault::Panic(message) => {
                    self.strike(slot, Cause::Panic, format!("it panicked: {message}"))
                }
            }
        }
    }

    /// Looks at the tasks whose ends no journal will tell.
    pub fn examine_unannounced(&mut self) {
        while let Some(slot) = self.unannounced.pop() {
            self.examine(slot);
        }
    }

    /// Does whatever stopped workers left undone, and finds every task that has ended.
    pub fn sweep(&mut self) {
        let mut ended = Vec::new();
        self.board().sweep(self.flying.iter(), self.now, &mut ended);
        ended.into_iter().for_each(|slot| self.examine(slot));
        self.cancel_orphans();
        self.hurry_overdue();
    }

    /// The claim that a dead worker held.
    pub fn bury(&mut self, worker: WorkerId) -> Option<SlotId> {
        self.board().bury(worker, self.flying.iter())
    }

    /// Retries or fails a task whose claim ended without a result.
    pub fn strike(&mut self, slot: SlotId, cause: Cause, message: String) {
        self.touch(slot, usize::MAX);
        // Its strikes must be struck out when it ends, which a quiet task's group does not do.
        self.node(slot).quiet = false;
        self.board().watch(slot, Flags::empty());
        let (key, kind) = (self.key(slot), usize::from(cause == Cause::Killed));
        let stage = self.site.pipeline.stage_name(key.stage);
        let strikes = &mut self.strikes.entry(slot).or_default()[kind];
        *strikes += 1;
        let lost_input = self.site.pipeline.graph()[key.stage]
            .inputs
            .iter()
            .any(|it| it.access == Access::Consumed);
        if cause != Cause::Error && !lost_input && *strikes < STRIKES[kind] {
            tracing::debug!(stage, pos = %key.pos, "a task is retried: {message}");
            self.hub.tallies.reruns.add(1);
            // First in its band: it has waited its turn once, and others may be waiting for it.
            let lane = Lane::new(self.node(slot).lane.band(), 0);
            return self.board().requeue(slot, lane, self.now);
        }
        let failure = Failure::new(stage, key.pos, cause, message);
        tracing::warn!("{failure}");
        self.hub.tallies.failures.add(1);
        self.board().evict(slot);
        self.fail(slot, failure);
        self.fail_doomed();
    }

    /// The next want whose task has ended.
    #[inline(always)]
    pub fn next_answer(&mut self) -> Option<Answer> {
        loop {
            let want = self.wants.remove(self.answered.pop_front()?.index());
            let (key, band) = (self.key(want.slot), want.lane.band());
            let result = match self.node(want.slot).life {
                Life::Failed => Err(self.failures[&want.slot].clone()),
                _ => Ok(want.slot),
            };
            if want.owner.is_none() || result.is_err() {
                self.unpin(want.slot);
            }
            if let Some(owner) = want.owner {
                return Some(Answer { owner, key, band, result });
            }
        }
    }

    pub fn answers(&self) -> usize {
        self.answered.len()
    }

    #[inline]
    pub(super) fn settle(&mut self, slot: SlotId, len: usize) {
        self.hub.tallies.tasks[self.key(slot).stage.index()].add(1);
        self.keep(slot, len);
    }

    /// Enters a published output.
    pub(super) fn keep(&mut self, slot: SlotId, len: usize) {
        let (stage, group) = (self.key(slot).stage, self.node(slot).group.take());
        if group.is_none() {
            self.let_inputs_go(slot);
        }
        let holding = &mut self.nodes[slot.index()].holding;
        self.pinned.bytes -= holding.charge();
        self.space.shrink(stage, holding, len);
        self.pinned.bytes += holding.charge();
        self.settled += 1;
        self.land(slot, Life::Done);
        self.unpin(slot);
        if let Some(group) = group {
            self.count_out(group, stage);
        }
    }

    #[inline(never)]
    fn let_inputs_go(&mut self, slot: SlotId) {
        for index in 0..self.input_count(slot) {
            if let Some(input) = self.board().input(slot, index) {
                self.settle_input(input);
                self.unpin(input);
            }
        }
    }

    /// An input of a finished task is Done, though another worker's journal may not have said so
    /// yet. It would otherwise be counted after a result that needed it was delivered.
    #[inline]
    pub(super) fn settle_input(&mut self, input: SlotId) {
        if self.node(input).life == Life::Flying {
            self.settle(input, self.board().status(input).length());
        }
    }

    /// Takes a task off the list of the unfinished, and answers its wants.
    #[inline(always)]
    pub(super) fn land(&mut self, slot: SlotId, life: Life) {
        let node = &mut self.nodes[slot.index()];
        node.life = life;
        self.flying.remove(slot);
        self.flying_by_band[node.lane.band() as usize] -= 1;
        let mut next = node.wants.take();
        while let Some(want) = next {
            self.answered.push_back(want);
            next = self.wants[want.index()].next;
        }
        if !self.strikes.is_empty() || !self.doomed.is_empty() {
            self.strikes.remove(&slot);
            self.doomed.remove(&slot);
        }
    }

    pub(super) fn touch(&mut self, slot: SlotId, len: usize) {
        let node = self.nodes[slot.index()];
        self.space.touch(node.key.stage, node.holding, len);
    }

    /// Fails a task that is off the board. It stays cached, so that its neighbours do not each
    /// crash a worker on it again.
    fn fail(&mut self, slot: SlotId, failure: Failure) {
        self.link_planned();
        let dependents: Vec<_> = self.dependents(slot).collect();
        self.doomed.extend(dependents.into_iter().map(|dependent| (dependent, failure.clone())));
        self.failures.insert(slot, failure);
        self.abandon(slot, Life::Failed);
    }

    /// Fails the dependents of failed tasks. One that a worker has claimed by mistake, and is about
    /// to put back, waits for the next turn.
    pub(super) fn fail_doomed(&mut self) {
        let mut progressed = !self.doomed.is_empty();
        while std::mem::take(&mut progressed) {
            for slot in self.doomed.keys().copied().collect::<Vec<_>>() {
                if let Some(failure) = self.doomed.get(&slot).cloned()
                    && matches!(self.board().cancel(slot), Cancel::Freed(_))
                {
                    self.fail(slot, failure);
                    progressed = true;
                }
            }
        }
    }
}
