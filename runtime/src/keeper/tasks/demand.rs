//! Raising, lowering and cancelling, through whole cones.

use chunkboard_board::{Cancel, Lane, SlotId, State};
use rustc_hash::FxHashSet;

use super::{Key, Life, Owner, Tasks, WantId};

impl Tasks {
    /// Who has a want, and for what.
    pub fn describe(&self, want: WantId) -> (Option<Owner>, Key) {
        let want = &self.wants[want.index()];
        (want.owner, self.key(want.slot))
    }

    pub fn set_owner(&mut self, want: WantId, owner: Owner) {
        self.wants[want.index()].owner = Some(owner);
    }

    pub fn set_lane(&mut self, want: WantId, lane: Lane) {
        let want = &mut self.wants[want.index()];
        let (slot, old) = (want.slot, std::mem::replace(&mut want.lane, lane));
        if old != lane && self.is_flying(slot) {
            self.reconsider(slot);
            self.watch(slot, lane);
        }
    }

    /// Drops a want, and cancels what nothing else needs.
    pub fn withdraw(&mut self, want: WantId) {
        let slot = self.wants[want.index()].slot;
        if !self.is_flying(slot) {
            // It is among the answered, and goes from there.
            self.wants[want.index()].owner = None;
            return;
        }
        let earlier = self.wants_of(slot).find(|it| self.wants[it.index()].next == Some(want));
        let next = self.wants.remove(want.index()).next;
        match earlier {
            Some(earlier) => self.wants[earlier.index()].next = next,
            None => self.node(slot).wants = next,
        }
        self.reconsider(slot);
        self.unpin(slot);
    }

    /// The wants of one band or less urgent ones whose tasks are unfinished.
    pub fn wants_from(&self, lane: Lane) -> Vec<WantId> {
        let wants = self.flying.iter().flat_map(|slot| self.wants_of(slot));
        wants.filter(|want| self.wants[want.index()].lane >= lane).collect()
    }

    /// The wants that wait for an unfinished task, directly or not.
    pub fn wants_above(&mut self, slot: SlotId) -> Vec<WantId> {
        self.above(slot).into_iter().flat_map(|slot| self.wants_of(slot)).collect()
    }

    /// An unfinished task, and those that wait for it, directly or not.
    pub(super) fn above(&mut self, slot: SlotId) -> FxHashSet<SlotId> {
        self.link_planned();
        let (mut seen, mut open) = (FxHashSet::from_iter([slot]), vec![slot]);
        while let Some(slot) = open.pop() {
            open.extend(self.dependents(slot).filter(|&dependent| seen.insert(dependent)));
        }
        seen
    }

    /// Tries again to cancel the tasks that were running when their demand went.
    pub fn cancel_orphans(&mut self) {
        let mut orphans = std::mem::take(&mut self.orphans);
        orphans.sort_unstable();
        orphans.dedup();
        for slot in orphans {
            if self.is_flying(slot) {
                self.reconsider(slot);
            }
        }
    }

    /// Moves a task to a more urgent lane. Its inputs go first, so that workers find them there.
    pub(super) fn raise(&mut self, slot: SlotId, lane: Lane) {
        for index in 0..self.input_count(slot) {
            if let Some(input) = self.flying_input(slot, index)
                && lane < self.node(input).lane
            {
                self.raise(input, lane);
            }
        }
        self.move_to(slot, lane);
    }

    /// Brings an unfinished task in line with its demand, which may have changed either way.
    pub(super) fn reconsider(&mut self, slot: SlotId) {
        if self.node(slot).has_unlinked {
            self.link_planned();
        }
        let old = self.node(slot).lane;
        let wants = self.wants_of(slot).map(|want| self.wants[want.index()].lane);
        let lanes = wants.chain(self.dependents(slot).map(|it| self.nodes[it.index()].lane));
        let lane = match lanes.min() {
            Some(lane) => lane,
            None => match self.board().cancel(slot) {
                Cancel::Freed(status) => {
                    // A fault may have left anything anywhere in the extent.
                    let len = if status.is(State::Faulted) { usize::MAX } else { status.length() };
                    self.touch(slot, len);
                    self.forget(slot);
                    return self.abandon(slot, Life::Gone);
                }
                Cancel::TooLate(status) if status.is(State::Done) => return self.examine(slot),
                Cancel::TooLate(_) => {
                    self.orphans.push(slot);
                    Lane::LAST
                }
            },
        };
        if lane < old {
            self.raise(slot, lane);
        } else if lane > old {
            self.move_to(slot, lane);
            for index in 0..self.input_count(slot) {
                if let Some(input) = self.flying_input(slot, index)
                    && self.node(input).lane == old
                {
                    self.reconsider(input);
                }
            }
        }
    }

    /// Ends a task that is off the board without having finished, and lets go of its inputs.
    pub(super) fn abandon(&mut self, slot: SlotId, life: Life) {
        self.land(slot, life);
        let stage = self.key(slot).stage.index();
        for index in 0..self.input_count(slot) {
            let Some(input) = self.board().input(slot, index) else { continue };
            if self.is_flying(input) {
                self.board().unlink(input, (slot, stage), index);
                self.reconsider(input);
            }
            self.unpin(input);
        }
        self.unpin(slot);
    }

    fn flying_input(&self, slot: SlotId, index: usize) -> Option<SlotId> {
        self.board().input(slot, index).filter(|&input| self.is_flying(input))
    }

    fn move_to(&mut self, slot: SlotId, lane: Lane) {
        let old = std::mem::replace(&mut self.node(slot).lane, lane);
        self.flying_by_band[old.band() as usize] -= 1;
        self.flying_by_band[lane.band() as usize] += 1;
        self.board().set_lane(slot, lane, self.now);
    }
}
