//! Decisions, as pure functions: no clock, lock or system call is in here.

pub mod cone;
pub mod departed;
pub mod eviction;
pub mod frame;
pub mod full_board;
pub mod governor;
pub mod load_pace;
pub mod retry;
pub mod scan;
pub mod sizing;
pub mod tiling;
pub mod turns;
pub mod urgency;
pub mod waiting;
pub mod window;
