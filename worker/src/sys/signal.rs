//! Signals and exits of worker processes.
#![allow(unsafe_code)]

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

/// Ctrl+C is the parent's to handle.
pub fn ignore_interrupts() {
    // SAFETY: ignoring a signal installs no handler code.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
}

/// Ends this process without running exit handlers, which a thread still inside a stage could trip.
pub fn exit_now(code: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code) }
}

/// Blocks until a child has ended. It is left unreaped, so that its pid stays its own.
pub fn wait_for_exit(child: u32) {
    let Some(pid) = Pid::from_raw(child as i32) else { return };
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    while matches!(waitid(WaitId::Pid(pid), options), Err(rustix::io::Errno::INTR)) {}
}

/// The name of a signal that a process brings on itself; `None` for one sent from outside.
pub fn fault_name(signal: i32) -> Option<&'static str> {
    Some(match signal {
        libc::SIGSEGV => "SIGSEGV",
        libc::SIGBUS => "SIGBUS",
        libc::SIGILL => "SIGILL",
        libc::SIGFPE => "SIGFPE",
        libc::SIGABRT => "SIGABRT",
        libc::SIGTRAP => "SIGTRAP",
        libc::SIGSYS => "SIGSYS",
        _ => return None,
    })
}
