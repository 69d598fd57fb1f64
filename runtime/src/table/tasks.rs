//! The record of each task on the board, and the room that it takes.
//!
//! A *pin* keeps a slot from being freed. Batches pin the tasks that they need, and each delivered
//! chunk pins its own. An ended task with no pin is cache, if it is still in the index. A task that
//! has been taken out of the index is *hidden*: those who hold it keep it, and nobody else finds it.
#![allow(unsafe_code)]

use std::sync::Arc;

use chunkboard_board::{Band, Board, Lane, Mapping, SlotId};
use chunkboard_stepper::StageId;
use chunkboard_stepper::exec::{AnyGift, Graph, Moment};
use chunkboard_worker::{Extent, Site, Supplied};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::channel::shared::Shared;
use crate::policy::cone::Cones;
use crate::policy::departed::Departed;
use crate::policy::eviction::{EvictionOrder, List};
use crate::policy::sizing::{Room, Sizing};
use crate::table::behind::Behind;
use crate::table::index::Index;
use crate::table::slot_set::SlotSet;
use crate::table::space::{Holding, Space};
use crate::types::error::Failure;
use crate::types::ids::{EpochId, Key};
use crate::types::places::PlaceSet;
use crate::types::probe;

/// Slots are evicted this many at a time, so that new neighbours get neighbouring slots.
const SLOT_BATCH: usize = 64;

/// How far a task has come, as far as the keeper has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TaskState {
    /// For a worker to run.
    Generating,
    /// For a store or an edit to supply, which has not been asked yet, or has.
    Reserved,
    Loading,
    Done,
    Failed,
    /// Cancelled, or free.
    Gone,
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub key: Key,
    pub holding: Holding,
    len: u32,
    pub pins: u32,
    pub state: TaskState,
    /// While it is unfinished, the most urgent lane of the batches that hold it.
    pub lane: Lane,
    pub is_indexed: bool,
    /// Whether it is freed with its last pin, and not cached.
    pub is_transient: bool,
    /// Whether its worker has been told that nobody wants it.
    pub is_unwanted: bool,
    /// Whether it counts in [`Behind`] while it is unfinished.
    pub is_behind_load: bool,
    /// Whether another task has taken its place, and has its strikes.
    pub is_rescued: bool,
    /// Whether it is made from its packed copy, which is then its only input.
    pub is_unpacked: bool,
    /// Whether packing it has failed. It is not tried again, since admission would wait for ever.
    pub resists_packing: bool,
}

impl Node {
    #[inline]
    pub fn is_unfinished(&self) -> bool {
        self.state < TaskState::Done
    }

    /// Whether it waits for a store or an edit to supply it.
    pub fn is_load(&self) -> bool {
        matches!(self.state, TaskState::Reserved | TaskState::Loading)
    }
}

pub struct Tasks {
    pub shared: Arc<Shared>,
    site: Arc<Site>,
    pub sizing: Sizing,
    pub nodes: Vec<Node>,
    pub index: Index,
    pub space: Space,
    pub cache: EvictionOrder,
    pub(super) cones: Arc<Cones>,
    pub(super) departed: Departed,
    /// By stage, how many outputs are not tried after one that packing did not pay for.
    pub(super) pack_rests: Vec<u8>,
    /// Whether any output has ever been packed.
    pub has_packed: bool,
    /// By stage, whether it has been in any request's cone. The others' tasks count as no readers.
    pub is_asked_for: Vec<bool>,
    pub unfinished: SlotSet,
    by_lane: [usize; Lane::COUNT],
    pub behind: Behind,
    /// The loads that are new or have been raised, since storage last looked.
    pub load_news: Vec<SlotId>,
    pub pinned: Room,
    pub failures: FxHashMap<SlotId, Failure>,
    /// The gifts that the game has taken. They are supplied empty.
    pub given: FxHashMap<EpochId, PlaceSet>,
}

