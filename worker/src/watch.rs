//! Judging a worker from samples of its activity. Pure: the caller reads the clocks.

use std::time::Duration;

/// How long one claim may last.
#[derive(Clone, Copy, Debug)]
pub struct Deadlines {
    /// In CPU time.
    pub cpu: Duration,
    /// On the clock: a task that blocks uses no CPU time.
    pub wall: Duration,
}

#[derive(Clone, Copy)]
struct Sample {
    now: Duration,
    cpu: Duration,
}

/// The history of one worker's current claim.
#[derive(Default)]
pub(crate) struct Watch {
    claim: Option<(u32, Sample)>,
    /// The last sample in which its CPU time had moved.
    moved: Option<Sample>,
}

impl Watch {
    /// Notes a sample. `claim` numbers the claim held, if any.
    pub fn observe(&mut self, claim: Option<u32>, now: Duration, cpu: Duration) {
        let sample = Sample { now, cpu };
        if self.claim.map(|held| held.0) != claim {
            *self = Self { claim: claim.map(|claim| (claim, sample)), moved: None };
        }
        if self.moved.is_none_or(|moved| moved.cpu != cpu) {
            self.moved = Some(sample);
        }
    }

    /// Which deadline the claim has passed, in words.
    pub fn overrun(&self, now: Duration, deadlines: Deadlines) -> Option<String> {
        let ((_, start), moved) = (self.claim?, self.moved?);
        if moved.cpu.saturating_sub(start.cpu) > deadlines.cpu {
            return Some(format!("ran past its deadline of {:?} of CPU time", deadlines.cpu));
        }
        (now - start.now > deadlines.wall)
            .then(|| format!("was stuck for over {:?}", deadlines.wall))
    }

    /// How long the claim has had no CPU time.
    pub fn stalled(&self, now: Duration) -> Duration {
        self.claim.and(self.moved).map_or(Duration::ZERO, |moved| now - moved.now)
    }
}

/// The wait before replacing a worker, after `failures` in a row that ended before they had started.
pub(crate) fn backoff(failures: u32) -> Duration {
    match failures {
        0 | 1 => Duration::ZERO,
        _ => Duration::from_millis(1 << (failures - 2).min(10)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn ms(millis: u64) -> Duration {
        Duration::from_millis(millis)
    }

    #[test]
    fn deadlines_apply_to_one_claim_at_a_time() {
        let deadlines = Deadlines { cpu: ms(10), wall: ms(100) };
        let mut watch = Watch::default();
        for claim in 0..50 {
            watch.observe(Some(claim as u32), ms(9 * claim), ms(9 * claim));
            assert_eq!(watch.overrun(ms(9 * claim), deadlines), None);
        }
        watch.observe(Some(49), ms(460), ms(452));
        assert!(watch.overrun(ms(460), deadlines).unwrap().contains("CPU time"));

        watch.observe(Some(50), ms(500), ms(452));
        watch.observe(Some(50), ms(601), ms(452));
        assert!(watch.overrun(ms(601), deadlines).unwrap().contains("stuck"));
        assert_eq!(watch.stalled(ms(601)), ms(101));
    }

    #[test]
    fn backoff_doubles_up_to_a_second() {
        assert_eq!([0, 1, 2, 3, 4, 99].map(backoff), [0, 0, 1, 2, 4, 1024].map(ms));
    }
}
