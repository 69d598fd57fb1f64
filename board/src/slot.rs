//! A slot's record: the task in it, its edges, and what a failed run leaves behind.
//!
//! The keeper writes the task and its inputs before it releases the status word, and a claim
//! acquires that word, so these fields need no ordering of their own.

use std::num::NonZeroU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use crate::layout::{FAULT_BYTES, SLOT_EXTENT, SLOT_POSITION, SLOT_READY_AT, SLOT_SEED};
use crate::{Board, Memory, State, Status};

const SLOT_BITS: u32 = 19;
/// The rest of an extent's word is the context.
const EXTENT_BITS: u32 = 48;
pub(crate) const MAX_INPUTS: usize = 1 << (32 - SLOT_BITS);

/// The place of one task. It holds one more than its number, as an edge does.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SlotId(NonZeroU32);

impl std::fmt::Debug for SlotId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "slot {}", self.index())
    }
}

impl SlotId {
    /// The most slots that a board can have.
    pub const LIMIT: usize = (1 << SLOT_BITS) - 1;

    /// The slot of this number.
    #[inline]
    pub const fn new(index: usize) -> Self {
        Self(NonZeroU32::new(index as u32 + 1).expect("it is below the limit"))
    }

    /// The number.
    #[inline]
    pub const fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// An edge as stored: a slot, and for a dependent, which of its inputs this is. Zero is no edge.
#[inline]
pub(crate) fn pack_edge(slot: SlotId, input: usize) -> u32 {
    slot.0.get() | (input as u32) << SLOT_BITS
}

#[inline]
pub(crate) fn unpack_edge(edge: u32) -> Option<(SlotId, usize)> {
    let slot = NonZeroU32::new(edge & SlotId::LIMIT as u32)?;
    Some((SlotId(slot), (edge >> SLOT_BITS) as usize))
}

/// What a worker needs to run a task, beyond its status. The protocol reads none of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct TaskRecord {
    /// Its world's seed.
    pub seed: i64,
    /// The number of its world's context.
    pub context: u16,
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
    /// The stage has stopped early, since it was [unwanted](Board::set_unwanted).
    Cancelled,
}

impl<M: Memory> Board<M> {
    /// A slot's status.
    #[inline]
    pub fn status(&self, slot: SlotId) -> Status {
        // Acquire: pairs with the release in `change_status` and in `set_status`, so that whoever sees
        // Done sees the output.
        Status(self.memory.load(self.layout.slot(slot), Acquire))
    }

    /// Hints that a slot's status will soon be read.
    #[inline]
    pub fn prefetch(&self, slot: SlotId) {
        self.memory.prefetch(self.layout.slot(slot));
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

    /// Has a task's finisher ring the keeper's bell. Returns its status, which may be Done already.
    #[inline]
    pub fn watch(&self, slot: SlotId) -> Status {
        let watched = |it: Status| (!it.is_watched() && !it.is(State::Done)).then(|| it.watched());
        let (Ok(status) | Err(status)) = self.change_status(slot, self.status(slot), watched);
        status
    }

    /// Tells a running task that nothing needs it any more, or takes that back.
    pub fn set_unwanted(&self, slot: SlotId, is_unwanted: bool) {
        let change = |it: Status| {
            (it.is_unwanted() != is_unwanted && !it.is(State::Done))
                .then(|| it.with_unwanted(is_unwanted))
        };
        let _ = self.change_status(slot, self.status(slot), change);
    }

    /// The task in a slot.
    #[inline]
    pub fn task(&self, slot: SlotId) -> TaskRecord {
        let at = self.layout.slot(slot);
        let mut axes = self.memory.load32s(at + SLOT_POSITION, 3, Relaxed);
        let word = self.memory.load(at + SLOT_EXTENT, Relaxed);
        TaskRecord {
            context: (word >> EXTENT_BITS) as u16,
            seed: self.memory.load(at + SLOT_SEED, Relaxed) as i64,
            position: std::array::from_fn(|_| axes.next().unwrap_or(0) as i32),
            extent: (word % (1 << EXTENT_BITS)) as usize,
        }
    }

    /// Writes a task, and the time from which it counts as ready.
    #[inline]
    pub(crate) fn set_task(&self, slot: SlotId, task: &TaskRecord, now: u32) {
        const { assert!(SLOT_READY_AT == SLOT_POSITION + 12) };
        let (at, [x, y, z]) = (self.layout.slot(slot), task.position.map(i32::cast_unsigned));
        let word = task.extent as u64 | u64::from(task.context) << EXTENT_BITS;
        self.memory.store(at + SLOT_EXTENT, word, Relaxed);
        self.memory.store(at + SLOT_SEED, task.seed as u64, Relaxed);
        self.memory.store32s(at + SLOT_POSITION, [x, y, z, now].iter().copied());
    }

    /// The offset of a slot's output in the mapping.
    #[inline]
    pub fn extent(&self, slot: SlotId) -> usize {
        (self.memory.load(self.layout.slot(slot) + SLOT_EXTENT, Relaxed) % (1 << EXTENT_BITS))
            as usize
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
        let edge = unpack_edge(self.memory.load32(self.layout.edge(slot, index), Relaxed));
        edge.map(|edge| edge.0).filter(|&input| self.layout.has(input))
    }

    /// Every input of a task of `stage`, in order.
    #[inline]
    pub fn inputs(&self, slot: SlotId, stage: usize) -> impl Iterator<Item = Option<SlotId>> {
        let (at, count) = (self.layout.edge(slot, 0), self.layout.stage(stage).inputs);
        self.memory.load32s(at, count, Relaxed).map(|edge| unpack_edge(edge).map(|edge| edge.0))
    }

    /// The linked dependents of a task of `stage`, and which of each one's inputs the task is.
    #[inline]
    pub(crate) fn dependents(
        &self,
        slot: SlotId,
        stage: usize,
    ) -> impl Iterator<Item = (SlotId, usize)> {
        let shape = self.layout.stage(stage);
        // Acquire: pairs with the release in `put_back`, so their counters are set up.
        let edges =
            self.memory.load32s(self.layout.edge(slot, shape.inputs), shape.dependents, Acquire);
        let words = self.layout.counter_words();
        edges.filter_map(unpack_edge).filter(move |it| self.layout.has(it.0) && it.1 / 64 < words)
    }

    /// Leaves the start of the fault's message for the keeper.
    pub(crate) fn set_fault(&self, slot: SlotId, fault: &Fault) {
        let (kind, text) = match fault {
            Fault::Error(text) => (0, &text[..]),
            Fault::Panic(text) => (1, &text[..]),
            Fault::Cancelled => (2, ""),
        };
        let text = &text.as_bytes()[..text.floor_char_boundary(FAULT_BYTES - 2)];
        let mut bytes = vec![kind, text.len() as u8];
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
        let [kind, len, ..] = word(0).to_le_bytes();
        let words = (2 + usize::from(len)).div_ceil(8).min(FAULT_BYTES / 8);
        let bytes = (0..words).flat_map(|index| word(index).to_le_bytes());
        let text: Vec<u8> = bytes.skip(2).take(len.into()).collect();
        let text = String::from_utf8_lossy(&text).into_owned();
        match kind {
            1 => Fault::Panic(text),
            2 => Fault::Cancelled,
            _ => Fault::Error(text),
        }
    }
}
