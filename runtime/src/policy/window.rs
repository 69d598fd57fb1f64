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

pub struct Window {
    workers: usize,
    /// Tasks a second. It rises at once, and falls slowly.
    rate: f64,
}

impl Window {
    pub fn new(workers: usize) -> Self {
        Self { workers, rate: 0.0 }
    }

    /// Notes how many tasks workers have `finished` in the time since the last turn.
    pub fn adapt(&mut self, elapsed: Duration, finished: usize) {
        let rate = finished as f64 / elapsed.max(LEAST_SAMPLE).as_secs_f64();
        self.rate = rate.max(self.rate - self.rate / 64.0);
    }

    #[inline]
    pub fn size(&self) -> usize {
        let size = (self.rate * AHEAD.as_secs_f64()) as usize;
        size.clamp(BOUNDS.0 * self.workers, BOUNDS.1 * self.workers)
    }

    /// About how long so many tasks will keep the workers busy.
    pub fn lasts(&self, tasks: usize) -> Duration {
        Duration::from_secs_f64(tasks as f64 / self.rate.max(1.0))
    }

    /// The most chunks to admit together. Long tasks make a narrow window, and so small batches,
    /// whose first results come soon.
    pub fn batch(&self) -> usize {
        (self.size() / self.workers / 16).clamp(16, 256)
    }

    /// How many tasks ahead of its turn a request may be admitted with a neighbour. That is a
    /// window's time where tasks are long, and up to 16 times as much where they are so short that
    /// admitting them one chunk at a time would take longer than running them.
    pub fn horizon(&self) -> usize {
        (self.rate * AHEAD.as_secs_f64()) as usize * self.batch() / 16
    }

    /// The most tasks that a worker takes from the claim order at a time.
    pub fn stretch(&self) -> usize {
        (self.size() / self.workers / 32).min(64)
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
        window.adapt(TURN, 500);
        assert_eq!((window.size(), window.lasts(500)), (3000, TURN));
        window.adapt(TURN, 100_000);
        assert_eq!(window.size(), 8192);
        (0..1000).for_each(|_| window.adapt(TURN, 1));
        assert_eq!(window.size(), 128);
    }

    #[test]
    fn only_short_tasks_are_taken_far_out_of_turn() {
        let horizon = |tasks_in_a_second| {
            let mut window = Window::new(2);
            window.adapt(Duration::from_secs(1), tasks_in_a_second);
            window.horizon()
        };
        assert_eq!([50, 20_000, 2_000_000].map(horizon), [0, 240, 384_000]);
    }
}
