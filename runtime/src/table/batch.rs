//! Who needs what.
//!
//! A *target* is one chunk that somebody has asked for, from its admission until it is answered. A
//! *batch* is some neighbouring targets of one stage and lane, with a pin on every task that they
//! need: each unfinished task in their cones, and each input of those.

use chunkboard_board::{Band, Lane, SlotId};
use slotmap::{SlotMap, new_key_type};

use crate::types::error::Failure;
use crate::types::ids::{Place, TicketId, WorldId};

new_key_type! {
    pub struct TargetId;
    pub struct BatchId;
}

#[derive(Clone, Copy, Debug)]
pub enum Owner {
    Request(TicketId),
    View(WorldId),
}

#[derive(Clone, Debug)]
pub enum Verdict {
    /// It comes with a pin.
    Ready(SlotId),
    Failed(Failure),
    /// Its task is no use any more, and it must be admitted anew.
    Again,
}

/// How a target ended, unless its owner withdrew it.
pub struct Answer {
    pub target: TargetId,
    pub owner: Owner,
    pub place: Place,
    pub band: Band,
    pub verdict: Verdict,
}

#[derive(Clone, Copy)]
pub struct Target {
    pub slot: SlotId,
    pub batch: BatchId,
    pub lane: Lane,
    pub owner: Owner,
    /// The targets of one task are a list.
    earlier: Option<TargetId>,
    later: Option<TargetId>,
}

#[derive(Default)]
pub struct Batch {
    pub tasks: Vec<SlotId>,
    /// Some may have ended.
    pub targets: Vec<TargetId>,
    pub open: usize,
    /// The sweeps that it has been through, and its unfinished tasks at the last.
    pub age: u8,
    pub unfinished: usize,
    is_outdated: bool,
}

#[derive(Default)]
pub struct Batches {
    pub all: SlotMap<BatchId, (Lane, Batch)>,
    pub targets: SlotMap<TargetId, Target>,
    /// By slot, its task's latest target.
    latest: Vec<Option<TargetId>>,
    /// The batches that hold more than their targets need, or in the wrong lane.
    outdated: Vec<BatchId>,
    spare: Vec<Batch>,
}

impl Batches {
    /// A new batch, with no task or target.
    pub fn open(&mut self, lane: Lane) -> BatchId {
        self.all.insert((lane, self.spare.pop().unwrap_or_default()))
    }

    pub fn get(&mut self, batch: BatchId) -> &mut Batch {
        &mut self.all[batch].1
    }

    #[inline]
    pub fn add(&mut self, batch: BatchId, slot: SlotId, owner: Owner) -> TargetId {
        let lane = self.all[batch].0;
        let id =
            self.targets.insert(Target { slot, batch, lane, owner, earlier: None, later: None });
        self.latest.resize(self.latest.len().max(slot.index() + 1), None);
        if let Some(earlier) = self.latest[slot.index()].replace(id) {
            self.targets[earlier].later = Some(id);
            self.targets[id].earlier = Some(earlier);
        }
        self.assign(id, batch);
        id
    }

    #[inline]
    pub fn assign(&mut self, target: TargetId, batch: BatchId) {
        self.targets[target].batch = batch;
        self.get(batch).targets.push(target);
        self.get(batch).open += 1;
    }

    /// A task's targets, latest first.
    pub fn targets_of(&self, slot: SlotId) -> impl Iterator<Item = TargetId> {
        let latest = self.latest.get(slot.index()).copied().flatten();
        std::iter::successors(latest, |&id| self.targets[id].earlier)
    }

    /// Ends a target. `frees_work` says that its batch holds unfinished tasks for its sake.
    #[inline]
    pub fn remove(&mut self, id: TargetId, frees_work: bool) -> Option<Target> {
        let target = self.targets.remove(id)?;
        if let Some(earlier) = target.earlier {
            self.targets[earlier].later = target.later;
        }
        match target.later {
            Some(later) => self.targets[later].earlier = target.earlier,
            None => self.latest[target.slot.index()] = target.earlier,
        }
        let batch = self.get(target.batch);
        batch.open -= 1;
        if batch.open == 0 || frees_work {
            self.outdate(target.batch);
        }
        Some(target)
    }

    pub fn outdate(&mut self, id: BatchId) {
        if !std::mem::replace(&mut self.get(id).is_outdated, true) {
            self.outdated.push(id);
        }
    }

    /// Takes out an outdated batch. Its open targets must be [assigned](Self::assign) to others.
    pub fn take_outdated(&mut self) -> Option<(Lane, Batch)> {
        self.all.remove(self.outdated.pop()?)
    }

    /// Keeps a batch's buffers for the next.
    pub fn recycle(&mut self, Batch { mut tasks, mut targets, .. }: Batch) {
        tasks.clear();
        targets.clear();
        self.spare.push(Batch { tasks, targets, ..Batch::default() });
    }
}
