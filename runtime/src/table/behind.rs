//! Counting the tasks that wait for stores.
//!
//! A task is *behind a load* if it was admitted together with one, or above one. While a world has
//! loads on the board, its tasks of that kind are *excused*: they may be waiting for its store, so
//! they take nothing from other worlds' admission window.

use chunkboard_board::Band;
use rustc_hash::FxHashMap;

use crate::policy::sizing::Room;
use crate::types::ids::EpochId;

/// One world's unfinished tasks behind loads, and the loads among them, by band.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Waiting {
    pub tasks: [usize; 3],
    pub loads: [usize; 3],
    bytes: usize,
}

impl Waiting {
    pub fn has_loads(&self) -> bool {
        self.loads != [0; 3]
    }

    /// The loads that are at least as urgent as `band`.
    pub fn loads_up_to(&self, band: Band) -> usize {
        self.loads[..=band as usize].iter().sum()
    }

    fn excused(&self) -> [usize; 3] {
        if self.has_loads() { self.tasks } else { [0; 3] }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Behind {
    worlds: FxHashMap<EpochId, Waiting>,
    /// By band.
    pub excused: [usize; 3],
    excused_bytes: usize,
}

impl Behind {
    pub fn of(&self, epoch: EpochId) -> Waiting {
        self.worlds.get(&epoch).copied().unwrap_or_default()
    }

    /// What the excused tasks take.
    pub fn room(&self) -> Room {
        Room { slots: self.excused.iter().sum(), bytes: self.excused_bytes }
    }

    /// Counts a task in with a `change` of 1, or out with -1.
    pub fn count(
        &mut self,
        epoch: EpochId,
        band: Band,
        is_load: bool,
        bytes: usize,
        change: isize,
    ) {
        let waiting = self.worlds.entry(epoch).or_default();
        let (before, band) = (waiting.excused(), band as usize);
        self.excused_bytes -= if waiting.has_loads() { waiting.bytes } else { 0 };
        waiting.bytes = waiting.bytes.strict_add_signed(change * bytes as isize);
        waiting.tasks[band] = waiting.tasks[band].strict_add_signed(change);
        if is_load {
            waiting.loads[band] = waiting.loads[band].strict_add_signed(change);
        }
        for (band, after) in waiting.excused().into_iter().enumerate() {
            self.excused[band] = self.excused[band] + after - before[band];
        }
        self.excused_bytes += if waiting.has_loads() { waiting.bytes } else { 0 };
        if waiting.tasks == [0; 3] {
            self.worlds.remove(&epoch);
        }
    }
}
