//! The board: tasks, their dependencies and their ready queues, in memory that threads or
//! processes share without a lock. PROTOTYPE.md describes the protocol and why it holds.
//!
//! This crate is internal to `chunkboard` and has no stable API.
//!
//! Who touches what:
//!
//! - One **keeper** creates and frees slots ([`Board::admit`],
//!   [`Board::cancel`]), changes their lanes, and runs the [sweep](Board::sweep).
//! - Each **worker** has a [`Claimer`], through which it gets [`Claim`]s. It may stop for good
//!   between any two operations.
//! - A slot's [`Status`] is the truth. Counters, queues, the claim order, journals and sleeper sets
//!   are hints: a wrong one costs time, never a wrong start, and the sweep makes up for it.

mod activity;
mod bell;
mod claim;
mod claimer;
mod counter;

mod journal;
mod keeper;
mod lane;
mod layout;
mod mapping;
mod memory;
mod order;
mod park;
#[cfg(feature = "planted-faults")]
pub mod planted;
mod queue;
mod slot;
mod status;
mod sys;

pub use activity::{Activity, Phase};
pub use bell::{Wait, Waiting};
pub use claim::Claim;
pub use claimer::{Claimer, Gather};
pub use keeper::Cancel;
pub use lane::{Band, Lane};
pub use layout::{LAYOUT_VERSION, Layout, Shape, StageShape};
pub use mapping::Mapping;
pub use memory::Memory;
pub use park::Role;
pub use slot::{Fault, SlotId, TaskRecord};
pub use status::{Chore, State, Status, WorkerId};
pub use sys::{Key, page_size};

/// The protocol, over some [`Memory`] that starts out zeroed.
pub struct Board<M> {
    memory: M,
    layout: Layout,
}

impl<M: Memory> Board<M> {
    /// A board in fresh memory of at least `layout.mapping_bytes()`.
    pub fn create(memory: M, layout: Layout, fingerprint: u64) -> Self {
        for (at, word) in layout.header(fingerprint) {
            // Relaxed: starting a worker orders this before anything that it does.
            memory.store(at, word, std::sync::atomic::Ordering::Relaxed);
        }
        Self { memory, layout }
    }

    /// The board that another process created, or `None` if its header says otherwise.
    pub fn open(memory: M, layout: Layout, fingerprint: u64) -> Option<Self> {
        let matches = |(at, word)| memory.load(at, std::sync::atomic::Ordering::Relaxed) == word;
        layout.header(fingerprint).into_iter().all(matches).then_some(Self { memory, layout })
    }

    /// The memory underneath.
    #[inline]
    pub fn memory(&self) -> &M {
        &self.memory
    }

    /// Where everything is.
    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }
}
