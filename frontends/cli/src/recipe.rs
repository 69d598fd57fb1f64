//! The pipeline, and what a worker process needs to build the same one.

use bytemuck::{Pod, Zeroable};
use chunkboard::{ChunkPos, Pipeline, Stage};
use chunkboard_formats::anvil::{Encoder, GameVersion};
use chunkboard_formats::map::{MapTile, Painter};
use chunkboard_voxel::Digest;
use chunkboard_worldgen::{Generator, Settings, Simd};
use serde::{Deserialize, Serialize};

/// Room for a chunk's record, compressed.
const MAX_RECORD: usize = 512 << 10;

#[derive(Serialize, Deserialize)]
pub struct Recipe {
    pub settings: Settings,
    pub simd: Simd,
    pub map: bool,
    pub save: Option<GameVersion>,
}

/// What the last stage's output starts with. The chunk's record follows, if it is to be saved.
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
        let (stages, map, save) = (generator.add_stages(&mut pipeline), self.map, self.save);
        let encode = pipeline.stage("encode").reads(stages.merge, 0).reads(stages.light, 0);
        let encode = encode.bytes(
            size_of::<Summary>() + save.map_or(0, |_| MAX_RECORD),
            move |task, out| {
                let (column, light) =
                    (task.input(stages.merge, (0, 0))?, task.input(stages.light, (0, 0))?);
                let pos @ ChunkPos { x, z, .. } = task.pos();
                let tile = if map {
                    task.scratch(Painter::default).tile(column)
                } else {
                    MapTile::zeroed()
                };
                out.extend_from_slice(bytemuck::bytes_of(&Summary {
                    digest: Digest::of([x, z], column, light),
                    tile,
                }))?;
                save.map_or(Ok(()), |version| {
                    out.extend_from_slice(
                        task.scratch(Encoder::default).encode(version, pos, column, light),
                    )
                })
            },
        );
        Ok((generator, pipeline.build()?, encode))
    }
}
