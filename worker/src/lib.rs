//! Workers: the claim, run and finish loop, and the threads or processes that run it.
//!
//! This crate is internal to `chunkboard` and has no stable API.

mod context;
mod crew;
mod guest;
mod hosted;
mod meter;

mod process;
mod roster;
mod setup;
mod site;
pub mod sys;
mod watch;
mod work;
mod worlds;

pub use context::ContextError;
pub use crew::{Crew, CrewOptions, Death, Ending, Launch, Overdue, StartError};
pub use guest::{Guest, Invitation};
pub use meter::{BUCKETS, Span, Timing, bucket, bucket_floor};
pub use process::{is_worker_process, join_as_guest, worker_main};
pub use roster::Roster;
pub use setup::Setup;
pub use site::{Extent, Inputs, Site, Supplied};
pub use watch::Deadlines;
pub use work::{Runner, in_stage, panic_message};
pub use worlds::Origin;
