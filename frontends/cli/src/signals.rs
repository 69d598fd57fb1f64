//! Ctrl+C and its like: the first saves and stops, the second stops at once.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// Relaxed: it guards no other data.
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub fn interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

/// A closed terminal counts too, unless `nohup` has asked for it to be ignored.
#[allow(unsafe_code)]
pub fn listen() {
    #[cfg(unix)]
    // SAFETY: ignoring a signal runs no code of ours.
    let ignore_hangups = || unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    #[cfg(unix)]
    let were_ignored = ignore_hangups() == libc::SIG_IGN;
    let _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Relaxed) {
            std::process::exit(130);
        }
    });
    #[cfg(unix)]
    were_ignored.then(ignore_hangups);
}
