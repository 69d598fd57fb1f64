//! What a run makes of each chunk, and the pipeline for that.

use bytemuck::{Pod, Zeroable};
use chunkboard::{ChunkPos, Pipeline, PipelineBuilder, Stage, Task};
use chunkboard_builtin::{Finished, Recipe, Source};
use chunkboard_formats::anvil::{Encoder, Target};
use chunkboard_formats::gltf;
use chunkboard_formats::map::{MapTile, Painter};
use chunkboard_voxel::{Column, Digest, Height, Light};
use serde::{Deserialize, Serialize};

use crate::frontier::Planned;

/// Room for a chunk's record, compressed, for each 384 blocks of height.
const MAX_RECORD: usize = 512 << 10;

/// What the last stage makes.
#[derive(Serialize, Deserialize)]
pub enum Product {
    /// A [`Summary`], then the chunk's record if it is to be saved.
    Records { map: bool, save: bool },
    /// The same for a world with features, whose edge is saved unfinished.
    Planned { map: bool, planned: Planned },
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

impl Product {
    pub fn worker_pipeline(bytes: &[u8]) -> anyhow::Result<Pipeline> {
        let (product, recipe): (Self, Recipe) = serde_json::from_slice(bytes)?;
        Ok(product.pipeline(&recipe, &recipe.source()?)?.0)
    }

    /// The pipeline of a recipe's source, and its last stage.
    pub fn pipeline(
        &self,
        recipe: &Recipe,
        source: &Source,
    ) -> anyhow::Result<(Pipeline, Stage<[u8]>)> {
        let mut pipeline = Pipeline::builder("chunkboard");
        pipeline.version(env!("CARGO_PKG_VERSION")).settings(serde_json::to_vec(&(self, recipe))?);
        let last = match self {
            Self::Records { map, save } => add_records(&mut pipeline, source, *map, *save)?,
            Self::Planned { map, planned } => planned.add_stages(&mut pipeline, source, *map)?,
            Self::Meshes => {
                let stages = source.generator().add_stages(&mut pipeline);
                let meshes = source.generator().add_mesh_stages(&mut pipeline, stages);
                gltf::add_stage(&mut pipeline, meshes.levels[0])
            }
        };
        Ok((pipeline.build()?, last))
    }
}

/// The most that a chunk's record takes.
pub fn max_record(target: Target) -> usize {
    MAX_RECORD * target.height.sections().div_ceil(Height::OVERWORLD.sections())
}

/// What makes a [`Summary`].
#[derive(Clone, Copy)]
pub struct Summariser {
    paint: Option<fn(&mut Painter, &Column) -> MapTile>,
}

impl Summariser {
    pub fn new(source: &Source, map: bool) -> Self {
        let paint = if source.has_ceiling() { Painter::tile_under_roof } else { Painter::tile };
        Self { paint: map.then_some(paint) }
    }

    pub fn of(self, task: &Task<'_>, column: &Column, light: &Light) -> Summary {
        let ChunkPos { x, z, .. } = task.pos();
        let tile = self.paint.map(|paint| paint(&mut task.scratch(Painter::default), column));
        Summary {
            digest: Digest::of([x, z], column, light),
            tile: tile.unwrap_or_else(MapTile::zeroed),
        }
    }
}

fn add_records(
    pipeline: &mut PipelineBuilder,
    source: &Source,
    map: bool,
    save: bool,
) -> anyhow::Result<Stage<[u8]>> {
    let Finished { blocks, light, .. } = source.add_stages(pipeline)?;
    let (target, summariser) = (source.target(), Summariser::new(source, map));
    let record = usize::from(save) * max_record(target);
    let encode = pipeline.stage("encode").reads(blocks, 0).reads(light, 0);
    Ok(encode.bytes(size_of::<Summary>() + record, move |task, out| {
        let (column, light) = (task.input(blocks, (0, 0))?, task.input(light, (0, 0))?);
        out.extend_from_slice(bytemuck::bytes_of(&summariser.of(task, column, light)))?;
        if !save {
            return Ok(());
        }
        Encoder::check(target.version, column)?;
        let encoder = &mut *task.scratch(Encoder::default);
        out.extend_from_slice(encoder.encode_for(target, task.pos(), column, light))
    }))
}