impl Tasks {
    pub fn new(shared: Arc<Shared>, sizing: Sizing, cones: Arc<Cones>) -> Self {
        let site = shared.site().clone();
        Self {
            nodes: Vec::new(),
            index: Index::new(site.pipeline.graph().stages().len()),
            space: Space::new(&site, &sizing),
            cache: EvictionOrder::default(),
            cones,
            departed: Departed::new(sizing.total.slots),
            pack_rests: vec![0; site.pipeline.graph().stages().len()],
            has_packed: false,
            is_asked_for: vec![false; site.pipeline.graph().stages().len()],
            unfinished: SlotSet::default(),
            by_lane: [0; _],
            behind: Behind::default(),
            load_news: Vec::new(),
            pinned: Room::default(),
            failures: FxHashMap::default(),
            given: FxHashMap::default(),
            shared,
            site,
            sizing,
        }
    }

    #[inline]
    pub fn board(&self) -> &Board<Mapping> {
        &self.site.board
    }

    #[inline]
    pub fn graph(&self) -> &Graph {
        self.site.pipeline.graph()
    }

    /// The record of a slot that has been used.
    #[inline]
    pub fn node(&mut self, slot: SlotId) -> &mut Node {
        &mut self.nodes[slot.index()]
    }

    /// The record of any slot, if its task is in `state`.
    #[inline]
    pub fn in_state(&self, slot: SlotId, state: TaskState) -> Option<&Node> {
        self.nodes.get(slot.index()).filter(|node| node.state == state)
    }

    /// The unfinished tasks of `lane`'s band, up to that lane.
    pub fn unfinished_up_to(&self, lane: Lane) -> usize {
        self.by_lane[Lane::new(lane.band(), 0).index()..=lane.index()].iter().sum()
    }

    pub fn unfinished_in(&self, band: Band) -> usize {
        self.unfinished_up_to(Lane::last_of(band))
    }

    /// Whether work in `band` may pin so much more.
    pub fn fits(&self, more: Room, band: Band) -> bool {
        let lent = Room { slots: 0, bytes: self.space.lent };
        (self.pinned + more + lent).within(self.sizing.ceilings[band as usize])
    }

    /// Whether one chunk may pin so much more though it does not fit, since values have turned out so
    /// much larger than declared that it never will.
    pub fn must_overdraw(&self, more: Room) -> bool {
        self.space.has_overshot
            && self.unfinished.len() == 0
            && self.pinned.bytes <= self.sizing.total.bytes / 2
            && self.pinned.slots + more.slots <= self.sizing.total.slots
    }

    /// Finds addresses for so many new tasks of each stage, and spares the tasks that they `read`.
    /// Returns false if the gaps between those and the pinned ones are too narrow.
    pub fn provide(&mut self, counts: &[usize], read: &[SlotId]) -> bool {
        let is_provided = |space: &mut Space| {
            counts.iter().enumerate().all(|(stage, &it)| space.provide(StageId::new(stage), it))
        };
        if !is_provided(&mut self.space) {
            probe::reached("addresses have run out");
            read.iter().for_each(|&slot| _ = self.pin(slot));
            let mut has_hope = true;
            while has_hope && !is_provided(&mut self.space) {
                let surplus = self.space.surplus(counts);
                if surplus > self.site.setup.extent_bytes / 16 || !self.evict_one(true) {
                    self.give_up_surplus(counts);
                    has_hope = surplus > 0;
                }
            }
            read.iter().for_each(|&slot| self.unpin(slot));
            if !has_hope {
                return false;
            }
        }
        // Short of memory to commit, the pool cannot go on; that is reported like any breakdown.
        self.board().memory().commit(self.space.end).unwrap_or_else(|error| panic!("{error}"));
        true
    }

    /// Empties the cache and frees every address that it can, so that no gap is left but between
    /// pinned tasks.
    #[cold]
    pub fn clear_out(&mut self) {
        while self.evict_one(true) {}
        self.give_up_surplus(&vec![0; self.space.classes()]);
    }

