//! How much CPU time a worker has had, seen from outside it.
#![allow(unsafe_code)]

use std::time::Duration;

use windows_sys::Win32::Foundation::{CloseHandle, FILETIME};
use windows_sys::Win32::System::Threading::*;

/// A thread's or process's CPU-time clock.
#[derive(Clone, Copy, Debug)]
pub struct CpuClock {
    id: u32,
    is_process: bool,
    /// How far a reading may lag behind a running task.
    pub lag: Duration,
}

const TICK: Duration = Duration::from_millis(16);

impl CpuClock {
    /// The calling thread's.
    pub fn of_this_thread() -> Option<Self> {
        // SAFETY: it has no preconditions.
        Some(Self { id: unsafe { GetCurrentThreadId() }, is_process: false, lag: TICK })
    }

    /// Another process's.
    pub fn of_process(id: u32) -> Option<Self> {
        Some(Self { id, is_process: true, lag: TICK })
    }

    /// The time used so far; `None` once its owner is gone.
    pub fn read(self) -> Option<Duration> {
        let [mut start, mut end, mut system, mut user] = [FILETIME::default(); 4];
        // SAFETY: all four are valid places for a result. A null handle is an error, no more, and
        // any other is ours to close.
        let is_read = unsafe {
            let (open, times, right): (
                unsafe extern "system" fn(_, _, _) -> _,
                unsafe extern "system" fn(_, _, _, _, _) -> _,
                _,
            ) = match self.is_process {
                true => (OpenProcess, GetProcessTimes, PROCESS_QUERY_LIMITED_INFORMATION),
                false => (OpenThread, GetThreadTimes, THREAD_QUERY_LIMITED_INFORMATION),
            };
            let handle = open(right, 0, self.id);
            times(handle, &mut start, &mut end, &mut system, &mut user) & CloseHandle(handle) != 0
        };
        let ticks = |it: FILETIME| u64::from(it.dwHighDateTime) << 32 | u64::from(it.dwLowDateTime);
        is_read.then(|| Duration::from_nanos(100 * (ticks(system) + ticks(user))))
    }

    /// Never known here. Windows itself raises a thread that has been starved for some seconds.
    pub fn wants_cpu(self) -> bool {
        false
    }
}
