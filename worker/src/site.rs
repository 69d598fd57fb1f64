//! A pipeline on a board, and the only code that turns offsets into payloads.
//!
//! An output has one writer, the holder of its task's claim, and is read only once its task is
//! Done. The keeper keeps a slot and its extent for as long as anything can read them.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::ops::Range;

use chunkboard_board::{Board, Chore, Gather, Mapping, SlotId, Status, WorkerId};
use chunkboard_stepper::exec::{
    Access, Executor, Job, Kind, Output, Payload, Scratch, SharedValue,
};
use chunkboard_stepper::{ChunkPos, Pipeline, StageError, StageId};

use crate::Setup;
use crate::worlds::Worlds;

/// The outputs of value stages, by slot.
struct Values(Box<[UnsafeCell<Option<SharedValue>>]>);

// SAFETY: a cell is accessed under the same rules as its slot's extent, and values are Send + Sync.
unsafe impl Sync for Values {}

/// Where an output's bytes lie in the mapping.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// The offset.
    pub start: usize,
    /// The length.
    pub len: usize,
}

/// An output that no task has made.
pub enum Supplied<'a> {
    /// To be copied.
    Bytes(&'a [u8]),
    /// To be moved. If a task is to consume it, nobody else may have a share in it.
    Value(SharedValue),
}

/// Everything that one process's workers and keeper share.
pub struct Site {
    /// The stages.
    pub pipeline: Pipeline,
    /// The board.
    pub board: Board<Mapping>,
    /// What the board was laid out from.
    pub setup: Setup,
    values: Values,
    pub(crate) worlds: Worlds,
}

/// The inputs of a worker's claim. Entries past its stage's count are stale.
pub struct Inputs<'s> {
    site: &'s Site,
    /// Whether any stage makes values.
    values: bool,
    payloads: Box<[Option<Payload<'s>>]>,
}

pub(crate) type Claimer<'s> = chunkboard_board::Claimer<'s, Mapping, Inputs<'s>>;
pub(crate) type Claim<'c, 's> = chunkboard_board::Claim<'c, 's, Mapping, Inputs<'s>>;

impl<'s> Gather<'s, Mapping> for Inputs<'s> {
    #[inline(always)]
    fn note(&mut self, board: &'s Board<Mapping>, index: usize, input: Option<(SlotId, Status)>) {
        self.payloads[index] = match input {
            None => None,
            Some((slot, status)) if !self.values => {
                // SAFETY: it is Done, and stays until the claim ends. `run` lends it for no longer.
                Some(unsafe { published_bytes(board, slot, status) })
            }
            Some((_, status)) if self.site.pipeline.graph().stages()[status.stage()].unshared => {
                None
            }
            // SAFETY: likewise.
            Some((slot, status)) => Some(unsafe {
                self.site
                    .published(slot, Extent { start: board.extent(slot), len: status.length() })
            }),
        };
    }
}

/// # Safety
/// As for [`Site::published`].
#[inline(always)]
unsafe fn published_bytes(board: &Board<Mapping>, slot: SlotId, status: Status) -> Payload<'_> {
    let start = board.extent(slot);
    // SAFETY: nobody writes the extent of a Done task.
    Payload::Bytes(unsafe { board.memory().bytes(start..start + status.length()) })
}

impl Site {
    pub(crate) fn new(pipeline: Pipeline, setup: Setup, board: Board<Mapping>) -> Self {
        let has_values = pipeline.graph().stages().iter().any(|stage| stage.kind == Kind::Value);
        let cells = if has_values { setup.slots } else { 0 };
        let values = Values((0..cells).map(|_| UnsafeCell::new(None)).collect());
        Self { pipeline, board, setup, values, worlds: Worlds::default() }
    }

    /// For a worker that is starting.
    pub fn claimer(&self, id: WorkerId) -> chunkboard_board::Claimer<'_, Mapping, Inputs<'_>> {
        let most = self.pipeline.graph().stages().iter().map(|stage| stage.input_count).max();
        let payloads = vec![None; most.unwrap_or(0)].into();
        self.board.claimer(id, Inputs { site: self, values: !self.values.0.is_empty(), payloads })
    }

    /// Lends a claim's task and output to `run`, and keeps any value that it leaves.
    #[inline]
    pub(crate) fn run<R>(
        &self,
        claim: &Claim<'_, '_>,
        (executor, scratch): (&dyn Executor, &Scratch),
        run: impl FnOnce(&Job<'_>, &mut Output<'_>) -> R,
    ) -> R {
        let (slot, status) = (claim.slot(), claim.status());
        let (stage, task) = (StageId::new(status.stage()), self.board.task(slot));
        let job = Job {
            stage,
            seed: task.seed,
            context: self.context(task.context),
            pos: ChunkPos::xyz(task.position[0], task.position[1], task.position[2]),
            inputs: &claim.inputs().payloads[..self.pipeline.graph()[stage].input_count],
            executor,
            scratch,
        };
        // SAFETY: the claim makes this worker the extent's only user.
        let bytes = unsafe { self.board.memory().bytes_mut(self.room(task.extent, stage.index())) };
        // SAFETY: and the cell's.
        let value = (status.progress() > 0).then(|| unsafe { self.take_value(slot) }).flatten();
        let mut output = Output { bytes, len: status.length(), value, steps: status.progress() };
        let result = run(&job, &mut output);
        if let Some(value) = output.value {
            // SAFETY: the claim makes this worker the cell's only user.
            unsafe { *self.values.0[slot.index()].get() = Some(value) };
        }
        result
    }

