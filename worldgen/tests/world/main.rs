//! The built-in generator, row by row.

mod common;
mod determinism;
mod features;
mod for_game;
mod meshes;
mod settings;
mod templates;
mod terrain;
