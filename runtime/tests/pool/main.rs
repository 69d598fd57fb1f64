//! The pool on threads, through its public API.

mod areas;
mod cache;
mod common;
mod edits;
mod engines;
mod errors;
mod faults;
mod game_thread;
mod gifts;
mod horizon;
mod memory;
mod ordered;
mod packing;
mod patched;
mod priorities;
mod requests;
mod stats;
mod troubled_stores;
mod values;
mod viewers;
mod workers;
mod worlds;