    fn give_up_surplus(&mut self, keep: &[usize]) {
        // SAFETY: the extents are free: their last tasks have ended, and had no pin left.
        self.space
            .give_up_surplus(keep, |pages| unsafe { self.site.board.memory().discard(pages) });
    }

    /// Appends `count` free slots to `slots`. They must [fit](Self::fits).
    pub fn take_slots(&mut self, count: usize, slots: &mut Vec<SlotId>) {
        if self.space.spare_slots() < count {
            let batch = SLOT_BATCH.min(self.cache.len() / 16).max(count);
            while self.space.spare_slots() < batch && self.evict_one(false) {}
            assert!(self.space.spare_slots() >= count, "every slot is pinned");
        }
        self.space.take_slots(count, slots);
    }

    /// Enters a task in a slot just taken, with one pin. Returns the offset of its output.
    #[inline(always)]
    pub fn create(&mut self, slot: SlotId, key: Key, lane: Lane, state: TaskState) -> usize {
        let mut holding = Holding::default();
        let class = self.space.class_of(key);
        if self.space.charges(class) {
            while !self.space.has_bytes(class) && self.give_way() {}
            assert!(
                self.space.has_bytes(class) || self.space.has_overshot,
                "pinned tasks are over the budget"
            );
            holding = self.space.hold(class);
        }
        if self.departed.has_evicted() && self.departed.comes_back(key) {
            self.shared.tallies.remade.add(1);
        }
        let node = Node {
            key,
            holding,
            len: 0,
            pins: 1,
            state,
            lane,
            is_indexed: true,
            is_transient: false,
            is_unwanted: false,
            is_behind_load: false,
            is_rescued: false,
            is_unpacked: false,
            resists_packing: false,
        };
        if self.nodes.len() <= slot.index() {
            let touched = self.space.usage().1.slots;
            let free = Node { state: TaskState::Gone, pins: 0, is_indexed: false, ..node };
            self.nodes.resize(touched, free);
            self.unfinished.grow(touched);
            self.cache.grow(touched);
        }
        self.nodes[slot.index()] = node;
        self.index.insert(key, slot);
        self.unfinished.insert(slot);
        self.by_lane[lane.index()] += 1;
        self.pinned.slots += 1;
        self.pinned.bytes += holding.charge();
        self.space.start(self.site.board.layout(), slot, class, holding)
    }

    /// Counts a task that has just been created as behind a load.
    pub fn put_behind_load(&mut self, slot: SlotId) {
        let node = &mut self.nodes[slot.index()];
        node.is_behind_load = true;
        self.behind.count(
            node.key.epoch,
            node.lane.band(),
            node.is_load(),
            node.holding.charge(),
            1,
        );
    }

    /// Where a task's output lies, by the keeper's own account.
    #[inline]
    pub fn extent(&self, slot: SlotId) -> Extent {
        let node = &self.nodes[slot.index()];
        let start = self.space.start(
            self.board().layout(),
            slot,
            self.space.class_of(node.key),
            node.holding,
        );
        Extent { start, len: node.len as usize }
    }

    #[inline(always)]
    pub fn pin(&mut self, slot: SlotId) -> &mut Node {
        let node = &mut self.nodes[slot.index()];
        node.pins += 1;
        if node.pins == 1 {
            self.cache.remove(slot);
            self.pinned.slots += 1;
            self.pinned.bytes += node.holding.charge();
        }
        node
    }

    /// The last pin may only go once the task has ended.
    #[inline(always)]
    pub fn unpin(&mut self, slot: SlotId) {
        let node = &mut self.nodes[slot.index()];
        node.pins -= 1;
        if node.pins == 0 {
            assert!(!node.is_unfinished(), "nothing holds an unfinished task");
            self.pinned.slots -= 1;
            self.pinned.bytes -= node.holding.charge();
            let is_cached = node.is_indexed
                && !node.is_transient
                && !self.site.pipeline.graph()[node.key.stage].unshared;
            if is_cached { self.cache.push(slot, List::Fresh) } else { self.free(slot) }
        }
    }

