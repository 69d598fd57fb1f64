//! Where everything lies in the mapping, as offsets.
//!
//! ```text
//! header | bell | sleeper sets | queues | claim order | worker records | slots | faults | extents
//! ```

use std::ops::Range;

use crate::{Lane, SlotId, WorkerId};

/// Changes whenever the meaning of any offset or word does.
pub const LAYOUT_VERSION: u64 = 4;
const MAGIC: u64 = u64::from_le_bytes(*b"chunkbrd");

/// Words that different cores write lie this far apart: x86 fetches cache lines in pairs.
const LINE: usize = 128;

// Within a slot. The status and the first counter word share a line: they change together.
const SLOT_COUNTER: usize = 8;
pub(crate) const SLOT_EXTENT: usize = 16;
pub(crate) const SLOT_SEED: usize = 24;
pub(crate) const SLOT_POSITION: usize = 32;
pub(crate) const SLOT_READY_AT: usize = 44;
/// A small output starts on the status word's line too, so reading an input is one cache miss.
const SLOT_INLINE: usize = 48;
pub(crate) const FAULT_BYTES: usize = 256;

// Within a worker's record. The keeper and wakers write the first line, the worker the rest.
pub(crate) const WORKER_FUTEX: usize = 0;
pub(crate) const WORKER_ROLE: usize = 4;
pub(crate) const WORKER_ACTIVITY: usize = LINE;
pub(crate) const WORKER_JOURNAL_HEAD: usize = LINE + 8;
pub(crate) const WORKER_JOURNAL: usize = 2 * LINE;

/// The edges of one stage's tasks.
#[derive(Clone, Copy, Debug)]
pub struct StageShape {
    /// Tasks that each reads.
    pub inputs: usize,
    /// Tasks that may read each.
    pub dependents: usize,
}

/// What a layout is computed from.
#[derive(Clone, Debug)]
pub struct Shape {
    /// The stages, by number.
    pub stages: Vec<StageShape>,
    /// By stage and input, the edges of that input in which a task is listed as its dependent: the
    /// input's own inputs come first. One reading task at a time has each. If there are several,
    /// the reader's layer chooses.
    pub places: Vec<Vec<Range<usize>>>,
    /// How many tasks fit.
    pub slots: usize,
    /// How many workers.
    pub workers: usize,
    /// Room in each slot for an output too small to deserve pages of its own.
    pub inline_bytes: usize,
    /// Room for all other outputs.
    pub extent_bytes: usize,
    /// Room in each worker's record that the protocol leaves to its user.
    pub annex_bytes: usize,
    /// Entries in each worker's journal; a power of two.
    pub journal: usize,
    /// Entries in the claim order; a power of two.
    pub order: usize,
    /// Each queue word summarises 2 to this power below it: 5, or less in models.
    pub fan_bits: u32,
}

/// The offsets for one [`Shape`].
#[derive(Clone, Debug)]
pub struct Layout {
    pub(crate) shape: Shape,
    pub(crate) bell: usize,
    sleepers: usize,
    pub(crate) root: usize,
    queues: usize,
    lane_bytes: usize,
    /// The start of each level of a lane's queue, leaves first.
    pub(crate) levels: Vec<usize>,
    pub(crate) order_head: usize,
    pub(crate) order_tail: usize,
    order: usize,
    workers: usize,
    worker_bytes: usize,
    slots: usize,
    slot_bytes: usize,
    more_counters: usize,
    first_edge: usize,
    faults: usize,
    extents: usize,
}

impl Layout {
    /// The alignment of an inline output.
    pub const INLINE_ALIGN: usize = 16;

    /// # Panics
    /// If the shape passes a limit of the status word or of an edge.
    pub fn new(shape: Shape) -> Self {
        assert!((1..=SlotId::LIMIT).contains(&shape.slots) && shape.workers <= WorkerId::LIMIT);
        assert!(shape.journal.is_power_of_two() && shape.order.is_power_of_two());
        assert!(shape.stages.len() <= 256);
        assert!(shape.places.iter().map(Vec::len).eq(shape.stages.iter().map(|it| it.inputs)));
        let most = |of: fn(&StageShape) -> usize| shape.stages.iter().map(of).max().unwrap_or(0);
        assert!(most(|stage| stage.inputs) <= crate::slot::MAX_INPUTS);

        let (mut levels, mut lane_bytes, mut below) = (Vec::new(), 0, shape.slots);
        while levels.is_empty() || below > 1 {
            below = below.div_ceil(1 << shape.fan_bits);
            levels.push(lane_bytes);
            lane_bytes += (8 * below).next_multiple_of(LINE);
        }

        // The same for every stage: a slow finisher may read a reused slot as its old stage.
        let edges = most(|stage| stage.inputs + stage.dependents);
        let first_edge = (SLOT_INLINE + shape.inline_bytes).next_multiple_of(8);
        let more_counters = (first_edge + 4 * edges).next_multiple_of(8);
        let counters_end = more_counters + 8 * (most(|stage| stage.inputs).saturating_sub(1) / 64);
        let slot_bytes = counters_end.next_multiple_of(64);
        let worker_bytes = (WORKER_JOURNAL + 4 * shape.journal).next_multiple_of(LINE)
            + shape.annex_bytes.next_multiple_of(LINE);

        let mut end = LINE;
        let mut place = |bytes: usize, align: usize| {
            let start = end.next_multiple_of(align);
            end = start + bytes;
            start
        };
        Self {
            bell: place(4, LINE),
            sleepers: place(2 * WorkerId::LIMIT / 8, LINE),
            root: place(8, LINE),
            queues: place(Lane::COUNT * lane_bytes, LINE),
            order_head: place(8, LINE),
            order_tail: place(8, LINE),
            order: place(4 * shape.order, LINE),
            workers: place(shape.workers * worker_bytes, LINE),
            slots: place(shape.slots * slot_bytes, LINE),
            faults: place(shape.slots * FAULT_BYTES, LINE),
            extents: place(shape.extent_bytes, crate::page_size()),
            shape,
            lane_bytes,
            levels,
            worker_bytes,
            slot_bytes,
            more_counters,
            first_edge,
        }
    }

