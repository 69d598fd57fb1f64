//! The one door onto the board, and how much it lets in.
//!
//! Each band has its own window of unfinished tasks, so a backlog of idle work never keeps more
//! urgent work out. Tasks that wait for one world's store take nothing from the others' window.

use chunkboard_board::{Band, Lane};
use chunkboard_stepper::StageId;

use crate::policy::scan::first_half;
use crate::policy::sizing::{Room, max_charge};
use crate::policy::window::Window;
use crate::storage::stores::Stores;
use crate::table::batch::{Owner, TargetId};
use crate::table::demand::{Ask, Table};
use crate::types::ids::EpochId;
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
    /// It must wait for its world's store to answer. Other worlds need not.
    Store,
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
    /// Chunks admitted, ever.
    pub admitted: u64,
    /// Whose chunks last did not fit.
    pub refused: EpochId,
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
            refused: EpochId(0),
        }
    }

    /// How many neighbouring chunks may come in together now.
    #[inline]
    pub fn quota(&self, stage: StageId, lane: Lane) -> Result<usize, Refusal> {
        let (tasks, is_immediate) = (&self.table.tasks, lane.band() == Band::Immediate);
        // Whoever blocks on a chunk does not wait for less urgent immediate work either.
        let ahead =
            tasks.unfinished_up_to(if is_immediate { lane } else { Lane::last_of(lane.band()) });
        let ahead = ahead.saturating_sub(tasks.behind.excused[lane.band() as usize]);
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

    /// How many earlier requests one may pass, to join a batch of up to `most` chunks.
    pub fn horizon(&self, stage: StageId, band: Band, most: usize) -> u64 {
        let tasks = &self.table.tasks;
        // A caller may take its results in the order of its requests. Early ones then wait, pinned,
        // and must leave room for the requests that they have passed.
        let taken = tasks.pinned
            + Room {
                slots: most,
                bytes: most * max_charge(&tasks.graph()[stage]) + tasks.space.lent,
            };
        // Whoever blocks on an immediate chunk should not wait for its neighbours' tasks too.
        if band == Band::Immediate || !(taken + taken).within(tasks.sizing.slack) {
            return 0;
        }
        (self.window.horizon() / self.table.cones.of(stage).levels.len()) as u64
    }

    /// Admits as many of the first chunks of `ask` as fit, and returns how many. The `nth` goes to
    /// its `owner`, and `admitted` is told of its target.
    pub fn admit(
        &mut self,
        mut ask: Ask,
        owner: impl Fn(usize) -> Owner,
        admitted: impl FnMut(usize, TargetId),
    ) -> Result<usize, Refusal> {
        let (band, mut is_cleared) = (ask.lane.band(), false);
        loop {
            let room = self.stores.survey(&mut self.table, &mut ask);
            let most = match ask.is_behind_load {
                true => self.stores.allowance(&mut self.table, &ask, self.window.size()),
                false => usize::MAX,
            };
            if most == 0 {
                probe::reached("a world waits for its store");
                return Err(Refusal::Store);
            }
            let (tasks, is_single) = (&self.table.tasks, ask.chunks.len() == 1);
            // What is to be spared is cache, which more urgent work can still take.
            let fits = tasks.fits(room, band) && tasks.fits(room + ask.spare, Band::Immediate)
                || is_single && tasks.must_overdraw(room);
            if !fits
                && is_single
                && tasks.has_packed
                && tasks.unfinished.len() == 0
                && !ask.ignores_packed
            {
                // The least budget has room for a cone, but not for packed copies beside it.
                ask.ignores_packed = true;
                continue;
            }
            if ask.chunks.len() <= most && fits {
                if !self.table.pack_ahead() && band != Band::Immediate {
                    probe::reached("admission waits for packing");
                    return Err(Refusal::Enough);
                }
                if self.table.provide() {
                    break;
                } else if ask.chunks.len() == 1 && !std::mem::replace(&mut is_cleared, true) {
                    // Its own cached inputs may be what splits the free addresses.
                    self.table.tasks.clear_out();
                    continue;
                }
            }
            probe::reached("a batch does not fit");
            let half = first_half(ask.chunks).ok_or_else(|| self.lacks_room(ask.epoch))?;
            ask.is_transient &= half.last().map(|it| it.y) == ask.chunks.last().map(|it| it.y);
            ask.chunks = half;
        }
        let (workers_are_idle, chunks) = (self.table.tasks.unfinished.len() == 0, ask.chunks.len());
        self.table.stretch = self.window.stretch();
        self.table.admit(&ask, owner, admitted);
        if band != Band::Immediate {
            self.allowance -= chunks as f64;
        }
        self.admitted += chunks as u64;
        self.unannounced += chunks;
        if workers_are_idle || self.unannounced >= ANNOUNCE_EVERY * self.workers {
            self.announce();
        }
        Ok(chunks)
    }

    /// A world that is itself what fills the board must not keep the others waiting behind it.
    fn lacks_room(&mut self, epoch: EpochId) -> Refusal {
        if self.stores.is_slow_and_awaited(&self.table, epoch) {
            self.stores.await_opening(epoch);
            return Refusal::Store;
        }
        self.refused = epoch;
        Refusal::Full
    }

    pub fn announce(&mut self) {
        self.unannounced = 0;
        self.table.announce();
    }
}
