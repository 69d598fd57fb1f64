//! Our blocks and loot against worlds that the game made, in an order that nobody recorded.
//! `scripts/check-game` runs this.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::Path;

use chunkboard::{Area, ChunkPos};
use chunkboard_dimension::{ChunkSet, Dimension, Journal, Serial};
use chunkboard_formats::anvil::AnvilWorld;
use chunkboard_voxel::nbt::Value;
use chunkboard_voxel::structure_file::unpack;
use chunkboard_voxel::{Block, Column, SectionView};

use crate::authors::{Agreement, Authors, Runs, Versions, is_alike};
use crate::common::*;

const DATA_VERSION: i64 = 4903;
/// Chunks are compared in squares of this side.
const TILE: i32 = 32;
/// How far the game blends new overworld into the chunks of older versions, with the features' reach.
const BLENDING: u32 = 8;

fn seed_of(world: &Path) -> i64 {
    let file = std::fs::read(world.join("data/minecraft/world_gen_settings.dat")).unwrap();
    let nbt = unpack(&file, 1 << 20).unwrap();
    Value::root(&nbt).unwrap().get("data").unwrap().get("seed").unwrap().int().unwrap()
}

/// The finished chunks that no player has been near.
#[derive(Default)]
struct Untouched {
    /// Without those that the game has blended into older chunks that we know of.
    chunks: Vec<ChunkPos>,
    /// Those near a region file that the copy of the world lacks, which may hold more older chunks.
    doubtful: ChunkSet,
}

fn untouched(world: &AnvilWorld, can_blend: bool) -> Untouched {
    let (mut chunks, mut old) = (Vec::new(), ChunkSet::default());
    for entry in world.region_folder().read_dir().unwrap() {
        let file = File::open(entry.unwrap().path()).unwrap();
        let Ok(mut region) = fastanvil::Region::from_stream(file) else { continue };
        for chunk in region.iter().flatten() {
            let names = ["DataVersion", "InhabitedTime", "xPos", "zPos", "Status", "blending_data"];
            let [numbers @ .., status, blending] = Value::root(&chunk.data).unwrap().get_all(names);
            let [Some(version), Some(time), Some(x), Some(z)] = numbers.map(|it| it?.int()) else {
                continue;
            };
            let pos = ChunkPos::new(x as i32, z as i32);
            if version != DATA_VERSION || blending.is_some() {
                old.insert(pos);
            } else if time == 0
                && status.and_then(Value::text).is_some_and(|it| it == "minecraft:full")
            {
                chunks.push(pos);
            }
        }
    }
    let near_old = old.grown(BLENDING);
    chunks.retain(|pos| !near_old.contains(*pos));
    if !can_blend || old.count() == 0 {
        return Untouched { chunks, ..Untouched::default() };
    }
    let regions = world.regions().unwrap();
    let is_known = |pos: ChunkPos| regions.iter().any(|region| region.contains(pos));
    let is_doubtful = |pos: &ChunkPos| !Area::square(*pos, BLENDING).positions().all(is_known);
    Untouched { doubtful: chunks.iter().copied().filter(is_doubtful).collect(), chunks }
}

/// Whether the game has raised or lowered a quarter of the ground. Features hardly do.
fn seems_blended(terrain: &Column, theirs: &Column) -> bool {
    let is_ground = |block: Block| {
        let rock = ["stone", "granite", "diorite", "andesite", "sandstone", "gravel", "clay"];
        let soil = ["sand", "dirt", "coarse_dirt", "grass_block", "podzol", "dirt_path", "mud"];
        [&rock[..], &soil, &["magma_block"]].iter().any(|names| names.contains(&block.name()))
            || block.name().ends_with("_ore")
    };
    let [ours, theirs] = [terrain, theirs].map(|column| column.heightmap(is_ground));
    ours.as_flattened().iter().zip(theirs.as_flattened()).filter(|(a, b)| a != b).count() > 64
}

fn differing(a: &Column, b: &Column) -> u64 {
    let in_section = |index| match (a.section(index), b.section(index)) {
        (SectionView::Uniform(a), SectionView::Uniform(b)) => 4096 * usize::from(!is_alike(a, b)),
        (SectionView::Uniform(a), SectionView::Mixed(b))
        | (SectionView::Mixed(b), SectionView::Uniform(a)) => {
            b.iter().filter(|b| !is_alike(a, **b)).count()
        }
        (SectionView::Mixed(a), SectionView::Mixed(b)) => {
            a.iter().zip(b).filter(|(a, b)| !is_alike(**a, **b)).count()
        }
    };
    (0..a.height().sections()).map(in_section).sum::<usize>() as u64
}

/// By place, the loot table and its seed.
fn loot(column: &Column) -> BTreeMap<[i32; 3], (String, i64)> {
    let of_entity = |entity: chunkboard_voxel::BlockEntity<'_>| {
        let [table, seed] =
            Value::compound(entity.data).ok()?.get_all(["LootTable", "LootTableSeed"]);
        Some((entity.at, (table?.text()?.into(), seed.and_then(Value::int).unwrap_or(0))))
    };
    column.block_entities().filter_map(of_entity).collect()
}

#[derive(Debug, Default)]
struct Counts {
    chunks: u64,
    /// Left out, since they or their neighbours seem blended into chunks that we lack.
    blended: u64,
    from_the_game: u64,
    between_our_orders: u64,
    /// Between the game and the terrain alone.
    undecorated: u64,
    /// By loot table: the game's containers, those that we have too, and those with the same seed.
    loot: BTreeMap<String, [u32; 3]>,
    /// The chunks that differ most beyond what our two orders do.
    worst: Vec<(i64, [i32; 2])>,
    overreaches: BTreeSet<String>,
}

