//! World, flat, noise, shaping, biomes, caves, queries, custom code and light.

use std::collections::BTreeSet;

use chunkboard::{Area, Step};
use chunkboard_voxel::{Block, LightKind};
use chunkboard_worldgen::{Generator, Noise, Settings, When, position_hash};

use crate::common::*;

fn roughness(heights: &[i32]) -> i32 {
    heights.windows(2).map(|it| (it[0] - it[1]).abs()).sum()
}

#[test]
fn a_flat_world_has_its_layers_height_and_light() {
    let mut land = Land::of(
        "min_y = 16\nheight = 32\nflat.layers = [{ block = 79 }, { block = \"oak_log[axis=x]\", height = 2 }]",
    );
    assert_eq!(
        land.generator.column_at(0, [-5, 5])[..4],
        ["bedrock", "oak_log[axis=x]", "oak_log[axis=x]", "air"].map(block)
    );
    assert_eq!(
        (land.chunk((0, 0)).height().max_y(), land.generator.height_at(0, [9, 9])),
        (47, 18)
    );
    for (toml, level) in [("", 15), ("sky_light = false", 0)] {
        let mut land = Land::flat(toml);
        let light = land.evaluator.get(land.stages.light, (0, 0)).unwrap();
        assert_eq!(
            [-1, 0, 319].map(|y| light.level(LightKind::Sky, [0, y, 0])),
            [0, level, level].map(Some)
        );
    }
}

#[test]
fn noise_terrain_has_bedrock_stone_filler_top_beach_and_sea() {
    let land = Land::of(
        "noise = { sea_level = 50, base_height = 52, stone = \"tuff\", filler = \"clay\", top = \"moss_block\", beach = \"gravel\", water = \"lava\" }",
    );
    let mut beaches = BTreeSet::new();
    for at in (0..200).map(|it| [37 * it - 3000, -11 * it]) {
        let ground = land.generator.height_at(7, at);
        let surface = if ground <= 50 { ["gravel"; 2] } else { ["clay", "moss_block"] };
        let expected = (-64..320).map(|y| match ground - y {
            _ if y == -64 => "bedrock",
            4.. => "tuff",
            1..4 => surface[0],
            0 => surface[1],
            _ if y < 50 => "lava",
            _ => "air",
        });
        assert_eq!(land.generator.column_at(7, at), expected.map(block).collect::<Vec<_>>());
        beaches.insert(ground <= 50);
    }
    assert_eq!(beaches.len(), 2);
}

#[test]
fn each_noise_setting_does_what_it_says() {
    let heights = |keys: &str| Land::of(&format!("[noise]\n{keys}")).heights();
    let plain = heights("");
    assert!(plain.iter().all(|it| (38..=102).contains(it)) && plain.iter().any(|&it| it > 85));
    assert!(heights("amplitude = 0\nbase_height = 5").iter().all(|&it| it == 5));
    assert!(heights("amplitude = 4000").iter().all(|it| (-64..320).contains(it)));
    assert!(roughness(&heights("octaves = 1")) < roughness(&plain));
    for rougher in ["scale = 0.02", "lacunarity = 3", "persistence = 0.8"] {
        assert!(roughness(&heights(rougher)) > roughness(&plain), "{rougher}");
    }
}

#[test]
fn shaping_ridges_warps_terraces_and_hooks() {
    let (plain, heights) =
        (Land::of("").heights(), |keys: &str| Land::of(&format!("[shaping]\n{keys}")).heights());
    let ridged = heights("ridge_strength = 1");
    assert!(ridged.iter().zip(&plain).all(|(a, b)| a >= b) && ridged.iter().max() > Some(&110));
    assert_ne!(heights("warp_amplitude = 30"), plain);
    assert_ne!(heights("warp_amplitude = 30\nwarp_scale = 0.02"), heights("warp_amplitude = 30"));
    assert!(heights("terrace_step = 6").iter().all(|it| it % 6 == 0));

    let hook = |seed, [x, _]: [i32; 2], _| [seed as f32 + 0.6, 1e9, -1e9, f32::NAN][x as usize % 4];
    let mut land =
        Land::new(Generator::builder(Settings::default()).height_hook(hook).build().unwrap(), 99);
    assert_eq!([0, 1, 2, 3].map(|x| land.generator.height_at(99, [x, 0])), [100, 319, -64, -64]);
    assert_eq!([100, 101].map(|y| land.block([0, y, 0])), [Block::GRASS_BLOCK, Block::AIR]);
}

