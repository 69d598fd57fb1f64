//! Seeded random worlds of 5×5 chunks, and their light by a flood fill that looks at one block at a time.

use std::collections::VecDeque;

use chunkboard_voxel::*;

pub const SIDE: i32 = 80;
pub const TALL: i32 = 64;

/// Rock with caves, pools of water and lava, overhangs and lamps.
pub fn world(seed: u64) -> Vec<Box<Column>> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut chunks = vec![ColumnBuf::new(Height::new(-16, TALL).unwrap()); 25];
    let ground = rng.usize(1..4);
    chunks
        .iter_mut()
        .for_each(|chunk| (0..ground).for_each(|it| chunk.fill_section(it, Block::STONE)));
    let boxes =
        ["air", "air", "cave_air", "water", "stone", "oak_leaves", "glass"].map(|it| (it, 18));
    let lamps = ["lava", "torch", "glow_lichen", "glowstone", "magma_block"].map(|it| (it, 3));
    for (name, most) in (0..rng.u32(5..30)).flat_map(|_| boxes.iter().chain(&lamps)) {
        let (block, size) = (name.parse().unwrap(), [(); 3].map(|()| rng.i32(1..*most)));
        let from = [rng.i32(0..SIDE), rng.i32(-20..16 * ground as i32 - 8), rng.i32(0..SIDE)];
        for x in from[0]..SIDE.min(from[0] + size[0]) {
            for z in from[2]..SIDE.min(from[2] + size[2]) {
                (0..size[1]).for_each(|y| {
                    chunks[(z / 16 * 5 + x / 16) as usize].set([x, from[1] + y, z], block)
                });
            }
        }
    }
    chunks.iter_mut().map(ColumnBuf::to_column).collect()
}

pub fn index([x, y, z]: [i32; 3]) -> Option<usize> {
    let inside = (0..SIDE).contains(&x) && (0..SIDE).contains(&z) && (-16..=TALL - 16).contains(&y);
    inside.then(|| (((y + 16) * SIDE + z) * SIDE + x) as usize)
}

pub fn flood(chunks: &[Box<Column>], kind: LightKind) -> Vec<u8> {
    let block = |at: [i32; 3]| chunks[(at[2] / 16 * 5 + at[0] / 16) as usize].block(at);
    let (mut levels, mut open) = (vec![0; (SIDE * SIDE * (TALL + 1)) as usize], VecDeque::new());
    for (x, z) in (0..SIDE * SIDE).map(|it| (it % SIDE, it / SIDE)) {
        let mut sun = 15;
        for at in (-16..=TALL - 16).rev().map(|y| [x, y, z]) {
            sun *= u8::from(!block(at).shades());
            levels[index(at).unwrap()] =
                if kind == LightKind::Sky { sun } else { block(at).emission() };
            open.push_back(at);
        }
    }
    while let Some([x, y, z]) = open.pop_front() {
        let level = levels[index([x, y, z]).unwrap()];
        for to in [
            [x - 1, y, z],
            [x + 1, y, z],
            [x, y - 1, z],
            [x, y + 1, z],
            [x, y, z - 1],
            [x, y, z + 1],
        ] {
            if let Some(place) = index(to)
                .filter(|&it| to[1] < TALL - 16 && levels[it] + 1 < level && !block(to).is_opaque())
            {
                levels[place] = level - 1;
                open.push_back(to);
            }
        }
    }
    levels
}
