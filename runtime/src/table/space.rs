//! The one allocator: slots, extents and the bytes charged for them.
//!
//! Each stage has extents of its declared size, which it takes from one range of addresses and
//! gives back when another stage lacks some. An unfinished task is charged all of its extent; a
//! finished one, and a free extent, only the pages ever touched. Free extents stay mapped and are
//! reused warmest first, because a fresh page costs twenty times a warm one.

use std::ops::Range;

use chunkboard_board::{Layout, SlotId, page_size};
use chunkboard_stepper::StageId;
use chunkboard_worker::{Setup, Site};
use range_alloc::RangeAllocator;

use crate::policy::sizing::{Room, Sizing, max_charge};
use crate::table::slot_set::SlotSet;
use crate::types::ids::Key;

struct Class {
    /// Zero for outputs that lie in their slot or on the heap.
    stride: usize,
    min_charge: usize,
    max_charge: usize,
    /// By extent, its offset and the bytes ever touched.
    starts: Vec<usize>,
    touched: Vec<usize>,
    /// The numbers of extents that have been given back.
    unused: Vec<u32>,
    /// Free extents that hold pages, last freed last, and those that hold none.
    warm: Vec<u32>,
    cold: Vec<u32>,
    /// A running mean of the charges of finished tasks.
    typical: Option<usize>,
}

impl Class {
    /// What an unfinished task counts as. For values that is learnt, if the stage has declared too little.
    #[inline]
    fn estimate(&self) -> usize {
        if self.stride > 0 {
            self.max_charge
        } else {
            self.max_charge.max(self.typical.unwrap_or(0))
        }
    }
}

/// What one task holds besides its slot.
#[derive(Clone, Copy, Debug, Default)]
pub struct Holding {
    extent: u32,
    /// What it counts as while it is pinned, and the memory that it takes.
    charge: u32,
    resident: u32,
}

impl Holding {
    #[inline]
    pub fn charge(self) -> usize {
        self.charge as usize
    }

    #[inline]
    pub fn resident(self) -> usize {
        self.resident as usize
    }
}

pub struct Space {
    total: Room,
    /// By stage, and then by stage again for packed outputs. Methods take that number as a stage's.
    classes: Vec<Class>,
    addresses: RangeAllocator<usize>,
    /// The end of the highest extent that there has been.
    pub end: usize,
    /// The addresses in the extents of tasks.
    pub held_addresses: usize,
    page: usize,
    /// Slots below `touched_slots` that are free. They are handed out in address order, so that
    /// tasks admitted together lie together and workers meet them in that order.
    free: SlotSet,
    cursor: usize,
    touched_slots: usize,
    /// Charges of all tasks and warm extents, and of the latter alone.
    resident: usize,
    warm_bytes: usize,
    /// The part of the budget that unsaved edits, and whatever else lies beside the board, have.
    pub lent: usize,
    /// Whether a value has ever been larger than its stage's estimate.
    pub has_overshot: bool,
}

impl Space {
    pub fn new(site: &Site, sizing: &Sizing) -> Self {
        let (end, page) = (site.extents(), page_size());
        let addresses = RangeAllocator::new(end..end + site.setup.extent_bytes);
        let stages = site.pipeline.graph().stages();
        let plain = stages.iter().map(|stage| (Setup::extent_stride(stage), max_charge(stage)));
        let packed = stages.iter().map(|stage| site.setup.packed_stride(stage)).map(|it| (it, it));
        let classes = plain.chain(packed).map(|(stride, max_charge)| {
            let (starts, touched, unused, warm, cold) = Default::default();
            Class {
                stride,
                min_charge: (stride / sizing.overbooking).max(page),
                max_charge,
                starts,
                touched,
                unused,
                warm,
                cold,
                typical: None,
            }
        });
        let (total, classes, free) = (sizing.total, classes.collect(), SlotSet::default());
        Self {
            total,
            classes,
            addresses,
            end,
            held_addresses: 0,
            page,
            free,
            cursor: 0,
            touched_slots: 0,
            resident: 0,
            warm_bytes: 0,
            lent: 0,
            has_overshot: false,
        }
    }

    pub fn classes(&self) -> usize {
        self.classes.len()
    }

    #[inline]
    pub fn class_of(&self, key: Key) -> StageId {
        StageId::new(key.stage.index() + if key.is_packed() { self.classes.len() / 2 } else { 0 })
    }

