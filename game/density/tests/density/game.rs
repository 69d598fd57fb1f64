//! The game's own pack against the game's own hashes. Neither is in the repository: `scripts/check-game`
//! runs these tests on a copy of them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use chunkboard::Pool;
use chunkboard_density::{Generator, Packs};
use chunkboard_voxel::{Column, Release, SectionView};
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

fn block_hash(column: &Column, release: Release) -> String {
    let mut bytes = Vec::new();
    for section in 0..column.height().sections() {
        let blocks = match column.section(section) {
            SectionView::Uniform(block) => [block; 4096],
            SectionView::Mixed(blocks) => *blocks,
        };
        match blocks.iter().all(|it| it.is_air()) {
            true => bytes.push(0),
            false => bytes.extend(
                blocks
                    .iter()
                    .flat_map(|it| u32::from(release.state_id(*it).unwrap()).to_be_bytes()),
            ),
        }
    }
    format!("{:x}", Md5::digest(bytes))
}

fn biome_hash(column: &Column) -> String {
    let mut hash = Md5::new();
    for section in 0..column.height().sections() {
        hash.update([(column.height().min_y() / 16 + section as i32) as u8]);
        column.biomes(section).iter().for_each(|it| hash.update(it.name()));
    }
    format!("{:x}", hash.finalize())
}

/// By stage, the chunks that differ from the game's.
fn differences(
    generator: &Generator,
    folder: &Path,
    dimension: &str,
) -> BTreeMap<&'static str, BTreeSet<(i32, i32)>> {
    let (pipeline, stages) = pipeline(generator);
    let (pool, release) = (Pool::new(pipeline).unwrap(), "26.2".parse().unwrap());
    let (world, mut wrong) = (pool.world(SEED), BTreeMap::<_, BTreeSet<_>>::new());
    let place = |x: &Value, z: &Value| (x.as_i64().unwrap() as i32, z.as_i64().unwrap() as i32);
    let (blocks, biomes) =
        (json(folder.join("chunk_stage_hashes.json")), json(folder.join("biome_hashes.json")));
    let blocks =
        blocks["dimensions"][format!("minecraft:{dimension}")]["chunks"].as_array().unwrap();
    let biomes = biomes[dimension]["hashes"].as_array().unwrap();
    assert_eq!((blocks.len(), biomes.len()), (2500, 2500));
    for chunk in blocks {
        let at = place(&chunk["x"], &chunk["z"]);
        for (name, stage) in
            [("noise", stages.noise), ("surface", stages.surface), ("carvers", stages.carvers)]
        {
            let is_same = chunk["stages"][format!("minecraft:{name}")]
                == block_hash(&world.get(stage, at).unwrap(), release);
            wrong.entry(name).or_default().extend((!is_same).then_some(at));
        }
    }
    for row in biomes {
        let at = place(&row[0], &row[1]);
        let is_same = row[2] == biome_hash(&world.get(stages.surface, at).unwrap());
        wrong.entry("biomes").or_default().extend((!is_same).then_some(at));
    }
    wrong
}

fn bent_by_structures(folder: &Path, dimension: &str) -> BTreeSet<(i32, i32)> {
    let all = json(folder.join("chunks-changed-by-structures.json"));
    serde_json::from_value(all[format!("minecraft:{dimension}")].clone()).unwrap_or_default()
}

#[test]
#[ignore = "needs the game's data in GAME_PACK and GAME_HASHES"]
fn every_chunk_that_no_structure_bends_has_the_games_hashes() {
    let mut unexplained = 0;
    for dimension in ["overworld", "the_nether", "the_end"] {
        let (generator, folder) = game(dimension);
        let bent = bent_by_structures(&folder, dimension);
        for (stage, wrong) in differences(&generator, &folder, dimension) {
            let others: Vec<_> =
                wrong.iter().filter(|it| stage == "biomes" || !bent.contains(it)).collect();
            eprintln!(
                "{dimension}, {stage}: {} differ, {} with no structure: {:?}",
                wrong.len(),
                others.len(),
                &others[..others.len().min(20)]
            );
            unexplained += others.len();
        }
    }
    assert_eq!(unexplained, 0);
}

#[test]
#[ignore = "needs the game's data in GAME_PACK and GAME_HASHES"]
fn the_comparison_catches_a_wrong_sea_level() {
    let (generator, folder) = game("the_nether");
    let files = serde_json::to_string(generator.packs())
        .unwrap()
        .replace(r#"sea_level\":32"#, r#"sea_level\":31"#);
    let changed = Generator::new(&serde_json::from_str(&files).unwrap(), "the_nether").unwrap();
    assert!(differences(&changed, &folder, "the_nether")["noise"].len() > 1000);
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
