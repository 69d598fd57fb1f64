//! What a worker says of itself, for supervision and stats. The protocol never reads it.

use std::sync::atomic::Ordering::Relaxed;

use crate::layout::WORKER_ACTIVITY;
use crate::{Board, Memory, SlotId, WorkerId};

/// Where in the protocol a worker is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Not yet searching.
    Starting,
    /// Looking for a task.
    Searching,
    /// Exchanging a status word, or checking the inputs.
    Claiming,
    /// Inside a stage.
    Running,
    /// Giving its claim up.
    Publishing,
    /// Decrementing counters, announcing, waking.
    Releasing,
    /// Going to sleep, asleep, or waking up.
    Parked,
}

impl Phase {
    /// Every phase, in order.
    pub const ALL: [Phase; 7] = [
        Phase::Starting,
        Phase::Searching,
        Phase::Claiming,
        Phase::Running,
        Phase::Publishing,
        Phase::Releasing,
        Phase::Parked,
    ];
}

/// What a worker last said of itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Activity {
    /// Where it is.
    pub phase: Phase,
    /// Its latest claim.
    pub slot: SlotId,
    /// Its claims so far, wrapping. While this stands still, so does the worker's task.
    pub claims: u32,
}

/// One worker's record, and its activity word but for the phase.
pub(crate) struct Beacon {
    at: usize,
    word: u64,
}

impl Beacon {
    /// Notes the start of a claim.
    #[inline]
    pub fn claim(&mut self, slot: SlotId) {
        self.word = (self.word | u64::from(u32::MAX)).wrapping_add(1) | (slot.index() as u64) << 8;
    }

    #[inline]
    pub fn show(&self, memory: &impl Memory, phase: Phase) {
        memory.store(self.at + WORKER_ACTIVITY, self.word | phase as u64, Relaxed);
    }
}

impl<M: Memory> Board<M> {
    pub(crate) fn beacon(&self, worker: WorkerId) -> Beacon {
        Beacon { at: self.layout.worker(worker), word: 0 }
    }

    /// What a worker is doing. Exact only once it has stopped.
    pub fn activity(&self, worker: WorkerId) -> Activity {
        let word = self.memory.load(self.layout.worker(worker) + WORKER_ACTIVITY, Relaxed);
        Activity {
            phase: Phase::ALL[word as u8 as usize % Phase::ALL.len()],
            slot: SlotId::new((word as u32 as usize >> 8) % self.layout.shape.slots),
            claims: (word >> 32) as u32,
        }
    }
}
