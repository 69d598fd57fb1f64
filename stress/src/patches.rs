//! The [features](crate::features) as a patched stage whose chunks and patches cross processes, and
//! a serial loop that says what each sight must give.

use std::collections::HashMap;
use std::io::Write;

use chunkboard::{
    Area, ChunkPos, Encoding, Patch, Patching, PipelineBuilder, Radius, Sight, Stage, StageError,
    Step,
};

use crate::features::{Blocks, decorate_step, hash, terrain};

/// Every sight, by its number.
pub const SIGHTS: [Sight; 3] = [Sight::Zero, Sight::One, Sight::Two];

struct Chunk(Box<Blocks>);

/// Each changed block's number and new value.
struct Changes(Vec<[u32; 2]>);

fn changes(old: &Blocks, new: &Blocks) -> Vec<[u32; 2]> {
    (0..)
        .zip(old.iter().zip(new))
        .filter(|(_, it)| it.0 != it.1)
        .map(|(at, it)| [at, *it.1])
        .collect()
}

fn apply(changes: &[[u32; 2]], blocks: &mut Blocks) {
    changes.iter().for_each(|&[at, value]| blocks[at as usize] = value);
}

impl Encoding for Chunk {
    fn encode(&self, out: &mut impl Write) -> Result<(), StageError> {
        Ok(out.write_all(bytemuck::bytes_of(&*self.0))?)
    }

    fn decode(bytes: &[u8]) -> Result<Self, StageError> {
        Ok(Self(Box::new(bytemuck::try_pod_read_unaligned(bytes).map_err(StageError::new)?)))
    }
}

impl Encoding for Changes {
    fn encode(&self, out: &mut impl Write) -> Result<(), StageError> {
        Ok(out.write_all(bytemuck::cast_slice(&self.0))?)
    }

    fn decode(bytes: &[u8]) -> Result<Self, StageError> {
        Ok(Self(bytemuck::pod_collect_to_vec(bytes)))
    }
}

impl Patch for Changes {
    type Chunk = Chunk;

    fn of_changes<'a>(new: &Chunk, old: impl FnOnce() -> &'a Chunk) -> Option<Self> {
        Some(Self(changes(&old().0, &new.0))).filter(|it| !it.0.is_empty())
    }

    fn apply(&self, chunk: &mut Chunk) {
        apply(&self.0, &mut chunk.0);
    }

    fn size(&self) -> usize {
        size_of_val(&self.0[..])
    }
}

/// Declares terrain, the features and their hash, and returns the last.
pub fn add_stages(pipeline: &mut PipelineBuilder, sight: Sight) -> Stage<u64> {
    let base = pipeline
        .stage("terrain")
        .encoded(size_of::<Blocks>(), |task| Ok(Chunk(Box::new(terrain(task.seed(), task.pos())))));
    let patching = Patching::<Changes>::new(sight, 11 * 8);
    let features = pipeline.stage("features").patched(base, patching, |task, step, around| {
        task.checkpoint()?;
        let mut chunks: Vec<_> = around.iter_mut().map(|it| &mut *it.1.0).collect();
        decorate_step(task.seed(), task.pos(), step, &mut chunks);
        Ok(())
    });
    pipeline.stage("hash").reads(features, 0).plain(move |task, out: &mut u64| {
        *out = hash(&task.input(features, (0, 0))?.decode()?.0);
        Ok(())
    })
}

/// The hashes of `area`, after running the features of `around` one by one in the order of their
/// ranks. Each sees the changes of the earlier ones that are at most `sight` chunks away.
pub fn serially(seed: i64, sight: usize, area: Area, around: Area) -> HashMap<ChunkPos, u64> {
    let mut order: Vec<_> = around.positions().collect();
    order.sort_by_key(|&pos| SIGHTS[sight].rank(1.into(), pos));
    let mut history = HashMap::<ChunkPos, Vec<(ChunkPos, Vec<[u32; 2]>)>>::new();
    let chunk = |history: &HashMap<_, Vec<(ChunkPos, Vec<_>)>>, pos, writers: Area| {
        let mut blocks = terrain(seed, pos);
        let seen = history.get(&pos).into_iter().flatten().filter(|it| writers.contains(it.0));
        seen.for_each(|it| apply(&it.1, &mut blocks));
        blocks
    };
    for pos in order {
        let places = || Radius::from(1).offsets().map(|offset| pos.offset(offset));
        let old: Vec<_> =
            places().map(|it| chunk(&history, it, Area::square(pos, sight as u32))).collect();
        let mut new = old.clone();
        for step in Step::ALL {
            decorate_step(seed, pos, step, &mut Vec::from_iter(&mut new));
        }
        for (at, (old, new)) in places().zip(old.iter().zip(&new)) {
            history.entry(at).or_default().push((pos, changes(old, new)));
        }
    }
    area.positions().map(|pos| (pos, hash(&chunk(&history, pos, around)))).collect()
}
