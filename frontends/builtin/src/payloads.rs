//! Blocks, light and shapes as flat arrays, which unlike a column's words never change their layout.

use chunkboard::{ChunkPos, PipelineBuilder, Stage};
use chunkboard_formats::bedrock::{self, Form};
use chunkboard_voxel::mesh::{Collider, Cuboid, Mesh, Mesher};
use chunkboard_voxel::{Biome, Block, Column, Digest, Height, LightKind, Lighter, SectionView};
use chunkboard_worldgen::Stages;

use crate::Source;

pub(crate) fn add_stages(pipeline: &mut PipelineBuilder, stages: Stages, height: Height) {
    let (Stages { merge, light, .. }, sections) = (stages, height.sections());
    pipeline.stage("blocks").reads(merge, 0).bytes(sections * 8192, move |task, out| {
        let column = task.input(merge, (0, 0))?;
        (0..sections).try_for_each(|index| {
            let blocks: &[Block; 4096] = match column.section(index) {
                SectionView::Uniform(block) => &[block; 4096],
                SectionView::Mixed(blocks) => blocks,
            };
            out.extend_from_slice(bytemuck::bytes_of(blocks))
        })
    });
    pipeline.stage("light_levels").reads(light, 0).bytes(sections * 4096, move |task, out| {
        let light = task.input(light, (0, 0))?;
        for index in 0..sections {
            let [sky, block] = LightKind::ALL.map(|kind| light.section(kind, index).to_array());
            for (at, pair) in out.extend_zeroed(4096)?.as_chunks_mut().0.iter_mut().enumerate() {
                *pair = [sky[at] << 4 | block[at] & 15, sky[at] & 0xf0 | block[at] >> 4];
            }
        }
        Ok(())
    });
    let digest = pipeline.stage("digest").reads(merge, 0).reads(light, 0);
    digest.bytes(size_of::<Digest>(), move |task, out| {
        let ChunkPos { x, z, .. } = task.pos();
        let digest = Digest::of([x, z], task.input(merge, (0, 0))?, task.input(light, (0, 0))?);
        out.extend_from_slice(bytemuck::bytes_of(&digest))
    });
}

pub(crate) fn add_geometry(
    pipeline: &mut PipelineBuilder,
    source: &Source,
    merge: Stage<Column>,
    wanted: impl Fn(&str) -> bool,
) {
    let (generator, dimension) =
        (source.generator(), source.dimension().known().unwrap_or_default());
    let (height, has_sky) = (generator.height(), generator.settings().sky_light);
    for (name, form) in [("bedrock_hashed", Form::Hashed), ("bedrock_sub_chunks", Form::SubChunks)]
    {
        if wanted(name) {
            bedrock::add_stage_in(pipeline, form, dimension, merge);
        }
    }
    if wanted("biomes") {
        pipeline.stage("biomes").reads(merge, 0).bytes(64 * height.sections(), move |task, out| {
            let column = task.input(merge, (0, 0))?;
            (0..height.sections()).try_for_each(|it| {
                out.extend_from_slice(bytemuck::bytes_of(&column.biomes(it).map(Biome::or_plains)))
            })
        });
    }
    if wanted("heightmap") {
        pipeline.stage("heightmap").reads(merge, 0).bytes(512, move |task, out| {
            let tops = task.input(merge, (0, 0))?.heightmap(|block| !block.is_air());
            out.extend_from_slice(bytemuck::bytes_of(&tops))
        });
    }
    if wanted("collision") {
        let most = Collider::max_boxes(height) * size_of::<Cuboid>();
        pipeline.stage("collision").reads(merge, 0).bytes(most, move |task, out| {
            let column = task.input(merge, (0, 0))?;
            out.extend_from_slice(bytemuck::cast_slice(
                task.scratch(Collider::default).boxes(column),
            ))
        });
    }
    if wanted("mesh") {
        pipeline.stage("mesh").reads(merge, 1).bytes(
            8 * Mesh::max_words(Mesh::MAX_QUADS),
            move |task, out| {
                let around = task.inputs_around(merge)?;
                let (mut lighter, mut mesher) =
                    (task.scratch(Lighter::default), task.scratch(Mesher::default));
                let mesh = mesher.mesh(&around, lighter.light_with_rim(&around, has_sky));
                out.extend_from_slice(bytemuck::cast_slice(mesh.as_words()))
            },
        );
    }
}
