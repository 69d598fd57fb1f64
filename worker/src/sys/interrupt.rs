//! A timer that makes a worker process offer its core in the middle of a long task.
//!
//! The kernel now and then gives a lowered worker a whole slice of some milliseconds in the middle of
//! the game's tick. By then the worker has been off its core for longer than the timer's period. So a
//! signal is waiting for it, and its handler gives the core straight back. That is why the period can
//! be far longer than the delay that it allows.
//!
//! A signal makes some system calls fail with `EINTR`, whatever its flags: `poll`, `usleep`, and reads
//! with a timeout. A caller that tries again with the whole timeout would never end. So the handler
//! stops the timer when it finds such a call, and the worker is [told](Interrupts::has_cut_a_call).
#![allow(unsafe_code)]

use std::time::Duration;

use system::Timer;

/// The timer of one thread. It runs only between [`start`](Self::start) and [`stop`](Self::stop).
pub struct Interrupts {
    timer: Timer,
    period: Duration,
    is_running: bool,
}

impl Interrupts {
    /// `None` where the system has no such timer, or its signal is in use: by the program, or by
    /// another thread's timer.
    pub fn for_this_thread(period: Duration) -> Option<Self> {
        Some(Self { timer: Timer::new()?, period, is_running: false })
    }

    #[inline]
    pub fn start(&mut self) {
        if !std::mem::replace(&mut self.is_running, true) {
            self.timer.set(self.period);
        }
    }

    /// Whether a signal may have made a system call fail since this was last asked. The timer has then
    /// stopped by itself.
    #[inline]
    pub fn has_cut_a_call(&mut self) -> bool {
        let has = self.timer.has_cut_a_call();
        self.is_running &= !has;
        has
    }

    pub fn stop(&mut self) {
        if std::mem::take(&mut self.is_running) {
            self.timer.set(Duration::ZERO);
        }
    }
}

impl Drop for Interrupts {
    fn drop(&mut self) {
        self.stop();
    }
}

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod system {
    use std::sync::atomic::Ordering::Relaxed;
    use std::sync::atomic::{AtomicBool, AtomicPtr};
    use std::time::Duration;

    use libc::{c_int, c_void};

    // A process has one timer at most. Only its thread and that thread's handler use these two, so
    // they order nothing.
    static ID: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
    static HAS_CUT_A_CALL: AtomicBool = AtomicBool::new(false);

    pub struct Timer(());

    extern "C" fn offer_core(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
        // SAFETY: with `SA_SIGINFO`, the kernel passes the registers of the interrupted code.
        let registers = unsafe { &(*context.cast::<libc::ucontext_t>()).uc_mcontext };
        #[cfg(target_arch = "x86_64")]
        let result = registers.gregs[libc::REG_RAX as usize];
        #[cfg(target_arch = "aarch64")]
        let result = registers.regs[0].cast_signed();
        // Other code may have that number there by chance, which costs one task its timer.
        if result == -i64::from(libc::EINTR) {
            HAS_CUT_A_CALL.store(true, Relaxed);
            set(Duration::ZERO);
        }
        // SAFETY: it is one system call, which cannot fail and so leaves `errno` alone.
        unsafe { libc::sched_yield() };
    }

    fn set(period: Duration) {
        let period =
            libc::timespec { tv_sec: period.as_secs() as _, tv_nsec: period.subsec_nanos() as _ };
        let times = libc::itimerspec { it_interval: period, it_value: period };
        // SAFETY: the timer is never deleted, so this cannot fail. A handler may make this call.
        unsafe { libc::timer_settime(ID.load(Relaxed), 0, &times, std::ptr::null_mut()) };
    }

    impl Timer {
        pub fn new() -> Option<Self> {
            // Runtimes and profilers take theirs from the low end.
            let signal = libc::SIGRTMAX() - 3;
            // SAFETY: the structures are integers and pointers, for which zero is valid, and each
            // pointer is to a valid place. The handler may run at any moment.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                libc::sigaction(signal, std::ptr::null(), &mut action);
                if action.sa_sigaction != libc::SIG_DFL {
                    return None;
                }
                action.sa_sigaction = offer_core as extern "C" fn(_, _, _) as libc::sighandler_t;
                action.sa_flags = libc::SA_RESTART | libc::SA_ONSTACK | libc::SA_SIGINFO;
                let mut event: libc::sigevent = std::mem::zeroed();
                event.sigev_notify = libc::SIGEV_THREAD_ID;
                event.sigev_signo = signal;
                event.sigev_notify_thread_id = rustix::thread::gettid().as_raw_pid();
                let is_made = libc::sigaction(signal, &action, std::ptr::null_mut()) == 0
                    && libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, ID.as_ptr()) == 0;
                is_made.then_some(Self(()))
            }
        }

        pub fn set(&self, period: Duration) {
            set(period);
        }

        #[inline]
        pub fn has_cut_a_call(&self) -> bool {
            HAS_CUT_A_CALL.load(Relaxed) && HAS_CUT_A_CALL.swap(false, Relaxed)
        }
    }
}

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod system {
    pub struct Timer;

    impl Timer {
        pub fn new() -> Option<Self> {
            None
        }

        pub fn set(&self, _: std::time::Duration) {}

        pub fn has_cut_a_call(&self) -> bool {
            false
        }
    }
}
