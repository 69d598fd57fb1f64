//! What is found in a server's folder, and what a new world is given.

mod folder;
mod jars;
mod new_worlds;
mod real_worlds;
mod saved_worlds;
