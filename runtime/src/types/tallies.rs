//! The numbers behind the stats.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use chunkboard_board::Phase;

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

/// The sum of its [`Charge`]s, which any thread may make. Relaxed: it guards no data.
#[derive(Clone, Default)]
pub struct Account(Arc<AtomicUsize>);

/// An amount that counts for as long as this lives.
pub struct Charge(Account, usize);

impl Account {
    pub fn get(&self) -> usize {
        self.0.load(Relaxed)
    }

    pub fn charge(&self, amount: usize) -> Charge {
        self.0.fetch_add(amount, Relaxed);
        Charge(self.clone(), amount)
    }
}

impl Charge {
    pub fn move_to(&mut self, account: &Account) {
        *self = account.charge(self.1);
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.0.0.fetch_sub(self.1, Relaxed);
    }
}

#[derive(Default)]
pub struct Tallies {
    pub tasks: Vec<Tally>,
    pub reruns: Tally,
    pub failures: Tally,
    pub evictions: Tally,
    pub remade: Tally,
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
}
