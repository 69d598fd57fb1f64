//! Workers: the claim, run and finish loop, and the threads or processes that run it.
//!
//! This crate is internal to `chunkboard` and has no stable API.

mod crew;
mod meter;
mod plan;
#[cfg_attr(not(target_os = "linux"), path = "no_process.rs")]
mod process;
mod roster;
mod site;
pub mod sys;
mod watch;
mod work;

pub use crew::{Crew, CrewOptions, Death, Ending, Launch, StartError};
pub use meter::{BUCKETS, Span, Timing, bucket, bucket_floor};
pub use plan::Plan;
pub use process::{is_worker_process, worker_main};
pub use roster::Roster;
pub use site::{Inputs, Site};
pub use watch::Deadlines;
pub use work::{Runner, in_stage, panic_message};