impl Counts {
    fn add(
        &mut self,
        dimension: &Dimension,
        seed: i64,
        world: &AnvilWorld,
        chunks: &[ChunkPos],
        doubtful: &ChunkSet,
        authors: &mut Authors,
    ) {
        let near: BTreeSet<_> = chunks
            .iter()
            .flat_map(|pos| Area::square(*pos, 1).positions())
            .map(|it| [it.x, it.z])
            .collect();
        let corner =
            ChunkPos::new(chunks[0].x.div_euclid(TILE) * TILE, chunks[0].z.div_euclid(TILE) * TILE);
        let tile = Area::between(corner, corner.offset((TILE - 1, TILE - 1)));
        let excused = near_buildings(dimension, seed, tile, 2);
        let mut order = dimension.in_order(grown(tile, 1));
        order.retain(|pos| near.contains(&[pos.x, pos.z]));

        let [mut first, mut second] = [(); 2].map(|()| Serial::new(dimension, seed));
        let terrain: Vec<_> = chunks.iter().map(|pos| first.column(*pos).unwrap()).collect();
        let mut blended = ChunkSet::default();
        for (&pos, terrain) in
            chunks.iter().zip(&terrain).filter(|(pos, _)| doubtful.contains(**pos))
        {
            if seems_blended(terrain, world.read(pos).unwrap().unwrap().column()) {
                blended.extend(Area::square(pos, 2).positions());
            }
        }
        let mut runs = Runs::default();
        for pos in &order {
            let mut journal = Journal::default();
            first.decorate(*pos, Some(&mut journal)).unwrap();
            self.overreaches.append(&mut journal.overreaches);
            runs.add(*pos, journal);
        }
        fastrand::Rng::with_seed(1).shuffle(&mut order);
        order.iter().for_each(|pos| second.decorate(*pos, None).unwrap());

        for (&pos, terrain) in
            chunks.iter().zip(terrain).filter(|(pos, _)| !excused.contains(&[pos.x, pos.z]))
        {
            if blended.contains(pos) {
                self.blended += 1;
                continue;
            }
            let saved = world.read(pos).unwrap().unwrap();
            let theirs = saved.column();
            let ours = first.column(pos).unwrap();
            let from_the_game = differing(theirs, &ours);
            let in_another_order = &second.column(pos).unwrap();
            let between_our_orders = differing(&ours, in_another_order);
            let versions = Versions { terrain: &terrain, ours: &ours, in_another_order, theirs };
            authors.add(&mut runs, pos, &versions);
            self.chunks += 1;
            self.from_the_game += from_the_game;
            self.between_our_orders += between_our_orders;
            self.undecorated += differing(theirs, &terrain);
            self.worst.push((from_the_game as i64 - between_our_orders as i64, [pos.x, pos.z]));
            let our_loot = loot(&ours);
            for (at, (table, seed)) in loot(theirs) {
                let our = our_loot.get(&at).filter(|(our_table, _)| *our_table == table);
                let counts = self.loot.entry(table).or_default();
                counts[0] += 1;
                counts[1] += u32::from(our.is_some());
                counts[2] += u32::from(our.is_some_and(|(_, our_seed)| *our_seed == seed));
            }
        }
        self.worst.sort_unstable_by(|a, b| b.cmp(a));
        self.worst.truncate(12);
    }
}

fn compare(name: &str) {
    let dimension = game(name);
    let mut counts = Counts::default();
    let mut authors = Authors::default();
    for folder in variable("GAME_WORLDS").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let world = AnvilWorld::open_named(&folder, &name.parse().unwrap()).unwrap();
        let mut tiles = BTreeMap::<_, Vec<_>>::new();
        let Untouched { chunks, doubtful } = untouched(&world, name == "overworld");
        for pos in chunks {
            tiles.entry([pos.x, pos.z].map(|it| it.div_euclid(TILE))).or_default().push(pos);
        }
        for chunks in tiles.values() {
            counts.add(&dimension, seed_of(&folder), &world, chunks, &doubtful, &mut authors);
        }
    }
    eprintln!("{name}: {counts:?}");
    authors.print();
    let allowed = counts.between_our_orders * 3 / 2;
    assert!(counts.chunks >= 100 && counts.from_the_game <= allowed);
    assert!(counts.undecorated > allowed, "the terrain alone would pass");
    let suspects: Vec<_> = authors.by_name.iter().filter(|(_, it)| it.is_suspect()).collect();
    assert!(suspects.is_empty(), "{suspects:?}");
    let largest = *authors.by_name.values().max_by_key(|it| it.blocks).unwrap();
    let halved = Agreement { in_the_game: largest.in_the_game / 2, ..largest };
    assert!(halved.is_suspect(), "a feature that is half wrong would pass");
    let [theirs, _, same] =
        [0, 1, 2].map(|nth| counts.loot.values().map(|it| it[nth]).sum::<u32>());
    assert!(theirs > 0 && 100 * same >= 98 * theirs);
    assert_eq!(counts.overreaches, BTreeSet::new());
}

#[test]
#[ignore = "needs the game's data in GAME_PACK and GAME_HASHES, and real worlds in GAME_WORLDS"]
fn the_overworld_differs_from_the_games_as_two_orders_do() {
    compare(DIMENSIONS[0]);
}

#[test]
#[ignore = "needs the game's data in GAME_PACK and GAME_HASHES, and real worlds in GAME_WORLDS"]
fn the_nether_differs_from_the_games_as_two_orders_do() {
    compare(DIMENSIONS[1]);
}

#[test]
#[ignore = "needs the game's data in GAME_PACK and GAME_HASHES, and real worlds in GAME_WORLDS"]
fn the_end_differs_from_the_games_as_two_orders_do() {
    compare(DIMENSIONS[2]);
}
