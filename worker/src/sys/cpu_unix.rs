//! How much CPU time a worker has had, seen from outside it.
#![allow(unsafe_code)]

use std::time::Duration;

/// A thread's or process's CPU-time clock.
#[derive(Clone, Copy, Debug)]
pub struct CpuClock {
    source: Source,
    /// Its number under `/proc`, where there is that.
    task: u32,
    /// How far a reading may lag behind a running task.
    pub lag: Duration,
}

impl CpuClock {
    /// The calling thread's.
    pub fn of_this_thread() -> Option<Self> {
        #[cfg(target_os = "linux")]
        let task = rustix::thread::gettid().as_raw_pid() as u32;
        #[cfg(not(target_os = "linux"))]
        let task = 0;
        Some(Self { source: Source::of_this_thread()?, task, lag: Duration::ZERO })
    }

    /// Another process's. The kernel brings it up to date only at each scheduler tick.
    pub fn of_process(pid: u32) -> Option<Self> {
        #[cfg(target_os = "linux")]
        let lag =
            rustix::time::clock_getres(rustix::time::ClockId::MonotonicCoarse).try_into().ok()?;
        #[cfg(not(target_os = "linux"))]
        let lag = Duration::from_millis(10);
        Some(Self { source: Source::of_process(pid as libc::pid_t)?, task: pid, lag })
    }

    /// The time used so far; `None` once its owner is gone.
    pub fn read(self) -> Option<Duration> {
        self.source.read()
    }

    /// Whether its owner is known to be runnable or stopped, rather than blocked of its own accord.
    pub fn wants_cpu(self) -> bool {
        #[cfg(target_os = "macos")]
        if self.source.is_runnable() {
            return true;
        }
        state_of(self.task).is_some_and(|it| matches!(it, 'R' | 'T'))
    }
}

/// The letter for a task's state, on Linux.
pub(super) fn state_of(task: u32) -> Option<char> {
    std::fs::read_to_string(format!("/proc/{task}/stat")).ok()?.rsplit_once(") ")?.1.chars().next()
}

#[cfg(not(target_os = "macos"))]
#[derive(Clone, Copy, Debug)]
struct Source(libc::clockid_t);

#[cfg(not(target_os = "macos"))]
impl Source {
    fn of_this_thread() -> Option<Self> {
        let mut clock = 0;
        // SAFETY: the calling thread is alive, and `clock` is a valid place for the result.
        (unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) } == 0)
            .then_some(Self(clock))
    }

    fn of_process(pid: libc::pid_t) -> Option<Self> {
        let mut clock = 0;
        // SAFETY: `clock` is a valid place for the result; a bad pid is an error, no more.
        (unsafe { libc::clock_getcpuclockid(pid, &mut clock) } == 0).then_some(Self(clock))
    }

    fn read(self) -> Option<Duration> {
        // SAFETY: a `timespec` is integers, for which zero is valid.
        let mut time: libc::timespec = unsafe { std::mem::zeroed() };
        // SAFETY: `time` is a valid place for the result; a stale clock is an error, no more.
        let result = unsafe { libc::clock_gettime(self.0, &mut time) };
        (result == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }
}

/// macOS has no such clocks.
#[cfg(target_os = "macos")]
#[derive(Clone, Copy, Debug)]
enum Source {
    Thread(libc::mach_port_t),
    Process(libc::pid_t),
}

#[cfg(target_os = "macos")]
#[allow(deprecated, reason = "the crate that it points to would serve one call")]
impl Source {
    fn of_this_thread() -> Option<Self> {
        // SAFETY: the calling thread is alive.
        Some(Self::Thread(unsafe { libc::pthread_mach_thread_np(libc::pthread_self()) }))
    }

    fn of_process(pid: libc::pid_t) -> Option<Self> {
        Some(Self::Process(pid))
    }

    fn thread_info(port: libc::mach_port_t) -> Option<libc::thread_basic_info> {
        let mut count = libc::THREAD_BASIC_INFO_COUNT;
        // SAFETY: the call fills a structure of integers, of the size that it is told; a stale port is
        // an error, no more.
        unsafe {
            let mut info: libc::thread_basic_info = std::mem::zeroed();
            let flavor = libc::THREAD_BASIC_INFO as _;
            (libc::thread_info(port, flavor, (&raw mut info).cast(), &mut count) == 0)
                .then_some(info)
        }
    }

    /// The kernel counts a thread that waits for a core as running.
    fn is_runnable(self) -> bool {
        match self {
            Self::Thread(port) => {
                Self::thread_info(port).is_some_and(|info| info.run_state == libc::TH_STATE_RUNNING)
            }
            // SAFETY: as above, for a pid.
            Self::Process(pid) => unsafe {
                let mut info: libc::proc_taskinfo = std::mem::zeroed();
                let size = size_of_val(&info) as libc::c_int;
                libc::proc_pidinfo(pid, libc::PROC_PIDTASKINFO, 0, (&raw mut info).cast(), size)
                    == size
                    && info.pti_numrunning > 0
            },
        }
    }

    fn read(self) -> Option<Duration> {
        // SAFETY: each call fills a structure of integers, of the size that it is told; a stale port
        // or pid is an error, no more.
        unsafe {
            match self {
                Self::Thread(port) => {
                    let time = |it: libc::time_value_t| {
                        Duration::new(it.seconds as u64, 1000 * it.microseconds as u32)
                    };
                    Self::thread_info(port)
                        .map(|info| time(info.user_time) + time(info.system_time))
                }
                Self::Process(pid) => {
                    let (mut info, mut tick) =
                        std::mem::zeroed::<(libc::rusage_info_v0, libc::mach_timebase_info)>();
                    let result =
                        libc::proc_pid_rusage(pid, libc::RUSAGE_INFO_V0, (&raw mut info).cast())
                            | libc::mach_timebase_info(&mut tick);
                    let ticks = info.ri_user_time + info.ri_system_time;
                    (result == 0).then(|| Duration::from_nanos(ticks) * tick.numer / tick.denom)
                }
            }
        }
    }
}
