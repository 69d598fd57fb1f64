//! Blocks' forms, and light and meshes against naive ways to the same.

mod common;
mod forms;
mod light;
mod meshes;
