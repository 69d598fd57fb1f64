//! Ores, trees and the features of each step.

use std::collections::BTreeSet;

use chunkboard::Area;
use chunkboard_voxel::Block;

use crate::common::*;

#[test]
fn ores_keep_to_their_bounds_hosts_and_order() {
    let ore = |id: &str, name: &str, keys: &str| {
        format!("[[ores]]\nid = \"{id}\"\nblock = \"{name}\"\n{keys}\n")
    };
    let coal = Land::flat(&ore("a", "coal_ore", "")).named(2, "coal_ore");
    let rare = Land::flat(&ore("a", "coal_ore", "threshold = 0.75")).named(2, "coal_ore");
    assert!(
        !rare.is_empty() && rare.len() < coal.len() / 2 && rare.iter().all(|it| coal.contains(it))
    );
    let band: Vec<_> = coal.iter().copied().filter(|at| (-30..=-20).contains(&at[1])).collect();
    assert_eq!(
        Land::flat(&ore("a", "coal_ore", "min_y = -30\nmax_y = -20")).named(2, "coal_ore"),
        band
    );
    assert_ne!(Land::flat(&ore("a", "coal_ore", "scale = 0.05")).named(2, "coal_ore"), coal);

    // Everywhere at once: the later id wins whatever the file's order, and caves and bedrock stay.
    let everywhere = ore("b", "gold_ore", "threshold = -1")
        + &ore("a", "coal_ore", "threshold = -1")
        + &ore("c", "clay", "replace = \"bedrock\"\nthreshold = -1");
    let (mut full, mut bare) =
        (Land::flat(&format!("caves = {{}}\n{everywhere}")), Land::flat("caves = {}"));
    assert_eq!(full.named(1, "gold_ore"), bare.named(1, "stone"));
    assert_eq!(full.named(1, "bedrock").len(), 9 * 256);
    let patches = Land::flat(&ore("a", "podzol", "replace = \"grass_block\"\nthreshold = 0.3"))
        .named(2, "podzol");
    assert!(!patches.is_empty() && patches.iter().all(|at| at[1] == -1));
}

/// The search skips the cells that its bound rules out; this looks at every block.
#[test]
fn ore_veins_are_exactly_where_their_noise_is_high() {
    let found = Land::flat("ores = [{ id = \"a\", block = \"coal_ore\", threshold = 0.5 }]")
        .named(1, "coal_ore");
    let named = |seed: i64, name: &str| {
        xxhash_rust::xxh3::xxh3_64_with_seed(name.as_bytes(), seed as u64) as i64
    };
    let noise = chunkboard_worldgen::Noise::new(named(named(7, "ore"), "a"), 0.12);
    for at in Land::flat("").named(1, "stone") {
        let value = noise.at3(at.map(f64::from));
        assert!(
            (value - 0.5).abs() < 1e-4 || found.binary_search(&at).is_ok() == (value > 0.5),
            "{at:?}"
        );
    }
}

#[test]
fn trees_follow_density_and_species_and_are_whole_across_borders() {
    let trunks = |density| Land::flat(&format!("trees.density = {density}")).named(3, "dirt").len();
    assert!(trunks(0.0) == 0 && trunks(0.5) > 10 && trunks(4.0) > 3 * trunks(0.5));
    let mut land = Land::flat("trees = { density = 3, species = [\"birch\"] }");
    let (logs, mut crossings) = (land.named(3, "birch_log"), 0);
    assert!(land.named(3, "oak_log").is_empty());
    for &[x, y, z] in logs.iter().filter(|&&[x, y, z]| !logs.contains(&[x, y + 1, z])) {
        for [dx, dz] in [[-2, 0], [2, 0], [0, -2], [0, 2]] {
            let side = land.block([x + dx, y - 1, z + dz]);
            assert!(
                side.property("persistent") == Some("true") || side.name() == "birch_log",
                "{side} beside {x} {y} {z}"
            );
            crossings += usize::from((x + dx) >> 4 != x >> 4);
        }
    }
    assert!(crossings > 10);
}

#[test]
fn no_tree_of_the_default_world_stands_in_water_or_in_the_air() {
    let mut settings = chunkboard_worldgen::Settings::default_preset();
    settings.features.water_lakes = 1.0;
    let mut trees = 0;
    for seed in [1, 42, 1234] {
        let mut land =
            Land::new(chunkboard_worldgen::Generator::new(settings.clone()).unwrap(), seed);
        for name in ["oak_log", "birch_log"] {
            for [x, y, z] in land.named(8, name) {
                let below = land.block([x, y - 1, z]);
                assert!(
                    below.is_opaque() && y >= 63,
                    "{below} under a tree at {x} {y} {z}, seed {seed}"
                );
                trees += usize::from(below == Block::DIRT);
            }
        }
    }
    assert!(trees > 500);
}

