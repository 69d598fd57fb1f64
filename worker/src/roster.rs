//! Who holds each worker id now, for supervision and stats.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use chunkboard_board::WorkerId;

use crate::sys::cpu::CpuClock;

#[derive(Clone, Copy, Default)]
struct Entry {
    pid: Option<u32>,
    clock: Option<CpuClock>,
    /// The CPU time of this id's earlier holders.
    retired: Duration,
}

/// The workers' process ids and CPU clocks.
pub struct Roster(Mutex<Vec<Entry>>);

impl Roster {
    pub(crate) fn new(workers: usize) -> Self {
        Self(Mutex::new(vec![Entry::default(); workers]))
    }

    /// The process that holds an id; `None` for a thread or a vacancy.
    pub fn pid(&self, worker: WorkerId) -> Option<u32> {
        self.entries()[worker.index()].pid
    }

    /// The CPU time of all who have held an id.
    pub fn cpu_time(&self, worker: WorkerId) -> Duration {
        let entry = self.entries()[worker.index()];
        entry.retired + entry.clock.and_then(CpuClock::read).unwrap_or_default()
    }

    pub(crate) fn clock(&self, worker: WorkerId) -> Option<CpuClock> {
        self.entries()[worker.index()].clock
    }

    pub(crate) fn enter(&self, worker: WorkerId, pid: Option<u32>, clock: Option<CpuClock>) {
        let entry = &mut self.entries()[worker.index()];
        (entry.pid, entry.clock) = (pid, clock);
    }

    /// Call it while the clock can still be read: before the thread ends or the process is reaped.
    pub(crate) fn leave(&self, worker: WorkerId) {
        let retired = self.cpu_time(worker);
        self.entries()[worker.index()] = Entry { retired, ..Entry::default() };
    }

    fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
