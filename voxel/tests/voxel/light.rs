//! Light against the naive flood fill.

use chunkboard_voxel::*;

use crate::common::*;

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
