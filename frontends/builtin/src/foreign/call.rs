//! One call to a stage or a feature, whatever it makes.

use chunkboard::{
    ChunkPos, DecorationSeed, FeatureIndex, FeatureRng, ListWriter, Neighbourhood, Pod, RngKind,
    StageError, Step, Task, Write, WriteList, merge_writes,
};
use chunkboard_voxel::{Biome, Block};
use chunkboard_worldgen::{Decorator, When};

type Outcome<T> = Result<T, StageError>;

fn only<T>(what: &str, whose: &str) -> Outcome<T> {
    Err(StageError::new(format_args!("it {what}, as only {whose} can")))
}

/// Where a call's work goes. Each kind has its own few of these.
pub trait Sink {
    /// The bytes that the output may still take.
    fn room(&self) -> usize {
        0
    }

    /// Appends zeroed bytes to the output.
    fn output(&mut self, _len: usize) -> Outcome<&mut [u8]> {
        only("asked for an output", "a plain stage")
    }

    fn write(&mut self, _at: [i32; 3], _value: u32, _condition: u16) -> Outcome<()> {
        only("made a write", "a decoration stage")
    }

    fn earlier(&self) -> Outcome<&[Write]> {
        only("asked for its earlier writes", "a decoration stage")
    }

    /// A private copy of a chunk within the write radius.
    fn chunk(&mut self, _offset: ChunkPos) -> Outcome<&mut [u8]> {
        only("asked for a chunk to change", "a patched stage")
    }

    /// The terrain's block at a place, and the height and biome of its column.
    fn terrain(&self, _at: [i32; 3]) -> Outcome<(Block, i32, Biome)> {
        only("looked at the terrain", "a feature of the built-in world")
    }

    fn place(&mut self, _at: [i32; 3], _block: Block, _when: When) -> Outcome<()> {
        only("placed a block", "a feature of the built-in world")
    }

    fn own_rng(&mut self) -> Outcome<FeatureRng> {
        only("asked for its own generator", "a feature of the built-in world")
    }
}

impl Sink for ListWriter<'_, u8> {
    fn room(&self) -> usize {
        self.remaining()
    }

    fn output(&mut self, len: usize) -> Outcome<&mut [u8]> {
        self.extend_zeroed(len)
    }
}

impl Sink for WriteList<'_, '_> {
    fn write(&mut self, at: [i32; 3], value: u32, condition: u16) -> Outcome<()> {
        self.push(at, value, condition)
    }

    fn earlier(&self) -> Outcome<&[Write]> {
        Ok(WriteList::earlier(self))
    }
}

impl<T: Pod> Sink for Neighbourhood<'_, Box<[T]>> {
    fn chunk(&mut self, offset: ChunkPos) -> Outcome<&mut [u8]> {
        Ok(bytemuck::cast_slice_mut(self.get_mut(offset)?))
    }
}

impl Sink for Decorator<'_, '_, '_> {
    fn terrain(&self, at @ [x, _, z]: [i32; 3]) -> Outcome<(Block, i32, Biome)> {
        match [x, z].iter().all(|axis| (-16..32).contains(axis)) {
            true => Ok((self.block(at), self.height_at(x, z), self.biome(x, z))),
            false => Err(StageError::new(format_args!(
                "it looked at column ({x}, {z}), outside -16 to 31"
            ))),
        }
    }

    fn place(&mut self, at: [i32; 3], block: Block, when: When) -> Outcome<()> {
        Decorator::place(self, at, block, when)
    }

    fn own_rng(&mut self) -> Outcome<FeatureRng> {
        Ok(self.rng().clone())
    }
}

/// What a stage's code has declared that it reads.
#[derive(Default)]
pub(super) struct Reads {
    /// By name, a patched stage's base included.
    pub stages: Vec<String>,
    /// How many of a task's inputs its own list of reads makes.
    pub inputs: usize,
}

pub struct Call<'a> {
    pub task: &'a Task<'a>,
    pub step: Option<Step>,
    pub sink: &'a mut dyn Sink,
    reads: &'a Reads,
}

impl<'a> Call<'a> {
    pub(super) fn new(
        task: &'a Task<'a>,
        step: Option<Step>,
        reads: &'a Reads,
        sink: &'a mut dyn Sink,
    ) -> Self {
        Self { task, step, sink, reads }
    }

    /// Whether its code has declared that it reads this stage. Ask when a read has failed, to say
    /// how to declare one in your language.
    pub fn declares(&self, stage: &str) -> bool {
        self.reads.stages.iter().any(|name| name == stage)
    }

    /// In the order of its reads, then by z, x and y. `None` outside the pipeline's bounds.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = Option<&'a [u8]>> + Clone + use<'a> {
        self.task.parts().1[..self.reads.inputs].iter().map(|it| it.and_then(|it| it.bytes()))
    }

    /// See [`merge_writes`].
    pub fn merge(
        task: &Task<'_>,
        lists: &str,
        apply: impl FnMut(ChunkPos, Step, Write),
    ) -> Outcome<()> {
        let unknown = || {
            StageError::new(format_args!("it merged \"{lists}\", which is not a decoration stage"))
        };
        merge_writes(task, task.parts().0.stage(lists).ok_or_else(unknown)?, apply)
    }

    /// The kinds are ChaCha8, Java's legacy generator and its xoroshiro, from 0.
    pub fn rng_kind(number: u32) -> Outcome<RngKind> {
        let kinds = [RngKind::ChaCha8, RngKind::JavaLegacy, RngKind::JavaXoroshiro];
        let unknown = || StageError::new(format_args!("{number} is not a kind of generator"));
        kinds.get(number as usize).copied().ok_or_else(unknown)
    }

    /// A fresh generator for one feature of this step.
    pub fn feature_rng(&self, kind: u32, index: u32) -> Outcome<FeatureRng> {
        let Some(step) = self.step else {
            return only("asked for a feature's generator", "a stage with steps");
        };
        let index = u16::try_from(index).ok().and_then(FeatureIndex::new).ok_or_else(|| {
            StageError::new(format_args!("a feature's index must be below 10000, not {index}"))
        })?;
        Ok(DecorationSeed::new(Self::rng_kind(kind)?, self.task.seed(), self.task.pos())
            .feature_rng(step, index))
    }

    /// `when` counts from 0: always, air, soft, solid, and over, on or under `other`.
    pub fn place(&mut self, at: [i32; 3], [block, other]: [u16; 2], when: u32) -> Outcome<()> {
        let state = |id| {
            Block::from_any_id(id)
                .ok_or_else(|| StageError::new(format_args!("{id} is not a block state")))
        };
        let (block, other) = (state(block)?, state(other)?);
        let all = [
            When::Always,
            When::Air,
            When::Soft,
            When::Solid,
            When::Over(other),
            When::On(other),
            When::Under(other),
        ];
        let unknown = || StageError::new(format_args!("{when} is not a condition"));
        self.sink.place(at, block, *all.get(when as usize).ok_or_else(unknown)?)
    }
}
