//! The game's own pack against the game's own hashes. Neither is in the repository: `scripts/check-game`
//! runs these tests on a copy of them.

use chunkboard::{Pipeline, Pool};
use chunkboard_density::{Generator, Stages};
use chunkboard_structures::Structures;
use chunkboard_voxel::{Column, Release, SectionView};
use md5::{Digest, Md5};
use serde_json::Value;

use crate::common::*;

const SEED: i64 = 13579;
const DIMENSIONS: [&str; 3] = ["overworld", "the_nether", "the_end"];

fn block_hash(column: &Column, release: Release) -> String {
    let mut bytes = Vec::new();
    for section in 0..column.height().sections() {
        let blocks = match column.section(section) {
            SectionView::Uniform(block) => [block; 4096],
            SectionView::Mixed(blocks) => *blocks,
        };
        let ids = blocks.iter().map(|it| u32::from(release.state_id(*it).unwrap()));
        match blocks.iter().all(|it| it.is_air()) {
            true => bytes.push(0),
            false => bytes.extend(ids.flat_map(u32::to_be_bytes)),
        }
    }
    format!("{:x}", Md5::digest(bytes))
}

/// The stage and the place of each hash that is not the game's.
fn differences(
    pipeline: Pipeline,
    stages: Stages,
    dimension: &str,
) -> Vec<(&'static str, [i32; 2])> {
    let hashes = std::fs::read(variable("GAME_HASHES").join("chunk_stage_hashes.json")).unwrap();
    let hashes: Value = serde_json::from_slice(&hashes).unwrap();
    let chunks =
        hashes["dimensions"][format!("minecraft:{dimension}")]["chunks"].as_array().unwrap();
    assert_eq!(chunks.len(), 2500);
    let (pool, release) = (Pool::new(pipeline).unwrap(), "26.2".parse().unwrap());
    let (world, mut wrong) = (pool.world(SEED), Vec::new());
    let stages =
        [("noise", stages.noise), ("surface", stages.surface), ("carvers", stages.carvers)];
    for chunk in chunks {
        let [x, z] = ["x", "z"].map(|axis| chunk[axis].as_i64().unwrap() as i32);
        for (name, stage) in stages {
            let ours = block_hash(&world.get(stage, (x, z)).unwrap(), release);
            wrong.extend(
                (chunk["stages"][format!("minecraft:{name}")] != ours).then_some((name, [x, z])),
            );
        }
    }
    wrong
}

#[test]
#[ignore = "needs the game's data in GAME_PACK and GAME_HASHES"]
fn every_chunk_has_the_games_hashes_through_carvers() {
    let wrong = DIMENSIONS.map(|dimension| {
        let (pipeline, stages) = pipeline(&game(dimension));
        let wrong = differences(pipeline, stages.terrain, dimension);
        eprintln!(
            "{dimension}: 2500 chunks after noise, surface and carvers; {} hashes differ",
            wrong.len()
        );
        wrong
    });
    assert_eq!(wrong, [[]; 3]);
}

#[test]
#[ignore = "needs the game's data in GAME_PACK and GAME_HASHES"]
fn the_comparison_catches_fossils_that_bend_the_ground_another_way() {
    let nether = game("the_nether");
    let files = serde_json::to_string(nether.packs()).unwrap().replace("beard_thin", "beard_box");
    let changed =
        Structures::new(&serde_json::from_str(&files).unwrap(), nether.terrain()).unwrap();
    let (pipeline, stages) = pipeline(&changed);
    assert!(differences(pipeline, stages.terrain, "the_nether").len() > 100);
}

#[test]
#[ignore = "needs the game's data in GAME_PACK and GAME_HASHES"]
fn every_preset_of_the_game_has_its_structures_and_no_warning() {
    let parameters = variable("GAME_HASHES").join("multi_noise_biome_source_parameters.json");
    let packs = chunkboard_structures::open_packs([variable("GAME_PACK")]).unwrap();
    let packs = packs.biome_parameters(parameters).unwrap();
    let count = |preset: &str, dimension: &str| {
        let packs = packs.clone().preset(preset).unwrap();
        let structures =
            Structures::new(&packs, &Generator::new(&packs, dimension).unwrap()).unwrap();
        assert_eq!(structures.warnings(), [""; 0]);
        assert!(!sites(&structures, SEED, 200).is_empty());
        structures.names().len()
    };
    assert_eq!(DIMENSIONS.map(|it| count("normal", it)).into_iter().sum::<usize>(), 34);
    assert_eq!(count("amplified", "overworld"), count("large_biomes", "overworld"));
    // Plains villages and strongholds.
    assert_eq!(count("flat", "overworld"), 2);
}
