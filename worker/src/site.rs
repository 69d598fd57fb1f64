//! A pipeline on a board, and the only code that turns offsets into payloads.
//!
//! An output has one writer, the holder of its task's claim, and is read only once its task is
//! Done. The keeper keeps a slot and its extent for as long as anything can read them.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::ops::Range;

use chunkboard_board::{Board, Claim, Mapping, SlotId, State};
use chunkboard_stepper::exec::{Inputs, Kind, Output, Payload, SharedValue};
use chunkboard_stepper::{Pipeline, StageOutput};

use crate::Plan;

/// The outputs of value stages, by slot.
struct Values(Box<[UnsafeCell<Option<SharedValue>>]>);

// SAFETY: a cell is accessed under the same rules as its slot's extent, and values are Send + Sync.
unsafe impl Sync for Values {}

/// Everything that one process's workers and keeper share.
pub struct Site {
    /// The stages.
    pub pipeline: Pipeline,
    /// The board.
    pub board: Board<Mapping>,
    /// What the board was laid out from.
    pub plan: Plan,
    values: Values,
}

/// The inputs of a claimed task.
pub(crate) struct ClaimInputs<'a> {
    site: &'a Site,
    slot: SlotId,
}

impl Inputs for ClaimInputs<'_> {
    #[inline]
    fn get(&self, index: usize) -> Option<Payload<'_>> {
        let input = self.site.board.input(self.slot, index)?;
        // SAFETY: the claim checked that every input is Done, and the keeper keeps them until the
        // claim has ended, which `run` does not let `self` outlive.
        Some(unsafe { self.site.published(input) })
    }

    fn take(&self, index: usize) -> Option<SharedValue> {
        // SAFETY: the keeper gives a consumed task to this one alone, which never reads it in place.
        unsafe { self.site.take_value(self.site.board.input(self.slot, index)?) }
    }
}

impl Site {
    pub(crate) fn new(pipeline: Pipeline, plan: Plan, board: Board<Mapping>) -> Self {
        let has_values = pipeline.graph().stages().iter().any(|stage| stage.kind == Kind::Value);
        let cells = if has_values { plan.slots } else { 0 };
        let values = Values((0..cells).map(|_| UnsafeCell::new(None)).collect());
        Self { pipeline, board, plan, values }
    }

    /// Lends a claim's inputs and output to `run`, and keeps any value that it leaves.
    #[inline]
    pub(crate) fn run<R>(
        &self,
        claim: &Claim<'_, '_, Mapping>,
        run: impl FnOnce(&ClaimInputs<'_>, &mut Output<'_>) -> R,
    ) -> R {
        let (slot, status) = (claim.slot(), claim.status());
        // SAFETY: the claim makes this worker the extent's only user.
        let bytes = unsafe { self.board.memory().bytes_mut(self.room(slot, status.stage())) };
        let mut output = Output { bytes, len: status.length(), value: None };
        let result = run(&ClaimInputs { site: self, slot }, &mut output);
        if let Some(value) = output.value {
            // SAFETY: the claim makes this worker the cell's only user.
            unsafe { *self.values.0[slot.index()].get() = Some(value) };
        }
        result
    }

    #[inline]
    fn room(&self, slot: SlotId, stage: usize) -> Range<usize> {
        let (start, stage) = (self.board.extent(slot), &self.pipeline.graph().stages()[stage]);
        start..start + if stage.kind == Kind::Value { 0 } else { stage.max_len }
    }

    /// The output in `slot`.
    ///
    /// # Safety
    /// Its task must be Done, and must not be evicted while the payload lives.
    #[inline]
    pub unsafe fn published(&self, slot: SlotId) -> Payload<'_> {
        let status = self.board.status(slot);
        debug_assert!(status.is(State::Done));
        if let Some(cell) = self.values.0.get(slot.index())
            // SAFETY: nobody writes the cell of a Done task.
            && let Some(value) = unsafe { &*cell.get() }
        {
            return Payload::Value(&**value);
        }
        let start = self.board.extent(slot);
        // SAFETY: nobody writes the extent of a Done task.
        Payload::Bytes(unsafe { self.board.memory().bytes(start..start + status.length()) })
    }

    /// Writes the output of a reserved task.
    ///
    /// # Safety
    /// The caller must be the keeper, who has reserved `slot` and not yet supplied it.
    pub unsafe fn put(&self, slot: SlotId, stage: usize, output: &StageOutput) {
        match output.payload().bytes() {
            Some(bytes) => {
                // SAFETY: the reservation makes the keeper the extent's only user.
                let room = unsafe { self.board.memory().bytes_mut(self.room(slot, stage)) };
                room[..bytes.len()].copy_from_slice(bytes);
            }
            // SAFETY: and the cell's.
            None => unsafe { *self.values.0[slot.index()].get() = output.value() },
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
