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
