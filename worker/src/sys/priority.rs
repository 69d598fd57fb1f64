//! Scheduling priority.

/// Gives the calling thread the lowest priority, where the system has one per thread. Without
/// privileges it can never be raised again.
pub fn lower_this_thread() {
    #[cfg(target_os = "linux")]
    if let Err(error) = rustix::process::setpriority_process(Some(rustix::thread::gettid()), 19) {
        tracing::warn!(%error, "a worker keeps its normal priority");
    }
}
