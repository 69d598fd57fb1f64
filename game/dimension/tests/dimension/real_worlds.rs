//! Our blocks and loot against worlds that the game made, in an order that nobody recorded.
//! `scripts/check-game` runs this.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::Path;

use chunkboard::{Area, ChunkPos};
use chunkboard_dimension::{Dimension, Journal, Serial};
use chunkboard_formats::anvil::AnvilWorld;
use chunkboard_voxel::Column;
use chunkboard_voxel::nbt::Value;
use chunkboard_voxel::structure_file::unpack;

use crate::common::*;

const DATA_VERSION: i64 = 4903;
/// Chunks are compared in squares of this side, and in so many of them for each world and dimension.
const TILE: i32 = 16;
const TILES: usize = 12;

fn seed_of(world: &Path) -> i64 {
    let file = std::fs::read(world.join("data/minecraft/world_gen_settings.dat")).unwrap();
    let nbt = unpack(&file, 1 << 20).unwrap();
    Value::root(&nbt).unwrap().get("data").unwrap().get("seed").unwrap().int().unwrap()
}

/// The finished chunks that no player has been near, nor any chunk that an older version made.
fn untouched(world: &AnvilWorld) -> Vec<ChunkPos> {
    let (mut clean, mut blended) = (Vec::new(), BTreeSet::new());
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
                blended.extend(Area::square(pos, 8).positions().map(|it| [it.x, it.z]));
            } else if time == 0
                && status.and_then(Value::text).is_some_and(|it| it == "minecraft:full")
            {
                clean.push(pos);
            }
        }
    }
    // A region file that was too large to be copied may hold older ones.
    let regions = world.regions().unwrap();
    let is_known = |pos: ChunkPos| regions.iter().any(|region| region.contains(pos));
    let is_clear =
        |pos: &ChunkPos| blended.is_empty() || Area::square(*pos, 8).positions().all(is_known);
    clean.retain(|pos| !blended.contains(&[pos.x, pos.z]) && is_clear(pos));
    clean
}

/// By name, since the game has run fluids and shapes in its own.
fn differing(a: &Column, b: &Column) -> u64 {
    let ys = a.height().min_y()..=a.height().max_y();
    let places = ys.flat_map(|y| (0..256).map(move |column| [column % 16, y, column / 16]));
    let pairs = places.map(|at| (a.block(at), b.block(at)));
    pairs.filter(|(a, b)| a != b && a.name() != b.name() && !(a.is_air() && b.is_air())).count()
        as u64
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
    fn add(&mut self, dimension: &Dimension, seed: i64, world: &AnvilWorld, chunks: &[ChunkPos]) {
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
        for pos in &order {
            let mut journal = Journal::default();
            first.decorate(*pos, Some(&mut journal)).unwrap();
            self.overreaches.append(&mut journal.overreaches);
        }
        fastrand::Rng::with_seed(1).shuffle(&mut order);
        order.iter().for_each(|pos| second.decorate(*pos, None).unwrap());

        for (&pos, terrain) in
            chunks.iter().zip(terrain).filter(|(pos, _)| !excused.contains(&[pos.x, pos.z]))
        {
            let saved = world.read(pos).unwrap().unwrap();
            let theirs = saved.column();
            let ours = first.column(pos).unwrap();
            let from_the_game = differing(theirs, &ours);
            let between_our_orders = differing(&ours, &second.column(pos).unwrap());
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
        self.worst.truncate(8);
    }
}

fn compare(name: &str) {
    let (dimension, mut counts) = (game(name), Counts::default());
    for folder in variable("GAME_WORLDS").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let world = AnvilWorld::open_named(&folder, &name.parse().unwrap()).unwrap();
        let mut tiles = BTreeMap::<_, Vec<_>>::new();
        for pos in untouched(&world) {
            tiles.entry([pos.x, pos.z].map(|it| it.div_euclid(TILE))).or_default().push(pos);
        }
        let mut tiles: Vec<_> = tiles.into_values().collect();
        tiles.sort_by_key(|chunks| std::cmp::Reverse(chunks.len()));
        for chunks in tiles.iter().take(TILES) {
            counts.add(&dimension, seed_of(&folder), &world, chunks);
        }
    }
    eprintln!("{name}: {counts:?}");
    let allowed = counts.between_our_orders * 3 / 2;
    assert!(counts.chunks > 0 && counts.from_the_game <= allowed);
    assert!(counts.undecorated > allowed, "the terrain alone would pass");
    let [theirs, _, same] =
        [0, 1, 2].map(|nth| counts.loot.values().map(|it| it[nth]).sum::<u32>());
    assert!(10 * same >= 9 * theirs);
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
