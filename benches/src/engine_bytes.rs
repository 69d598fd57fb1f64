//! The engine's generator with an encoding, on worker processes that are being killed.

use std::io::Write;
use std::time::Duration;

use chunkboard::{
    Area, Band, Encoding, Error, Gift, Pipeline, Pool, Priority, Stage, StageError, Transport,
};
use chunkboard_stress::chaos::{Signal, pids, signal};

use crate::engine_chunk::{CHUNK_BYTES, Chunk, Passes, Writes, patchings};

/// What tells a worker process to build this pipeline. The rounds of busy work follow it.
pub const SETTINGS: &[u8] = b"engine";

impl Encoding for Writes {
    fn encode(&self, out: &mut impl Write) -> Result<(), StageError> {
        let words: Vec<_> = self.0.iter().map(|&(at, value)| [at, value.into()]).collect();
        Ok(out.write_all(bytemuck::cast_slice(&words))?)
    }

    fn decode(bytes: &[u8]) -> Result<Self, StageError> {
        let words: Vec<[u32; 2]> = bytemuck::pod_collect_to_vec(bytes);
        Ok(Self(words.into_iter().map(|[at, value]| (at, value as u16)).collect()))
    }
}

pub fn pipeline(rounds: u64) -> anyhow::Result<(Pipeline, Stage<Gift<Chunk>>)> {
    let (mut pipeline, passes) = (Pipeline::builder("engine"), Passes::new(rounds));
    let ((starts, terrain), [first, second]) = (
        passes.add_starts(pipeline.settings([SETTINGS, &rounds.to_le_bytes()].concat())),
        patchings(),
    );
    let terrain = pipeline.stage("terrain").reads(starts, 8).encoded(CHUNK_BYTES, terrain);
    let features = pipeline.stage("features").patched(terrain, first, passes.by_value(true));
    let light = pipeline.stage("light").patched(features, second, passes.by_value(false));
    let finished = pipeline.stage("finished").handed_over_once(light, |_: &Chunk| CHUNK_BYTES);
    Ok((pipeline.build()?, finished))
}

/// The digest of an area, and how many workers died while it was made.
pub fn under_kills(area: Area) -> anyhow::Result<(u64, u64)> {
    let (pipeline, last) = pipeline(0)?;
    let pool = Pool::builder(pipeline)
        .transport(Transport::Processes)
        .memory(64 << 20)
        .priority(Priority::Normal)
        .start()?;
    let (mut chunks, mut rng) =
        (pool.world(1).stream(last, area, Band::Soon)?, fastrand::Rng::with_seed(1));
    let mut digest = 0u64;
    while let Some(next) = chunks.next_timeout(Duration::from_millis(10)) {
        match next {
            Err(Error::TimedOut) => {
                _ = rng.choice(pids(&pool)).map(|pid| signal(pid, Signal::Kill))
            }
            chunk => {
                digest = digest.wrapping_add(chunk?.take().map_or(0, |chunk| chunk.digest()));
            }
        }
    }
    Ok((digest, pool.stats().worker_deaths))
}
