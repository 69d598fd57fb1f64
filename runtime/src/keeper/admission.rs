//! The one door onto the board, and how much it lets in.
//!
//! Each band has its own window of unfinished tasks, so a backlog of idle work never keeps more
//! urgent work out.

use chunkboard_board::{Band, Lane};
use chunkboard_stepper::{Area, ChunkPos};

use crate::policy::scan::first_half;
use crate::policy::sizing::Room;
use crate::policy::window::Window;
use crate::storage::stores::Stores;
use crate::table::batch::{Owner, TargetId};
use crate::table::demand::{Ask, Table};
use crate::types::probe;

/// The most answers that may wait for the keeper to deliver them.
const MOST_ANSWERS: usize = 4096;
/// Chunks admitted between announcements, for each worker.
const ANNOUNCE_EVERY: usize = 128;

/// Why no more is admitted for now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// Enough is on the board, or the rate is capped.
    Enough,
    /// It would not fit.
    Full,
}

/// The table, and what decides what goes into it.
pub struct Admission {
    pub table: Table,
    pub stores: Stores,
    pub window: Window,
    workers: usize,
    /// Background chunks that the rate cap still allows.
    pub allowance: f64,
    unannounced: usize,
    /// Chunks admitted, ever, and those of them that storage asked for.
    pub admitted: u64,
    pub for_storage: u64,
}

impl Admission {
    pub fn new(table: Table, stores: Stores, workers: usize) -> Self {
        let (window, allowance) = (Window::new(workers), f64::INFINITY);
        Self {
            table,
            stores,
            window,
            workers,
            allowance,
            unannounced: 0,
            admitted: 0,
            for_storage: 0,
        }
    }

    /// How many neighbouring chunks may come in together now.
    #[inline]
    pub fn quota(&self, stage: chunkboard_stepper::StageId, lane: Lane) -> Result<usize, Refusal> {
        let (tasks, is_immediate) = (&self.table.tasks, lane.band() == Band::Immediate);
        // Whoever blocks on a chunk does not wait for less urgent immediate work either.
        let ahead =
            tasks.unfinished_up_to(if is_immediate { lane } else { Lane::last_of(lane.band()) });
        let allowance = if is_immediate { usize::MAX } else { self.allowance as usize };
        // Cached chunks add no tasks, and would otherwise keep the keeper from everything else.
        if ahead >= self.window.size() || allowance == 0 || self.table.answers.len() >= MOST_ANSWERS
        {
            return Err(Refusal::Enough);
        }
        Ok(self
            .window
            .batch()
            .min(allowance)
            .min(tasks.sizing.eighth(self.table.cones.of(stage).per_chunk)))
    }

    /// Admits as large a first part of `ask` as fits with room to `spare`, and returns that part.
    /// The chunks were asked for when ids had reached `since`.
    pub fn admit(
        &mut self,
        mut ask: Ask,
        (since, spare): (u64, Room),
        owner: impl Fn(ChunkPos) -> Owner,
        admitted: impl FnMut(ChunkPos, TargetId),
    ) -> Result<Area, Refusal> {
        let (band, mut is_cleared) = (ask.lane.band(), false);
        loop {
            let room = self.stores.survey(&mut self.table, &ask, since);
            if self.table.tasks.fits(room + spare, band) {
                if self.table.provide() {
                    break;
                } else if ask.area.count() == 1 && !std::mem::replace(&mut is_cleared, true) {
                    // Its own cached inputs may be what splits the free addresses.
                    self.table.tasks.clear_out();
                    continue;
                }
            }
            probe::reached("a batch does not fit");
            let half = first_half(ask.area).ok_or(Refusal::Full)?;
            ask.is_transient &= half.max().y == ask.area.max().y;
            ask.area = half;
        }
        let (workers_are_idle, chunks) = (self.table.tasks.unfinished.len() == 0, ask.area.count());
        self.table.stretch = self.window.stretch();
        self.table.admit(&ask, owner, admitted);
        if band != Band::Immediate {
            self.allowance -= chunks as f64;
        }
        self.admitted += chunks;
        self.unannounced += chunks as usize;
        if workers_are_idle || self.unannounced >= ANNOUNCE_EVERY * self.workers {
            self.announce();
        }
        Ok(ask.area)
    }

    pub fn announce(&mut self) {
        self.unannounced = 0;
        self.table.announce();
    }
}
