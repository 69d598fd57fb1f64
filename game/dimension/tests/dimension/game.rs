//! The game's own pack against the game's own hashes. Neither is in the repository: `scripts/check-game`
//! runs these tests on a copy of them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chunkboard::{Area, ChunkPos};
use chunkboard_dimension::{Dimension, Journal, Serial, SetOrder};
use chunkboard_voxel::{
    Column, ColumnBuf, Height, LightKind, Lighter, Release, SectionView, ShapedSections,
};
use md5::{Digest, Md5};
use serde_json::Value;

use crate::common::*;

const SEED: i64 = 13579;

/// 10×10 chunks with their hashes, by x and then z.
struct Cluster {
    area: Area,
    hashes: BTreeMap<[i32; 2], Value>,
}

fn clusters(dimension: &str) -> Vec<Cluster> {
    let file = std::fs::read(variable("GAME_HASHES").join("chunk_stage_hashes.json")).unwrap();
    let file: Value = serde_json::from_slice(&file).unwrap();
    let chunks = file["dimensions"][format!("minecraft:{dimension}")]["chunks"].as_array().unwrap();
    let place = |chunk: &Value| ["x", "z"].map(|axis| chunk[axis].as_i64().unwrap() as i32);
    let mut left: BTreeMap<_, _> =
        chunks.iter().map(|it| (place(it), it["stages"].clone())).collect();
    let mut clusters = Vec::new();
    while let Some(&[x, z]) = left.keys().next() {
        let area = Area::between((x, z), (x + 9, z + 9));
        let taken = area.positions().map(|pos| left.remove_entry(&[pos.x, pos.z]).unwrap());
        clusters.push(Cluster { area, hashes: taken.collect() });
    }
    assert_eq!(clusters.len(), 25);
    clusters
}

fn by_x_then_z(area: Area) -> Vec<ChunkPos> {
    let mut all: Vec<_> = area.positions().collect();
    all.sort_by_key(|pos| [pos.x, pos.z]);
    all
}

fn is_air(column: &Column, section: usize) -> bool {
    match column.section(section) {
        SectionView::Uniform(block) => block.is_air(),
        SectionView::Mixed(blocks) => blocks.iter().all(|block| block.is_air()),
    }
}

fn blocks_of(column: &Column, section: usize) -> [chunkboard_voxel::Block; 4096] {
    match column.section(section) {
        SectionView::Uniform(block) => [block; 4096],
        SectionView::Mixed(blocks) => *blocks,
    }
}

fn block_hash(column: &Column) -> String {
    let release: Release = "26.2".parse().unwrap();
    let mut bytes = Vec::new();
    for section in 0..column.height().sections() {
        if is_air(column, section) {
            bytes.push(0);
            continue;
        }
        for block in blocks_of(column, section) {
            bytes.extend(u32::from(release.state_id(block).unwrap()).to_be_bytes());
        }
    }
    format!("{:x}", Md5::digest(bytes))
}

/// With a section of air below and one above, where the game keeps light too.
fn padded(column: &Column) -> Box<Column> {
    let height = column.height();
    let taller = Height::new(height.min_y() - 16, 16 * (height.sections() as i32 + 2)).unwrap();
    let mut out = ColumnBuf::new(taller);
    for section in 0..height.sections() {
        match column.section(section) {
            SectionView::Uniform(block) => out.fill_section(section + 1, block),
            SectionView::Mixed(blocks) => out.set_section(section + 1, blocks),
        }
    }
    out.to_column()
}

/// The game stores no light for a section unless it or one of the 26 around it has a block.
fn light_hash(around: [&Column; 9], has_sky: bool, lighter: &mut Lighter) -> String {
    let height = around[4].height();
    let shaped = around.map(ShapedSections::of);
    let light = lighter.light_with_shapes(&around.map(Some), &shaped, has_sky);
    let is_stored = |section: usize| {
        let mut near = section.saturating_sub(1)..height.sections().min(section + 2);
        near.any(|section| around.iter().any(|column| !is_air(column, section)))
    };
    let mut bytes = [height.min_y() / 16, height.sections() as i32].map(i32::to_be_bytes).concat();
    for (number, kind) in [(0, LightKind::Sky), (1, LightKind::Block)] {
        bytes.push(number);
        for section in 0..height.sections() {
            let values = light.section(kind, section).to_array();
            match is_stored(section) && (has_sky || kind == LightKind::Block) {
                false => bytes.push(0),
                true if values == [0; 2048] => bytes.push(1),
                true => bytes.extend([&[2][..], &values].concat()),
            }
        }
    }
    format!("{:x}", Md5::digest(bytes))
}

#[derive(Default)]
struct Tally {
    /// Within two chunks of a building that is left to the game.
    near_buildings: usize,
    wrong_blocks: Vec<[i32; 2]>,
    wrong_light: Vec<[i32; 2]>,
    /// By type, how many features wrote something in the runs of chunks that match.
    confirmed: BTreeMap<&'static str, u64>,
    /// By placed feature or piece, how many of the chunks that it wrote to match, and how many do not.
    authors: BTreeMap<Arc<str>, [u32; 2]>,
    overreaches: BTreeSet<String>,
}