    /// Takes back a delivered chunk's pin.
    #[inline]
    pub fn give_back(&mut self, slot: SlotId) {
        let Node { key, is_indexed, .. } = self.nodes[slot.index()];
        // If it is hidden, it has been forgotten or edited since.
        if is_indexed && self.taken_at(slot).is_some() && !probe::planted("gift-given-twice") {
            self.given.entry(key.epoch).or_default().set(key.place(), true);
            self.departed.add(key, true, None);
            self.hide(slot);
        }
        self.unpin(slot);
    }

    /// When the game took a finished task's output, if that is a gift and it has.
    #[inline]
    pub fn taken_at(&self, slot: SlotId) -> Option<Moment> {
        let node = self.in_state(slot, TaskState::Done)?;
        // SAFETY: the task is Done, and only the keeper evicts.
        let payload = || unsafe { self.site.published(slot, self.extent(slot)) };
        self.graph()[node.key.stage].is_gift.then(payload).and_then(AnyGift::taken_at)
    }

    /// Whether a task that is being delivered is a gift which nobody else holds or has taken.
    #[inline]
    pub fn is_unseen_gift(&self, slot: SlotId) -> bool {
        self.is_untaken_gift(slot) && self.nodes[slot.index()].pins == 1
    }

    #[inline]
    pub fn is_untaken_gift(&self, slot: SlotId) -> bool {
        self.graph()[self.nodes[slot.index()].key.stage].is_gift && self.taken_at(slot).is_none()
    }

    #[inline]
    pub fn is_given(&self, key: Key) -> bool {
        !self.given.is_empty()
            && self.given.get(&key.epoch).is_some_and(|it| it.contains(key.place()))
    }

    /// Changes an unfinished task's lane in the record alone.
    #[inline]
    pub fn note_lane(&mut self, slot: SlotId, lane: Lane) {
        let node = &mut self.nodes[slot.index()];
        let old = std::mem::replace(&mut node.lane, lane);
        self.by_lane[old.index()] -= 1;
        self.by_lane[lane.index()] += 1;
        if node.is_behind_load && lane.band() != old.band() {
            self.behind.count(
                node.key.epoch,
                lane.band(),
                node.is_load(),
                node.holding.charge(),
                1,
            );
            self.behind.count(
                node.key.epoch,
                old.band(),
                node.is_load(),
                node.holding.charge(),
                -1,
            );
            self.load_news.extend((node.is_load() && lane < old).then_some(slot));
        }
    }

    /// Notes that a task has ended, having written up to `len` bytes. Nobody may write it any more.
    #[inline(always)]
    pub fn end(&mut self, slot: SlotId, state: TaskState, len: usize) {
        let node = &mut self.nodes[slot.index()];
        if node.is_behind_load {
            self.behind.count(
                node.key.epoch,
                node.lane.band(),
                node.is_load(),
                node.holding.charge(),
                -1,
            );
        }
        node.state = state;
        let class = self.space.class_of(node.key);
        self.unfinished.remove(slot);
        self.by_lane[node.lane.index()] -= 1;
        if state == TaskState::Done {
            node.len = len as u32;
            self.pinned.bytes -= node.holding.charge();
            self.space.shrink(class, &mut node.holding, len);
            self.pinned.bytes += node.holding.charge();
            if node.holding.charge() > 0 && self.site.pipeline.graph()[node.key.stage].unshared {
                self.departed.add(node.key, true, None);
            }
        } else {
            self.space.touch(class, node.holding, len);
        }
    }

