//! Terrain from packs.

mod common;
mod game;
mod loading;
mod mutations;
mod packs;
mod probe;
mod stages;