#[test]
fn the_ground_has_no_seam_at_chunk_borders_even_far_out() {
    let generator = Land::preset(0).generator;
    for far in [0, 29_000_000] {
        let step = |x: i32| {
            (0..600)
                .map(|it| [far + 16 * it + x, 5 * it - far])
                .map(|[x, z]| {
                    (generator.height_at(1, [x, z]) - generator.height_at(1, [x - 1, z])).abs()
                })
                .sum::<i32>()
        };
        assert!(
            step(0) < step(8) * 3 / 2 && step(0) > 0,
            "{} at borders, {} inside",
            step(0),
            step(8)
        );
    }
}

#[test]
fn biomes_are_fixed_or_come_from_the_table_and_choose_the_surface() {
    let mut desert = Land::of("biome = \"desert\"\nnoise.base_height = 120");
    let top = [3, desert.generator.height_at(7, [3, 3]), 3];
    assert_eq!(
        (desert.block(top), desert.chunk((0, 0)).biome(top).name()),
        (Block::SAND, "desert")
    );
    let mut table = Land::of(
        "noise.base_height = 120\nbiomes = [{ name = \"swamp\", humidity = [0, 1], top = \"mud\" }, { name = \"forest\" }]",
    );
    let mut preset = Land::preset(7);
    let (mut tops, mut names) = (BTreeSet::new(), BTreeSet::new());
    for at in (0..400).map(|it| (it % 20 * 23, it / 20 * 23)) {
        let terrain = table.evaluator.get(table.stages.terrain, at).unwrap();
        let top = [2, terrain.height_at(2, 2), 2];
        tops.insert((terrain.column().biome(top).name(), terrain.column().block(top).name()));
        names.insert(
            preset.evaluator.get(preset.stages.terrain, at).unwrap().column().biome(top).name(),
        );
    }
    assert_eq!(tops, [("forest", "grass_block"), ("swamp", "mud")].into());
    assert!(
        ["ocean", "beach", "plains", "forest", "desert", "taiga", "frozen_peaks"]
            .iter()
            .all(|it| names.contains(it)),
        "{names:?}"
    );
}

#[test]
fn caves_keep_to_their_settings() {
    let hollows = |keys: &str| {
        let mut land = Land::flat(&format!("[caves]\n{keys}"));
        land.find(4, |it| !it.is_opaque())
    };
    let (all, tunnels, chambers) =
        (hollows(""), hollows("threshold = 1"), hollows("tunnel_width = 0"));
    assert!(
        tunnels.len() > 1000
            && chambers.len() > 1000
            && hollows("threshold = 1\ntunnel_width = 0").is_empty()
    );
    assert!(all.keys().eq(tunnels.keys().chain(chambers.keys()).collect::<BTreeSet<_>>()));
    assert!(all.iter().all(|(at, &it)| at[1] > -64 && (it == Block::LAVA) == (at[1] <= -55)));
    assert!(
        all.values().any(|&it| it == Block::LAVA)
            && hollows("lava_level = \"none\"").values().all(|it| it.is_air())
    );
    assert_eq!(all.keys().map(|at| at[1]).max(), Some(-1));
    assert_eq!(hollows("surface_depth = 9").keys().map(|at| at[1]).max(), Some(-10));
    assert!(
        hollows("min_y = -41\nmax_y = -30")
            .keys()
            .eq(all.keys().filter(|at| (-41..=-30).contains(&at[1])))
    );
}

#[test]
fn caves_open_under_water_only_when_allowed() {
    let leaks = |allowed| {
        let mut land = Land::of(&format!(
            "noise = {{ base_height = 63, scale = 0.03 }}\ncaves = {{ tunnel_width = 0.2, under_water = {allowed} }}"
        ));
        let water = land.find(3, |it| it == Block::WATER);
        water
            .keys()
            .flat_map(|&at| around(at))
            .filter(|&at| at[1] < 63 && land.block(at).is_air())
            .count()
    };
    assert!(leaks(false) == 0 && leaks(true) > 0);
}

