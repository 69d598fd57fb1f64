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
    #[cfg(not(unix))]
    {
        let _ = (pid, signal);
        false
    }
}
