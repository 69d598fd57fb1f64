//! A pipeline whose outputs are large and compress well, so that a small budget has them packed.

use chunkboard::{PipelineBuilder, Radius, Stage};

use crate::tiny::mix;

const WORDS: usize = 4096;

/// Declares `ground`, `spread`, which reads its 3×3, and a hash of every word in the 3×3 of that.
pub fn add_stages(pipeline: &mut PipelineBuilder) -> Stage<u64> {
    let digest = |words: &[u64]| words.iter().fold(0, |hash, &word| mix(hash, word));
    let fill = |words: &mut [u64], hash: u64| {
        // One chunk in eight does not compress.
        let run = if hash >> 61 == 0 { 1 } else { 64 };
        (0..).zip(words.chunks_mut(run)).for_each(|(nth, words)| words.fill(mix(hash, nth)));
    };
    let ground = pipeline.stage("ground").list(WORDS, move |task, out| {
        let hash = mix(mix(task.seed() as u64, task.pos().x as u64), task.pos().z as u64);
        out.extend_zeroed(WORDS).map(|words| fill(words, hash))
    });
    let around = move |task: &chunkboard::Task<'_>, stage: Stage<[u64]>| {
        let mut offsets = Radius::from(1).offsets();
        offsets.try_fold(0, |hash, offset| {
            task.input(stage, offset).map(|words| mix(hash, digest(words)))
        })
    };
    let spread = pipeline.stage("spread").reads(ground, 1).list(WORDS, move |task, out| {
        let hash = around(task, ground)?;
        out.extend_zeroed(WORDS - hash as usize % 100).map(|words| fill(words, hash))
    });
    pipeline
        .stage("hash")
        .reads(spread, 1)
        .plain(move |task, out| around(task, spread).map(|hash| *out = hash))
}
