//! How much of the board may wait for one world's store, and for how long.
//!
//! A store gets as many loads ahead as it has lately answered in a moment. So a slow one has few
//! tasks waiting, and a fast one is kept busy.

use std::time::Duration;

/// Answers are counted for periods as long as the admission window.
const PERIOD: Duration = Duration::from_millis(12);
/// A store that has just been prompt may be silent for this long, while others need its tasks' room.
const LEAST_PATIENCE: Duration = Duration::from_millis(10);
/// No world waits for another's store longer than so many times its patience with its own.
const MOST_DEFERENCE: u32 = 100;

pub struct LoadPace {
    least: usize,
    /// The answers in the period before this one, and in this one.
    answers: [usize; 2],
    period_start: Duration,
    /// When it last answered, or was called after it had answered everything.
    heard_at: Duration,
    patience: Duration,
    /// Whether its loads have been taken off the board, and it has not answered since.
    is_barred: bool,
    /// How long its last load has taken, from the call to the answer.
    pub delay: Duration,
}

impl LoadPace {
    pub fn new(loaders: usize) -> Self {
        Self {
            least: 2 * loaders + 8,
            answers: [0; 2],
            period_start: Duration::ZERO,
            heard_at: Duration::ZERO,
            patience: LEAST_PATIENCE,
            is_barred: false,
            delay: Duration::ZERO,
        }
    }

    /// How many loads may wait on the board before no more are admitted.
    pub fn allowance(&self) -> usize {
        if self.is_barred { 0 } else { self.least + self.answers[0].max(self.answers[1]) }
    }

    /// Whether room that waits for it is held for much longer than a task would hold it.
    pub fn is_slow(&self) -> bool {
        self.delay > 2 * LEAST_PATIENCE
    }

    /// Notes a call to a store that had none to answer.
    pub fn first_called(&mut self, now: Duration) {
        self.heard_at = now;
    }

    /// Returns how long it has been silent.
    pub fn answered(&mut self, now: Duration) -> Duration {
        let silence = now - std::mem::replace(&mut self.heard_at, now);
        // Whatever its delay, the next try is given time enough.
        self.patience = (2 * silence).max(self.patience - self.patience / 16).max(LEAST_PATIENCE);
        self.is_barred = false;
        if now >= self.period_start + PERIOD {
            let is_next = now < self.period_start + 2 * PERIOD;
            self.answers = [if is_next { self.answers[1] } else { 0 }, 0];
            self.period_start = now;
        }
        self.answers[1] += 1;
        silence
    }

    /// Whether a store with calls to answer has been silent for too long, in the eyes of a world
    /// with the pace `waiting`, or with no store.
    pub fn is_overdue(&self, waiting: Option<&LoadPace>, now: Duration) -> bool {
        let most = waiting.map_or(LEAST_PATIENCE, |other| other.patience) * MOST_DEFERENCE;
        now >= self.heard_at + self.patience.min(most)
    }

    pub fn bar(&mut self) {
        self.is_barred = true;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_allowance_follows_the_answers() {
        let mut pace = LoadPace::new(1);
        (0..1000).for_each(|nth| _ = pace.answered(Duration::from_micros(100 * nth)));
        assert_eq!(pace.allowance(), 130);
        pace.answered(Duration::from_secs(1));
        assert_eq!(pace.allowance(), 11);
        pace.bar();
        assert_eq!(pace.allowance(), 0);
    }

    #[test]
    fn slow_stores_wait_for_each_other_and_nobody_else_waits_long_for_them() {
        let seconds = Duration::from_secs;
        let [mut slow, mut other] = [LoadPace::new(1), LoadPace::new(1)];
        assert!(slow.is_overdue(None, LEAST_PATIENCE));
        slow.answered(seconds(3));
        other.answered(seconds(2));
        assert!(!slow.is_overdue(Some(&other), seconds(8)) && slow.is_overdue(None, seconds(4)));
    }
}
