//! The pipeline, and what a worker process needs to build the same one.

use bytemuck::{Pod, Zeroable};
use chunkboard::{ChunkPos, Pipeline, PipelineBuilder, Stage};
use chunkboard_builtin::PackTerrain;
use chunkboard_formats::anvil::{Encoder, GameVersion};
use chunkboard_formats::gltf;
use chunkboard_formats::map::{MapTile, Painter};
use chunkboard_voxel::{Column, Digest, Height, Light};
use chunkboard_worldgen::{Generator, Settings, Simd};
use serde::{Deserialize, Serialize};

/// Room for a chunk's record, compressed, for each 384 blocks of height.
const MAX_RECORD: usize = 512 << 10;

#[derive(Serialize, Deserialize)]
pub struct Recipe {
    pub settings: Settings,
    pub packs: Option<PackTerrain>,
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
        let terrain = self.packs.as_ref().map(PackTerrain::generator).transpose()?.cloned();
        let terrain = terrain.map(|it| if self.simd == Simd::Off { it.without_simd() } else { it });
        let ground = terrain.as_ref().map(|it| it.add_stages(&mut pipeline).carvers);
        let encode = match (self.product, terrain.zip(ground)) {
            (Product::Records { map, save }, None) => {
                let stages = generator.add_stages(&mut pipeline);
                add_records(
                    &mut pipeline,
                    (stages.merge, stages.light, generator.height()),
                    map.then_some(Painter::tile),
                    save,
                )
            }
            (Product::Records { map, save }, Some((terrain, ground))) => {
                let light = terrain.add_light(&mut pipeline, ground);
                let paint =
                    if terrain.has_ceiling() { Painter::tile_under_roof } else { Painter::tile };
                add_records(
                    &mut pipeline,
                    (ground, light, terrain.height()),
                    map.then_some(paint),
                    save,
                )
            }
            (Product::Meshes, _) => {
                let stages = match ground {
                    Some(ground) => generator.add_stages_over(&mut pipeline, ground),
                    None => generator.add_stages(&mut pipeline),
                };
                let meshes = generator.add_mesh_stages(&mut pipeline, stages);
                gltf::add_stage(&mut pipeline, meshes.levels[0])
            }
        };
        Ok((generator, pipeline.build()?, encode))
    }
}

fn add_records(
    pipeline: &mut PipelineBuilder,
    (blocks, light, height): (Stage<Column>, Stage<Light>, Height),
    paint: Option<fn(&mut Painter, &Column) -> MapTile>,
    save: Option<GameVersion>,
) -> Stage<[u8]> {
    let record =
        save.map_or(0, |_| MAX_RECORD * height.sections().div_ceil(Height::OVERWORLD.sections()));
    let encode = pipeline.stage("encode").reads(blocks, 0).reads(light, 0);
    encode.bytes(size_of::<Summary>() + record, move |task, out| {
        let (column, light) = (task.input(blocks, (0, 0))?, task.input(light, (0, 0))?);
        let pos @ ChunkPos { x, z, .. } = task.pos();
        let tile = paint
            .map_or(MapTile::zeroed(), |paint| paint(&mut task.scratch(Painter::default), column));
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
