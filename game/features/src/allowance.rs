//! What one step may spend on one chunk.
//!
//! A footprint's `work` bounds one placed feature, and only roughly. These bound all of a step's
//! together, as they run, so that no pack can keep a worker or fill its memory.

use chunkboard_pack::{Error, Result};

/// Positions that modifiers hand on, and features that are tried.
const MAX_TRIES: u64 = 4_000_000;
/// The sum of those features' footprints.
const MAX_WORK: u64 = 10_000_000_000;
const MAX_EVENT_BYTES: usize = 8 << 20;
/// What an event counts for, beside its data.
const EVENT_BYTES: usize = 32;

/// What has been spent. Beyond a limit nothing more is admitted, and the step fails.
#[derive(Default)]
pub(crate) struct Allowance {
    tries: u64,
    work: u64,
    event_bytes: usize,
}

impl Allowance {
    /// Counts one try, which may visit so many blocks.
    #[inline]
    pub fn admits_try(&mut self, work: u64) -> bool {
        self.tries += 1;
        self.work = self.work.saturating_add(work);
        self.passed_limit().is_none()
    }

    /// Counts one event, with so many bytes of data.
    #[inline]
    pub fn admits_event(&mut self, bytes: usize) -> bool {
        self.event_bytes = self.event_bytes.saturating_add(EVENT_BYTES + bytes);
        self.event_bytes <= MAX_EVENT_BYTES
    }

    #[inline]
    fn passed_limit(&self) -> Option<&'static str> {
        if self.tries > MAX_TRIES {
            Some("4,000,000 tries at a feature")
        } else if self.work > MAX_WORK {
            Some("10,000,000,000 blocks that features may visit")
        } else if self.event_bytes > MAX_EVENT_BYTES {
            Some("8 MiB of marks, ticks, block entities and entities")
        } else {
            None
        }
    }

    /// Fails if a limit has been passed, and names what was placed last.
    pub fn check(&self, last: &str) -> Result<()> {
        let Some(limit) = self.passed_limit() else { return Ok(()) };
        let cause = format!("with it, one step of one chunk is over the limit of {limit}");
        Err(Error::unsupported(last, cause))
    }
}
