//! Trees: standing, fallen, and on a system of roots.

mod decorators;
mod distances;
mod fallen_tree;
mod foliage;
mod growth;
mod leaves;
mod root_system;
mod roots;
#[cfg(test)]
mod samples;
mod settings;
mod size;
mod tree;
mod trunks;

use crate::reader::Kinds;

pub(super) const KINDS: Kinds =
    &[("fallen_tree", fallen_tree::read), ("root_system", root_system::read), ("tree", tree::read)];
