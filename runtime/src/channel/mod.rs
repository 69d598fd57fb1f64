//! What callers' threads share with the keeper: commands in, events out. The locks here are private
//! to this process, and each is held for a push or a swap.

pub mod chunk;
pub mod command;
pub mod event;
pub mod outbox;
pub mod recipient;
pub mod shared;
pub mod store_cell;
pub mod sync;
