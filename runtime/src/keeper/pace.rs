//! Holding background work back: the governor's limit, a pause, a cap on the rate.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use chunkboard_board::{Role, WorkerId};

use crate::channel::shared::Shared;
use crate::keeper::cgroup::Cgroup;
use crate::policy::governor::{self, Governor};

/// A fraction of a worker runs for that share of each frame. Frames are short against a quota's
/// period, so that every period gets the same share.
const FRAME: Duration = Duration::from_millis(20);
/// A capped rate may catch up on this much unused time.
const BURST: Duration = Duration::from_millis(100);

struct Governed {
    governor: Governor,
    cgroup: Cgroup,
    throttled: u64,
    frozen: u64,
    read_at: Duration,
}

pub struct Pace {
    workers: Vec<WorkerId>,
    /// How many of them have [`Role::All`].
    active: usize,
    pub paused: bool,
    rate: Option<f64>,
    refilled_at: Duration,
    late_tick: Option<Duration>,
    governed: Option<Governed>,
}

impl Pace {
    pub fn new(workers: Vec<WorkerId>, late_tick: Option<Duration>) -> Self {
        let (active, refilled_at) = (workers.len(), Duration::ZERO);
        Self { workers, active, paused: false, rate: None, refilled_at, late_tick, governed: None }
    }

    /// Sets the cap, and returns the allowance to start from.
    pub fn limit_rate(&mut self, rate: Option<f64>, now: Duration) -> f64 {
        (self.rate, self.refilled_at) = (rate, now);
        rate.map_or(f64::INFINITY, |_| 0.0)
    }

    /// Whether background work is slowed down by hand.
    pub fn holds_back(&self) -> bool {
        self.paused || self.rate.is_some()
    }

    /// Whether it is stopped altogether.
    pub fn stops_background(&self) -> bool {
        self.paused || self.rate == Some(0.0)
    }

    pub fn refill(&mut self, allowance: &mut f64, now: Duration) {
        let elapsed = now - std::mem::replace(&mut self.refilled_at, now);
        if let Some(rate) = self.rate {
            *allowance =
                (*allowance + rate * elapsed.as_secs_f64()).min(1.0 + rate * BURST.as_secs_f64());
        }
    }

    /// Gives each worker its role. Returns how soon a role will change again.
    pub fn apply(&mut self, shared: &Shared, now: Duration, busy: bool) -> Option<Duration> {
        self.govern(shared, now, busy);
        let limit = match &self.governed {
            _ if self.paused => 0.0,
            Some(governed) => governed.governor.limit(),
            None => self.workers.len() as f64,
        };
        shared.tallies.worker_limit.set(limit.to_bits());
        let into_frame = Duration::from_nanos((now.as_nanos() % FRAME.as_nanos()) as u64);
        let share = FRAME.mul_f64(limit.fract());
        let active = limit as usize + usize::from(into_frame < share);
        for index in active.min(self.active)..active.max(self.active) {
            let role = if index < active { Role::All } else { Role::Immediate };
            shared.board().set_role(self.workers[index], role);
        }
        self.active = active;
        (busy && !share.is_zero())
            .then(|| if into_frame < share { share } else { FRAME } - into_frame)
    }

    fn govern(&mut self, shared: &Shared, now: Duration, busy: bool) {
        let Some(late_tick) = self.late_tick else { return };
        if self.governed.is_none() && shared.lateness.load(Relaxed) > 0 {
            let cgroup = Cgroup::of_this_process();
            let governor = Governor::new(self.workers.len(), cgroup.quota());
            let (throttled, frozen) = (cgroup.throttled_periods(), cgroup.frozen_time());
            self.governed =
                Some(Governed { governor, cgroup, throttled, frozen, read_at: Duration::ZERO });
        }
        let Some(governed) =
            self.governed.as_mut().filter(|it| now - it.read_at >= governor::PERIOD)
        else {
            return;
        };
        let late = u128::from(shared.lateness.swap(0, Relaxed)) > late_tick.as_nanos() + 1;
        let total = governed.cgroup.throttled_periods();
        let throttled = total.saturating_sub(std::mem::replace(&mut governed.throttled, total));
        let frozen = governed.cgroup.frozen_time();
        let throttled =
            throttled.max((frozen > std::mem::replace(&mut governed.frozen, frozen)).into());
        // What happened while the keeper slept, or no background task ran, was not their doing.
        let awake = now - std::mem::replace(&mut governed.read_at, now) < 10 * governor::PERIOD;
        if awake && busy && !self.paused {
            shared.tallies.throttled_periods.add(throttled);
            let before = governed.governor.limit();
            governed.governor.update(now, late || throttled > 0);
            if governed.governor.limit() < before {
                tracing::debug!(
                    limit = governed.governor.limit(),
                    late,
                    throttled,
                    "the governor cuts"
                );
            }
        }
    }
}
