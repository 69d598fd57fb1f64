//! Delivered chunks: outputs read in place on the board.
#![allow(unsafe_code)]

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use chunkboard_board::SlotId;
use chunkboard_stepper::exec::{OwnedPayload, Payload};
use chunkboard_stepper::{ChunkPos, Stage, StageId};
use chunkboard_worker::{Extent, Site};

use crate::channel::recipient::Recipient;
use crate::types::ids::{Place, TicketId, WorldId};

/// One stage's output at one position, of any type.
///
/// It counts against the memory budget until it is dropped. It outlives its pool safely.
pub struct AnyChunk {
    pub(crate) recipient: Arc<Recipient>,
    slot: SlotId,
    /// From the keeper's own memory: a worker could change what the board says.
    extent: Extent,
    stage: StageId,
    pos: ChunkPos,
}

impl AnyChunk {
    /// The keeper hands over one pin on a Done task; dropping this returns it.
    pub(crate) fn new(
        recipient: Arc<Recipient>,
        slot: SlotId,
        extent: Extent,
        place: Place,
    ) -> Self {
        Self { recipient, slot, extent, stage: place.0, pos: place.1 }
    }

    /// Where it is.
    pub fn pos(&self) -> ChunkPos {
        self.pos
    }

    /// The stage that made it.
    pub fn stage(&self) -> StageId {
        self.stage
    }

    /// Its world.
    pub fn world(&self) -> WorldId {
        self.recipient.epoch.world
    }

    /// The request that it answers; `None` if it came into a view.
    pub fn ticket(&self) -> Option<TicketId> {
        self.recipient.ticket
    }

    /// The output, if `stage` made it.
    pub fn get<T: ?Sized>(&self, stage: Stage<T>) -> Option<&T> {
        self.is(stage).then(|| stage.view(self.payload()))?
    }

    /// The output's bytes, unless it is a value.
    pub fn bytes(&self) -> Option<&[u8]> {
        self.payload().bytes()
    }

    /// The same chunk with its type, if `stage` made it.
    ///
    /// # Errors
    /// Gives the chunk back if another stage did.
    pub fn typed<T: ?Sized>(self, stage: Stage<T>) -> Result<Chunk<T>, AnyChunk> {
        if self.is(stage) { Ok(Chunk { chunk: self, stage }) } else { Err(self) }
    }

    fn is<T: ?Sized>(&self, stage: Stage<T>) -> bool {
        stage.id() == self.stage && self.site().pipeline.owns(stage)
    }

    fn site(&self) -> &Site {
        &self.recipient.epoch.lender.site
    }

    /// What its output counts as.
    pub(crate) fn size(&self) -> usize {
        self.extent.len
    }

    /// The output, in a form that needs no room on the board.
    pub(crate) fn to_owned_payload(&self) -> OwnedPayload {
        // SAFETY: as for `payload`.
        match unsafe { self.site().share_value(self.slot) } {
            Some(value) => OwnedPayload::Value(value),
            None => {
                let stage = &self.site().pipeline.graph()[self.stage];
                OwnedPayload::copy_of(self.bytes().unwrap_or_default(), stage)
            }
        }
    }

    pub(crate) fn payload(&self) -> Payload<'_> {
        // SAFETY: the task is Done, and this chunk's pin keeps the keeper from evicting it.
        unsafe { self.site().published(self.slot, self.extent) }
    }
}

impl Drop for AnyChunk {
    fn drop(&mut self) {
        self.recipient.epoch.lender.give_back(self.slot);
    }
}

impl fmt::Debug for AnyChunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stage = self.site().pipeline.stage_name(self.stage);
        write!(f, "Chunk(\"{stage}\" at {})", self.pos)
    }
}

/// An [`AnyChunk`] whose output is known to be a `T`, to which it dereferences.
pub struct Chunk<T: ?Sized> {
    chunk: AnyChunk,
    stage: Stage<T>,
}

impl<T: ?Sized> Chunk<T> {
    /// Where it is.
    pub fn pos(&self) -> ChunkPos {
        self.chunk.pos
    }
}

impl<T: Send + Sync + 'static> Chunk<T> {
    /// The value itself, which no longer counts against the budget.
    ///
    /// # Errors
    /// Gives the chunk back unless its stage is
    /// [`handed_over`](chunkboard_stepper::StageBuilder::handed_over).
    pub fn into_value(self) -> Result<T, Self> {
        let site = self.chunk.site();
        if !site.pipeline.graph()[self.chunk.stage].unshared {
            return Err(self);
        }
        // SAFETY: the keeper gives a task of such a stage to one chunk only, which is given up here.
        let value = unsafe { site.take_value(self.chunk.slot) };
        Ok(value.and_then(|it| Arc::into_inner(it.downcast().ok()?)).expect("nobody else has it"))
    }
}

impl<T: ?Sized> Deref for Chunk<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.stage.view(self.chunk.payload()).expect("the stage made it")
    }
}

impl<T: ?Sized> From<Chunk<T>> for AnyChunk {
    fn from(chunk: Chunk<T>) -> Self {
        chunk.chunk
    }
}

impl<T: ?Sized> fmt::Debug for Chunk<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.chunk.fmt(f)
    }
}
