//! Every world's views, and whose turn it is. Finding that takes no look at the others.

use std::collections::BTreeSet;
use std::time::Duration;

use chunkboard_board::Band;
use rustc_hash::FxHashMap;

use crate::keeper::admission::{Admission, Refusal};
use crate::keeper::views::Views;
use crate::policy::urgency::Urgency;
use crate::table::demand::Table;
use crate::types::ids::WorldId;

/// A world's views, and how they stand in the lists.
struct Listed {
    views: Views,
    head: Option<Urgency>,
    retry: Option<Duration>,
    is_touched: bool,
}

#[derive(Default)]
pub struct AllViews {
    worlds: FxHashMap<WorldId, Listed>,
    /// Each world's first chunk yet to be admitted, and its next retry.
    heads: BTreeSet<(Urgency, WorldId)>,
    retries: BTreeSet<(Duration, WorldId)>,
    /// The worlds that may have changed since the last update.
    touched: Vec<WorldId>,
    /// Whether any has ever been sent everything that somebody looks at.
    pub has_been_complete: bool,
}

fn relist<K: Ord + Copy>(
    list: &mut BTreeSet<(K, WorldId)>,
    world: WorldId,
    key: &mut Option<K>,
    new: Option<K>,
) {
    if *key != new {
        key.map(|old| list.remove(&(old, world)));
        list.extend(new.map(|new| (new, world)));
        *key = new;
    }
}

impl AllViews {
    pub fn insert(&mut self, world: WorldId, views: Views) {
        self.worlds.insert(world, Listed { views, head: None, retry: None, is_touched: false });
    }

    pub fn remove(&mut self, world: WorldId) -> Option<Views> {
        let mut listed = self.worlds.remove(&world)?;
        relist(&mut self.heads, world, &mut listed.head, None);
        relist(&mut self.retries, world, &mut listed.retry, None);
        Some(listed.views)
    }

    pub fn ids(&self) -> Vec<WorldId> {
        self.worlds.keys().copied().collect()
    }

    pub fn get(&self, world: WorldId) -> Option<&Views> {
        self.worlds.get(&world).map(|listed| &listed.views)
    }

    /// Calls `change` on a world's views, unless it has closed.
    #[inline]
    pub fn change<T>(&mut self, world: WorldId, change: impl FnOnce(&mut Views) -> T) -> Option<T> {
        let listed = self.worlds.get_mut(&world)?;
        let result = change(&mut listed.views);
        relist(&mut self.heads, world, &mut listed.head, listed.views.next_urgency());
        relist(&mut self.retries, world, &mut listed.retry, listed.views.next_retry());
        self.has_been_complete |= listed.views.is_complete();
        if !std::mem::replace(&mut listed.is_touched, true) {
            self.touched.push(world);
        }
        Some(result)
    }

    /// Takes in viewers' changes, and has failed chunks tried again that are due.
    pub fn update(&mut self, table: &mut Table, now: Duration) {
        while let Some(&(_, world)) = self.retries.first().filter(|&&(due, _)| due <= now) {
            self.change(world, |views| views.retry(table, now));
        }
        for world in std::mem::take(&mut self.touched) {
            self.change(world, |views| views.update(table));
            self.worlds.entry(world).and_modify(|listed| listed.is_touched = false);
        }
    }

    pub fn has_waiting(&self) -> bool {
        !self.heads.is_empty()
    }

    pub fn next_retry(&self) -> Option<Duration> {
        self.retries.first().map(|&(due, _)| due)
    }

    /// Admits the viewed chunks of one band, most urgent first, until there is a refusal.
    pub fn admit_band(&mut self, admission: &mut Admission, band: Band) -> Result<(), Refusal> {
        let in_band = |&&(urgency, _): &&(Urgency, WorldId)| urgency.lane.band() == band;
        let from = (Urgency::first_of(band), WorldId(0));
        while let Some(&(_, world)) = self.heads.range(from..).next().filter(in_band) {
            self.change(world, |views| views.admit_next(admission)).unwrap_or(Ok(()))?;
        }
        Ok(())
    }
}
