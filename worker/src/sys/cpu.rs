//! How much CPU time a worker has had, seen from outside it.
#![allow(unsafe_code)]

use std::time::Duration;

/// A thread's or process's CPU-time clock. Reads nothing outside Linux.
#[derive(Clone, Copy, Debug)]
pub struct CpuClock {
    #[cfg(target_os = "linux")]
    clock: libc::clockid_t,
    #[cfg(target_os = "linux")]
    task: u32,
    /// How far a reading may lag behind a running task.
    pub lag: Duration,
}

#[cfg(target_os = "linux")]
impl CpuClock {
    /// The calling thread's.
    pub fn of_this_thread() -> Option<Self> {
        let mut clock = 0;
        // SAFETY: the calling thread is alive, and `clock` is a valid place for the result.
        let result = unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        let task = rustix::thread::gettid().as_raw_pid() as u32;
        (result == 0).then_some(Self { clock, task, lag: Duration::ZERO })
    }

    /// Another process's. The kernel brings it up to date only at each scheduler tick.
    pub fn of_process(pid: u32) -> Option<Self> {
        let mut clock = 0;
        // SAFETY: `clock` is a valid place for the result; a bad pid is an error, no more.
        let result = unsafe { libc::clock_getcpuclockid(pid as libc::pid_t, &mut clock) };
        let tick = rustix::time::clock_getres(rustix::time::ClockId::MonotonicCoarse);
        (result == 0).then_some(Self { clock, task: pid, lag: tick.try_into().ok()? })
    }

    /// The time used so far; `None` once its owner is gone.
    pub fn read(self) -> Option<Duration> {
        // SAFETY: a `timespec` is integers, for which zero is valid.
        let mut time: libc::timespec = unsafe { std::mem::zeroed() };
        // SAFETY: `time` is a valid place for the result; a stale clock is an error, no more.
        let result = unsafe { libc::clock_gettime(self.clock, &mut time) };
        (result == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }

    /// Whether its owner is runnable or stopped, rather than blocked of its own accord.
    pub fn wants_cpu(self) -> bool {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.task)).unwrap_or_default();
        stat.rsplit_once(") ").is_some_and(|(_, rest)| rest.starts_with(['R', 'T']))
    }
}

#[cfg(not(target_os = "linux"))]
#[allow(missing_docs)]
impl CpuClock {
    pub fn of_this_thread() -> Option<Self> {
        None
    }

    pub fn of_process(_pid: u32) -> Option<Self> {
        None
    }

    pub fn read(self) -> Option<Duration> {
        None
    }

    pub fn wants_cpu(self) -> bool {
        false
    }
}
