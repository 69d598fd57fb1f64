//! Entries that the End's block entities and entities have.

use chunkboard_voxel::nbt::{Tag, Writer};

use crate::Pos;

/// Writes a block's position as the game saves one: an array of three ints.
pub(super) fn write_position(data: &mut Writer, name: &str, at: Pos) {
    data.entry(Tag::IntArray, name).raw(&3u32.to_be_bytes());
    data.0.extend([at.x, at.y, at.z].into_iter().flat_map(i32::to_be_bytes));
}