#[test]
fn queries_equal_what_is_generated() {
    let (mut land, mut bare) = (Land::preset(5), Settings::default_preset());
    (bare.trees, bare.features, bare.structures) = Default::default();
    let mut bare = Land::new(Generator::new(bare).unwrap(), 5);
    for [x, z] in (0..60).map(|it| [91 * it - 2000, 1000 - 37 * it]) {
        assert_eq!(
            land.generator.column_at(5, [x, z]),
            (-64..320).map(|y| bare.block([x, y, z])).collect::<Vec<_>>()
        );
        assert_eq!(
            land.generator.height_at(5, [x, z]),
            land.evaluator.get(land.stages.terrain, (x >> 4, z >> 4)).unwrap().height_at(x, z)
        );
    }
    for seed in 0..12 {
        let mut land = Land::preset(seed);
        let [x, y, z] = land.generator.spawn_point(seed, [0, 0], 64).unwrap();
        assert!(y >= 63 && land.block([x, y - 1, z]).is_opaque());
        assert!(
            (y..320)
                .all(|y| !land.block([x, y, z]).collides() && !land.block([x, y, z]).has_fluid())
        );
    }
}

#[test]
fn custom_columns_and_features_take_part() {
    let columns = |_, [x, _]: [i32; 2], column: &mut [Block]| {
        column[..10 + x.rem_euclid(7) as usize].fill(Block::STONE)
    };
    let pillar = |step, index, name: &'static str| {
        move |generator: chunkboard_worldgen::GeneratorBuilder| {
            generator.feature(step, index, move |d| {
                let z = d.rng().next_int(16);
                d.place([-1, d.height_at(-1, z) + 1, z], block(name), When::On(Block::STONE))
            })
        }
    };
    let base = || {
        pillar(Step::Lakes, 200, "gold_block")(
            Generator::builder(Settings::default()).columns(columns),
        )
    };
    let gold = Land::new(base().build().unwrap(), 1).named(2, "gold_block");
    assert_eq!(gold.len(), 25);
    assert!(gold.iter().all(|&[x, y, _]| x & 15 == 15 && y == -54 + x.rem_euclid(7)));
    // Another feature before it in the step does not move it.
    let with_more =
        base().feature(Step::Lakes, 150, |d| d.rng().next_bool().then_some(()).map_or(Ok(()), Ok));
    assert_eq!(Land::new(with_more.build().unwrap(), 1).named(2, "gold_block"), gold);
    for index in [99, 200, 10_000] {
        assert!(
            pillar(Step::Lakes, index, "stone")(base())
                .build()
                .unwrap_err()
                .to_string()
                .contains("taken, or outside")
        );
    }
}

#[test]
fn noise_is_seeded_bounded_and_the_same_by_grid_and_by_point() {
    let noise = Noise::new(3, 0.04).fractal(5, 2.1, 0.6);
    let (mut flat, mut deep, mut extremes) = ([[0.0; 16]; 16], [[[0.0; 16]; 16]; 20], [0f32; 2]);
    for [x, z] in Area::square((-3, 0), 3).positions().map(|it| [16 * it.x + 3, 4_000_000 * it.z]) {
        noise.fill([x, z], &mut flat);
        noise.fill3([x, -9, z], &mut deep);
        for (dx, dz) in (0..256).map(|it| (it % 16, it / 16)) {
            let [x, z] = [f64::from(x) + dx as f64, f64::from(z) + dz as f64];
            assert!((flat[dz][dx] - noise.at([x, z])).abs() < 1e-4);
            assert!((deep[dx + 4][dz][dx] - noise.at3([x, dx as f64 - 5.0, z])).abs() < 1e-4);
            extremes = [extremes[0].min(flat[dz][dx]), extremes[1].max(flat[dz][dx])];
        }
    }
    assert!(
        (-1.0..-0.7).contains(&extremes[0]) && (0.7..=1.0).contains(&extremes[1]),
        "{extremes:?}"
    );
    assert_ne!(noise.at([1.0, 2.0]), Noise::new(4, 0.04).fractal(5, 2.1, 0.6).at([1.0, 2.0]));
    let hashes: BTreeSet<_> = [(0, [1, 2, 3]), (1, [1, 2, 3]), (0, [3, 2, 1]), (0, [1, -2, 3])]
        .map(|(seed, at)| position_hash(seed, at))
        .into();
    assert_eq!(hashes.len(), 4);
}
