//! What stands on the overworld's land and floats in its seas: boulders, heaps, wells, snow and ice.

mod block_blob;
mod block_pile;
mod blue_ice;
mod bonus_chest;
mod desert_well;
mod freeze_top_layer;
mod ground;
mod iceberg;
mod spike;

use crate::reader::Kinds;

pub(super) const KINDS: Kinds = &[
    ("block_blob", block_blob::read),
    ("block_pile", block_pile::read),
    ("blue_ice", blue_ice::read),
    ("bonus_chest", bonus_chest::read),
    ("desert_well", desert_well::read),
    ("freeze_top_layer", freeze_top_layer::read),
    ("iceberg", iceberg::read),
    ("spike", spike::read),
];
