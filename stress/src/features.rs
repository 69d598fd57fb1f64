//! Features that read their neighbours' writes and compete for the same blocks.

use chunkboard::{ChunkPos, DecorationSeed, FeatureIndex, PipelineBuilder, RngKind, Stage, Step};

use crate::tiny::{mix, seeded};

/// A chunk of few blocks, so that features often meet.
pub type Blocks = [u32; 12];

/// A chunk before any feature.
pub fn terrain(seed: i64, pos: ChunkPos) -> Blocks {
    std::array::from_fn(|at| mix(seeded(seed, pos), at as u64) as u32)
}

/// One chunk's 11 steps, over the 3×3 chunks around it.
pub fn decorate(seed: i64, pos: ChunkPos, chunks: &mut [&mut Blocks]) {
    Step::ALL.into_iter().for_each(|step| decorate_step(seed, pos, step, chunks));
}

/// One of those.
pub fn decorate_step(seed: i64, pos: ChunkPos, step: Step, chunks: &mut [&mut Blocks]) {
    let seed = DecorationSeed::new(RngKind::JavaXoroshiro, seed, pos);
    let mut rng = seed.feature_rng(step, FeatureIndex::new(0).expect("it is an index"));
    let [from, to] = [(); 2].map(|()| (rng.next_int(9) as usize, rng.next_int(12) as usize));
    chunks[to.0][to.1] =
        (mix(chunks[from.0][from.1].into(), chunks[to.0][to.1].into()) >> 32) as u32;
}

/// A chunk's hash.
pub fn hash(blocks: &Blocks) -> u64 {
    blocks.iter().fold(0, |hash, &block| mix(hash, block.into()))
}

/// Declares terrain, the ordered features and their hash, and returns the last.
pub fn add_stages(pipeline: &mut PipelineBuilder) -> Stage<u64> {
    let base = pipeline.stage("terrain").plain(|task, blocks: &mut Blocks| {
        *blocks = terrain(task.seed(), task.pos());
        Ok(())
    });
    let features = pipeline.stage("features").ordered(base, 1, 11 * 16, |task, around| {
        decorate(
            task.seed(),
            task.pos(),
            &mut around.iter_mut().map(|it| it.1).collect::<Vec<_>>(),
        );
        Ok(())
    });
    pipeline.stage("hash").reads(features, 0).plain(move |task, out: &mut u64| {
        *out = hash(task.input(features, (0, 0))?);
        Ok(())
    })
}
