//! How much goes onto the board, and what gives way when it is full.
//!
//! Each band has its own window of unfinished tasks, so a backlog of idle work never keeps more
//! urgent work out.

use std::time::Duration;

use chunkboard_board::{Band, Lane};
use chunkboard_stepper::StageId;

use super::Keeper;
use super::tasks::{Owner, Tasks, WantId};
use super::window::Window;
use crate::outbox::Closed;

/// The most answers that may wait for the keeper to deliver them.
const MOST_ANSWERS: usize = 4096;
/// The window, in the longest rows.
const ROWS_AHEAD: usize = 8;
/// Chunks admitted between announcements, so that workers start on a large batch at once. Rows are
/// admitted far faster, and gather until each worker has a share.
const COMMIT_EVERY: usize = 64;
/// How long a full board waits for callers before it gives up its scans' holds.
const PATIENCE: Duration = Duration::from_secs(1);
/// How long it waits before it tells blocked readers that they may be waiting for themselves.
const DEADLOCK: Duration = Duration::from_secs(5);

/// Why no more is admitted for now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Refusal {
    /// Enough is on the board, or the rate is capped.
    Enough,
    /// It would not fit.
    Full,
}

pub(super) struct Gate {
    workers: usize,
    pub window: Window,
    /// Background chunks that the rate cap still allows.
    pub allowance: f64,
    uncommitted: usize,
    /// Whether every worker is idle, and so should get the very first tasks at once.
    pub is_awaited: bool,
    /// Since when nothing has been running, admitted or returned though work waits.
    stuck_since: Option<Duration>,
}

impl Gate {
    pub fn new(workers: usize) -> Self {
        let (window, allowance) = (Window::new(workers), f64::INFINITY);
        Self { workers, window, allowance, uncommitted: 0, is_awaited: true, stuck_since: None }
    }

    pub fn note_progress(&mut self) {
        self.stuck_since = None;
    }

    /// Whether one more chunk of `stage` may come in. [`count`](Self::count) it once it has.
    #[inline]
    pub fn check(&self, tasks: &Tasks, stage: StageId, band: Band) -> Result<(), Refusal> {
        let background = band != Band::Immediate;
        let flying = tasks.flying_in(band);
        let unfinished = if background { self.window.unfinished(flying) } else { flying };
        if unfinished >= self.window.size() || background && self.allowance < 1.0 {
            return Err(Refusal::Enough);
        }
        // Cached chunks add no tasks, and would otherwise keep the keeper from everything else.
        if tasks.answers() >= MOST_ANSWERS {
            return Err(Refusal::Enough);
        }
        if tasks.fits(stage, band) { Ok(()) } else { Err(Refusal::Full) }
    }

    /// The most background chunks that may then come in together. Long tasks make a narrow window,
    /// and so short rows, whose first results come soon.
    pub fn longest_row(&self) -> usize {
        (self.window.size() / ROWS_AHEAD).min(self.allowance as usize)
    }

    /// Counts chunks that were admitted together.
    #[inline]
    pub fn count(&mut self, tasks: &mut Tasks, band: Band, chunks: usize) {
        if band != Band::Immediate {
            self.allowance -= chunks as f64;
        }
        self.note_progress();
        self.uncommitted += chunks;
        let enough = COMMIT_EVERY * if chunks > 1 { 2 * self.workers } else { 1 };
        if self.uncommitted >= enough || std::mem::take(&mut self.is_awaited) {
            self.uncommitted = 0;
            tasks.commit();
        }
    }
}

impl Keeper {
    /// Admits what it can in `bands`, most urgent first.
    pub(super) fn admit(&mut self, bands: &[Band]) {
        for &band in bands {
            let mut result = self.admit_band(band);
            if result == Err(Refusal::Full) && self.relieve(band) {
                result = self.admit_band(band);
            }
            self.tasks.commit();
            // Less urgent work would take the room that this is waiting for.
            if result == Err(Refusal::Full) {
                break;
            }
        }
    }

    fn admit_band(&mut self, band: Band) -> Result<(), Refusal> {
        // Somebody is blocked on an immediate request, so those go before views; soon ones after.
        if band == Band::Immediate {
            self.orders.admit(&mut self.tasks, &mut self.gate, band)?;
        }
        while let Some((_, views)) = (self.worlds.values_mut())
            .filter_map(|views| Some((views.next_urgency()?, views)))
            .filter(|(urgency, _)| urgency.lane.band() == band)
            .min_by_key(|(urgency, _)| *urgency)
        {
            views.admit_next(&mut self.tasks, &mut self.gate)?;
        }
        self.orders.admit(&mut self.tasks, &mut self.gate, band)
    }

    /// Makes room on a full board, where waiting would not. Returns whether it tried anything.
    fn relieve(&mut self, band: Band) -> bool {
        self.post.clear_litter();
        if band == Band::Immediate && self.tasks.flying_in(band) == 0 {
            // The reserve is taken, by work that was lowered or by a budget of barely one cone.
            let background = self.tasks.wants_from(Lane::new(Band::Soon, 0));
            background.into_iter().for_each(|want| self.take_back(want));
        } else if self.tasks.flying() > 0 {
            return false;
        }
        let stuck = self.now - *self.gate.stuck_since.get_or_insert(self.now);
        if band == Band::Immediate
            || self.post.chunks_out + self.tasks.answers() == 0
            || stuck > PATIENCE
        {
            self.orders.drop_holds(&mut self.tasks);
        }
        if stuck > DEADLOCK && self.tasks.flying() == 0 {
            self.orders.cancel_all(&mut self.tasks, Closed::BudgetHeld, |request| {
                request.mailbox.as_ref().is_some_and(|mailbox| mailbox.is_awaited())
            });
        }
        true
    }

    /// Withdraws a want, and has its owner ask again.
    pub(super) fn take_back(&mut self, want: WantId) {
        match self.tasks.describe(want) {
            (Some(Owner::Order(id, place)), key) => {
                self.orders.take_back(&mut self.tasks, (id, place), key.pos);
                self.tasks.withdraw(want);
            }
            (Some(Owner::View(world)), key) => {
                let views =
                    self.worlds.get_mut(&world).expect("a closed world withdraws its wants");
                views.restart(&mut self.tasks, &mut self.post, (key.stage, key.pos));
            }
            (None, _) => {}
        }
    }
}
