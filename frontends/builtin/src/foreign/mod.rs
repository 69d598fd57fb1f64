//! Stages and stores that are written in another language: what the C library and the Node package
//! share. It is internal to those.
#![allow(missing_docs)]

mod blueprint;
mod call;
mod sizes;
mod store;

pub use blueprint::{Blueprint, Code, Declaration, Makes};
pub use call::Call;
pub use sizes::{SizedStage, Sizes};
pub use store::{ByteStore, WorldOptions};

/// A message of the runtime's, with Rust's names for things replaced by another language's.
pub fn reworded(message: &str, words: &[(&str, &str)]) -> String {
    words.iter().fold(message.into(), |message, (rust, own)| message.replace(rust, own))
}
