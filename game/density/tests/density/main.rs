//! Terrain from packs.

mod common;
mod game;
mod packs;
mod stages;
