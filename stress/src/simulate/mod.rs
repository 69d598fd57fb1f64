//! The simulator: random programs over the whole public API, run against the shipped keeper, storage
//! and worker loop by one seeded scheduler, and checked against a plain reference.
#![allow(missing_docs)]

mod game;
mod gifts;
mod machine;
pub mod program;
mod reader;
mod reference;
#[cfg(test)]
mod rescue;
pub mod run;
mod shape;
mod store;
