//! What a running stage can see.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::exec::{Access, Payload, Scratch, SharedValue, StageInfo, WorldValues};
use crate::position::Numbering;
use crate::{ChunkPos, Pipeline, ScratchGuard, Stage, StageError, StageId};

/// Where the outputs of one stage lie among another's inputs.
#[derive(Clone, Copy, Default)]
pub(crate) struct Port {
    first: u32,
    /// Empty for a stage that is not read in place.
    offsets: Numbering,
}

impl Port {
    /// Those of `reader`, by stage.
    pub fn all(reader: &StageInfo, stages: usize) -> Vec<Self> {
        let mut ports = vec![Self::default(); stages];
        for input in reader.inputs.iter().filter(|it| it.access != Access::Consumed) {
            ports[input.stage.index()] =
                Self { first: input.first as u32, offsets: Numbering::new(input.radius) };
        }
        ports
    }

    /// In the order of [`Radius::offsets`](crate::Radius::offsets).
    #[inline(always)]
    fn index(&self, offset: ChunkPos) -> Option<usize> {
        Some(self.first as usize + self.offsets.index(offset)?)
    }
}

/// What a running task can ask of whoever runs it.
pub trait Executor {
    /// Moves out its first input, if that is [consumed](Access::Consumed).
    fn consume(&self) -> Option<SharedValue>;

    /// Whether it should give its claim up after this step.
    fn pauses_after(&self, step: u8) -> bool;

    /// Gives the core back if that is due. Returns false if nobody wants the task any more.
    fn checkpoint(&self) -> bool;

    /// What has been built for its world.
    fn world_values(&self) -> Arc<WorldValues>;
}

/// One task, as an executor describes it.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// The stage to run.
    pub stage: StageId,
    /// The world's seed.
    pub seed: i64,
    /// The world's context.
    pub context: &'a [u8],
    /// The chunk.
    pub pos: ChunkPos,
    /// Its inputs, in the order of its stage's declared reads. `None` where no task exists,
    /// and for one that it consumes.
    pub inputs: &'a [Option<Payload<'a>>],
    /// Who runs it.
    pub executor: &'a dyn Executor,
    /// The worker's scratch values.
    pub scratch: &'a Scratch,
}

/// One stage at one position. The output must depend on nothing but this and the settings that the
/// pipeline was built from.
pub struct Task<'a> {
    pub(crate) pipeline: &'a Pipeline,
    pub(crate) job: &'a Job<'a>,
    /// The pipeline's id and the job's inputs are copied here, where a stage's loop over its inputs
    /// can keep them in registers.
    pub(crate) id: u32,
    pub(crate) inputs: &'a [Option<Payload<'a>>],
    pub(crate) ports: &'a [Port],
}

impl fmt::Debug for Task<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stage = self.pipeline.stage_name(self.job.stage);
        write!(f, "Task(\"{stage}\" at {}, seed {})", self.pos(), self.seed())
    }
}

impl<'a> Task<'a> {
    /// The chunk to make.
    #[inline]
    pub fn pos(&self) -> ChunkPos {
        self.job.pos
    }

    /// The seed of the chunk's world.
    #[inline]
    pub fn seed(&self) -> i64 {
        self.job.seed
    }

