//! The keeper: the one thread that admits, reprioritises, evicts, delivers and supervises.
//!
//! It is never in the path between two tasks. It works in turns, well ahead of the workers, and all
//! of its state is private to it. It is handed the time and blocks on nothing, so a test can step it.

pub mod admission;
mod all_views;
pub mod audience;
#[cfg(feature = "simulator")]
mod audit;
mod cgroup;
mod commands;
pub mod delivery;
mod editing;
mod filling;
pub mod pace;
mod queue;
pub mod requests;
mod seer;
mod setbacks;
pub mod start;
pub mod supervisor;
pub mod trace;
pub mod turn;
pub mod views;
