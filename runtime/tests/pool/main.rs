//! The pool on threads, through its public API.

mod areas;
mod common;
mod edits;
mod errors;
mod faults;
mod game_thread;
mod horizon;
mod memory;
mod ordered;
mod priorities;
mod requests;
mod stats;
mod viewers;
mod workers;