    /// Does a claim's chore, and returns the length of its output.
    #[cold]
    pub(crate) fn run_chore(
        &self,
        claim: &Claim<'_, '_>,
        (executor, scratch): (&dyn Executor, &Scratch),
        (chore, source): (Chore, usize),
    ) -> Result<usize, StageError> {
        let (slot, stage) = (claim.slot(), StageId::new(claim.status().stage()));
        let task = self.board.task(slot);
        let [x, y, z] = task.position;
        let (pos, context) = (ChunkPos::xyz(x, y, z), self.context(task.context));
        let job = Job { stage, seed: task.seed, context, pos, inputs: &[], executor, scratch };
        let source = SlotId::new(source);
        let extent =
            Extent { start: self.board.extent(source), len: self.board.status(source).length() };
        // SAFETY: the keeper admits a chore only on a Done task, and keeps that until the claim ends.
        let source = unsafe { self.published(source, extent) };
        let room = match chore {
            Chore::Pack => {
                task.extent..task.extent + self.setup.packed_stride(&self.pipeline.graph()[stage])
            }
            Chore::Unpack => self.room(task.extent, stage.index()),
        };
        // SAFETY: the claim makes this worker the extent's only user.
        let bytes = unsafe { self.board.memory().bytes_mut(room) };
        if chore == Chore::Pack {
            // However small it is, it keeps a whole extent's addresses.
            let size = extent.len.max(Setup::extent_stride(&self.pipeline.graph()[stage]) / 5);
            return self.pipeline.pack(&job, source, size, bytes);
        }
        let mut output = Output { bytes, len: 0, value: None, steps: 0 };
        self.pipeline.unpack(&job, source.bytes().unwrap_or_default(), &mut output)?;
        if let Some(value) = output.value {
            // SAFETY: the claim makes this worker the cell's only user.
            unsafe { *self.values.0[slot.index()].get() = Some(value) };
        }
        Ok(output.len)
    }

    /// Moves out the first input of a claim, if its stage consumes that.
    pub(crate) fn consume(&self, claim: &Claim<'_, '_>) -> Option<SharedValue> {
        let first = self.pipeline.graph().stages()[claim.status().stage()].inputs.first();
        first.filter(|it| it.access == Access::Consumed)?;
        // SAFETY: the keeper gives a consumed task to this one alone, which has no payload for it.
        unsafe { self.take_value(self.board.input(claim.slot(), 0)?) }
    }

    #[inline]
    fn room(&self, start: usize, stage: usize) -> Range<usize> {
        let stage = &self.pipeline.graph().stages()[stage];
        start..start + if stage.kind == Kind::Value { 0 } else { stage.max_len }
    }

    /// The output in `slot`: its value if it has one, or else the bytes of `extent`.
    ///
    /// # Safety
    /// Its task must be Done, and must not be evicted while the payload lives.
    #[inline]
    pub unsafe fn published(&self, slot: SlotId, extent: Extent) -> Payload<'_> {
        if let Some(cell) = self.values.0.get(slot.index())
            // SAFETY: nobody writes the cell of a Done task.
            && let Some(value) = unsafe { &*cell.get() }
        {
            return Payload::Value(&**value);
        }
        // SAFETY: the caller's promise.
        Payload::Bytes(unsafe {
            self.board.memory().bytes(extent.start..extent.start + extent.len)
        })
    }

    /// A share in the value of a slot, if it has one.
    ///
    /// # Safety
    /// As for [`published`](Self::published), during the call.
    pub unsafe fn share_value(&self, slot: SlotId) -> Option<SharedValue> {
        // SAFETY: nobody writes the cell of a Done task.
        self.values.0.get(slot.index()).and_then(|cell| unsafe { &*cell.get() }.clone())
    }

    /// Writes the output of a reserved task, whose extent begins at `start`.
    ///
    /// # Safety
    /// The caller must be the keeper, who has reserved `slot` and not yet supplied it.
    pub unsafe fn put(&self, slot: SlotId, stage: usize, start: usize, output: Supplied<'_>) {
        match output {
            Supplied::Bytes(bytes) => {
                // SAFETY: the reservation makes the keeper the extent's only user.
                let room = unsafe { self.board.memory().bytes_mut(self.room(start, stage)) };
                room[..bytes.len()].copy_from_slice(bytes);
            }
            // SAFETY: and the cell's.
            Supplied::Value(value) => unsafe { *self.values.0[slot.index()].get() = Some(value) },
        }
    }

    /// Takes the value out of a slot, if it has one.
    ///
    /// # Safety
    /// Nobody else may be reading or writing the slot's output.
    #[inline]
    pub unsafe fn take_value(&self, slot: SlotId) -> Option<SharedValue> {
        // SAFETY: the caller is the cell's only user.
        self.values.0.get(slot.index()).and_then(|cell| unsafe { &mut *cell.get() }.take())
    }
}
