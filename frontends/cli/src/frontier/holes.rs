//! The chunks that the game must find absent, since only it can make what belongs there.

use std::collections::BTreeMap;

use chunkboard::{Area, ChunkPos, Evaluator, Pipeline};
use chunkboard_dimension::{ChunkSet, Dimension};

use crate::parallel::on_every_core;
use crate::report::Progress;

/// Squares of 64×64 chunks that cover an area.
fn tiles(area: Area) -> impl Iterator<Item = Area> {
    let (min, max) = (area.min(), area.max());
    Area::between((min.x >> 6, min.z >> 6), (max.x >> 6, max.z >> 6)).positions().map(|tile| {
        let corner = ChunkPos::new(64 * tile.x, 64 * tile.z);
        Area::between(corner, corner.offset((63, 63)))
    })
}

/// Those that the buildings which start `within` an area may touch. Also, by structure, how many start
/// in chunks that are `counted`.
pub fn of_buildings(
    (dimension, seed): (&Dimension, i64),
    within: Area,
    counted: impl Fn(ChunkPos) -> bool,
) -> (ChunkSet, BTreeMap<String, u64>) {
    let (mut absent, mut counts) = (ChunkSet::default(), BTreeMap::new());
    let Some(structures) = dimension.structures() else { return (absent, counts) };
    let search = |tile| structures.planner(seed).left_to_the_game(tile);
    on_every_core(tiles(within), search, |found| {
        for start in found {
            absent.extend(start.reach().positions().chain([start.chunk()]));
            if counted(start.chunk()) {
                *counts.entry(start.name().into()).or_default() += 1;
            }
        }
    });
    (absent, counts)
}

/// Those with a biome that lists a feature which only a mod knows. Their neighbours would try it too,
/// but nothing beside an absent chunk is decorated.
pub fn of_mods((dimension, seed): (&Dimension, i64), within: Area) -> anyhow::Result<ChunkSet> {
    let (biomes, mut absent) = (dimension.features().modded_biomes(), ChunkSet::default());
    if biomes.is_empty() {
        return Ok(absent);
    }
    let mut pipeline = Pipeline::builder("biomes");
    let climate = dimension.terrain().add_stages(&mut pipeline).climate;
    let pipeline = pipeline.build()?;
    let search = |tile: Area| {
        let mut evaluator = Evaluator::new(&pipeline, seed);
        // Beyond the world's edge there are no biomes.
        let is_modded = |pos: &ChunkPos| {
            evaluator.get(climate, *pos).is_ok_and(|all| all.iter().any(|it| biomes.contains(it)))
        };
        tile.positions().filter(|pos| within.contains(*pos)).filter(is_modded).collect::<ChunkSet>()
    };
    let mut progress = Progress::new(4096 * tiles(within).count() as u64);
    on_every_core(tiles(within), search, |found| {
        absent.add(&found);
        progress.advance(4096);
    });
    Ok(absent)
}
