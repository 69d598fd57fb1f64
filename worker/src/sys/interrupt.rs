//! A timer that makes a worker process offer its core in the middle of a long task.
//!
//! The kernel now and then gives a lowered worker a whole slice of some milliseconds in the middle of
//! the game's tick. By then the worker has been off its core for longer than the timer's period. So a
//! signal is waiting for it, and its handler gives the core straight back. That is why the period can
//! be far longer than the delay that it allows.
#![allow(unsafe_code)]

use std::time::Duration;

/// The timer of one thread. It runs only between [`start`](Self::start) and [`stop`](Self::stop).
pub struct Interrupts {
    timer: Timer,
    period: Duration,
    is_running: bool,
}

impl Interrupts {
    /// `None` where the system has no such timer, or the program uses its signal.
    pub fn for_this_thread(period: Duration) -> Option<Self> {
        Some(Self { timer: Timer::new()?, period, is_running: false })
    }

    #[inline]
    pub fn start(&mut self) {
        if !std::mem::replace(&mut self.is_running, true) {
            self.timer.set(self.period);
        }
    }

    pub fn stop(&mut self) {
        if std::mem::take(&mut self.is_running) {
            self.timer.set(Duration::ZERO);
        }
    }
}

/// The timer's id, as a number.
#[cfg(target_os = "linux")]
struct Timer(usize);

#[cfg(target_os = "linux")]
impl Timer {
    fn new() -> Option<Self> {
        extern "C" fn offer_core(_: libc::c_int) {
            // SAFETY: it is one system call, which cannot fail and so leaves `errno` alone.
            unsafe { libc::sched_yield() };
        }
        let handler = offer_core as extern "C" fn(_) as libc::sighandler_t;
        // Runtimes and profilers take theirs from the low end.
        let signal = libc::SIGRTMAX() - 3;
        // SAFETY: the structures are integers and pointers, for which zero is valid, and each pointer
        // is to a valid place. The handler may run at any moment.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            if ![libc::SIG_DFL, handler].contains(&action.sa_sigaction) {
                return None;
            }
            action.sa_sigaction = handler;
            action.sa_flags = libc::SA_RESTART | libc::SA_ONSTACK;
            let mut event: libc::sigevent = std::mem::zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = signal;
            event.sigev_notify_thread_id = rustix::thread::gettid().as_raw_pid();
            let mut timer = std::ptr::null_mut();
            let is_made = libc::sigaction(signal, &action, std::ptr::null_mut()) == 0
                && libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer) == 0;
            is_made.then(|| Self(timer.expose_provenance()))
        }
    }

    fn id(&self) -> libc::timer_t {
        std::ptr::with_exposed_provenance_mut(self.0)
    }

    fn set(&self, period: Duration) {
        let period =
            libc::timespec { tv_sec: period.as_secs() as _, tv_nsec: period.subsec_nanos() as _ };
        let times = libc::itimerspec { it_interval: period, it_value: period };
        // SAFETY: the timer exists until this is dropped.
        unsafe { libc::timer_settime(self.id(), 0, &times, std::ptr::null_mut()) };
    }
}

#[cfg(target_os = "linux")]
impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: the timer exists, and is not used again.
        unsafe { libc::timer_delete(self.id()) };
    }
}

#[cfg(not(target_os = "linux"))]
struct Timer;

#[cfg(not(target_os = "linux"))]
impl Timer {
    fn new() -> Option<Self> {
        None
    }

    fn set(&self, _: Duration) {}
}
