//! The creatures and other entities that pieces make, beside those of their templates.

use chunkboard_features::Pos;
use chunkboard_voxel::nbt::{Tag, Writer};

/// Where a creature stands within its block.
pub(crate) const ON_THE_FLOOR: [f64; 3] = [0.5, 0.0, 0.5];

/// The first tags of one of the game's entities, at a place `within` a block. The game gives those
/// that are left out their usual values.
pub(crate) fn entity(id: &str, at: Pos, within: [f64; 3]) -> Writer {
    let mut out = Writer::default();
    out.string("id", &format!("minecraft:{id}")).list("Pos", Tag::Double, 3);
    for (block, offset) in <[i32; 3]>::from(at).into_iter().zip(within) {
        out.raw(&(f64::from(block) + offset).to_be_bytes());
    }
    out
}
