//! The engine's generator with an encoding, on worker processes that are being killed.

use std::io::Write;
use std::time::Duration;

use chunkboard::{
    Area, Band, Encoded, Encoding, Error, Pipeline, Pool, Priority, Stage, StageError, Transport,
};
use chunkboard_stress::chaos::{Signal, pids, signal};

use crate::engine_chunk::{Chunk, MAX_BYTES, Passes, Writes, patchings};

/// What tells a worker process to build this pipeline.
pub const SETTINGS: &[u8] = b"engine";

impl Encoding for Chunk {
    fn encode(&self, out: &mut impl Write) -> Result<(), StageError> {
        Ok(self.sections.iter().try_for_each(|it| out.write_all(bytemuck::cast_slice(it)))?)
    }

    fn decode(bytes: &[u8]) -> Result<Self, StageError> {
        let sections = bytes.chunks(8192).map(|it| bytemuck::pod_collect_to_vec(it).into());
        Ok(Self { sections: sections.collect(), log: Vec::new() })
    }
}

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

pub fn pipeline() -> anyhow::Result<(Pipeline, Stage<Encoded<Chunk>>)> {
    let (mut pipeline, passes) = (Pipeline::builder("engine"), Passes::new(0));
    let ((starts, terrain), [first, second]) =
        (passes.add_starts(pipeline.settings(SETTINGS)), patchings());
    let terrain = pipeline.stage("terrain").reads(starts, 8).encoded(MAX_BYTES, terrain);
    let features = pipeline.stage("features").patched(terrain, first, passes.by_value(true));
    let light = pipeline.stage("light").patched(features, second, passes.by_value(false));
    Ok((pipeline.build()?, light))
}

/// The digest of an area, and how many workers died while it was made.
pub fn under_kills(area: Area) -> anyhow::Result<(u64, u64)> {
    let (pipeline, last) = pipeline()?;
    let pool = Pool::builder(pipeline)
        .transport(Transport::Processes)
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
                let chunk = chunk?.decode().map_err(|error| anyhow::anyhow!("{error}"))?;
                digest = digest.wrapping_add(chunk.digest());
            }
        }
    }
    Ok((digest, pool.stats().worker_deaths))
}