    /// The size of the mapping.
    pub fn mapping_bytes(&self) -> usize {
        (self.extents + self.shape.extent_bytes).next_multiple_of(crate::page_size())
    }

    /// What it was computed from.
    #[inline]
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The edges of a stage that a status word names. A word that names no stage has none.
    #[inline]
    pub(crate) fn stage(&self, stage: usize) -> StageShape {
        self.shape.stages.get(stage).copied().unwrap_or(StageShape { inputs: 0, dependents: 0 })
    }

    /// Whether a slot that was read from the board exists.
    #[inline]
    pub fn has(&self, slot: SlotId) -> bool {
        slot.index() < self.shape.slots
    }

    /// The most that one more slot adds to resident memory, its queue bits included.
    pub fn bytes_per_slot(&self) -> usize {
        self.slot_bytes + FAULT_BYTES + 9
    }

    /// Where the extents start.
    pub fn extents(&self) -> usize {
        self.extents
    }

    /// Where a slot's inline output lies.
    #[inline]
    pub fn inline(&self, slot: SlotId) -> usize {
        self.slot(slot) + SLOT_INLINE
    }

    /// Where a worker's annex lies.
    #[inline]
    pub fn annex(&self, worker: WorkerId) -> usize {
        self.worker(worker) + (WORKER_JOURNAL + 4 * self.shape.journal).next_multiple_of(LINE)
    }

    pub(crate) fn header(&self, fingerprint: u64) -> [(usize, u64); 4] {
        [(0, MAGIC), (8, LAYOUT_VERSION), (16, fingerprint), (24, self.mapping_bytes() as u64)]
    }

    /// A slot's record, which starts with its status word.
    #[inline]
    pub fn slot(&self, slot: SlotId) -> usize {
        self.slots + slot.index() * self.slot_bytes
    }

    /// The record of the slot `ahead` places on, which may lie past the last. Neighbours in a line
    /// are given neighbouring slots where there are any, so it is worth fetching early.
    #[inline]
    pub(crate) fn slot_after(&self, slot: SlotId, ahead: usize) -> usize {
        self.slot(slot) + ahead * self.slot_bytes
    }

    /// The most words that a dependency counter has.
    #[inline]
    pub(crate) fn counter_words(&self) -> usize {
        1 + (self.slot_bytes - self.more_counters) / 8
    }

    /// One word of a slot's dependency counter.
    #[inline]
    pub fn counter(&self, slot: SlotId, word: usize) -> usize {
        self.slot(slot) + if word == 0 { SLOT_COUNTER } else { self.more_counters + 8 * (word - 1) }
    }

    /// A slot's edges: its stage's inputs, then its dependents.
    #[inline]
    pub(crate) fn edge(&self, slot: SlotId, index: usize) -> usize {
        self.slot(slot) + self.first_edge + 4 * index
    }

    /// Where `input` lists the task of `stage` whose input number `index` it is.
    #[inline]
    pub(crate) fn link(
        &self,
        input: SlotId,
        (stage, index): (usize, usize),
        layer: impl FnOnce() -> i32,
    ) -> usize {
        let places = &self.shape.places[stage][index];
        let nth = if places.len() > 1 { layer().rem_euclid(places.len() as i32) } else { 0 };
        self.edge(input, places.start + nth as usize)
    }

    #[inline]
    pub(crate) fn order(&self, entry: u64) -> usize {
        self.order + 4 * (entry as usize & (self.shape.order - 1))
    }

    pub(crate) fn fault(&self, slot: SlotId) -> usize {
        self.faults + slot.index() * FAULT_BYTES
    }

    #[inline]
    pub(crate) fn worker(&self, worker: WorkerId) -> usize {
        self.workers + worker.index() * self.worker_bytes
    }

    #[inline]
    pub(crate) fn queue(&self, lane: Lane, level: usize, word: usize) -> usize {
        self.queues + lane.index() * self.lane_bytes + self.levels[level] + 8 * word
    }

    /// Level 0 of [`queue`](Self::queue).
    #[inline]
    pub(crate) fn leaf(&self, lane: Lane, word: usize) -> usize {
        self.queues + lane.index() * self.lane_bytes + 8 * word
    }

    #[inline]
    pub(crate) fn sleepers(&self, set: usize, word: usize) -> usize {
        self.sleepers + 8 * (2 * word + set)
    }
}
