//! Sleeping on a word. A timeout, a signal and a changed word all mean the same: look again.

use std::sync::atomic::AtomicU32;
use std::time::Duration;

#[derive(Default)]
pub struct Waits {
    /// Whether other processes map the words.
    pub(super) is_shared: bool,
}

#[cfg(target_os = "linux")]
impl Waits {
    fn flags(&self) -> rustix::thread::futex::Flags {
        use rustix::thread::futex::Flags;
        if self.is_shared { Flags::empty() } else { Flags::PRIVATE }
    }

    pub fn wait(&self, word: &AtomicU32, _at: usize, expected: u32, timeout: Option<Duration>) {
        let timeout = timeout.and_then(|it| it.try_into().ok());
        let _ = rustix::thread::futex::wait(word, self.flags(), expected, timeout.as_ref());
    }

    pub fn wake(&self, word: &AtomicU32, _at: usize) {
        let _ = rustix::thread::futex::wake(word, self.flags(), 1);
    }
}

// The calls on which the system's own C++ library builds its waits. They only read the word.
#[cfg(target_os = "macos")]
#[allow(unsafe_code)]
unsafe extern "C" {
    safe fn __ulock_wait(operation: u32, word: &AtomicU32, expected: u64, micros: u32) -> i32;
    safe fn __ulock_wake(operation: u32, word: &AtomicU32, unused: u64) -> i32;
}

#[cfg(target_os = "macos")]
impl Waits {
    /// Compare and wait, across processes or not.
    fn operation(&self) -> u32 {
        if self.is_shared { 3 } else { 1 }
    }

    pub fn wait(&self, word: &AtomicU32, _at: usize, expected: u32, timeout: Option<Duration>) {
        let micros = timeout.map_or(0, |it| it.as_micros().clamp(1, u32::MAX.into()) as u32);
        __ulock_wait(self.operation(), word, expected.into(), micros);
    }

    pub fn wake(&self, word: &AtomicU32, _at: usize) {
        __ulock_wake(self.operation(), word, 0);
    }
}

/// POSIX has no such call, so sleepers poll.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
impl Waits {
    pub fn wait(&self, word: &AtomicU32, _at: usize, expected: u32, timeout: Option<Duration>) {
        let (start, order) = (std::time::Instant::now(), std::sync::atomic::Ordering::Relaxed);
        while word.load(order) == expected && timeout.is_none_or(|it| start.elapsed() < it) {
            std::thread::sleep(Duration::from_micros(250));
        }
    }

    pub fn wake(&self, _word: &AtomicU32, _at: usize) {
        let _ = self.is_shared;
    }
}
