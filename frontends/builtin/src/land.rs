//! What declares the stages of a dimension from data packs.

use chunkboard::{ChunkPos, PipelineBuilder, Stage};
use chunkboard_density::Generator;
use chunkboard_dimension::Dimension;
use chunkboard_formats::anvil::Features;
use chunkboard_voxel::mesh::FarCell;
use chunkboard_voxel::{Biome, Column, Height, Light};
use chunkboard_worldgen::Landscape;

#[derive(Clone, Debug)]
pub(crate) enum Land {
    Terrain(Generator),
    Decorated(Dimension),
}

impl Land {
    pub fn terrain(&self) -> &Generator {
        match self {
            Self::Terrain(terrain) => terrain,
            Self::Decorated(dimension) => dimension.terrain(),
        }
    }

    pub fn decorated(&self) -> Option<&Dimension> {
        match self {
            Self::Terrain(_) => None,
            Self::Decorated(dimension) => Some(dimension),
        }
    }

    pub fn features(&self) -> Features {
        match self.decorated().map(Dimension::structures) {
            None => Features::Off,
            Some(None) => Features::WithoutStructures,
            Some(Some(_)) => Features::WithStructures,
        }
    }

    /// Of all the files that it is made from. Features change it, so that a release which knows none does
    /// not extend such a world without them.
    pub fn hash(&self) -> u128 {
        self.decorated().map_or(self.terrain().hash(), Dimension::hash)
    }

    pub fn warnings(&self) -> Vec<&str> {
        match self {
            Self::Terrain(terrain) => terrain.warnings().iter().map(String::as_str).collect(),
            Self::Decorated(dimension) => dimension.warnings(),
        }
    }

    pub fn without_simd(self) -> Self {
        match self {
            Self::Terrain(terrain) => Self::Terrain(terrain.without_simd()),
            Self::Decorated(dimension) => Self::Decorated(dimension.without_simd()),
        }
    }

    pub fn add_own_light(
        &self,
        pipeline: &mut PipelineBuilder,
        blocks: Stage<Column>,
    ) -> Stage<Light> {
        match self {
            Self::Terrain(terrain) => terrain.add_light(pipeline, blocks),
            Self::Decorated(dimension) => dimension.add_light(pipeline, blocks),
        }
    }
}

impl Landscape for Land {
    fn height(&self) -> Height {
        self.terrain().height()
    }

    fn sea_level(&self) -> i32 {
        self.terrain().sea_level()
    }

    fn has_sky(&self) -> bool {
        self.terrain().has_sky()
    }

    fn has_ceiling(&self) -> bool {
        self.terrain().has_ceiling()
    }

    fn add_stages(&self, pipeline: &mut PipelineBuilder) -> Stage<Column> {
        match self {
            Self::Terrain(terrain) => terrain.add_stages(pipeline).carvers,
            Self::Decorated(dimension) => dimension.add_stages(pipeline).features,
        }
    }

    fn add_light(
        &self,
        pipeline: &mut PipelineBuilder,
        blocks: Stage<Column>,
    ) -> Option<Stage<Light>> {
        Some(self.decorated()?.add_light(pipeline, blocks))
    }

    fn survey(&self, seed: i64, level: u32, tile: ChunkPos) -> [[(FarCell, Biome); 16]; 16] {
        self.terrain().survey(seed, level, tile)
    }
}
