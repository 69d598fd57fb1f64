//! The pool on threads, through its public API.

mod common;
mod errors;
mod game_thread;
mod memory;
mod priorities;
mod requests;
mod stats;
mod viewers;
