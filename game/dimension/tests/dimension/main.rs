//! Whole dimensions, with their features and structures.

mod authors;
mod board;
mod common;
mod frontier;
mod game;
mod real_worlds;
