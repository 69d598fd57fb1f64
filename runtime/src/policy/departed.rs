//! What is remembered of outputs that have left the board, and what making them again costs. Pure.

use rustc_hash::FxHashMap;

use crate::types::ids::{EpochId, Key, Place};
use crate::types::places;

/// Tasks between two verdicts on the budget.
const SAMPLE: u64 = 1024;

/// A bit for each of 8×8 places.
#[derive(Clone, Copy, Default)]
struct Tile {
    /// Made, and gone with no reader left to come.
    settled: u64,
    evicted: u64,
    /// The bytes that had been evicted before the first of those.
    evicted_after: u64,
}

pub struct Departed {
    /// When the first has `most` tiles, it becomes the second.
    tiles: [FxHashMap<(EpochId, Place), Tile>; 2],
    most: usize,
    evicted_bytes: u64,
    /// How many outputs have been evicted, and how many of those have been made again.
    evictions: u64,
    returns: u64,
    /// Since the last verdict: the tasks made again, and the bytes evicted while each was gone.
    remade: u64,
    shortfall: u64,
    judged_at: u64,
}

fn locate(key: Key) -> ((EpochId, Place), u64) {
    let (tile, bit) = places::locate(key.place());
    ((key.epoch, tile), bit)
}

impl Departed {
    pub fn new(slots: usize) -> Self {
        let (tiles, evicted_bytes, remade, shortfall, judged_at) = Default::default();
        Self {
            tiles,
            most: (slots / 32).max(256),
            evicted_bytes,
            evictions: 0,
            returns: 0,
            remade,
            shortfall,
            judged_at,
        }
    }

    #[inline]
    pub fn has_evicted(&self) -> bool {
        self.evictions > 0
    }

    /// Notes that an output has gone to its taker, or with the bytes that it frees, been evicted.
    pub fn add(&mut self, key: Key, is_settled: bool, evicted: Option<usize>) {
        let ((at, bit), [recent, older]) = (locate(key), &mut self.tiles);
        if recent.len() >= self.most {
            std::mem::swap(recent, older);
            recent.clear();
        }
        let tile = recent.entry(at).or_insert_with(|| older.remove(&at).unwrap_or_default());
        tile.settled = if is_settled { tile.settled | bit } else { tile.settled & !bit };
        if let Some(bytes) = evicted {
            if tile.evicted == 0 {
                tile.evicted_after = self.evicted_bytes;
            }
            tile.evicted |= bit;
            self.evicted_bytes += bytes as u64;
            self.evictions += 1;
        }
    }

    fn tile(&mut self, key: Key) -> Option<(&mut Tile, u64)> {
        let (at, bit) = locate(key);
        self.tiles.iter_mut().find_map(|tiles| tiles.get_mut(&at)).map(|tile| (tile, bit))
    }

    pub fn is_settled(&mut self, key: Key) -> bool {
        self.tile(key).is_some_and(|(tile, bit)| tile.settled & bit != 0)
    }

    /// Notes that a task is being made. Returns whether it has been evicted before.
    pub fn comes_back(&mut self, key: Key) -> bool {
        let Some((tile, bit)) = self.tile(key).filter(|(tile, bit)| tile.evicted & bit != 0) else {
            return false;
        };
        tile.evicted &= !bit;
        let since = tile.evicted_after;
        // A pool that thrashes evicts the same outputs again and again, and needs room for each once.
        let all_gone = self.evicted_bytes / self.evictions * (self.evictions - self.returns);
        self.shortfall = self.shortfall.saturating_add(all_gone.min(self.evicted_bytes - since));
        self.remade += 1;
        self.returns += 1;
        true
    }

    /// After every so many `finished` tasks: how many more bytes of budget would have kept those
    /// that were made again, or 0 unless they were the greater part.
    pub fn judge(&mut self, finished: u64) -> Option<u64> {
        let tasks = Some(finished - self.judged_at).filter(|&it| it >= SAMPLE)?;
        self.judged_at = finished;
        let (remade, shortfall) =
            (std::mem::take(&mut self.remade), std::mem::take(&mut self.shortfall));
        Some(if 2 * remade > tasks { shortfall / remade } else { 0 })
    }
}
