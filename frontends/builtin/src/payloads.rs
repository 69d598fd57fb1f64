//! Blocks and light as flat arrays, which unlike a column's words never change their layout.

use chunkboard::{ChunkPos, PipelineBuilder};
use chunkboard_voxel::{Block, Digest, Height, LightKind, SectionView};
use chunkboard_worldgen::Stages;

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
