//! Whole dimensions, with their features and structures.

mod board;
mod common;
mod game;
mod real_worlds;
