//! The requests that wait to be admitted: whose turn it is, and who lies near whom.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry::Occupied;
use std::ops::Bound::{Excluded, Unbounded};

use chunkboard_board::Band;
use chunkboard_stepper::{ChunkPos, StageId};
use rustc_hash::FxHashMap;

use crate::types::ids::{EpochId, TicketId};

/// Within a band, these go in this order, and each kind by its ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Class {
    Small,
    Storage,
    Large,
}

pub type Turn = (Class, TicketId);

/// The most ground that one batch of single requests covers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Plot(EpochId, StageId, ChunkPos);

impl Plot {
    pub const WIDTH: usize = 32;
    const DEPTH: i32 = 8;

    pub fn of(epoch: EpochId, stage: StageId, ChunkPos { x, y, z }: ChunkPos) -> Self {
        let (x, z) = (x.div_euclid(Self::WIDTH as i32), z.div_euclid(Self::DEPTH));
        Self(epoch, stage, ChunkPos { x, y, z })
    }
}

/// A request's place in the queue.
#[derive(Clone, Copy)]
pub struct Entry {
    pub band: Band,
    pub class: Class,
    pub id: TicketId,
    /// If it is for one chunk, where that lies.
    pub plot: Option<Plot>,
}

#[derive(Default)]
pub struct Queue {
    /// By band, the requests for areas, and the oldest of each plot.
    turns: [BTreeSet<Turn>; 3],
    /// The requests for single chunks. No set is empty.
    plots: FxHashMap<(Band, Class, Plot), BTreeSet<TicketId>>,
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.turns.iter().all(BTreeSet::is_empty)
    }

    pub fn insert(&mut self, Entry { band, class, id, plot }: Entry) {
        let turns = &mut self.turns[band as usize];
        if let Some(plot) = plot {
            let ids = self.plots.entry((band, class, plot)).or_default();
            let oldest = ids.first().copied();
            ids.insert(id);
            match oldest {
                Some(oldest) if oldest <= id => return,
                Some(oldest) => _ = turns.remove(&(class, oldest)),
                None => {}
            }
        }
        turns.insert((class, id));
    }

    /// It need not be there.
    pub fn remove(&mut self, Entry { band, class, id, plot }: Entry) {
        let turns = &mut self.turns[band as usize];
        if let Some(Occupied(mut ids)) = plot.map(|plot| self.plots.entry((band, class, plot))) {
            ids.get_mut().remove(&id);
            match ids.get().first() {
                Some(&oldest) if oldest < id => return,
                Some(&oldest) => _ = turns.insert((class, oldest)),
                None => drop(ids.remove()),
            }
        }
        turns.remove(&(class, id));
    }

    /// The first of a band, or the first `after` one that has had its turn.
    pub fn next(&self, band: Band, after: Option<Turn>) -> Option<Turn> {
        let from = after.map_or(Unbounded, Excluded);
        self.turns[band as usize].range((from, Unbounded)).next().copied()
    }

    /// The later requests like an entry's, in its plot. Oldest first.
    pub fn near(&self, entry: Entry) -> impl Iterator<Item = TicketId> {
        let ids = entry.plot.and_then(|plot| self.plots.get(&(entry.band, entry.class, plot)));
        ids.into_iter().flat_map(move |ids| ids.range((Excluded(entry.id), Unbounded)).copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_comes_first_whatever_has_come_and_gone() {
        let mut rng = fastrand::Rng::with_seed(1);
        let entry = |id| {
            let pos = ChunkPos::new(rng.i32(-40..40), rng.i32(-9..9));
            let plot = (id % 8 > 0).then(|| Plot::of(EpochId(0), StageId::new(0), pos));
            let class = [Class::Small, Class::Storage][rng.usize(..2)];
            Entry { band: Band::Soon, class, id: TicketId(id), plot }
        };
        let entries: Vec<_> = (0..200).map(entry).collect();
        let (mut queue, mut plain) = (Queue::default(), BTreeSet::new());
        for _ in 0..1000 {
            let entry @ Entry { class, id, .. } = entries[rng.usize(..200)];
            if rng.u8(..3) == 0 {
                queue.remove(entry);
                plain.remove(&(class, id));
            } else {
                queue.insert(entry);
                plain.insert((class, id));
            }
        }
        let mut after = None;
        for turn in plain {
            assert_eq!(queue.next(Band::Soon, after), Some(turn));
            queue.remove(entries[turn.1.0 as usize]);
            after = Some(turn);
        }
        assert!(queue.is_empty() && queue.plots.is_empty());
    }
}
