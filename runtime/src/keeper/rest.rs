//! How long the keeper rests between two turns.

use std::time::Duration;

use chunkboard_board::{Band, Rest};

use super::Keeper;
use super::supervise::SWEEP_PERIOD;

/// The time between turns while tasks run. A soon result waits for at most this long.
const NAP: Duration = Duration::from_millis(2);
/// The same while immediate work runs.
const SHORT_NAP: Duration = Duration::from_micros(500);
/// The same when workers could run dry, or have nothing to do.
const SHORTEST_NAP: Duration = Duration::from_micros(100);
/// The same while only idle work runs and no game does. Each turn takes a core from a worker.
const COAST: Duration = Duration::from_millis(8);
/// How long after its start, or after more urgent work, the keeper begins to coast. The kernel
/// more often lets it wait for a core when it is rung out of a coast.
pub(super) const CALM: Duration = Duration::from_millis(100);

impl Keeper {
    fn has_waiting(&self) -> bool {
        self.orders.has_waiting() || self.worlds.values().any(|it| it.next_urgency().is_some())
    }

    /// Up to `longest`, but ending while workers still have tasks, if more are waiting.
    fn nap(&self, longest: Duration) -> Duration {
        match self.has_waiting() {
            true => (self.gate.window.lasts(self.tasks.flying()) / 2).clamp(SHORTEST_NAP, longest),
            false => longest,
        }
    }

    /// How long news may wait that came during a turn.
    pub(super) fn delay(&self) -> Duration {
        if self.tasks.flying() > 0 { self.nap(NAP) } else { SHORTEST_NAP }
    }

    /// A caller that has just `asked` for something may go on asking, so the keeper does not coast.
    pub(super) fn rest(&mut self, timer: Option<Duration>, asked: bool) -> Rest {
        let timer_or = |time: Duration| timer.map_or(time, |it| it.min(time));
        let flying = self.tasks.flying();
        if flying > self.tasks.flying_in(Band::Idle) {
            self.calm_from = self.calm_from.map(|_| self.now + CALM);
        }
        if self.tasks.flying_in(Band::Immediate) > 0 {
            Rest::Nap(timer_or(self.nap(SHORT_NAP)))
        } else if flying > 0 && !self.pace.paused {
            let coasts = !asked && self.calm_from.is_some_and(|from| from <= self.now);
            match timer_or(self.nap(if coasts { COAST } else { NAP })) {
                time if time <= NAP => Rest::Nap(time),
                time => Rest::Coast(time),
            }
        } else if flying > 0 || self.has_waiting() {
            match timer_or(SWEEP_PERIOD) {
                time if time <= NAP => Rest::Nap(time),
                time => Rest::Doze(time),
            }
        } else {
            timer.map_or(Rest::Sleep, Rest::Doze)
        }
    }
}
