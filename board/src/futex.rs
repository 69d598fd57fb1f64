//! Sleeping on a word, on each platform.

use std::sync::atomic::AtomicU32;
use std::time::Duration;

/// `shared` says that other processes map the word. `atomic_wait` uses process-private futexes,
/// which never wake across processes, and has no timeout.
pub(crate) fn wait(word: &AtomicU32, expected: u32, timeout: Option<Duration>, shared: bool) {
    match timeout {
        None if !shared => atomic_wait::wait(word, expected),
        _ => system::wait(word, expected, timeout, shared),
    }
}

pub(crate) fn wake(word: &AtomicU32, shared: bool) {
    if shared { system::wake_shared(word) } else { atomic_wait::wake_one(word) }
}

#[cfg(target_os = "linux")]
mod system {
    use super::{AtomicU32, Duration};
    use rustix::thread::futex::{self, Flags, Timespec};

    pub fn wait(word: &AtomicU32, expected: u32, timeout: Option<Duration>, shared: bool) {
        let flags = if shared { Flags::empty() } else { Flags::PRIVATE };
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
        // A timeout, a signal and a changed word all mean the same: look again.
        let _ = futex::wait(word, flags, expected, timeout.as_ref());
    }

    pub fn wake_shared(word: &AtomicU32) {
        let _ = futex::wake(word, Flags::empty(), 1);
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{AtomicU32, Duration};
    use std::sync::atomic::Ordering::Relaxed;

    /// Only the keeper waits with a timeout, and only while work is outstanding.
    pub fn wait(word: &AtomicU32, expected: u32, timeout: Option<Duration>, _shared: bool) {
        let start = std::time::Instant::now();
        while word.load(Relaxed) == expected && timeout.is_none_or(|it| start.elapsed() < it) {
            std::thread::sleep(Duration::from_micros(250));
        }
    }

    /// Waiters on shared words poll.
    pub fn wake_shared(_word: &AtomicU32) {}
}
