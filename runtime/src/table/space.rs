//! The one allocator: slots, extents and the bytes charged for them.
//!
//! Each stage has a pool of extents of its declared size. An unfinished task is charged all of
//! that; a finished one, and a free extent, only the pages ever touched. Free extents stay mapped
//! and are reused warmest first, because a fresh page costs twenty times a warm one.

use std::ops::Range;

use chunkboard_board::{Layout, PAGE, SlotId};
use chunkboard_stepper::StageId;
use chunkboard_worker::{Setup, Site};

use crate::policy::sizing::{Room, Sizing, max_charge};
use crate::table::slot_set::SlotSet;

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
pub struct Holding {
    extent: u32,
    charge: u32,
}

impl Holding {
    #[inline]
    pub fn charge(self) -> usize {
        self.charge as usize
    }
}

pub struct Space {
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
    /// The part of the budget that unsaved edits have.
    pub lent: usize,
}

impl Space {
    pub fn new(site: &Site, sizing: &Sizing) -> Self {
        let mut end = site.board.layout().extents();
        let classes = site.pipeline.graph().stages().iter().map(|stage| {
            let (stride, start) = (Setup::extent_stride(stage), end);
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
        Self {
            total,
            classes,
            free,
            cursor: 0,
            touched_slots: 0,
            resident: 0,
            warm_bytes: 0,
            lent: 0,
        }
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
    pub fn spare_slots(&self) -> usize {
        self.free.len() + self.total.slots - self.touched_slots
    }

    #[inline]
    pub fn has_bytes(&self, stage: StageId) -> bool {
        let class = &self.classes[stage.index()];
        let reused = class.warm.last().map_or(0, |&extent| class.touched[extent as usize]);
        self.resident - reused + class.max_charge + self.lent <= self.total.bytes
    }

    /// Whether it takes more than unsaved edits leave.
    pub fn is_overdrawn(&self) -> bool {
        self.resident + self.lent > self.total.bytes
    }

    /// What the outputs' charges add up to.
    #[cfg(feature = "simulator")]
    pub fn charged(&self) -> usize {
        self.resident - self.warm_bytes
    }

    /// Whether so much lies in free extents that giving some back beats evicting.
    pub fn is_hoarding(&self) -> bool {
        self.warm_bytes > self.total.bytes / 8
    }

    /// Appends `count` of the [spare](Self::spare_slots) slots to `taken`.
    #[inline]
    pub fn take_slots(&mut self, count: usize, taken: &mut Vec<SlotId>) {
        // Past twice the slots in use, half of those behind are free: go round in a warm few.
        if self.cursor > 2 * (self.touched_slots - self.free.len()) {
            self.cursor = 0;
        }
        let warm = count.min(self.free.len());
        self.free.take_from(self.cursor, warm, taken);
        if warm < count {
            taken.extend((self.touched_slots..).take(count - warm).map(SlotId::new));
            self.touched_slots += count - warm;
            self.free.grow(self.touched_slots);
        }
        self.cursor = taken.last().map_or(0, |slot| slot.index() + 1);
    }

    /// Whether a task of `stage` holds anything besides its slot.
    #[inline]
    pub fn charges(&self, stage: StageId) -> bool {
        self.classes[stage.index()].max_charge > 0
    }

    /// Room for one output. Needs [`has_bytes`](Self::has_bytes).
    #[inline]
    pub fn hold(&mut self, stage: StageId) -> Holding {
        let class = &mut self.classes[stage.index()];
        let charge = class.max_charge as u32;
        self.resident += class.max_charge;
        if class.stride == 0 {
            return Holding { extent: 0, charge };
        }
        let extent = class.warm.pop().or_else(|| class.cold.pop()).unwrap_or_else(|| {
            class.touched.push(0);
            class.touched.len() as u32 - 1
        });
        self.resident -= class.touched[extent as usize];
        self.warm_bytes -= class.touched[extent as usize];
        Holding { extent, charge }
    }

    /// The offset of a task's output.
    #[inline]
    pub fn start(&self, layout: &Layout, slot: SlotId, stage: StageId, holding: Holding) -> usize {
        match self.classes[stage.index()] {
            Class { stride: 0, .. } => layout.inline(slot),
            Class { stride, start, .. } => start + holding.extent as usize * stride,
        }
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

    #[inline(always)]
    pub fn free(&mut self, slot: SlotId, stage: StageId, holding: Holding) {
        self.free.insert(slot);
        if holding.charge > 0 {
            self.release(stage, holding);
        }
    }

    fn release(&mut self, stage: StageId, holding: Holding) {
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
