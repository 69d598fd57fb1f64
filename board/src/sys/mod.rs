//! Memory, and sleeping on a word of it, on each system.

#[cfg_attr(unix, path = "memory_unix.rs")]
#[cfg_attr(windows, path = "memory_windows.rs")]
mod memory;
#[cfg_attr(unix, path = "wait_unix.rs")]
#[cfg_attr(windows, path = "wait_windows.rs")]
mod wait;

pub(crate) use memory::Region;
pub use memory::{Key, page_size};
pub(crate) use wait::Waits;
