//! Light and meshes against naive ways to the same.

mod common;
mod light;
mod meshes;
