//! Terrain that another generator makes.

use chunkboard_stepper::{
    Area, ChunkPos, EvaluateError, Evaluator, Pipeline, PipelineBuilder, Stage,
};
use chunkboard_voxel::mesh::FarCell;
use chunkboard_voxel::{Biome, Column, ColumnBuf, Height, Light};

/// The most chunks that the search for a spawn generates, and how far out it looks.
const SPAWN_TRIES: usize = 16;
const SPAWN_REACH: u32 = 24;

/// Another generator's terrain, on which [`Generator::over`](crate::Generator::over) puts your features,
/// light and meshes.
pub trait Landscape: Send + Sync + 'static {
    /// Its vertical extent.
    fn height(&self) -> Height;

    /// The y below which open ground is flooded.
    fn sea_level(&self) -> i32;

    /// Whether it has sky light.
    fn has_sky(&self) -> bool;

    /// Whether it has a roof, as the Nether does.
    fn has_ceiling(&self) -> bool;

    /// Declares its stages, and returns the one with the finished terrain.
    fn add_stages(&self, pipeline: &mut PipelineBuilder) -> Stage<Column>;

    /// Declares the stage `light` for some blocks, if it has rules of its own for that.
    fn add_light(
        &self,
        _pipeline: &mut PipelineBuilder,
        _blocks: Stage<Column>,
    ) -> Option<Stage<Light>> {
        None
    }

    /// As [`Generator::survey`](crate::Generator::survey).
    fn survey(&self, seed: i64, level: u32, tile: ChunkPos) -> [[(FarCell, Biome); 16]; 16];
}

fn pipeline(landscape: &dyn Landscape) -> (Pipeline, Stage<Column>) {
    let mut pipeline = Pipeline::builder("landscape");
    let blocks = landscape.add_stages(&mut pipeline);
    (pipeline.build().expect("a landscape's stages are valid"), blocks)
}

/// Generates the chunk at an origin on this thread. One that fails is all air.
pub(crate) fn chunk(landscape: &dyn Landscape, seed: i64, [x, z]: [i32; 2]) -> ColumnBuf {
    let (pipeline, blocks) = pipeline(landscape);
    let mut evaluator = Evaluator::new(&pipeline, seed);
    let column = evaluator.get(blocks, ChunkPos::of_block(x, z));
    column.map_or_else(|_| ColumnBuf::new(landscape.height()), ColumnBuf::from)
}

/// The chunks that a survey takes for dry land, the nearest to `middle` first.
fn dry_chunks(
    landscape: &dyn Landscape,
    seed: i64,
    middle: ChunkPos,
    radius: u32,
) -> Vec<ChunkPos> {
    let (near, mut dry) = (Area::square(middle, radius), Vec::new());
    let [from, to] = [near.min(), near.max()].map(|it| (it.x >> 4, it.z >> 4));
    for tile in Area::between(from, to).positions() {
        let cells = (0..).zip(landscape.survey(seed, 4, tile).into_iter().flatten());
        let land = cells.filter(|(_, (cell, _))| cell.fluid.is_none() && !cell.block.is_air());
        dry.extend(land.map(|(at, _)| ChunkPos::new(16 * tile.x + at % 16, 16 * tile.z + at / 16)));
    }
    dry.retain(|it| near.contains(*it));
    dry.sort_by_key(|it| (it.x - middle.x).pow(2) + (it.z - middle.z).pow(2));
    dry
}

/// Dry ground within some chunks of a place, under the roof if there is one. Failing that, the top of
/// whatever is at that place, or the sea level.
pub(crate) fn spawn_point(
    landscape: &dyn Landscape,
    seed: i64,
    [x, z]: [i32; 2],
    within: u32,
) -> Result<[i32; 3], EvaluateError> {
    let (pipeline, blocks) = pipeline(landscape);
    let mut evaluator = Evaluator::new(&pipeline, seed);
    let (height, middle) = (landscape.height(), ChunkPos::of_block(x, z));
    let floor = |column: &Column, [x, z]: [i32; 2]| {
        let is_air = |y: i32| column.block([x, y, z]).is_air();
        let mut floors =
            (height.min_y()..=height.max_y()).rev().filter(|&y| !is_air(y) && is_air(y + 1));
        floors.nth(landscape.has_ceiling().into()).filter(|&y| is_air(y + 2))
    };
    let dry = dry_chunks(landscape, seed, middle, within.min(SPAWN_REACH));
    for pos in dry.into_iter().filter(|&it| pipeline.limit().contains(it)).take(SPAWN_TRIES) {
        let column = evaluator.get(blocks, pos)?;
        if let Some(y) = floor(column, [8, 8]).filter(|&y| column.block([8, y, 8]).collides()) {
            return Ok([16 * pos.x + 8, y + 1, 16 * pos.z + 8]);
        }
    }
    let y = floor(evaluator.get(blocks, middle)?, [x, z]).unwrap_or(landscape.sea_level());
    Ok([x, (y + 1).clamp(height.min_y(), height.max_y()), z])
}
