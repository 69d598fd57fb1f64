//! The keeper's private truth about the board: which task is where, who holds it, and who waits.
//!
//! Nothing here is read back from the board but each task's status, so a worker that scribbles on
//! the board cannot make the keeper free a held chunk or hand out bytes that are not an output's.

#[cfg(feature = "simulator")]
pub mod audit;
pub mod batch;
pub mod behind;
pub mod demand;
pub mod gifts;
pub mod index;
pub mod packing;
pub mod slot_set;
pub mod space;
pub mod survey;
pub mod tasks;
pub mod wake;
