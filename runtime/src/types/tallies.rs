//! The numbers behind the stats.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use chunkboard_board::Phase;

use crate::types::accounts::Account;

/// A number that the keeper writes and anybody reads.
///
/// Relaxed: the keeper counts before it delivers, and the outbox's lock orders the two.
#[derive(Debug, Default)]
pub struct Tally(AtomicU64);

impl Tally {
    #[inline]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline]
    pub fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    #[inline]
    pub fn add(&self, count: u64) {
        self.set(self.get() + count);
    }
}

#[derive(Default)]
pub struct Tallies {
    pub tasks: Vec<Tally>,
    pub reruns: Tally,
    pub failures: Tally,
    pub evictions: Tally,
    pub remade: Tally,
    pub packed: Tally,
    pub unpacked: Tally,
    pub advised_bytes: Tally,
    pub loads: Tally,
    pub deaths: [Tally; Phase::ALL.len()],
    pub throttled_periods: Tally,
    /// The bits of an `f64`.
    pub worker_limit: Tally,
    pub outstanding_tasks: Tally,
    pub pinned_slots: Tally,
    pub used_slots: Tally,
    pub used_bytes: Tally,
    pub peak_bytes: Tally,
    /// Edits on their way to a store, and those that no store takes.
    pub unsaved_edits: Account,
    pub kept_edits: Account,
    /// How many of those have a mapping of their own.
    pub edit_mappings: Account,
    /// Copies of the chunks that are being saved.
    pub saving: Account,
    /// The failures of tickets that wait in the drain, and how many reports of edits and saves do.
    pub undrained_failures: Account,
    pub undrained_reports: Account,
}
