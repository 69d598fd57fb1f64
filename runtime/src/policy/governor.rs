//! How many workers may run background tasks. Pure: the caller supplies the time and the signals.
//!
//! It halves the limit on trouble, waits, then raises it a little each period, and slower still
//! near the level at which trouble last came. The limit is fractional, because a CPU quota may
//! leave less than one core: the keeper runs the last worker for that share of the time.

use std::time::Duration;

/// How often the signals are read. It is also the kernel's default quota period.
pub const PERIOD: Duration = Duration::from_millis(100);
const HOLD: Duration = Duration::from_millis(500);
/// Background work never stops altogether.
const FLOOR: f64 = 0.05;
/// The rise per period, as a share of the most allowed.
const STEP: f64 = 0.02;
/// Trouble is forgotten after this long.
const MEMORY: Duration = Duration::from_secs(15);

#[derive(Debug)]
pub struct Governor {
    most: f64,
    limit: f64,
    /// When trouble last came, and the limit at which it began.
    trouble: Option<(Duration, f64)>,
}

impl Governor {
    /// Under a quota, in cores, it starts at half of that: the game needs its share too.
    pub fn new(workers: usize, quota: Option<f64>) -> Self {
        let workers = workers as f64;
        let most = quota.map_or(workers, |quota| quota.clamp(FLOOR, workers));
        let limit = quota.map_or(workers, |quota| (quota / 2.0).clamp(FLOOR, workers));
        Self { most, limit, trouble: None }
    }

    pub fn limit(&self) -> f64 {
        self.limit
    }

    /// Call once a [`PERIOD`]. `trouble` is a late tick or a throttled period since the last call.
    pub fn update(&mut self, now: Duration, trouble: bool) {
        let recent = |span| self.trouble.filter(|&(then, _)| now - then < span).map(|it| it.1);
        if trouble {
            self.trouble = Some((now, recent(HOLD).unwrap_or(self.limit)));
            self.limit = (self.limit / 2.0).max(FLOOR);
        } else if recent(HOLD).is_none() {
            let careful = recent(MEMORY).is_some_and(|level| self.limit > 0.8 * level);
            let step = self.most * if careful { STEP / 8.0 } else { STEP };
            self.limit = (self.limit + step).min(self.most);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs `periods` from period `from`, and counts those in which `trouble(limit)` held.
    fn run(
        governor: &mut Governor,
        from: u32,
        periods: u32,
        trouble: impl Fn(f64) -> bool,
    ) -> usize {
        let troubled = (from..from + periods).filter(|&period| {
            let (before, trouble) = (governor.limit(), trouble(governor.limit()));
            governor.update(PERIOD * period, trouble);
            assert!(governor.limit() - before < 0.17, "it rose fast");
            trouble
        });
        troubled.count()
    }

    #[test]
    fn calm_then_burst_then_recovery() {
        let mut governor = Governor::new(8, None);
        run(&mut governor, 0, 100, |_| false);
        assert_eq!(governor.limit(), 8.0);

        run(&mut governor, 100, 3, |_| true);
        assert_eq!(governor.limit(), 1.0);
        run(&mut governor, 103, 4, |_| false);
        assert_eq!(governor.limit(), 1.0);

        run(&mut governor, 107, 20, |_| false);
        assert!((4.0..4.5).contains(&governor.limit()));
        run(&mut governor, 127, 120, |_| false);
        assert_eq!(governor.limit(), 8.0);
    }

    #[test]
    fn endless_trouble_leaves_a_trickle() {
        let mut governor = Governor::new(64, None);
        run(&mut governor, 0, 100, |_| true);
        assert_eq!(governor.limit(), FLOOR);
    }

    #[test]
    fn under_a_quota_it_is_rarely_throttled() {
        let mut governor = Governor::new(2, Some(1.0));
        assert!(run(&mut governor, 0, 1000, |limit| limit > 0.7) <= 20);
    }
}
