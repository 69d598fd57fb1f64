//! chunkboard as a C library. `include/chunkboard.h` is generated from this source.
//!
//! Every function has one safety contract: each pointer is NULL or valid for what its type says,
//! text ends in a zero byte, and nothing is used after it has been released. Pointers to handles
//! are taken as `Option<&T>` and `Option<Box<T>>`, which have their layout.
#![allow(unsafe_code, clippy::missing_safety_doc, missing_docs)]

mod builtin;
mod callback;
mod chunk;
mod edit;
mod ffi;
mod gate;
mod horizon;
mod pipeline;
mod pool;
pub mod rng;
mod state;
mod stdio;
mod store;
pub mod task;
mod viewer;
mod world;
