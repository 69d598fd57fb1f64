//! The outputs that stores turned out not to have.
//!
//! Each note has an id from before its store was asked. The game may save by itself, so only
//! requests that are older than that go by it. Losing a note costs a load, and nothing else.

use std::ops::RangeInclusive;

use chunkboard_stepper::{Area, StageId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::policy::sizing::Sizing;
use crate::types::ids::{EpochId, Place};
use crate::types::places::few_positions;
use crate::types::probe;

/// What a note takes in a table that is half full, and the fraction of the budget that all may.
const NOTE_BYTES: usize = 64;
const SHARE: usize = 32;

pub struct Misses {
    notes: FxHashMap<(EpochId, Place), u64>,
    /// How many are kept at least, and at most.
    bounds: RangeInclusive<usize>,
    stages: usize,
    /// How many the work in flight has lately needed.
    needed: usize,
}

impl Misses {
    pub fn new(sizing: &Sizing, budget: usize, stages: usize) -> Self {
        let least = (budget / SHARE / NOTE_BYTES).max(4 * sizing.largest_cone.slots);
        let bounds = least..=least.max(4 * sizing.total.slots);
        Self { notes: FxHashMap::default(), bounds, stages, needed: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.notes.len() * NOTE_BYTES
    }

    #[cfg(feature = "simulator")]
    pub fn most_bytes(&self) -> usize {
        self.bounds.end() * NOTE_BYTES
    }

    /// Whether a request with id `since` need not ask the store.
    #[inline]
    pub fn has(&self, epoch: EpochId, place: Place, since: u64) -> bool {
        let is_newer = |&asked: &u64| since < asked || probe::planted("absent-for-ever");
        self.notes.get(&(epoch, place)).is_some_and(is_newer)
    }

    /// When there are too many, the older half goes. A request gets nowhere unless the notes of its
    /// whole cone stay, while each task `in_flight` adds one for every stage.
    pub fn note(&mut self, epoch: EpochId, place: Place, asked: u64, in_flight: usize) {
        self.notes.insert((epoch, place), asked);
        self.needed = self.needed.max(4 * self.stages * in_flight);
        if self.notes.len() > self.needed.clamp(*self.bounds.start(), *self.bounds.end()) {
            probe::reached("notes of absent chunks are dropped");
            let mut ages: Vec<u64> = self.notes.values().copied().collect();
            let median = *ages.select_nth_unstable(self.notes.len() / 2).1;
            self.needed -= self.needed / 4;
            self.notes.retain(|_, asked| *asked >= median);
        }
    }

    pub fn remove(&mut self, epoch: EpochId, place: Place) {
        self.notes.remove(&(epoch, place));
    }

    pub fn remove_area(&mut self, epoch: EpochId, stage: StageId, area: Area) {
        match few_positions(area, self.notes.len()) {
            Some(positions) => positions.for_each(|pos| self.remove(epoch, (stage, pos))),
            None => self.notes.retain(|&(of, place), _| {
                of != epoch || place.0 != stage || !area.contains(place.1)
            }),
        }
    }

    pub fn remove_epochs(&mut self, epochs: &FxHashSet<EpochId>) {
        self.notes.retain(|(epoch, _), _| !epochs.contains(epoch));
    }
}
