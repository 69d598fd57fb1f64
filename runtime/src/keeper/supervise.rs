//! What the keeper does about workers that die, hang or starve.

use std::time::Duration;

use chunkboard_board::{Band, Phase, WorkerId};
use chunkboard_worker::{Death, Ending};

use super::Keeper;
use crate::Cause;

/// The longest that a stopped worker's unannounced tasks wait for somebody else to announce them.
pub(super) const SWEEP_PERIOD: Duration = Duration::from_millis(50);

impl Keeper {
    /// Buries the dead, sweeps when due, and starts replacements. Returns when the next is due.
    pub(super) fn supervise(&mut self, mut sweep: bool) -> Option<Duration> {
        while let Some(death) = self.crew.next_death(self.now) {
            self.bury(death);
            sweep = true;
        }
        if self.now >= self.swept_at + SWEEP_PERIOD {
            self.crew.enforce_deadlines(self.now);
            self.swept_at = self.now;
            sweep = true;
        }
        if sweep && self.tasks.flying() > 0 {
            self.sweep();
        }
        self.rescue();
        self.crew.replace(self.now)
    }

    fn sweep(&mut self) {
        self.tasks.sweep();
        self.gate.window.catch_up();
        self.counted.1 = self.tasks.settled;
    }

    fn bury(&mut self, Death { worker, ending, phase }: Death) {
        tracing::warn!(worker = worker.index(), ?ending, ?phase, "a worker died");
        self.hub.tallies.deaths[phase as usize].add(1);
        let Some(slot) = self.tasks.bury(worker) else { return };
        let (cause, message) = match ending {
            Ending::Crashed(how) if phase == Phase::Running => {
                (Cause::Crash, format!("its worker {how}"))
            }
            // The worker may have moved on to an innocent task before the kill landed.
            Ending::Overran(guilty, how) if guilty == slot => (Cause::Overrun, format!("it {how}")),
            _ => (Cause::Killed, "its worker was killed from outside, time after time".into()),
        };
        self.tasks.strike(slot, cause, message);
    }

    /// Bounds priority inversion. A lowered worker on a busy machine may get no CPU for a second,
    /// and cannot be raised again. If immediate work waits for its claim, that task is hidden and
    /// admitted anew in another slot. The starved worker finishes into a slot that nobody reads.
    fn rescue(&mut self) {
        let Some(patience) = self.rescue_after else { return };
        if self.tasks.flying_in(Band::Immediate) == 0 {
            return;
        }
        let express_is_free = self.hub.site.board.activity(WorkerId::new(0)).phase == Phase::Parked;
        let mut rescued = false;
        for worker in self.crew.background() {
            if let Some(slot) = self.crew.starved_claim(worker, self.now, patience)
                && express_is_free
                && self.tasks.band(slot) == Some(Band::Immediate)
            {
                tracing::debug!(worker = worker.index(), "a starved worker's task is run again");
                self.hub.tallies.reruns.add(1);
                self.tasks.forget(slot);
                self.tasks.wants_above(slot).into_iter().for_each(|want| self.take_back(want));
                rescued = true;
            }
        }
        // The worker may instead have lost its core between a finish and the announcement.
        if express_is_free && !rescued && self.now >= self.progressed_at + patience {
            self.sweep();
        }
    }
}
