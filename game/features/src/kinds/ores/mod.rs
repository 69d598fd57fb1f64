//! Ores, and other features that swap blocks of the terrain.

mod disk;
mod fill_layer;
mod ore;
mod replace_single_block;
mod scattered_ore;
mod targets;

use crate::reader::Kinds;

pub(super) const KINDS: Kinds = &[
    ("disk", disk::read),
    ("fill_layer", fill_layer::read),
    ("ore", ore::read),
    ("replace_single_block", replace_single_block::read),
    ("scattered_ore", scattered_ore::read),
];
