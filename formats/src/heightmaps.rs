//! Java Edition's heightmaps.

use chunkboard_voxel::{Block, Column, Height};

use crate::palette::{bits_for, pack};

type Counts = fn(Block) -> bool;

/// Clients get the first two, and from 1.21.5 the third.
const KINDS: [(&str, Counts); 4] = [
    ("WORLD_SURFACE", |block| !block.is_air()),
    ("MOTION_BLOCKING", |block| block.blocks_motion() || block.has_fluid()),
    ("MOTION_BLOCKING_NO_LEAVES", |block| {
        (block.blocks_motion() || block.has_fluid()) && !block.is_leaves()
    }),
    ("OCEAN_FLOOR", Block::blocks_motion),
];

/// Hands `write` the name and the longs of the first `kinds` heightmaps, for a dimension of this
/// height.
pub(crate) fn each(
    column: &Column,
    dimension: Height,
    kinds: usize,
    longs: &mut Vec<u64>,
    mut write: impl FnMut(&str, &[u64]),
) {
    let (surface, floor) = (column.heightmap(|block| !block.is_air()), column.height().min_y());
    let mut maps = [[0; 256]; 4];
    for (at, &top) in surface.as_flattened().iter().enumerate() {
        // One walk down the column finds every kind.
        let (mut left, mut above) = ((1 << kinds) - 1, Block::AIR);
        for y in (floor..top.into()).rev() {
            let block = column.block([at as i32, y, at as i32 >> 4]);
            if std::mem::replace(&mut above, block) == block {
                continue;
            }
            for kind in 0..KINDS.len() {
                if left >> kind & 1 == 1 && KINDS[kind].1(block) {
                    (maps[kind][at], left) = ((y + 1 - dimension.min_y()) as u16, left ^ 1 << kind);
                }
            }
            if left == 0 {
                break;
            }
        }
    }
    for ((name, _), map) in KINDS.iter().zip(&maps).take(kinds) {
        pack(map, bits_for(16 * dimension.sections() + 1), 64, longs);
        write(name, longs);
    }
}
