//! Structures on packs of our own, and against what the game has made.

mod bending;
mod common;
mod errors;
mod game;
mod kinds;
mod real_worlds;
mod settlement;