    /// The bytes that the chunk's world was opened with, such as its dimension or its settings;
    /// empty if there are none. [`PerWorld`](crate::PerWorld) builds a value from them.
    pub fn context(&self) -> &'a [u8] {
        self.job.context
    }

    /// The output of `stage` at `offset` from this chunk, in place: `(dx, dz)` or `(dx, dy, dz)`.
    ///
    /// # Errors
    /// If the offset is outside the declared radius or the pipeline's bounds.
    #[inline(always)]
    pub fn input<T: ?Sized>(
        &self,
        stage: Stage<T>,
        offset: impl Into<ChunkPos>,
    ) -> Result<&'a T, StageError> {
        let offset = offset.into();
        self.try_input(stage, offset)?
            .ok_or_else(|| self.out_of_bounds(stage.id(), offset.x, offset.y, offset.z))
    }

    /// Like [`input`](Self::input), but `None` outside the pipeline's bounds.
    #[inline(always)]
    pub fn try_input<T: ?Sized>(
        &self,
        stage: Stage<T>,
        offset: impl Into<ChunkPos>,
    ) -> Result<Option<&'a T>, StageError> {
        if stage.pipeline != self.id {
            return Err(StageError::new("it read a stage of another pipeline"));
        }
        Ok(self.payload(stage.id(), offset.into())?.as_ref().and_then(stage.view))
    }

    /// The outputs of `stage` in the 3×3 chunks of this layer, `z` slowest, so that this chunk's is
    /// the fifth. Those outside the pipeline's bounds are `None`.
    ///
    /// # Errors
    /// If the declared radius is less than 1.
    pub fn inputs_around<T: ?Sized>(
        &self,
        stage: Stage<T>,
    ) -> Result<[Option<&'a T>; 9], StageError> {
        let mut all = [None; 9];
        for (at, output) in (0..).zip(&mut all) {
            *output = self.try_input(stage, (at % 3 - 1, at / 3 - 1))?;
        }
        Ok(all)
    }

    /// The bytes of the stage called `name` at `offset`, or `None` outside the pipeline's bounds.
    ///
    /// # Errors
    /// If there is no such stage, it makes values, or the offset is outside the declared radius.
    pub fn input_bytes(
        &self,
        name: &str,
        offset: impl Into<ChunkPos>,
    ) -> Result<Option<&'a [u8]>, StageError> {
        let problem = |what| StageError::new(format_args!("it read \"{name}\", which {what}"));
        let stage = self.pipeline.stage_id(name).ok_or_else(|| problem("is not a stage"))?;
        let payload = *self.payload(stage, offset.into())?;
        payload.map(|it| it.bytes().ok_or_else(|| problem("makes values, not bytes"))).transpose()
    }

    /// This worker's own `S`, made by `create` on first use and kept between tasks. For buffers
    /// and caches: what it holds must not change the output.
    pub fn scratch<S: Any>(&self, create: impl FnOnce() -> S) -> ScratchGuard<'a, S> {
        self.job.scratch.take(create)
    }

    /// For a task that may take over a millisecond: call this every so often, and pass its error on
    /// with `?`. It gives the core back to the game when that is due, and costs little when not.
    ///
    /// # Errors
    /// If nobody wants the output any more. Whatever the task then returns is dropped, and nothing
    /// counts as having failed.
    pub fn checkpoint(&self) -> Result<(), StageError> {
        match self.job.executor.checkpoint() {
            true => Ok(()),
            false => Err(StageError::new("it was cancelled")),
        }
    }

    /// Its pipeline, and its inputs in the order of its reads and their offsets.
    #[doc(hidden)]
    pub fn parts(&self) -> (&'a Pipeline, &'a [Option<Payload<'a>>]) {
        (self.pipeline, self.inputs)
    }

    #[inline(always)]
    pub(crate) fn payload(
        &self,
        stage: StageId,
        offset: ChunkPos,
    ) -> Result<&'a Option<Payload<'a>>, StageError> {
        let input = || self.inputs.get(self.ports.get(stage.index())?.index(offset)?);
        input().ok_or_else(|| self.undeclared(stage, offset.x, offset.y, offset.z))
    }

    // These take the offset apart, or the hot path would have to put it together in memory.
    #[cold]
    fn undeclared(&self, stage: StageId, x: i32, y: i32, z: i32) -> StageError {
        let offset = ChunkPos::xyz(x, y, z);
        let graph = self.pipeline.graph();
        let name = &graph[stage].name;
        StageError::new(match graph[self.job.stage].inputs.iter().find(|it| it.stage == stage) {
            Some(input) if input.access == Access::Consumed => {
                format!("it read \"{name}\", which it consumes")
            }
            Some(input) => format!(
                "it read \"{name}\" at offset {offset}, outside its declared radius {}",
                input.radius
            ),
            None => format!("it read \"{name}\" without declaring so with reads()"),
        })
    }

    #[cold]
    fn out_of_bounds(&self, stage: StageId, x: i32, y: i32, z: i32) -> StageError {
        StageError::new(format_args!(
            "it read \"{}\" at {}, outside the pipeline's bounds; use try_input() at the edge",
            self.pipeline.stage_name(stage),
            self.pos().offset((x, y, z)),
        ))
    }
}