impl Tally {
    fn add_blocks(&mut self, dimension: &Dimension, cluster: &Cluster, serial: &mut Serial) {
        let mut authors = BTreeMap::<[i32; 2], BTreeSet<Arc<str>>>::new();
        let mut acted = BTreeMap::new();
        for pos in by_x_then_z(cluster.area) {
            let mut journal = Journal::default();
            serial.decorate(pos, Some(&mut journal)).unwrap();
            journal.writes.dedup_by_key(|(at, _, author)| (at.x >> 4, at.z >> 4, author.as_ptr()));
            for (at, _, author) in journal.writes {
                authors.entry([at.x >> 4, at.z >> 4]).or_default().insert(author);
            }
            self.overreaches.append(&mut journal.overreaches);
            acted.insert([pos.x, pos.z], journal.acted);
        }
        let excused = near_buildings(dimension, SEED, cluster.area, 2);
        for (chunk @ &[x, z], hashes) in &cluster.hashes {
            let is_wrong =
                hashes["minecraft:features"] != block_hash(&serial.column((x, z)).unwrap());
            if is_wrong && excused.contains(chunk) {
                self.near_buildings += 1;
                continue;
            }
            self.wrong_blocks.extend(is_wrong.then_some(chunk));
            for author in authors.remove(chunk).unwrap_or_default() {
                self.authors.entry(author).or_default()[usize::from(is_wrong)] += 1;
            }
            for (kind, count) in acted[chunk].iter().filter(|_| !is_wrong) {
                *self.confirmed.entry(kind).or_default() += count;
            }
        }
    }

    fn add_light(&mut self, dimension: &Dimension, cluster: &Cluster, serial: &mut Serial) {
        for pos in by_x_then_z(grown(cluster.area, 2)) {
            if !cluster.area.contains(pos) {
                serial.decorate(pos, None).unwrap();
            }
        }
        let lit = grown(cluster.area, 1).positions();
        let columns: BTreeMap<_, _> =
            lit.map(|pos| ([pos.x, pos.z], padded(&serial.column(pos).unwrap()))).collect();
        let (excused, mut lighter) =
            (near_buildings(dimension, SEED, cluster.area, 2), Lighter::default());
        for (chunk @ &[x, z], hashes) in cluster.hashes.iter().filter(|it| !excused.contains(it.0))
        {
            let around = std::array::from_fn(|nth| {
                &*columns[&[x + nth as i32 % 3 - 1, z + nth as i32 / 3 - 1]]
            });
            let ours = light_hash(around, dimension.terrain().has_sky(), &mut lighter);
            self.wrong_light.extend((hashes["minecraft:light"] != ours).then_some(chunk));
        }
    }

    /// A hash cannot say which block differs, but this can say whose chunks do.
    fn print_suspects(&self) {
        let mut suspects: Vec<_> =
            self.authors.iter().filter(|(_, [_, wrong])| *wrong > 0).collect();
        suspects.sort_by_key(|(_, [right, wrong])| 10_000 * (right + 1) / (right + wrong + 2));
        for (author, [right, wrong]) in suspects.into_iter().take(25) {
            eprintln!("  {author} wrote to {wrong} chunks that differ and {right} that match");
        }
    }
}

fn compare(name: &str) {
    let (dimension, mut tally) = (game(name), Tally::default());
    for cluster in clusters(name) {
        let mut serial = Serial::new(&dimension, SEED).set_order(SetOrder::Inserted);
        tally.add_blocks(&dimension, &cluster, &mut serial);
        tally.add_light(&dimension, &cluster, &mut serial);
    }
    eprintln!(
        "{name}: of 2500 chunks, {} differ near buildings that are left to the game; elsewhere {} differ in blocks and {} in light",
        tally.near_buildings,
        tally.wrong_blocks.len(),
        tally.wrong_light.len()
    );
    eprintln!("{name}: features that wrote in matching chunks: {:?}", tally.confirmed);
    tally.print_suspects();
    assert_eq!((tally.wrong_blocks, tally.wrong_light), (Vec::new(), Vec::new()));
    assert_eq!(tally.overreaches, BTreeSet::new());
}

#[test]
#[ignore = "needs the game's data in GAME_PACK and GAME_HASHES"]
fn the_overworld_has_the_games_blocks_and_light() {
    compare(DIMENSIONS[0]);
}

#[test]
#[ignore = "needs the game's data in GAME_PACK and GAME_HASHES"]
fn the_nether_has_the_games_blocks_and_light() {
    compare(DIMENSIONS[1]);
}

#[test]
#[ignore = "needs the game's data in GAME_PACK and GAME_HASHES"]
fn the_end_has_the_games_blocks_and_light() {
    compare(DIMENSIONS[2]);
}

/// One ore draws its height before its column, in place of after.
#[test]
#[ignore = "needs the game's data in GAME_PACK and GAME_HASHES"]
fn the_comparison_catches_two_draws_that_are_swapped() {
    let path = "data/minecraft/worldgen/placed_feature/ore_lapis.json";
    let mut lapis: Value =
        serde_json::from_slice(&std::fs::read(variable("GAME_PACK").join(path)).unwrap()).unwrap();
    lapis["placement"].as_array_mut().unwrap().swap(1, 2);
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
    std::fs::write(folder.path().join(path), lapis.to_string()).unwrap();

    let dimension = game_with(&[folder.path()], "overworld");
    let mut serial = Serial::new(&dimension, SEED).set_order(SetOrder::Inserted);
    let mut tally = Tally::default();
    tally.add_blocks(&dimension, &clusters("overworld")[0], &mut serial);
    assert!(tally.wrong_blocks.len() + tally.near_buildings > 90);
}
