//! The command, as an operator runs it.

mod common;
mod files;
mod generate;
mod mesh;
mod pack_worlds;
mod packs;
mod real_worlds;
mod saving;
#[cfg(target_os = "linux")]
mod signals;
mod structures;
mod upgrades;