    /// Writes and publishes the output of a task that is reserved, loading or hosted.
    pub fn supply(&mut self, slot: SlotId, output: Supplied<'_>, len: usize, now: u32) {
        let node = self.nodes[slot.index()];
        assert!(node.is_load() || self.graph()[node.key.stage].is_hosted);
        let (stage, start) = (node.key.stage.index(), self.extent(slot).start);
        // SAFETY: this is the keeper, who has reserved the slot and not yet supplied it.
        unsafe { self.site.put(slot, stage, start, output) };
        self.board().supply(slot, stage, len, now);
    }

    /// Takes a task out of the index.
    pub fn hide(&mut self, slot: SlotId) {
        let node = &mut self.nodes[slot.index()];
        if node.is_indexed && node.pins == 0 {
            self.cache.remove(slot);
            self.free(slot);
        } else if std::mem::take(&mut node.is_indexed) {
            self.index.remove(node.key);
        }
    }

    /// Hides every task of some epochs for which nothing will be asked again.
    pub fn hide_epochs(&mut self, epochs: &FxHashSet<EpochId>) {
        epochs.iter().for_each(|epoch| drop(self.given.remove(epoch)));
        for index in 0..self.nodes.len() {
            if self.nodes[index].is_indexed && epochs.contains(&self.nodes[index].key.epoch) {
                self.hide(SlotId::new(index));
            }
        }
    }

    /// Gives up to `bytes` of the budget to what is kept beside the board, and shrinks the cache to
    /// match. Only edits behind a broken store come to over half, and must leave other worlds the rest.
    pub fn lend(&mut self, bytes: usize) {
        self.space.lent = bytes.min(self.sizing.slack.bytes / 2);
        while self.space.is_overdrawn() && self.give_way() {}
    }

    /// What a finished task of `stage` is likely to take.
    pub fn typical(&self, stage: StageId) -> usize {
        self.space.typical(stage)
    }

    pub fn publish_gauges(&self) {
        let (tallies, (used, resident)) = (&self.shared.tallies, self.space.usage());
        let bytes = (resident.bytes + resident.slots * self.sizing.slot_bytes) as u64;
        tallies.outstanding_tasks.set(self.unfinished.len() as u64);
        tallies.pinned_slots.set(self.pinned.slots as u64);
        tallies.used_slots.set(used as u64);
        tallies.used_bytes.set(bytes);
        tallies.peak_bytes.set(bytes.max(tallies.peak_bytes.get()));
    }

    /// Evicts a task, or gives a free extent's pages back. Returns false if it can do neither.
    #[cold]
    fn give_way(&mut self) -> bool {
        if !self.space.is_hoarding() && self.evict_unspared(true) {
            return true;
        }
        let Some(pages) = self.space.cool() else { return self.evict_one(true) };
        // SAFETY: the extent is free: its last task has ended, and had no pin left.
        unsafe { self.board().memory().discard(pages) };
        true
    }

    pub(super) fn evict_one(&mut self, needs_bytes: bool) -> bool {
        self.evict_unspared(needs_bytes) || {
            let spared = self.cache.oldest(List::Bulky).or(self.cache.oldest(List::Spared));
            spared.inspect(|&slot| self.evict(slot, true)).is_some()
        }
    }

    /// Judges outputs until it has found one to evict.
    pub(super) fn evict_unspared(&mut self, needs_bytes: bool) -> bool {
        while let Some(slot) = self.cache.next_fresh() {
            if self.judge(slot, needs_bytes) {
                return true;
            }
        }
        false
    }

    /// Spares a fresh output, or evicts it and returns true.
    pub(super) fn judge(&mut self, slot: SlotId, needs_bytes: bool) -> bool {
        let Node { key, holding, state, resists_packing, .. } = self.nodes[slot.index()];
        // What lies in its slot frees no bytes, and is too cheap to be worth the look.
        let deserves_sparing =
            if holding.charge() == 0 { needs_bytes } else { self.has_reader_to_come(key) };
        if !deserves_sparing {
            self.evict(slot, false);
            return true;
        }
        let is_bulky = state == TaskState::Done
            && !key.is_packed()
            && !resists_packing
            && holding.charge() >= self.site.setup.pack_from
            && self.space.charges(self.space.class_of(key.packed()));
        let rest = &mut self.pack_rests[key.stage.index()];
        let list = if is_bulky && *rest == 0 { List::Bulky } else { List::Spared };
        *rest = rest.saturating_sub(is_bulky.into());
        self.cache.move_to(slot, list);
        false
    }

