//! Scheduling priority.
#![allow(unsafe_code)]

use std::io;

/// Gives the calling thread the lowest priority, and in a worker process the whole process, as far
/// as the system has either. Without privileges it may never be raised again.
pub fn lower_this_thread() {
    if let Err(error) = lower() {
        tracing::warn!(%error, "a worker keeps its normal priority");
    }
}

/// On Linux this call is for the calling thread alone.
#[cfg(all(unix, not(target_os = "macos")))]
fn lower() -> io::Result<()> {
    if cfg!(target_os = "linux") || crate::is_worker_process() {
        rustix::process::setpriority_process(None, 19)?;
    }
    Ok(())
}

/// Not the background class, which on Apple silicon runs on the efficiency cores alone.
#[cfg(target_os = "macos")]
fn lower() -> io::Result<()> {
    // SAFETY: it takes only numbers.
    match unsafe { libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_UTILITY, 0) } {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(error)),
    }
}

#[cfg(windows)]
fn lower() -> io::Result<()> {
    use windows_sys::Win32::System::Threading::*;
    // SAFETY: these handles stand for the caller, and are always valid.
    let done = unsafe {
        match crate::is_worker_process() {
            true => SetPriorityClass(GetCurrentProcess(), IDLE_PRIORITY_CLASS),
            false => SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_IDLE),
        }
    };
    if done == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
