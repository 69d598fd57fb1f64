//! The built-in pipeline's shape with tasks that take no time, so that a worker is mostly inside
//! the protocol. Every task counts its own runs, and checks that its inputs have ended.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use chunkboard::{ChunkPos, PipelineBuilder, Radius, Stage};

use crate::counts::Counts;

/// Each stage's name, and how far past the requested area it is needed. Each reads the one before
/// at radius 1, and the one before that at radius 0.
pub const STAGES: [(&str, i32); 4] = [("terrain", 3), ("decorate", 2), ("merge", 1), ("light", 0)];
/// Requests lie within this many chunks of the origin.
pub const REACH: i32 = 96;
const SIDE: usize = 2 * (REACH as usize + 3) + 1;
/// Four counters for each task: starts, ends, inputs found unfinished, and panics.
pub const COUNTERS: usize = 4 * STAGES.len() * SIDE * SIDE;

/// Where a task's counters start.
pub fn place(stage: usize, pos: ChunkPos) -> usize {
    4 * ((stage * SIDE + (pos.z + REACH + 3) as usize) * SIDE + (pos.x + REACH + 3) as usize)
}

/// Mixes a word into a hash.
pub fn mix(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1)
}

/// A hash of a seed and a position.
pub fn seeded(seed: i64, pos: ChunkPos) -> u64 {
    mix(mix(seed as u64, pos.x as u64), pos.z as u64)
}

/// Declares the stages, and returns the last. With `panics`, one task in 64 panics once
/// before it starts.
pub fn add_stages(
    pipeline: &mut PipelineBuilder,
    counts: Option<Arc<Counts>>,
    panics: bool,
) -> Stage<u64> {
    let mut stages: Vec<Stage<u64>> = Vec::new();
    for (number, (name, _)) in STAGES.into_iter().enumerate() {
        let reads: Vec<_> = stages.iter().copied().enumerate().rev().zip([1, 0]).collect();
        let stage = reads
            .iter()
            .fold(pipeline.stage(name), |stage, &((_, input), radius)| stage.reads(input, radius));
        let counts = counts.clone();
        stages.push(stage.plain(move |task, hash: &mut u64| {
            *hash = mix(seeded(task.seed(), task.pos()), number as u64);
            // Relaxed throughout: only the board may order one task before another.
            let counter =
                |stage, pos, nth: usize| counts.as_ref().map(|it| &it[place(stage, pos) + nth]);
            if panics
                && *hash >> 58 == 0
                && counter(number, task.pos(), 3).is_some_and(|it| it.swap(1, Relaxed) == 0)
            {
                std::panic::resume_unwind(Box::new("planted"));
            }
            counter(number, task.pos(), 0).map(|it| it.fetch_add(1, Relaxed));
            for &((stage, input), radius) in &reads {
                for offset in Radius::from(radius).offsets() {
                    if counter(stage, task.pos().offset(offset), 1)
                        .is_some_and(|it| it.load(Relaxed) == 0)
                    {
                        counter(number, task.pos(), 2).map(|it| it.fetch_add(1, Relaxed));
                    }
                    *hash = mix(*hash, *task.input(input, offset)?);
                }
            }
            counter(number, task.pos(), 1).inspect(|it| it.store(1, Relaxed));
            Ok(())
        }));
    }
    stages[STAGES.len() - 1]
}
