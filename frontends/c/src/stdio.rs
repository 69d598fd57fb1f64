//! What a worker process prints through C's streams. It ends by being killed, which flushes nothing.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// Relaxed: it is set by the thread that then runs the tasks.
static IS_WORKER: AtomicBool = AtomicBool::new(false);

/// Whether this process is working for a pool in `chunkboard_worker_main`. There, C's streams are flushed
/// after each callback; a callback that prints through buffers of its own must flush those.
#[unsafe(no_mangle)]
pub extern "C" fn chunkboard_is_worker() -> bool {
    IS_WORKER.load(Relaxed)
}

pub(crate) fn become_worker() {
    IS_WORKER.store(true, Relaxed);
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    buffer_by_lines();
    flush_in_worker();
}

/// The lines that a task has printed before it crashed or hung are the ones most needed.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn buffer_by_lines() {
    const IOLBF: c_int = 1;
    unsafe extern "C" {
        #[cfg_attr(target_os = "macos", link_name = "__stdoutp")]
        static stdout: *mut c_void;
        fn setvbuf(stream: *mut c_void, buffer: *mut c_void, mode: c_int, size: usize) -> c_int;
    }
    // SAFETY: the stream is the C library's own, and no buffer of ours is lent.
    unsafe { setvbuf(stdout, ptr::null_mut(), IOLBF, 0) };
}

pub(crate) fn flush_in_worker() {
    unsafe extern "C" {
        fn fflush(stream: *mut c_void) -> c_int;
    }
    if chunkboard_is_worker() {
        // SAFETY: NULL stands for every stream.
        unsafe { fflush(ptr::null_mut()) };
    }
}
