//! The spawn that the game chooses for a new world.

use chunkboard::{ChunkPos, Evaluator, Pipeline};
use chunkboard_density::Generator;
use chunkboard_dimension::Heightmap;
use chunkboard_voxel::{Block, Column, Shape};
use chunkboard_worldgen::Landscape;

use crate::land::Land;
use crate::{Code, Error};

/// How many chunks it looks to each side.
const RADIUS: i32 = 5;
/// Where a noise generator expects ground.
const USUAL_Y: i32 = 64;

/// The first place to stand in the chunks around the best climate, or else the middle of that chunk.
pub(super) fn choose(land: &Land, seed: i64) -> Result<[i32; 3], Error> {
    let terrain = land.terrain();
    let mut pipeline = Pipeline::builder("spawn");
    let blocks = match land.decorated().is_some_and(|it| it.features().modded_biomes().is_empty()) {
        true => land.add_stages(&mut pipeline),
        false => terrain.add_stages(&mut pipeline).carvers,
    };
    let mut evaluator = Evaluator::new(&pipeline.build()?, seed);
    let [x, z] = terrain.spawn_near(seed);
    let centre = ChunkPos::new(x >> 4, z >> 4);
    let mut fallback = [16 * centre.x + 8, expected_y(terrain), 16 * centre.z + 8];
    let under_roof = terrain.has_ceiling().then_some(fallback[1]);
    for (dx, dz) in spiral() {
        let pos = ChunkPos::new(centre.x + dx, centre.z + dz);
        let chunk = evaluator.get(blocks, pos).map_err(|error| Error::new(Code::Failed, error))?;
        if let Some([x, y, z]) = place_in(chunk, under_roof) {
            return Ok([16 * pos.x + x, y, 16 * pos.z + z]);
        }
        if pos == centre && fallback[1] < terrain.height().min_y() {
            fallback[1] = chunk.heightmap(|block| !block.is_air())[8][8].into();
        }
    }
    Ok(fallback)
}

fn expected_y(terrain: &Generator) -> i32 {
    let generator = &terrain.dimension().definition["generator"];
    let Some(layers) = generator["settings"]["layers"].as_array() else { return USUAL_Y };
    let thickness: i64 = layers.iter().filter_map(|layer| layer["height"].as_i64()).sum();
    let height = terrain.height();
    height.min_y() + thickness.min(16 * height.sections() as i64) as i32
}

/// (0, 0), (1, 0), (1, 1), (0, 1), (-1, 1) and so on.
fn spiral() -> impl Iterator<Item = (i32, i32)> {
    let mut step = (0, -1);
    let next = move |&(x, z): &(i32, i32)| {
        if x == z || x < 0 && x == -z || x > 0 && x == 1 - z {
            step = (-step.1, step.0);
        }
        Some((x + step.0, z + step.1))
    };
    std::iter::successors(Some((0, 0)), next).take((2 * RADIUS + 1).pow(2) as usize)
}

/// Within the chunk. Under a roof the search goes down from a given y, and not from the top.
fn place_in(chunk: &Column, under_roof: Option<i32>) -> Option<[i32; 3]> {
    let [blocking, surface, floor] =
        [Heightmap::MotionBlocking, Heightmap::WorldSurface, Heightmap::OceanFloor]
            .map(|kind| chunk.heightmap(|block| kind.counts(block)));
    let mut columns = (0..16).flat_map(|x| (0..16).map(move |z| (x, z)));
    columns.find_map(|(x, z)| {
        let top_of = |map: &[[i16; 16]; 16]| i32::from(map[z as usize][x as usize]) - 1;
        let top = under_roof.unwrap_or(top_of(&blocking));
        let is_flooded = top_of(&surface) <= top && top_of(&surface) > top_of(&floor);
        if is_flooded || top < chunk.height().min_y() {
            return None;
        }
        let downwards = (chunk.height().min_y()..=top + 1).rev();
        let mut dry = downwards.take_while(|&y| !chunk.block([x, y, z]).has_fluid());
        dry.find(|&y| has_full_top(chunk.block([x, y, z]))).map(|y| [x, y + 1, z])
    })
}

fn has_full_top(block: Block) -> bool {
    let covers = |x: f32, z: f32| {
        block.boxes(Shape::Collision).iter().any(|&[x0, y0, z0, x1, y1, z1]| {
            y0 < 16.0 && y1 >= 16.0 && (x0..x1).contains(&x) && (z0..z1).contains(&z)
        })
    };
    let middles = || (0..16_u8).map(|sixteenth| f32::from(sixteenth) + 0.5);
    middles().all(|x| middles().all(|z| covers(x, z)))
}
