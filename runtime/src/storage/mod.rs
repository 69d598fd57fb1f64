//! Editing, loading and saving, and which version of a chunk is where.
//!
//! All of its state belongs to the keeper's thread. Whatever calls a store or an edit's code is a
//! [job](job), which other threads run. For the chunks that it edits and saves, storage makes
//! requests like any caller.

pub mod asks;
pub mod edits;
pub mod job;
pub mod loads;
pub mod misses;
mod pages;
pub mod saves;
pub mod stores;
pub mod threads;
pub mod versions;
pub mod world;
