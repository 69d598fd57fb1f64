//! Saving a dimension with its features, so that the game can go on from its edge.

mod census;
mod handover;
mod holes;
mod job;
mod pieces;
mod records;
mod sample;

pub use job::{Job, Outcome};
pub use records::Planned;
