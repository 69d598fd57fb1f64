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
    notes: FxHashMap<EpochId, FxHashMap<Place, u64>>,
    count: usize,
    /// How many are kept at least, and at most.
    bounds: RangeInclusive<usize>,
    stages: usize,
    /// How many the work in flight has lately needed.
    needed: usize,
}

impl Misses {
    pub fn new(sizing: &Sizing, budget: usize, stages: usize) -> Self {
        let least = (budget / SHARE / NOTE_BYTES).max(4 * sizing.largest_cone.slots);
        let bounds = least..=least.max(4 * stages * sizing.total.slots);
        Self { notes: FxHashMap::default(), count: 0, bounds, stages, needed: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.count * NOTE_BYTES
    }

    #[cfg(feature = "simulator")]
    pub fn most_bytes(&self) -> usize {
        self.bounds.end() * NOTE_BYTES
    }

    /// Whether a request with id `since` need not ask the store.
    #[inline]
    pub fn has(&self, epoch: EpochId, place: Place, since: u64) -> bool {
        let is_newer = |&asked: &u64| since < asked || probe::planted("absent-for-ever");
        self.notes.get(&epoch).and_then(|notes| notes.get(&place)).is_some_and(is_newer)
    }

    /// When there are too many, the world with the most loses its older half. A request gets nowhere
    /// unless the notes of its whole cone stay, while each task `in_flight` adds one for every stage.
    pub fn note(&mut self, epoch: EpochId, place: Place, asked: u64, in_flight: usize) {
        let is_new = self.notes.entry(epoch).or_default().insert(place, asked).is_none();
        self.count += usize::from(is_new);
        self.needed = self.needed.max(4 * self.stages * in_flight);
        if self.count > self.needed.clamp(*self.bounds.start(), *self.bounds.end())
            && let Some((&greediest, notes)) =
                self.notes.iter().max_by_key(|(_, notes)| notes.len())
        {
            probe::reached("notes of absent chunks are dropped");
            let mut ages: Vec<u64> = notes.values().copied().collect();
            let median = *ages.select_nth_unstable((notes.len() - 1) / 2).1;
            self.needed -= self.needed / 4;
            self.retain(greediest, |_, asked| asked > median);
        }
    }

    fn retain(&mut self, epoch: EpochId, keeps: impl Fn(Place, u64) -> bool) {
        let Some(notes) = self.notes.get_mut(&epoch) else { return };
        self.count -= notes.extract_if(|&place, &mut asked| !keeps(place, asked)).count();
        notes.shrink_to(2 * notes.len());
    }

    pub fn remove(&mut self, epoch: EpochId, place: Place) {
        let removed = self.notes.get_mut(&epoch).and_then(|notes| notes.remove(&place));
        self.count -= usize::from(removed.is_some());
    }

    pub fn remove_area(&mut self, epoch: EpochId, stage: StageId, area: Area) {
        match few_positions(area, self.notes.get(&epoch).map_or(0, FxHashMap::len)) {
            Some(positions) => positions.for_each(|pos| self.remove(epoch, (stage, pos))),
            None => self.retain(epoch, |place, _| place.0 != stage || !area.contains(place.1)),
        }
    }

    pub fn remove_epochs(&mut self, epochs: &FxHashSet<EpochId>) {
        for epoch in epochs {
            self.count -= self.notes.remove(epoch).map_or(0, |notes| notes.len());
        }
    }
}
