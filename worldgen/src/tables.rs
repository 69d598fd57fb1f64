//! What the stages and the features look things up in.

use chunkboard_stepper::ChunkPos;
use chunkboard_voxel::Block;

use crate::biomes::Biomes;
use crate::features::palette::Palette;
use crate::relief::{Relief, Source};
use crate::rules::Rule;
use crate::{Settings, Simd};

pub(crate) struct Tables {
    /// With ores and structures sorted by id.
    pub settings: Settings,
    pub simd: Simd,
    pub relief: Relief,
    pub biomes: Biomes,
    pub palette: Palette,
    pub rules: Vec<Rule>,
    pub max_writes: usize,
}

impl Tables {
    pub fn stone(&self) -> Block {
        match &self.relief.source {
            Source::Noise(terrain, _) => terrain.stone,
            _ => Block::STONE,
        }
    }
}

/// The lowest x and z of a chunk's blocks.
pub(crate) fn origin(pos: ChunkPos) -> [i32; 2] {
    [16 * pos.x, 16 * pos.z]
}