    /// What an unfinished task of `stage` counts as.
    #[inline]
    pub fn estimate(&self, stage: StageId) -> usize {
        self.classes[stage.index()].estimate()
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

    /// Whether that is measured.
    pub fn has_finished(&self, stage: StageId) -> bool {
        self.classes[stage.index()].typical.is_some()
    }

    #[inline]
    pub fn spare_slots(&self) -> usize {
        self.free.len() + self.total.slots - self.touched_slots
    }

    #[inline]
    pub fn has_bytes(&self, stage: StageId) -> bool {
        let class = &self.classes[stage.index()];
        let reused = class.warm.last().map_or(0, |&extent| class.touched[extent as usize]);
        self.resident - reused + class.estimate() + self.lent <= self.total.bytes
    }

    /// Whether it takes more than unsaved edits leave.
    pub fn is_overdrawn(&self) -> bool {
        self.resident + self.lent > self.total.bytes
    }

    /// What the outputs' charges add up to.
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

    /// Sees to it that `stage` has `count` free extents. Returns false if addresses have run out.
    #[inline]
    pub fn provide(&mut self, stage: StageId, count: usize) -> bool {
        let class = &mut self.classes[stage.index()];
        while class.stride > 0 && class.warm.len() + class.cold.len() < count {
            let Ok(range) = self.addresses.allocate_range(class.stride) else { return false };
            let extent = class.unused.pop().unwrap_or_else(|| {
                class.starts.push(0);
                class.touched.push(0);
                class.starts.len() as u32 - 1
            });
            (class.starts[extent as usize], self.end) = (range.start, self.end.max(range.end));
            class.cold.push(extent);
        }
        true
    }

    /// The addresses in free extents beyond those that each stage has to `keep`.
    pub fn surplus(&self, keep: &[usize]) -> usize {
        let surplus = |(class, &keep): (&Class, _)| {
            (class.warm.len() + class.cold.len()).saturating_sub(keep) * class.stride
        };
        self.classes.iter().zip(keep).map(surplus).sum()
    }

    /// Gives their addresses back, and has `discard` give back their pages.
    pub fn give_up_surplus(&mut self, keep: &[usize], mut discard: impl FnMut(Range<usize>)) {
        for (class, &keep) in self.classes.iter_mut().zip(keep) {
            while class.warm.len() + class.cold.len() > keep
                && let Some(extent) = class.cold.pop().or_else(|| class.warm.pop())
            {
                let (start, touched) = (
                    class.starts[extent as usize],
                    std::mem::take(&mut class.touched[extent as usize]),
                );
                (self.resident, self.warm_bytes) =
                    (self.resident - touched, self.warm_bytes - touched);
                if touched > 0 {
                    discard(start..start + class.stride);
                }
                self.addresses.free_range(start..start + class.stride);
                class.unused.push(extent);
            }
        }
    }

    /// Room for one output. Needs [`has_bytes`](Self::has_bytes), and an extent that has been
    /// [provided](Self::provide).
    #[inline]
    pub fn hold(&mut self, stage: StageId) -> Holding {
        let class = &mut self.classes[stage.index()];
        let charge = class.estimate() as u32;
        self.resident += class.estimate();
        if class.stride == 0 {
            return Holding { extent: 0, charge, resident: charge };
        }
        let extent = class.warm.pop().or_else(|| class.cold.pop()).expect("it has been provided");
        self.held_addresses += class.stride;
        self.resident -= class.touched[extent as usize];
        self.warm_bytes -= class.touched[extent as usize];
        Holding { extent, charge, resident: charge }
    }

    /// The offset of a task's output.
    #[inline]
    pub fn start(&self, layout: &Layout, slot: SlotId, stage: StageId, holding: Holding) -> usize {
        match &self.classes[stage.index()] {
            Class { stride: 0, .. } => layout.inline(slot),
            Class { starts, .. } => starts[holding.extent as usize],
        }
    }

    /// Notes that a task may have written up to `len` bytes of its extent.
    #[inline]
    pub fn touch(&mut self, stage: StageId, holding: Holding, len: usize) {
        let class = &mut self.classes[stage.index()];
        if class.stride > 0 {
            let touched = &mut class.touched[holding.extent as usize];
            *touched = len.min(class.stride).next_multiple_of(self.page).max(*touched);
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
        let (resident, least) = match class.stride {
            0 => (len, 0),
            _ => (class.touched[holding.extent as usize], class.min_charge),
        };
        // The cache ends where its memory or its addresses do.
        let takes = resident.max(least / 2);
        // One huge first value must not pass for the mean, and so keep all other work out.
        let mean = class.typical.unwrap_or(takes.min(class.max_charge));
        class.typical = Some((15 * mean + takes) / 16);
        self.has_overshot |= resident > class.max_charge;
        self.resident = self.resident + resident - holding.resident();
        (holding.resident, holding.charge) = (resident as u32, resident.max(least) as u32);
    }

    #[inline(always)]
    pub fn free(&mut self, slot: SlotId, stage: StageId, holding: Holding) {
        self.free.insert(slot);
        if holding.charge > 0 {
            self.release(stage, holding);
        }
    }

    fn release(&mut self, stage: StageId, holding: Holding) {
        self.resident -= holding.resident();
        let class = &mut self.classes[stage.index()];
        if class.stride > 0 {
            self.held_addresses -= class.stride;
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
        let start = class.starts[extent as usize];
        Some(start..start + class.stride)
    }
}
