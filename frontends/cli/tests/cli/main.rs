//! The command, as an operator runs it.

mod chunks;
mod common;
mod files;
mod generate;
mod mesh;
mod pack_worlds;
mod packs;
mod pregenerate;
mod real_worlds;
mod saving;
#[cfg(target_os = "linux")]
mod signals;
mod structures;
mod upgrades;
