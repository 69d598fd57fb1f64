//! System calls, one module for each concern and system.

#[cfg_attr(unix, path = "child_unix.rs")]
#[cfg_attr(windows, path = "child_windows.rs")]
pub(crate) mod child;
pub mod clock;
#[cfg_attr(unix, path = "cpu_unix.rs")]
#[cfg_attr(windows, path = "cpu_windows.rs")]
pub mod cpu;
pub(crate) mod interrupt;
#[cfg_attr(unix, path = "parent_unix.rs")]
#[cfg_attr(windows, path = "parent_windows.rs")]
pub(crate) mod parent;
pub mod priority;
#[cfg(unix)]
mod socket;
pub(crate) mod stopwatch;
