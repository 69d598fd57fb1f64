//! The sites that a process has worked out, which all its workers share.
//!
//! It holds only what follows from the seed, so what it has or drops changes no result. Its lock is
//! never held while anything is computed: two workers that need a new site at once both compute it,
//! and one of the two is kept.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use crate::Site;

/// Of candidates and pieces together, in each of the two generations. Each takes up to 300 bytes.
const CAPACITY: usize = 40_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub seed: i64,
    pub set: usize,
    pub chunk: [i32; 2],
}

/// `None` for a candidate where nothing starts.
pub(crate) type Entry = Option<Arc<Site>>;

#[derive(Default)]
struct Generations {
    young: FxHashMap<Key, Entry>,
    /// What is not asked for again is dropped when `young` is next full.
    old: FxHashMap<Key, Entry>,
    weight: usize,
}

impl Generations {
    fn keep(&mut self, key: Key, entry: Entry) -> Entry {
        if self.weight >= CAPACITY {
            self.old = std::mem::take(&mut self.young);
            self.weight = 0;
        }
        let start = entry.as_ref().and_then(|site| site.laid_out());
        self.weight += 1 + start.map_or(0, |it| it.pieces.len());
        self.young.entry(key).or_insert(entry).clone()
    }
}

#[derive(Default)]
pub(crate) struct Cache(Mutex<Generations>);

impl Cache {
    fn lock(&self) -> MutexGuard<'_, Generations> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, key: Key) -> Option<Entry> {
        let mut all = self.lock();
        if let Some(entry) = all.young.get(&key) {
            return Some(entry.clone());
        }
        let entry = all.old.remove(&key)?;
        Some(all.keep(key, entry))
    }

    /// Returns the one that is kept.
    pub fn keep(&self, key: Key, entry: Entry) -> Entry {
        self.lock().keep(key, entry)
    }

    /// Counts the pieces of a site that was kept before it had them.
    pub fn charge(&self, pieces: usize) {
        self.lock().weight += pieces;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_stays_bounded_and_keeps_what_is_in_use() {
        let (cache, key) = (Cache::default(), |x| Key { seed: 0, set: 0, chunk: [x, 0] });
        for x in 0..5 * CAPACITY as i32 {
            cache.keep(key(x), None);
            assert!(cache.get(key(0)).is_some());
        }
        assert!(cache.get(key(1)).is_none());
        let all = cache.lock();
        assert!(all.young.len() + all.old.len() <= 2 * CAPACITY);
    }
}
