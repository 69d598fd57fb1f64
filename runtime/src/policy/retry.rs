//! When to try a store again that has failed.

use std::time::Duration;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
pub const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// The pause after a failure, when so many have come before it.
pub fn pause_after(earlier_failures: u8) -> Duration {
    LONGEST_PAUSE.min(FIRST_PAUSE * 4u32.pow(earlier_failures.min(3).into()))
}
