//! The viewed chunks that have failed, and when those that could not be loaded are tried again.

use std::collections::BTreeSet;
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::channel::outbox::Receipt;
use crate::policy::retry::pause_after;
use crate::types::ids::Place;

struct Setback {
    /// Of its first failure. The caller is told of no further try but one that ends otherwise.
    receipt: Receipt,
    failures: u8,
    retry_at: Option<Duration>,
}

#[derive(Default)]
pub struct Setbacks {
    all: FxHashMap<Place, Setback>,
    retries: BTreeSet<(Duration, Place)>,
}

impl Setbacks {
    pub fn has(&self, place: Place) -> bool {
        self.all.contains_key(&place)
    }

    pub fn add(&mut self, place: Place, receipt: Receipt) {
        self.all.insert(place, Setback { receipt, failures: 0, retry_at: None });
    }

    /// Has a chunk that has just failed tried again, later than the last time.
    pub fn retry_later(&mut self, place: Place, now: Duration) {
        let setback = self.all.get_mut(&place).expect("it has failed");
        let due = *setback.retry_at.insert(now + pause_after(setback.failures));
        setback.failures = setback.failures.saturating_add(1);
        self.retries.insert((due, place));
    }

    /// Forgets a chunk's failure, and returns where that was queued.
    #[inline]
    pub fn remove(&mut self, place: Place) -> Option<Receipt> {
        if self.all.is_empty() {
            return None;
        }
        let setback = self.all.remove(&place)?;
        setback.retry_at.map(|due| self.retries.remove(&(due, place)));
        Some(setback.receipt)
    }

    pub fn next_retry(&self) -> Option<Duration> {
        self.retries.first().map(|&(due, _)| due)
    }

    pub fn pop_due(&mut self, now: Duration) -> Option<Place> {
        self.next_retry().filter(|&due| due <= now)?;
        self.retries.pop_first().map(|(_, place)| place)
    }
}
