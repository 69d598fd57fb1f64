//! One world's tasks that wait to be loaded, and the calls to its store for them.
//!
//! A call needs no room on the board. So a task can be given up while its call goes on, and the
//! answer is then dropped.

use std::time::Duration;

use chunkboard_board::{Band, SlotId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::policy::load_pace::LoadPace;
use crate::table::demand::Table;
use crate::table::tasks::TaskState;
use crate::types::ids::EpochId;

pub struct Loads {
    epoch: EpochId,
    /// Tasks for which no call has been made, oldest first. Some may have been cancelled.
    reserved: Vec<SlotId>,
    /// The id of each loading task's call, and when that was made.
    loading: FxHashMap<SlotId, (u64, Duration)>,
    /// Calls that have not been answered, and the most at a time, but for immediate ones.
    pub calls: usize,
    most_calls: usize,
    pub pace: LoadPace,
    /// Whether a call has been answered since this was last cleared.
    pub has_answered: bool,
    /// Until when it is given no more loads, since slow stores have their share of the board.
    pub rests_until: Option<Duration>,
}

impl Loads {
    pub fn new(epoch: EpochId, loaders: usize) -> Self {
        Self {
            epoch,
            reserved: Vec::new(),
            loading: FxHashMap::default(),
            calls: 0,
            most_calls: 2 * loaders + 14,
            pace: LoadPace::new(loaders),
            has_answered: false,
            rests_until: None,
        }
    }

    pub fn reserve(&mut self, slot: SlotId) {
        self.reserved.push(slot);
    }

    /// The tasks for which no call has been made, most urgent first.
    pub fn reserved(&mut self, table: &Table) -> Vec<SlotId> {
        let mut seen = FxHashSet::default();
        self.reserved.retain(|&slot| {
            let node = table.tasks.in_state(slot, TaskState::Reserved);
            node.is_some_and(|node| node.key.epoch == self.epoch) && seen.insert(slot)
        });
        self.reserved.sort_by_key(|slot| table.tasks.nodes[slot.index()].lane);
        self.reserved.clone()
    }

    pub fn may_call(&self, band: Band) -> bool {
        self.calls < self.most_calls * if band == Band::Immediate { 2 } else { 1 }
    }

    pub fn call(&mut self, table: &mut Table, slot: SlotId, id: u64, now: Duration) {
        if self.calls == 0 {
            self.pace.first_called(now);
        }
        self.calls += 1;
        self.loading.insert(slot, (id, now));
        table.tasks.node(slot).state = TaskState::Loading;
    }

    /// Whether the task that a call was made for still waits for it.
    pub fn awaits(&self, slot: SlotId, id: u64) -> bool {
        self.loading.get(&slot).is_some_and(|&(call, _)| call == id)
    }

    /// Notes that a call has been answered, and returns whether its task still waits for that.
    pub fn answered(&mut self, slot: SlotId, id: u64, now: Duration) -> bool {
        self.calls -= 1;
        self.has_answered = true;
        let silence = self.pace.answered(now);
        let awaited = self.awaits(slot, id).then(|| self.loading.remove(&slot)).flatten();
        self.pace.delay = awaited.map_or(silence.max(self.pace.delay), |(_, called)| now - called);
        awaited.is_some()
    }

    /// Takes its tasks off the board. No more are admitted until the store has answered.
    pub fn give_up(&mut self, table: &mut Table) {
        let mut slots = self.reserved(table);
        slots.extend(self.loading.drain().map(|(slot, _)| slot));
        slots.into_iter().for_each(|slot| table.give_up(slot));
        self.pace.bar();
    }
}
