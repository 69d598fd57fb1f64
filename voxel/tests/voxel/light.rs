//! Light against a flood fill that looks at one block at a time, over a whole region.

use std::collections::VecDeque;

use chunkboard_voxel::*;

const SIDE: i32 = 80;
const TALL: i32 = 64;

/// Rock with caves, pools of water and lava, overhangs and lamps.
fn world(seed: u64) -> Vec<Box<Column>> {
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

fn index([x, y, z]: [i32; 3]) -> Option<usize> {
    let inside = (0..SIDE).contains(&x) && (0..SIDE).contains(&z) && (-16..=TALL - 16).contains(&y);
    inside.then(|| (((y + 16) * SIDE + z) * SIDE + x) as usize)
}

fn flood(chunks: &[Box<Column>], kind: LightKind) -> Vec<u8> {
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
            if let Some(place) =
                index(to).filter(|&it| levels[it] + 1 < level && !block(to).is_opaque())
            {
                levels[place] = level - 1;
                open.push_back(to);
            }
        }
    }
    levels
}

/// The blocks of the inner 3×3 chunks whose light differs, and those lit in part.
fn compare(seed: u64, lighter: &mut Lighter, with_neighbours: bool) -> (usize, usize) {
    let chunks = world(seed);
    let expected = LightKind::ALL.map(|kind| flood(&chunks, kind));
    let (mut wrong, mut partial) = (0, 0);
    for (cx, cz) in (0..9).map(|it| (1 + it % 3, 1 + it / 3)) {
        let chunk = |it: usize| &*chunks[(cz + it / 3 - 1) * 5 + cx + it % 3 - 1];
        let around = std::array::from_fn(|it| (with_neighbours || it == 4).then(|| chunk(it)));
        let light = lighter.light(&around, true);
        for place in 0..256 * TALL {
            let at =
                [16 * cx as i32 + place % 16, place / 256 - 16, 16 * cz as i32 + place / 16 % 16];
            for (kind, expected) in LightKind::ALL.into_iter().zip(&expected) {
                let expected = expected[index(at).unwrap()];
                wrong += usize::from(light.level(kind, at) != Some(expected));
                partial += usize::from((1..15).contains(&expected));
            }
        }
    }
    (wrong, partial)
}

#[test]
fn light_equals_a_naive_flood_fill() {
    let mut lighter = Lighter::default();
    for seed in 0..24 {
        let (wrong, partial) = compare(seed, &mut lighter, true);
        assert_eq!(wrong, 0, "seed {seed}");
        assert!(partial > 100, "seed {seed} has too little to compare");
    }
}

#[test]
fn light_that_ignores_its_neighbours_is_caught() {
    assert!(compare(0, &mut Lighter::default(), false).0 > 0);
}
