//! A slot's record: the task in it, its edges, and what a failed run leaves behind.
//!
//! The keeper writes the task and its inputs before it releases the status word, and a claim
//! acquires that word, so these fields need no ordering of their own.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use crate::layout::{FAULT_BYTES, SLOT_EXTENT, SLOT_POSITION, SLOT_READY_AT, SLOT_SEED};
use crate::{Board, Memory, Status};

const SLOT_BITS: u32 = 19;
pub(crate) const MAX_INPUTS: usize = 1 << (32 - SLOT_BITS);

/// The place of one task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SlotId(u32);

impl SlotId {
    /// The most slots that a board can have.
    pub const LIMIT: usize = (1 << SLOT_BITS) - 1;

    /// The slot of this number.
    #[inline]
    pub const fn new(index: usize) -> Self {
        Self(index as u32)
    }

    /// The number.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// An edge as stored: a slot, and for a dependent, which of its inputs this is. Zero is no edge.
#[inline]
pub(crate) fn pack_edge(slot: SlotId, input: usize) -> u32 {
    (slot.0 + 1) | (input as u32) << SLOT_BITS
}

#[inline]
pub(crate) fn unpack_edge(edge: u32) -> Option<(SlotId, usize)> {
    let slot = (edge & SlotId::LIMIT as u32).checked_sub(1)?;
    Some((SlotId(slot), (edge >> SLOT_BITS) as usize))
}

/// What a worker needs to run a task, beyond its status. The protocol reads none of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct TaskRecord {
    /// Its world's seed.
    pub seed: i64,
    /// Its chunk.
    pub position: [i32; 3],
    /// The offset of its output in the mapping.
    pub extent: usize,
}

/// Why a run gave no output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The stage returned this error.
    Error(String),
    /// The stage panicked with this message.
    Panic(String),
}

impl<M: Memory> Board<M> {
    /// A slot's status.
    #[inline]
    pub fn status(&self, slot: SlotId) -> Status {
        // Acquire: pairs with the release in `change_status` and in `admit`, so that whoever sees
        // Done sees the output.
        Status(self.memory.load(self.layout.slot(slot), Acquire))
    }

    /// Applies `change` to the status, starting from the reading `seen`, until it takes effect or
    /// declines. Returns the new status, or the one declined.
    #[inline]
    pub(crate) fn change_status(
        &self,
        slot: SlotId,
        mut seen: Status,
        change: impl Fn(Status) -> Option<Status>,
    ) -> Result<Status, Status> {
        loop {
            let new = change(seen).ok_or(seen)?;
            // AcqRel: pairs with itself and `status`. It hands the output from each owner to the
            // next, and to readers.
            match self.memory.compare_exchange(self.layout.slot(slot), seen.0, new.0, AcqRel) {
                Ok(()) => return Ok(new),
                Err(found) => seen = Status(found),
            }
        }
    }

    /// The task in a slot.
    #[inline]
    pub fn task(&self, slot: SlotId) -> TaskRecord {
        let at = self.layout.slot(slot);
        TaskRecord {
            seed: self.memory.load(at + SLOT_SEED, Relaxed) as i64,
            position: [0, 4, 8]
                .map(|axis| self.memory.load32(at + SLOT_POSITION + axis, Relaxed) as i32),
            extent: self.extent(slot),
        }
    }

    #[inline]
    pub(crate) fn set_task(&self, slot: SlotId, task: &TaskRecord) {
        let at = self.layout.slot(slot);
        self.memory.store(at + SLOT_EXTENT, task.extent as u64, Relaxed);
        self.memory.store(at + SLOT_SEED, task.seed as u64, Relaxed);
        for (axis, value) in task.position.into_iter().enumerate() {
            self.memory.store32(at + SLOT_POSITION + 4 * axis, value as u32, Relaxed);
        }
    }

    /// The offset of a slot's output in the mapping.
    #[inline]
    pub fn extent(&self, slot: SlotId) -> usize {
        self.memory.load(self.layout.slot(slot) + SLOT_EXTENT, Relaxed) as usize
    }

    /// When the task last became ready, on the caller's clock. For stats only.
    #[inline]
    pub(crate) fn ready_at(&self, slot: SlotId) -> u32 {
        self.memory.load32(self.layout.slot(slot) + SLOT_READY_AT, Relaxed)
    }

    #[inline]
    pub(crate) fn set_ready_at(&self, slot: SlotId, now: u32) {
        self.memory.store32(self.layout.slot(slot) + SLOT_READY_AT, now, Relaxed);
    }

    /// One input of a task. `index` must be below its stage's count.
    #[inline]
    pub fn input(&self, slot: SlotId, index: usize) -> Option<SlotId> {
        unpack_edge(self.memory.load32(self.layout.edge(slot, index), Relaxed)).map(|edge| edge.0)
    }

    /// One dependent of a task of `stage`, and which of that dependent's inputs the task is.
    #[inline]
    pub fn dependent(&self, slot: SlotId, stage: usize, index: usize) -> Option<(SlotId, usize)> {
        let at = self.layout.edge(slot, self.layout.shape.stages[stage].inputs + index);
        // Acquire: pairs with the release in `admit`, so the dependent's counter is set up.
        unpack_edge(self.memory.load32(at, Acquire))
    }

    /// Leaves the start of the fault's message for the keeper.
    pub(crate) fn set_fault(&self, slot: SlotId, fault: &Fault) {
        let (Fault::Error(text) | Fault::Panic(text)) = fault;
        let text = &text.as_bytes()[..text.floor_char_boundary(FAULT_BYTES - 2)];
        let mut bytes = vec![u8::from(matches!(fault, Fault::Panic(_))), text.len() as u8];
        bytes.extend(text);
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        for (index, word) in bytes.as_chunks().0.iter().enumerate() {
            self.memory.store(
                self.layout.fault(slot) + 8 * index,
                u64::from_le_bytes(*word),
                Relaxed,
            );
        }
    }

    /// What a Faulted task left.
    pub fn fault(&self, slot: SlotId) -> Fault {
        let word = |index: usize| self.memory.load(self.layout.fault(slot) + 8 * index, Relaxed);
        let [panicked, len, ..] = word(0).to_le_bytes();
        let words = (2 + usize::from(len)).div_ceil(8).min(FAULT_BYTES / 8);
        let bytes = (0..words).flat_map(|index| word(index).to_le_bytes());
        let text: Vec<u8> = bytes.skip(2).take(len.into()).collect();
        let text = String::from_utf8_lossy(&text).into_owned();
        if panicked == 1 { Fault::Panic(text) } else { Fault::Error(text) }
    }
}
