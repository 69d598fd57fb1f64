//! The planned tasks of one row, which pin their inputs together and are not listed by them.
//!
//! That does for as long as they simply run. Whatever has to know a task's dependents first
//! *dissolves* the groups, which leaves each task as if it had been admitted alone.

use std::num::NonZeroU32;

use chunkboard_board::{Flags, SlotId, State};
use chunkboard_stepper::StageId;
use slab::Slab;

use super::{Life, Tasks};

/// The sweeps for which a planned task waits behind the others of its band.
pub(super) const PATIENCE: u8 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct GroupId(NonZeroU32);

impl GroupId {
    fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

pub(super) struct Group {
    /// The stage requested, and how many members of it are unfinished. They need all the others.
    target: StageId,
    unfinished: usize,
    /// Its members and their inputs, each with one pin.
    held: Vec<SlotId>,
}

#[derive(Default)]
pub(super) struct Groups {
    open: Slab<Group>,
    spare: Vec<Vec<SlotId>>,
}

impl Groups {
    /// The id that [`insert`](Self::insert) will give.
    pub fn next_id(&self) -> GroupId {
        GroupId::new(self.open.vacant_key())
    }

    /// An empty list for a group to hold.
    pub fn spare_list(&mut self) -> Vec<SlotId> {
        self.spare.pop().unwrap_or_default()
    }

    pub fn insert(&mut self, target: StageId, unfinished: usize, held: Vec<SlotId>) {
        self.open.insert(Group { target, unfinished, held });
    }
}

impl Tasks {
    /// Notes that a member of `stage` has finished.
    #[inline]
    pub(super) fn count_out(&mut self, id: GroupId, stage: StageId) {
        if let Some(group) = self.groups.open.get_mut(id.index()).filter(|it| it.target == stage) {
            group.unfinished -= 1;
            if group.unfinished == 0 {
                self.close(id);
            }
        }
    }

    /// Ends a group whose members, and so their inputs, have all finished.
    #[inline(never)]
    fn close(&mut self, id: GroupId) {
        let held = self.groups.open.remove(id.index()).held;
        let (nodes, tallies) = (&mut self.nodes[..], &self.hub.tallies.tasks[..]);
        let mut others = false;
        for &slot in &held {
            let node = &mut nodes[slot.index()];
            if node.life != Life::Flying {
                continue;
            }
            // What `settle` comes to for a task without wants, charge or pins on its inputs.
            if node.quiet {
                (node.life, node.group, node.pins) = (Life::Done, None, node.pins - 1);
                self.flying.remove(slot);
                self.flying_by_band[node.lane.band() as usize] -= 1;
                tallies[node.key.stage.index()].add(1);
                self.settled += 1;
            } else {
                others = true;
            }
        }
        if others {
            held.iter().for_each(|&slot| self.settle_input(slot));
        }
        self.let_go(held);
    }

    /// Makes [`dependents`](Self::dependents) complete, for an unfinished task and all above it.
    pub(super) fn link_planned(&mut self) {
        while let Some((index, _)) = self.groups.open.iter().next() {
            self.dissolve(GroupId::new(index));
        }
    }

    /// Gives each unfinished member pins and links of its own.
    pub(super) fn dissolve(&mut self, id: GroupId) {
        let (held, site) = (self.groups.open.remove(id.index()).held, self.site.clone());
        for &slot in &held {
            let node = &mut self.nodes[slot.index()];
            let is_member = node.group.take_if(|group| *group == id).is_some();
            node.quiet &= !is_member;
            if node.life == Life::Flying && site.board.watch(slot, Flags::empty()).is(State::Done) {
                // Its readers may have been seen to finish, and then nothing else leads to it.
                self.unannounced.push(slot);
            }
            if !is_member {
                continue;
            }
            let stage = self.key(slot).stage.index();
            for (index, input) in site.board.inputs(slot, stage).enumerate() {
                let Some(input) = input else { continue };
                self.pin(input);
                match self.node(input).life {
                    Life::Flying => site.board.link(input, (slot, stage), index),
                    Life::Failed => drop(self.doomed.insert(slot, self.failures[&input].clone())),
                    Life::Done | Life::Gone => {}
                }
            }
        }
        self.let_go(held);
    }

    fn let_go(&mut self, mut held: Vec<SlotId>) {
        self.unpin_all(&held, false);
        held.clear();
        self.groups.spare.push(held);
    }

    /// Moves the planned tasks that have waited too long to their requests' own lanes. One may lie
    /// in the leg of a worker that has stopped, or behind a stream of later requests.
    pub(super) fn hurry_overdue(&mut self) {
        for slot in self.flying.iter().collect::<Vec<_>>() {
            let node = self.node(slot);
            let due = node.patience == 1;
            node.patience = node.patience.saturating_sub(1);
            if due {
                let (group, lane) = (node.group, node.lane);
                group.into_iter().for_each(|group| self.dissolve(group));
                self.board().set_lane(slot, lane, self.now);
            }
        }
    }
}
