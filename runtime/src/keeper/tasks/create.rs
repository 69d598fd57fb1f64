//! Giving new tasks their slots and records.

use chunkboard_board::{Lane, SlotId};

use super::{Holding, Key, Life, Node, Tasks};

/// New tasks, in runs of one stage that lie in one line from west to east.
#[derive(Default)]
pub(in crate::keeper) struct Created {
    pub slots: Vec<SlotId>,
    /// The last key of each run, and its length.
    pub runs: Vec<(Key, usize)>,
}

impl Created {
    pub(super) fn clear(&mut self) {
        self.slots.clear();
        self.runs.clear();
    }
}

impl Node {
    /// An unfinished task, with its own pin and its creator's.
    #[inline]
    pub(super) fn new(key: Key, lane: Lane, batch: u8) -> Self {
        Self {
            key,
            holding: Holding::default(),
            pins: 2,
            wants: None,
            group: None,
            has_unlinked: false,
            quiet: false,
            patience: 0,
            life: Life::Flying,
            lane,
            seen_in: batch,
            entry: None,
            superseded: false,
            transient: false,
            queued: false,
            reused: false,
        }
    }
}

impl Tasks {
    /// Adds a run of `count` tasks to the [created](Self::created), each like `node` but at `last`.
    /// The caller puts them in their places, in the index and on the board.
    #[inline(always)]
    pub(super) fn create(&mut self, last: Key, count: usize, node: &Node) {
        if self.space.spare_slots() < count {
            self.evict_for_slots(count);
        }
        let before = self.created.slots.len();
        self.space.take_slots(count, &mut self.created.slots);
        self.created.runs.push((last, count));
        let touched = self.space.usage().1.slots;
        if self.nodes.len() < touched {
            self.nodes.resize(touched, Node { life: Life::Gone, ..*node });
            self.flying.grow(touched);
        }
        for &slot in &self.created.slots[before..] {
            let old = &mut self.nodes[slot.index()];
            let queued = old.queued;
            *old = *node;
            (old.key, old.queued) = (last, queued);
            self.flying.insert(slot);
        }
        self.flying_by_band[node.lane.band() as usize] += count;
        self.pinned.slots += count;
        if self.space.charges(last.stage) {
            for index in before..before + count {
                if !self.space.has_bytes(last.stage) {
                    self.evict_for_bytes(last.stage);
                }
                let holding = self.space.hold(last.stage);
                self.nodes[self.created.slots[index].index()].holding = holding;
                self.pinned.bytes += holding.charge();
            }
        }
    }
}
