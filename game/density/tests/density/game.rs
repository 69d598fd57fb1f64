//! The game's own pack against the game's own hashes. Neither is in the repository: `scripts/check-game`
//! runs these tests on a copy of them. The hashes of blocks include the ground that structures bend, so
//! `chunkboard-structures` compares those.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use chunkboard::Pool;
use chunkboard_density::{Generator, Packs};
use chunkboard_voxel::Column;
use md5::{Digest, Md5};
use serde_json::Value;

use crate::common::pipeline;

const SEED: i64 = 13579;

fn json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn game(dimension: &str) -> (Generator, PathBuf) {
    let [pack, hashes] = ["GAME_PACK", "GAME_HASHES"].map(|it| std::env::var_os(it).expect(it));
    let parameters = Path::new(&hashes).join("multi_noise_biome_source_parameters.json");
    let packs = Packs::open([pack]).unwrap().biome_parameters(parameters).unwrap();
    (Generator::new(&packs, dimension).unwrap(), hashes.into())
}

fn biome_hash(column: &Column) -> String {
    let mut hash = Md5::new();
    for section in 0..column.height().sections() {
        hash.update([(column.height().min_y() / 16 + section as i32) as u8]);
        column.biomes(section).iter().for_each(|it| hash.update(it.name()));
    }
    format!("{:x}", hash.finalize())
}

/// The chunks whose biomes are not the game's.
fn differences(generator: &Generator, folder: &Path, dimension: &str) -> Vec<(i32, i32)> {
    let (pipeline, stages) = pipeline(generator);
    let (pool, hashes) = (Pool::new(pipeline).unwrap(), json(folder.join("biome_hashes.json")));
    let (world, rows) = (pool.world(SEED), hashes[dimension]["hashes"].as_array().unwrap());
    assert_eq!(rows.len(), 2500);
    let differs = |row: &Value| {
        let at = (row[0].as_i64().unwrap() as i32, row[1].as_i64().unwrap() as i32);
        (row[2] != biome_hash(&world.get(stages.surface, at).unwrap())).then_some(at)
    };
    rows.iter().filter_map(differs).collect()
}

#[test]
#[ignore = "needs the game's data in GAME_PACK and GAME_HASHES"]
fn every_chunk_has_the_games_biomes() {
    for dimension in ["overworld", "the_nether", "the_end"] {
        let (generator, folder) = game(dimension);
        let wrong = differences(&generator, &folder, dimension);
        eprintln!("{dimension}: the biomes of {} chunks of 2500 differ", wrong.len());
        assert_eq!(wrong, []);
    }
}

#[test]
#[ignore = "needs the game's data in GAME_PACK and GAME_HASHES"]
fn the_comparison_catches_a_wrong_biome() {
    let (generator, folder) = game("the_nether");
    let files = serde_json::to_string(generator.packs()).unwrap();
    let files = files.replace("minecraft:soul_sand_valley", "minecraft:nether_wastes");
    let changed = Generator::new(&serde_json::from_str(&files).unwrap(), "the_nether").unwrap();
    assert!(differences(&changed, &folder, "the_nether").len() > 100);
}

#[test]
#[ignore = "needs the game's data in GAME_PACK and GAME_HASHES"]
fn every_preset_of_the_game_loads_without_a_warning() {
    let [pack, hashes] = ["GAME_PACK", "GAME_HASHES"].map(|it| std::env::var_os(it).expect(it));
    let parameters = Path::new(&hashes).join("multi_noise_biome_source_parameters.json");
    let packs = Packs::open([pack]).unwrap().biome_parameters(parameters).unwrap();
    assert!(packs.sources()[0].is_game);
    let mut hashes = BTreeSet::new();
    for preset in packs.presets().iter().filter(|it| !it.contains("debug")) {
        let packs = packs.clone().preset(preset).unwrap();
        for dimension in packs.dimensions().unwrap() {
            let generator = Generator::new(&packs, &dimension.name).unwrap();
            assert_eq!(generator.warnings(), [""; 0]);
            hashes.insert(generator.hash());
        }
    }
    // A flat preset's dimensions are all in its one file.
    assert!(hashes.len() >= 16, "{}", hashes.len());
}
