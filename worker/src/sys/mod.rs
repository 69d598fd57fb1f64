//! System calls, one module per concern, each with a portable stand-in.

pub mod clock;
pub mod cpu;
pub mod priority;
#[cfg(target_os = "linux")]
pub(crate) mod signal;
#[cfg(target_os = "linux")]
pub(crate) mod socket;
pub(crate) mod stopwatch;
