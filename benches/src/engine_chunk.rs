//! A generator with the shape and chunk size of Pumpkin's, at a tenth of its task times.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use chunkboard::{
    ChunkPos, Encoding, Gift, Neighbourhood, Patch, Patching, Pipeline, PipelineBuilder, Radius,
    Sight, Stage, StageError, Step, Task,
};

use crate::graph::spin;

const SECTIONS: usize = 26;
pub const CHUNK_BYTES: usize = 210 << 10;
/// So many blocks of the terrain are unlike their neighbours, which leaves it no more compressible
/// than Pumpkin's.
const ODD_BLOCKS: usize = 1800;

#[derive(Clone)]
pub struct Chunk {
    pub sections: Vec<Box<[u16]>>,
    /// Its writes, each a block's number and its value.
    pub log: Vec<(u32, u16)>,
}

impl Chunk {
    fn set(&mut self, at: u32, value: u16) {
        self.sections[at as usize / 4096][at as usize % 4096] = value;
        self.log.push((at, value));
    }

    /// Of the blocks that features and light write.
    pub fn digest(&self) -> u64 {
        self.sections[4]
            .iter()
            .zip(1..)
            .fold(0, |sum, (&it, nth)| sum.wrapping_add(u64::from(it) * nth))
    }
}

impl Encoding for Chunk {
    fn encode(&self, out: &mut impl Write) -> Result<(), StageError> {
        Ok(self.sections.iter().try_for_each(|it| out.write_all(bytemuck::cast_slice(it)))?)
    }

    fn decode(bytes: &[u8]) -> Result<Self, StageError> {
        let sections = bytes.chunks(8192).map(|it| bytemuck::pod_collect_to_vec(it).into());
        Ok(Self { sections: sections.collect(), log: Vec::new() })
    }
}

pub struct Writes(pub Vec<(u32, u16)>);

impl Patch for Writes {
    type Chunk = Chunk;

    fn of_changes<'a>(new: &Chunk, _: impl FnOnce() -> &'a Chunk) -> Option<Self> {
        (!new.log.is_empty()).then(|| Self(new.log.clone()))
    }

    fn apply(&self, chunk: &mut Chunk) {
        self.0.iter().for_each(|&(at, value)| chunk.set(at, value));
    }

    fn clear_log(chunk: &mut Chunk) {
        chunk.log = Vec::new();
    }

    fn size(&self) -> usize {
        size_of_val(&self.0[..])
    }
}

#[derive(Clone)]
pub struct Passes {
    /// The rounds of busy work in 10 µs.
    unit: u64,
    terrain_runs: Arc<AtomicU64>,
}

impl Passes {
    pub fn new(unit: u64) -> Self {
        Self { unit, terrain_runs: Arc::default() }
    }

    pub fn terrain_runs(&self) -> u64 {
        self.terrain_runs.load(Relaxed)
    }

    pub fn starts(&self, pos: ChunkPos) -> u8 {
        spin(self.unit);
        u8::from((31 * pos.x + pos.z) % 97 == 0)
    }

    /// Biomes, structure references, noise, surface and carvers.
    pub fn terrain(&self, pos: ChunkPos, starts: u16) -> Chunk {
        self.terrain_runs.fetch_add(1, Relaxed);
        spin(190 * self.unit);
        let section = vec![starts ^ (pos.x ^ pos.z << 8) as u16; 4096].into_boxed_slice();
        let mut sections = vec![section; SECTIONS];
        let mut rng = fastrand::Rng::with_seed((pos.x as u64) << 32 ^ pos.z as u64);
        for _ in 0..ODD_BLOCKS {
            sections[rng.usize(..SECTIONS / 2)][rng.usize(..4096)] = rng.u16(..);
        }
        Chunk { sections, log: Vec::new() }
    }

    /// One step of features, or without one all of light. It writes to each of the nine chunks.
    pub fn change(&self, pos: ChunkPos, step: Option<Step>, chunks: &mut [Chunk]) {
        let (rounds, writes) =
            if step.is_some() { (20 * self.unit / 11, 90) } else { (28 * self.unit, 450) };
        spin(rounds);
        let salt = step.map_or(11, |it| it as u64);
        let mut rng = fastrand::Rng::with_seed((pos.x as u64) << 32 ^ (pos.z as u64) << 4 ^ salt);
        for nth in 0..writes {
            let (chunk, at) = (&mut chunks[nth % 9], rng.u32(..4096));
            chunk.set(4 * 4096 + at, chunk.sections[4][at as usize].wrapping_mul(31) ^ rng.u16(..));
        }
    }

    /// Declares the structure starts, and returns the code of the terrain, which reads them at radius 8.
    pub fn add_starts(
        &self,
        pipeline: &mut PipelineBuilder,
    ) -> (Stage<u8>, impl Fn(&Task<'_>) -> Result<Chunk, StageError> + use<>) {
        let (passes, same) = (self.clone(), self.clone());
        let starts = pipeline.stage("starts").plain(move |task, out: &mut u8| {
            *out = passes.starts(task.pos());
            Ok(())
        });
        let terrain = move |task: &Task<'_>| {
            let around =
                Radius::from(8).offsets().map(|it| task.input(starts, it).map(|it| u16::from(*it)));
            Ok(same.terrain(task.pos(), around.sum::<Result<_, _>>()?))
        };
        (starts, terrain)
    }

    /// The code of the features, or without steps of light. It takes its nine chunks by value.
    pub fn by_value(
        &self,
        has_steps: bool,
    ) -> impl Fn(&Task<'_>, Step, &mut Neighbourhood<'_, Chunk>) -> Result<(), StageError> + use<>
    {
        let (passes, offsets) = (self.clone(), || Radius::from(1).offsets());
        move |task, step, around| {
            let mut chunks = offsets().map(|it| around.take(it)).collect::<Result<Vec<_>, _>>()?;
            passes.change(task.pos(), has_steps.then_some(step), &mut chunks);
            offsets().zip(chunks).try_for_each(|(offset, chunk)| around.put(offset, chunk))
        }
    }

    pub fn pipeline(&self) -> anyhow::Result<(Pipeline, Stage<Gift<Chunk>>)> {
        let (mut pipeline, size) = (Pipeline::builder("engine"), |_: &Chunk| CHUNK_BYTES);
        let ((starts, terrain), [first, second]) = (self.add_starts(&mut pipeline), patchings());
        let terrain = pipeline.stage("terrain").reads(starts, 8).value(CHUNK_BYTES, terrain);
        let features =
            pipeline.stage("features").patched_values(terrain, first, size, self.by_value(true));
        let light =
            pipeline.stage("light").patched_values(features, second, size, self.by_value(false));
        let finished = pipeline.stage("finished").handed_over_once(light, size);
        pipeline.pack(terrain).pack(features);
        Ok((pipeline.build()?, finished))
    }
}

/// Of the features, and of light.
pub fn patchings() -> [Patching<Writes>; 2] {
    [Patching::new(Sight::One, 32 << 10), Patching::new(Sight::Zero, 32 << 10).in_one_step()]
}
