//! How many unfinished tasks keep the workers fed, and for how long. Pure.
//!
//! The window holds several of the keeper's naps' worth of tasks and no more, which keeps the slots
//! and extents in use few and warm.

use std::time::Duration;

/// The window's bounds, in tasks per worker.
const BOUNDS: (usize, usize) = (64, 4096);
/// The window, in time. The keeper may wake several milliseconds late.
const AHEAD: Duration = Duration::from_millis(12);
/// A shorter time says too little about the rate.
const LEAST_SAMPLE: Duration = Duration::from_micros(500);

pub(super) struct Window {
    workers: usize,
    /// Tasks a second. It rises at once, and falls slowly.
    rate: f64,
    /// Tasks that have finished quietly, and that the keeper still counts as unfinished.
    unseen: usize,
}

impl Window {
    pub fn new(workers: usize) -> Self {
        Self { workers, rate: 0.0, unseen: 0 }
    }

    /// Notes how many tasks workers have `finished` in the time since the last turn, and how many
    /// the keeper has `seen` to.
    pub fn adapt(&mut self, elapsed: Duration, finished: usize, seen: usize) {
        let rate = finished as f64 / elapsed.max(LEAST_SAMPLE).as_secs_f64();
        self.rate = rate.max(self.rate - self.rate / 64.0);
        self.unseen = (self.unseen + finished).saturating_sub(seen);
    }

    /// Notes that the keeper has seen every task that has finished.
    pub fn catch_up(&mut self) {
        self.unseen = 0;
    }

    #[inline]
    pub fn size(&self) -> usize {
        let size = (self.rate * AHEAD.as_secs_f64()) as usize;
        size.clamp(BOUNDS.0 * self.workers, BOUNDS.1 * self.workers)
    }

    /// How many of `flying` background tasks are truly unfinished.
    #[inline]
    pub fn unfinished(&self, flying: usize) -> usize {
        flying.saturating_sub(self.unseen)
    }

    /// About how long those will keep the workers busy.
    pub fn lasts(&self, flying: usize) -> Duration {
        Duration::from_secs_f64(self.unfinished(flying) as f64 / self.rate.max(1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TURN: Duration = Duration::from_millis(2);

    #[test]
    fn it_follows_the_rate_within_its_bounds() {
        let mut window = Window::new(2);
        assert_eq!(window.size(), 128);
        window.adapt(TURN, 500, 500);
        assert_eq!((window.size(), window.lasts(500)), (3000, TURN));
        window.adapt(TURN, 100_000, 100_000);
        assert_eq!(window.size(), 8192);
        (0..1000).for_each(|_| window.adapt(TURN, 1, 1));
        assert_eq!(window.size(), 128);
    }

    #[test]
    fn tasks_that_finished_quietly_leave_room() {
        let mut window = Window::new(1);
        window.adapt(TURN, 40, 10);
        assert_eq!(window.unfinished(100), 70);
        window.adapt(TURN, 0, 25);
        assert_eq!(window.unfinished(75), 70);
        window.catch_up();
        assert_eq!(window.unfinished(75), 75);
    }
}
