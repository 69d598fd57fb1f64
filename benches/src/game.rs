//! A game loop.

use std::time::{Duration, Instant};

use crate::report::millis;

pub const PERIOD: Duration = Duration::from_millis(50);

/// Runs `tick` at 20 Hz, with how late it is, until it returns false. Returns each tick's
/// milliseconds from due to finished.
pub fn run(mut tick: impl FnMut(usize, Duration) -> bool) -> Vec<f64> {
    let (mut due, mut times) = (Instant::now(), Vec::new());
    loop {
        due = (due + PERIOD).max(Instant::now());
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        let more = tick(times.len(), due.elapsed());
        times.push(millis(due));
        if !more {
            return times;
        }
    }
}
