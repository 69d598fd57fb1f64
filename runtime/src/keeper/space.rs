//! The one allocator: slots, extents and the bytes charged for them.
//!
//! Each stage has a pool of extents of its declared size. An unfinished task is charged all of
//! that; a finished one, and a free extent, only the pages ever touched. Free extents stay mapped
//! and are reused warmest first, because a fresh page costs twenty times a warm one.

use std::ops::Range;

use chunkboard_board::{PAGE, SlotId};
use chunkboard_stepper::StageId;
use chunkboard_worker::{Plan, Site};

use super::bitset::SlotSet;
use crate::sizing::{Room, Sizing, max_charge};

struct Class {
    /// Zero for outputs that lie in their slot or on the heap.
    stride: usize,
    min_charge: usize,
    max_charge: usize,
    start: usize,
    /// By extent, the bytes ever touched.
    touched: Vec<usize>,
    /// Free extents that hold pages, last freed last, and those that hold none.
    warm: Vec<u32>,
    cold: Vec<u32>,
    /// A running mean of the charges of finished tasks.
    typical: Option<usize>,
}

/// What one task holds besides its slot.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Holding {
    extent: u32,
    charge: u32,
}

impl Holding {
    #[inline]
    pub fn charge(self) -> usize {
        self.charge as usize
    }
}

pub(super) struct Space {
    total: Room,
    classes: Vec<Class>,
    /// Slots below `touched_slots` that are free. They are handed out in address order, so that
    /// tasks admitted together lie together and workers meet them in that order.
    free: SlotSet,
    cursor: usize,
    touched_slots: usize,
    /// Charges of all tasks and warm extents, and of the latter alone.
    resident: usize,
    warm_bytes: usize,
}

impl Space {
    pub fn new(site: &Site, sizing: &Sizing) -> Self {
        let mut end = site.board.layout().extents();
        let classes = site.pipeline.graph().stages().iter().map(|stage| {
            let (stride, start) = (Plan::extent_stride(stage), end);
            end += stride * sizing.extents(stage);
            let (touched, warm, cold) = Default::default();
            Class {
                stride,
                min_charge: (stride / sizing.overbooking).max(PAGE),
                max_charge: max_charge(stage),
                start,
                touched,
                warm,
                cold,
                typical: None,
            }
        });
        let (total, classes, free) = (sizing.total, classes.collect(), SlotSet::default());
        Self { total, classes, free, cursor: 0, touched_slots: 0, resident: 0, warm_bytes: 0 }
    }

    /// Slots that hold a task, and slots and bytes that occupy memory.
    pub fn usage(&self) -> (usize, Room) {
        (
            self.touched_slots - self.free.len(),
            Room { slots: self.touched_slots, bytes: self.resident },
        )
    }

    /// What a finished task of `stage` is likely to be charged.
    pub fn typical(&self, stage: StageId) -> usize {
        let class = &self.classes[stage.index()];
        class.typical.unwrap_or(class.max_charge)
    }

    #[inline]
    pub fn has_slot(&self) -> bool {
        self.free.len() > 0 || self.touched_slots < self.total.slots
    }

    #[inline]
    pub fn has_bytes(&self, stage: StageId) -> bool {
        let class = &self.classes[stage.index()];
        let reused = class.warm.last().map_or(0, |&extent| class.touched[extent as usize]);
        self.resident - reused + class.max_charge <= self.total.bytes
    }

    /// Whether so much lies in free extents that giving some back beats evicting.
    pub fn is_hoarding(&self) -> bool {
        self.warm_bytes > self.total.bytes / 8
    }

    /// Needs [`has_slot`](Self::has_slot) and [`has_bytes`](Self::has_bytes). Returns the offset of
    /// the extent too, if the stage has them.
    #[inline]
    pub fn allocate(&mut self, stage: StageId) -> (SlotId, Holding, Option<usize>) {
        // Past twice the slots in use, half of those behind are free: go round in a warm few.
        if self.cursor > 2 * (self.touched_slots - self.free.len()) {
            self.cursor = 0;
        }
        let slot = self.free.next_from(self.cursor);
        let slot = slot.inspect(|&slot| self.free.remove(slot)).unwrap_or_else(|| {
            self.touched_slots += 1;
            SlotId::new(self.touched_slots - 1)
        });
        self.cursor = slot.index() + 1;
        let class = &mut self.classes[stage.index()];
        let charge = class.max_charge as u32;
        self.resident += class.max_charge;
        if class.stride == 0 {
            return (slot, Holding { extent: 0, charge }, None);
        }
        let extent = class.warm.pop().or_else(|| class.cold.pop()).unwrap_or_else(|| {
            class.touched.push(0);
            class.touched.len() as u32 - 1
        });
        self.resident -= class.touched[extent as usize];
        self.warm_bytes -= class.touched[extent as usize];
        (slot, Holding { extent, charge }, Some(class.start + extent as usize * class.stride))
    }

    /// Notes that a task may have written up to `len` bytes of its extent.
    #[inline]
    pub fn touch(&mut self, stage: StageId, holding: Holding, len: usize) {
        let class = &mut self.classes[stage.index()];
        if class.stride > 0 {
            let touched = &mut class.touched[holding.extent as usize];
            *touched = len.min(class.stride).next_multiple_of(PAGE).max(*touched);
        }
    }

    /// Charges a finished task for its `len` bytes, in place of its stage's largest output.
    #[inline]
    pub fn shrink(&mut self, stage: StageId, holding: &mut Holding, len: usize) {
        if holding.charge == 0 {
            return;
        }
        self.touch(stage, *holding, len);
        let class = &mut self.classes[stage.index()];
        let charge = match class.stride {
            0 => len.min(class.max_charge),
            _ => class.touched[holding.extent as usize].max(class.min_charge),
        };
        class.typical = Some(class.typical.map_or(charge, |mean| (15 * mean + charge) / 16));
        self.resident -= holding.charge() - charge;
        holding.charge = charge as u32;
    }

    #[inline]
    pub fn free(&mut self, slot: SlotId, stage: StageId, holding: Holding) {
        self.free.insert(slot);
        self.resident -= holding.charge();
        let class = &mut self.classes[stage.index()];
        if class.stride > 0 {
            let touched = class.touched[holding.extent as usize];
            if touched == 0 { &mut class.cold } else { &mut class.warm }.push(holding.extent);
            self.resident += touched;
            self.warm_bytes += touched;
        }
    }

    /// Stops charging for one free extent, of the stage that has most, and returns the pages that
    /// the caller must give back to the system.
    pub fn cool(&mut self) -> Option<Range<usize>> {
        let class = self.classes.iter_mut().max_by_key(|class| class.warm.len())?;
        let extent = class.warm.pop()?;
        class.cold.push(extent);
        let touched = std::mem::take(&mut class.touched[extent as usize]);
        self.resident -= touched;
        self.warm_bytes -= touched;
        let start = class.start + extent as usize * class.stride;
        Some(start..start + class.stride)
    }
}
