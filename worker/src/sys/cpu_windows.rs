//! How much CPU time a worker has had, seen from outside it.
#![allow(unsafe_code)]

use std::time::Duration;

use windows_sys::Wdk::System::SystemInformation::{
    NtQuerySystemInformation, SystemProcessInformation,
};
use windows_sys::Win32::Foundation::{CloseHandle, FILETIME};
use windows_sys::Win32::System::Threading::*;
use windows_sys::Win32::System::WindowsProgramming::{
    CLIENT_ID, SYSTEM_PROCESS_INFORMATION, SYSTEM_THREAD_INFORMATION,
};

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

    /// Whether its owner, or a thread of it, is ready to run and has no core.
    pub fn wants_cpu(self) -> bool {
        /// Ready, on standby, and ready but deferred.
        const READY: [u32; 3] = [1, 3, 7];
        let is_own = |thread: &SYSTEM_THREAD_INFORMATION| {
            let CLIENT_ID { UniqueProcess, UniqueThread } = thread.ClientId;
            (if self.is_process { UniqueProcess } else { UniqueThread }).addr() == self.id as usize
        };
        all_threads().iter().any(|thread| is_own(thread) && READY.contains(&thread.ThreadState))
    }
}

/// No documented call tells the state of one thread alone.
fn all_threads() -> Vec<SYSTEM_THREAD_INFORMATION> {
    let mut buffer = vec![0u8; 1 << 20];
    let mut len = 0;
    for _ in 0..2 {
        let (place, size) = (buffer.as_mut_ptr().cast(), buffer.len() as u32);
        // SAFETY: the buffer has the size that the call is told.
        if unsafe { NtQuerySystemInformation(SystemProcessInformation, place, size, &mut len) } == 0
        {
            return threads_in(&buffer);
        }
        buffer.resize(2 * len as usize, 0);
    }
    Vec::new()
}

/// Each process's record is followed by those of its threads, and says how far on the next one is.
fn threads_in(mut records: &[u8]) -> Vec<SYSTEM_THREAD_INFORMATION> {
    let mut threads = Vec::new();
    while let Some((head, rest)) = records.split_at_checked(size_of::<SYSTEM_PROCESS_INFORMATION>())
    {
        // SAFETY: `head` is as long as the structure, which is integers and raw pointers.
        let process =
            unsafe { head.as_ptr().cast::<SYSTEM_PROCESS_INFORMATION>().read_unaligned() };
        let own = rest.chunks_exact(size_of::<SYSTEM_THREAD_INFORMATION>());
        // SAFETY: likewise.
        let read = |bytes: &[u8]| unsafe {
            bytes.as_ptr().cast::<SYSTEM_THREAD_INFORMATION>().read_unaligned()
        };
        threads.extend(own.take(process.NumberOfThreads as usize).map(read));
        let next = Some(process.NextEntryOffset as usize).filter(|&offset| offset > 0);
        records = next.and_then(|offset| records.get(offset..)).unwrap_or_default();
    }
    threads
}
