//! Faults that a build with the `planted-faults` feature turns on by `CHUNKBOARD_PLANT=name`.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use crate::{Board, Memory, SlotId, Status};

/// A fault in the protocol.
#[derive(Clone, Copy)]
pub enum Planted {
    /// `no-sweep`: nobody makes up for a worker that stopped between two operations.
    NoSweep,
    /// `counting-decrement`: a decrement subtracts, so a second one corrupts the counter.
    CountingDecrement,
    /// `stored-claim`: a claim stores its status instead of exchanging it.
    StoredClaim,
}

impl Planted {
    /// Whether this process has it.
    pub fn is_on(self) -> bool {
        name() == ["no-sweep", "counting-decrement", "stored-claim"][self as usize]
    }
}

/// The fault that this process has, if any.
pub fn name() -> &'static str {
    static NAME: LazyLock<String> =
        LazyLock::new(|| std::env::var("CHUNKBOARD_PLANT").unwrap_or_default());
    &NAME
}

pub(crate) fn subtract<M: Memory>(
    board: &Board<M>,
    slot: SlotId,
    at: usize,
    bit: u64,
) -> Option<Status> {
    let mut seen = board.memory.load(at, Acquire);
    while let Err(found) = board.memory.compare_exchange(at, seen, seen.wrapping_sub(bit), AcqRel) {
        seen = found;
    }
    board.unblocked(slot)
}