#[test]
fn every_feature_is_off_until_named_and_then_leaves_its_blocks() {
    let base = "caves = { tunnel_width = 0.1, surface_depth = 8, lava_level = \"none\" }";
    for (setting, biome, names) in [
        ("spires = 0.3", "plains", "tuff andesite"),
        ("water_lakes = 1", "plains", "water"),
        ("lava_lakes = 1", "plains", "lava"),
        ("boulders = 1", "plains", "mossy_cobblestone"),
        ("geodes = 1", "plains", "amethyst_block calcite smooth_basalt"),
        ("dungeons = 1", "plains", "chest spawner"),
        ("dripstone = 20", "plains", "pointed_dripstone"),
        ("glow_lichen = 20", "plains", "glow_lichen"),
        ("springs = 60", "plains", "water"),
        ("grass = 9", "plains", "short_grass"),
        ("grass = 9", "taiga", "fern"),
        ("flowers = 9", "plains", "poppy"),
        ("snow = true", "snowy_plains", "snow"),
    ] {
        let world = format!("{base}\nbiome = \"{biome}\"");
        let (mut with, mut without) =
            (Land::flat(&format!("{world}\nfeatures.{setting}")), Land::flat(&world));
        for name in names.split(' ') {
            assert!(
                !with.named(2, name).is_empty() && without.named(2, name).is_empty(),
                "{setting}: {name}"
            );
        }
    }
    let cacti = Land::of("biome = \"desert\"\nnoise.base_height = 100\nfeatures.cacti = 9")
        .named(2, "cactus");
    assert!(
        cacti.len() > 20
            && cacti.iter().all(|&at| around(at)[..4].iter().all(|it| !cacti.contains(it)))
    );
    assert!(!Land::of("noise.base_height = 20\nfeatures.discs = 3").named(2, "clay").is_empty());
}

#[test]
fn the_densest_settings_fit_a_write_list() {
    let features = "spires = 1, water_lakes = 1, lava_lakes = 1, boulders = 1, geodes = 1, dungeons = 1, discs = 16, \
        dripstone = 256, glow_lichen = 256, springs = 256, grass = 256, flowers = 256, cacti = 256, snow = true";
    let mut land =
        Land::of(&format!("trees.density = 64\ncaves = {{}}\nfeatures = {{ {features} }}"));
    let most = Area::square((0, 0), 8)
        .positions()
        .map(|pos| land.evaluator.get(land.stages.decorate, pos).unwrap().len())
        .max();
    assert!((3000..12_000).contains(&most.unwrap()), "{most:?}");
}

#[test]
fn lakes_hold_their_water_and_springs_and_chests_carry_their_data() {
    let mut land =
        Land::of("noise.base_height = 110\ncaves.tunnel_width = 0.12\nfeatures.water_lakes = 1");
    let water = land.named(4, "water");
    let open = |land: &mut Land, at| {
        [0, 1, 2, 3, 5].iter().any(|&side| land.block(around(at)[side]).is_air())
    };
    assert!(water.len() > 500 && !water.iter().any(|&at| open(&mut land, at)));

    let mut land =
        Land::flat("caves.lava_level = \"none\"\nfeatures = { springs = 60, dungeons = 0.3 }");
    let (mut ticks, mut entities) = (0, BTreeSet::new());
    for pos in Area::square((0, 0), 3).positions() {
        let chunk = land.chunk(pos);
        ticks += chunk.fluid_ticks().inspect(|&at| assert!(chunk.block(at).has_fluid())).count();
        entities
            .extend(chunk.block_entities().map(|it| (it.id.to_owned(), chunk.block(it.at).name())));
    }
    assert_eq!(ticks, land.find(3, Block::has_fluid).len());
    assert_eq!(
        entities,
        [("minecraft:chest".into(), "chest"), ("minecraft:mob_spawner".into(), "spawner")].into()
    );
}

#[test]
fn snow_lies_on_the_neighbours_trees_and_the_sea_freezes() {
    let mut land = Land::flat("biome = \"snowy_taiga\"\ntrees.density = 5\nfeatures.snow = true");
    let snow = land.named(2, "snow");
    assert_eq!(snow.len(), 25 * 256);
    assert!(
        snow.iter().filter(|at| at[1] > 0).all(|&[x, y, z]| land.block([x, y - 1, z]).is_leaves())
    );
    let ice = Land::of("biome = \"frozen_ocean\"\nnoise.base_height = 20\nfeatures.snow = true")
        .named(0, "ice");
    assert!(ice.len() == 256 && ice.iter().all(|at| at[1] == 62));
}

#[test]
fn turning_one_feature_off_moves_no_other() {
    let world = |more: &str| {
        Land::flat(&format!(
            "rng = \"java_legacy\"\nfeatures = {{ flowers = 5, boulders = 0.3 {more} }}"
        ))
    };
    for name in ["poppy", "mossy_cobblestone"] {
        assert_eq!(world("").named(2, name), world(", geodes = 1, cacti = 4").named(2, name));
    }
}
