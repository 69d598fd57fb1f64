//! Decisions, as pure functions: no clock, lock or system call is in here.

pub mod cone;
pub mod departed;
pub mod eviction;
pub mod frame;
pub mod governor;
pub mod scan;
pub mod sizing;
pub mod tiling;
pub mod urgency;
pub mod waiting;
pub mod window;
