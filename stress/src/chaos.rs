//! Signals for a pool's own workers.

use chunkboard::Pool;

/// What to do to a worker.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Signal {
    Kill,
    Stop,
    Continue,
}

/// The process ids of a pool's workers.
pub fn pids(pool: &Pool) -> Vec<u32> {
    pool.stats().workers.iter().filter_map(|worker| worker.pid).collect()
}

/// Signals a process if it is a living child of this one. Returns whether it was.
pub fn signal(pid: u32, signal: Signal) -> bool {
    #[cfg(unix)]
    {
        use rustix::process::{self, Pid, WaitId, WaitIdOptions as Options};
        let signal =
            [process::Signal::KILL, process::Signal::STOP, process::Signal::CONT][signal as usize];
        let alive = |&pid: &Pid| {
            matches!(
                process::waitid(
                    WaitId::Pid(pid),
                    Options::EXITED | Options::NOHANG | Options::NOWAIT
                ),
                Ok(None)
            )
        };
        Pid::from_raw(pid as i32)
            .filter(alive)
            .is_some_and(|pid| process::kill_process(pid, signal).is_ok())
    }
    #[cfg(windows)]
    {
        matches!(signal, Signal::Kill) && windows::kill(pid)
    }
}

/// Windows cannot stop a process, and does not tell whose child it is: `pid` must be a worker's.
#[cfg(windows)]
#[allow(unsafe_code)]
pub mod windows {
    use windows_sys::Win32::Foundation::{CloseHandle, HANDLE, STILL_ACTIVE};
    use windows_sys::Win32::System::Threading::*;

    fn with<T>(pid: u32, then: impl FnOnce(HANDLE) -> T) -> T {
        // SAFETY: a bad pid gives a null handle, with which every call fails.
        let handle = unsafe { OpenProcess(PROCESS_TERMINATE | PROCESS_QUERY_INFORMATION, 0, pid) };
        let result = then(handle);
        // SAFETY: it is ours.
        unsafe { CloseHandle(handle) };
        result
    }

    /// The path of a process's program.
    fn program(handle: HANDLE) -> Vec<u16> {
        let (mut path, mut len) = (vec![0; 1024], 1024);
        // SAFETY: `path` has that length.
        unsafe { QueryFullProcessImageNameW(handle, 0, path.as_mut_ptr(), &mut len) };
        path
    }

    /// A pid is soon another process's, so this spares every other program.
    pub(super) fn kill(pid: u32) -> bool {
        let is_ours =
            |handle| String::from_utf16_lossy(&program(handle)).contains("chunkboard-stress");
        // SAFETY: the handle is open or null.
        pid != std::process::id()
            && with(pid, |it| is_ours(it) && unsafe { TerminateProcess(it, 137) } != 0)
    }

    /// Whether a process has the lowest priority class.
    pub fn is_lowered(pid: u32) -> bool {
        // SAFETY: likewise.
        with(pid, |it| unsafe { GetPriorityClass(it) } == IDLE_PRIORITY_CLASS)
    }

    /// Whether it is running.
    pub fn is_alive(pid: u32) -> bool {
        let mut code = 0;
        // SAFETY: likewise, and `code` is a valid place for the result.
        with(pid, |it| unsafe { GetExitCodeProcess(it, &mut code) });
        code == STILL_ACTIVE as u32
    }
}
