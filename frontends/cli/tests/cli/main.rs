//! The command, as an operator runs it.

mod common;
mod generate;
mod mesh;
mod packs;
mod real_worlds;
mod saving;
#[cfg(target_os = "linux")]
mod signals;
