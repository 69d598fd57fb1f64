//! The pipeline, and what a worker process needs to build the same one.

use bytemuck::{Pod, Zeroable};
use chunkboard::{ChunkPos, Pipeline, PipelineBuilder, Stage};
use chunkboard_formats::anvil::{Encoder, GameVersion};
use chunkboard_formats::gltf;
use chunkboard_formats::map::{MapTile, Painter};
use chunkboard_voxel::Digest;
use chunkboard_worldgen::{Generator, Settings, Simd, Stages};
use serde::{Deserialize, Serialize};

/// Room for a chunk's record, compressed.
const MAX_RECORD: usize = 512 << 10;

#[derive(Serialize, Deserialize)]
pub struct Recipe {
    pub settings: Settings,
    pub simd: Simd,
    pub product: Product,
}

/// What the last stage makes.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Product {
    /// A [`Summary`], then the chunk's record if it is to be saved.
    Records { map: bool, save: Option<GameVersion> },
    /// The chunk's piece of a glTF file.
    Meshes,
}

/// What a run keeps of each chunk.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Summary {
    pub digest: Digest,
    pub tile: MapTile,
}

impl Summary {
    pub fn split(output: &[u8]) -> (&Summary, &[u8]) {
        let (summary, record) = output.split_at(size_of::<Summary>());
        (bytemuck::from_bytes(summary), record)
    }
}

impl Recipe {
    pub fn worker_pipeline(bytes: &[u8]) -> anyhow::Result<Pipeline> {
        Ok(serde_json::from_slice::<Self>(bytes)?.build()?.1)
    }

    pub fn build(&self) -> anyhow::Result<(Generator, Pipeline, Stage<[u8]>)> {
        let generator = Generator::builder(self.settings.clone()).simd(self.simd).build()?;
        let mut pipeline = Pipeline::builder("chunkboard");
        pipeline.version(env!("CARGO_PKG_VERSION")).settings(serde_json::to_vec(self)?);
        let stages = generator.add_stages(&mut pipeline);
        let encode = match self.product {
            Product::Records { map, save } => add_records(&mut pipeline, stages, map, save),
            Product::Meshes => {
                let meshes = generator.add_mesh_stages(&mut pipeline, stages);
                gltf::add_stage(&mut pipeline, meshes.levels[0])
            }
        };
        Ok((generator, pipeline.build()?, encode))
    }
}

fn add_records(
    pipeline: &mut PipelineBuilder,
    stages: Stages,
    map: bool,
    save: Option<GameVersion>,
) -> Stage<[u8]> {
    let encode = pipeline.stage("encode").reads(stages.merge, 0).reads(stages.light, 0);
    encode.bytes(size_of::<Summary>() + save.map_or(0, |_| MAX_RECORD), move |task, out| {
        let (column, light) =
            (task.input(stages.merge, (0, 0))?, task.input(stages.light, (0, 0))?);
        let pos @ ChunkPos { x, z, .. } = task.pos();
        let tile =
            if map { task.scratch(Painter::default).tile(column) } else { MapTile::zeroed() };
        out.extend_from_slice(bytemuck::bytes_of(&Summary {
            digest: Digest::of([x, z], column, light),
            tile,
        }))?;
        save.map_or(Ok(()), |version| {
            Encoder::check(version, column)?;
            out.extend_from_slice(
                task.scratch(Encoder::default).encode(version, pos, column, light),
            )
        })
    })
}
