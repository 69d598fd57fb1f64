//! The schedulers that a user would pick instead, each written to win.
//!
//! Each takes a [`Job`](crate::graph::Job) and returns the time from its first request to its last
//! result, and the sum of the results. None of them evicts, and freeing their graphs is not timed.

pub mod coordinator;
pub mod mutex_heap;
pub mod neighbourhood_locks;
pub mod rayon_keyed;
pub mod rayon_prebuilt;
mod table;
pub mod tokio_keyed;
pub mod unloading_locks;

use std::time::Duration;

pub type Outcome = (Duration, u64);