    pub(super) fn has_reader_to_come(&mut self, key: Key) -> bool {
        let Self { index, cones, departed, is_asked_for, .. } = self;
        let is_to_come = |reader: Key| index.get(reader).is_none() && !departed.is_settled(reader);
        cones.likely_readers(key, is_asked_for).any(is_to_come)
    }

    /// A finished output's other copy: the packed one, or the one that is not.
    pub(super) fn twin(&mut self, key: Key) -> Option<SlotId> {
        let twin = if key.is_packed() { Key { copy: 0, ..key } } else { key.packed() };
        self.has_packed.then(|| self.index.get(twin)).flatten()
    }

    /// Drops a cached output. Unless it `was_spared`, its packed copy is no more use either.
    pub(super) fn evict(&mut self, slot: SlotId, was_spared: bool) {
        let Node { key, holding, .. } = self.nodes[slot.index()];
        self.hide(slot);
        match self.twin(key) {
            Some(_) if was_spared || key.is_packed() => return self.departed.add(key, true, None),
            Some(packed) => self.hide(packed),
            None => {}
        }
        self.departed.add(key, !was_spared, Some(self.sizing.slot_bytes + holding.resident()));
        self.shared.tallies.evictions.add(1);
    }

    /// Drops the base of a patched stage as soon as all that reads it has been made, so that the chunk
    /// is not kept twice.
    #[inline]
    pub fn drop_if_replaced(&mut self, slot: SlotId) {
        let Node { key, pins, is_indexed, state, .. } = self.nodes[slot.index()];
        if self.cones.is_replaced[key.stage.index()]
            && pins == 0
            && is_indexed
            && state == TaskState::Done
            && !key.is_packed()
            && self
                .cones
                .reading_tasks(key)
                .all(|reader| self.index.get(reader).is_some() || self.departed.is_settled(reader))
        {
            probe::reached("a base is dropped for its patched chunk");
            self.hide(slot);
            self.twin(key).inspect(|&packed| self.hide(packed));
            self.departed.add(key, true, None);
        }
    }

    /// Warns if most of the latest tasks were only run because their outputs had been evicted.
    pub fn judge_budget(&mut self, finished: u64) {
        let Some(shortfall) = self.departed.judge(finished).filter(|&it| it > 0) else { return };
        let (budget, advised) = (self.shared.budget as u64, &self.shared.tallies.advised_bytes);
        // What would have kept the average output, and some more for the others.
        let enough = (budget + shortfall + shortfall / 4).next_multiple_of(budget.div_ceil(8));
        if enough > advised.get() {
            advised.set(enough);
            let (budget, enough) = (budget.div_ceil(1 << 20), enough.div_ceil(1 << 20));
            tracing::warn!(
                "most tasks are making evicted outputs again: the memory budget of {budget} MiB is too small for this load, and {enough} MiB would do"
            );
        }
    }

    /// Frees a task that has ended and has no pin.
    #[inline(always)]
    fn free(&mut self, slot: SlotId) {
        let node = &mut self.nodes[slot.index()];
        if std::mem::take(&mut node.is_indexed) {
            self.index.remove(node.key);
        }
        self.space.free(slot, self.space.class_of(node.key), node.holding);
        if std::mem::replace(&mut node.state, TaskState::Gone) == TaskState::Failed {
            self.failures.remove(&slot);
        }
        // SAFETY: the task has ended, so nobody writes it, and every reader holds a pin.
        if let Some(value) = unsafe { self.site.take_value(slot) } {
            self.shared.guard("a value's destructor", || drop(value));
        }
    }
}
