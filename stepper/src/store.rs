//! Outputs that come from, and go to, somewhere other than a stage.

use crate::exec::{Payload, SharedValue};
use crate::pipeline::Erase;
use crate::{ChunkPos, Stage, StageError, StageId, StageRef};

/// Where a world's chunks are kept between runs. No method is called on the game thread.
pub trait Store: Send + Sync + 'static {
    /// Whether [`load`](Self::load) is worth calling. It is asked before each task is admitted, so
    /// answer from an index. If it says yes, nothing beneath that task is generated.
    fn has(&self, stage: StageId, pos: ChunkPos) -> bool;

    /// The stored output. With `None`, it is generated after all.
    ///
    /// # Errors
    /// An error fails the requests for the chunk and for those that depend on it. Views and edits
    /// try again.
    fn load(&self, stage: StageId, pos: ChunkPos) -> Result<Option<StageOutput>, StageError>;

    /// The stage whose outputs [`save`](Self::save) gets, once an edit has changed them; `None` for
    /// a store that is only read. It must be, or depend on, every stage that the store supplies.
    fn saved_stage(&self) -> Option<StageId> {
        None
    }

    /// Stores a batch for good. Afterwards, whatever the store supplies at these positions must be
    /// as new as they are.
    ///
    /// # Errors
    /// An error keeps the whole batch dirty, and it is tried again.
    fn save(&self, chunks: &[Unsaved<'_>]) -> Result<(), StageError> {
        Err(StageError::new(format_args!(
            "this store cannot save the {} chunks given",
            chunks.len()
        )))
    }
}

/// One output to be saved.
#[derive(Clone, Copy)]
pub struct Unsaved<'a> {
    stage: StageId,
    pos: ChunkPos,
    payload: Payload<'a>,
}

impl<'a> Unsaved<'a> {
    #[doc(hidden)]
    pub fn new(stage: StageId, pos: ChunkPos, payload: Payload<'a>) -> Self {
        Self { stage, pos, payload }
    }

    /// Where it is.
    pub fn pos(&self) -> ChunkPos {
        self.pos
    }

    /// The output, if `stage` made it.
    pub fn get<T: ?Sized>(&self, stage: Stage<T>) -> Option<&'a T> {
        stage.view(self.payload).filter(|_| stage.id() == self.stage)
    }
}

trait Plain: Send + Sync {
    fn bytes(&self) -> &[u8];
}

impl<T: ?Sized + Send + Sync> Plain for (Box<T>, fn(&T) -> &[u8]) {
    fn bytes(&self) -> &[u8] {
        self.1(&self.0)
    }
}

enum Contents {
    Plain(Box<dyn Plain>),
    Value(SharedValue),
}

/// An output for one stage that its code did not make.
pub struct StageOutput {
    stage: StageRef,
    contents: Contents,
}

impl StageOutput {
    /// `output`, to stand for an output of `stage`.
    pub fn new<T: ?Sized + Send + Sync + 'static>(stage: Stage<T>, output: Box<T>) -> Self {
        let contents = match stage.erase {
            Erase::Bytes(bytes) => Contents::Plain(Box::new((output, bytes))),
            Erase::Value(share) => Contents::Value(share(output)),
        };
        Self { stage: stage.into(), contents }
    }

    /// A gift that has been taken.
    #[doc(hidden)]
    pub fn taken_gift(stage: StageId) -> Self {
        let contents = Contents::Value(std::sync::Arc::new(crate::gift::AnyGift::long_taken()));
        Self { stage: stage.into(), contents }
    }

    /// Its length, if it can be an output of `stage` in `pipeline`.
    #[doc(hidden)]
    pub fn check(&self, pipeline: &crate::Pipeline, stage: StageId) -> Result<usize, StageError> {
        let most = pipeline.graph()[stage].max_len;
        match self.payload().bytes().map_or(most, <[u8]>::len) {
            _ if pipeline.stage_id(self.stage.clone()) != Some(stage) => {
                Err(StageError::new("the output is of another stage"))
            }
            len if len > most => Err(crate::output::over_declared_size(len, most)),
            len => Ok(len),
        }
    }

    /// The same, but a value is measured, which runs the user's code.
    #[doc(hidden)]
    pub fn measure(&self, pipeline: &crate::Pipeline, stage: StageId) -> Result<usize, StageError> {
        let len = self.check(pipeline, stage)?;
        match &self.contents {
            Contents::Plain(_) => Ok(len),
            Contents::Value(value) => pipeline.measure(stage, &**value),
        }
    }

    /// The same output, with its bytes in `copy`.
    #[doc(hidden)]
    pub fn moved_to<T: AsRef<[u8]> + Send + Sync + 'static>(self, copy: T) -> Self {
        let bytes: fn(&T) -> &[u8] = T::as_ref;
        Self { stage: self.stage, contents: Contents::Plain(Box::new((Box::new(copy), bytes))) }
    }

    #[doc(hidden)]
    pub fn payload(&self) -> Payload<'_> {
        match &self.contents {
            Contents::Plain(plain) => Payload::Bytes(plain.bytes()),
            Contents::Value(value) => Payload::Value(&**value),
        }
    }

    /// Its value, which nobody else then has; or itself, if it is bytes.
    #[doc(hidden)]
    pub fn into_value(self) -> Result<SharedValue, Self> {
        match self.contents {
            Contents::Plain(_) => Err(self),
            Contents::Value(value) => Ok(value),
        }
    }

    #[doc(hidden)]
    pub fn value(&self) -> Option<SharedValue> {
        match &self.contents {
            Contents::Plain(_) => None,
            Contents::Value(value) => Some(value.clone()),
        }
    }
}
