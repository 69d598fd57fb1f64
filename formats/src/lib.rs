//! Chunks out and in: [Anvil worlds](anvil), [Java](java) and [Bedrock](bedrock) network payloads,
//! [glTF](gltf) and [maps](map). Each encoder can be added to a pipeline as a stage, so that it runs on workers.

pub mod anvil;
pub mod bedrock;
pub mod colours;
mod drawn;
pub mod gltf;
mod heightmaps;
pub mod java;
pub mod map;
mod palette;
mod zlib;

use chunkboard_voxel::{Column, Height};

/// The most bytes that any encoder's stage may write for one chunk: every block at 16 bits, light,
/// and the block entities with their names.
fn max_encoded(height: Height) -> usize {
    height.sections() * (16 << 10) + 2 * Column::MAX_ENTITY_BYTES
}

/// Appends an unsigned LEB128 number, as both editions' protocols do.
fn varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}
