//! Changing a published output.

use std::fmt;

use crate::exec::Payload;
use crate::{ChunkPos, Stage, StageError, StageOutput, StageRef};

type Rewrite = Box<dyn FnOnce(Payload<'_>) -> Result<StageOutput, StageError> + Send>;

/// What an edit does.
pub enum Change {
    /// Puts this in the output's place.
    Replace(StageOutput),
    /// Makes the new output from the old.
    Rewrite(Rewrite),
}

/// An edit, taken apart.
pub struct EditParts {
    /// The stage.
    pub stage: StageRef,
    /// The chunk.
    pub pos: ChunkPos,
    /// What to do.
    pub change: Change,
    /// The offsets of the readers that must be redone; `None` for all.
    pub affects: Option<Vec<ChunkPos>>,
}

/// A new output for one stage at one position. Whatever depends on it is redone, but for outputs
/// that were themselves edited since the world was opened.
#[must_use = "an edit does nothing until a world is given it"]
pub struct Edit(EditParts);

impl fmt::Debug for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if matches!(self.0.change, Change::Replace(_)) { "replace" } else { "rewrite" };
        write!(f, "Edit({kind} at {})", self.0.pos)
    }
}

impl Edit {
    /// Replaces the output.
    pub fn replace<T: ?Sized + Send + Sync + 'static>(
        stage: Stage<T>,
        pos: impl Into<ChunkPos>,
        output: Box<T>,
    ) -> Self {
        let change = Change::Replace(StageOutput::new(stage, output));
        Self(EditParts { stage: stage.into(), pos: pos.into(), change, affects: None })
    }

    /// Makes the new output from the current one, which is loaded or generated if need be.
    /// `rewrite` runs off the game thread.
    pub fn rewrite<T: ?Sized + Send + Sync + 'static>(
        stage: Stage<T>,
        pos: impl Into<ChunkPos>,
        rewrite: impl FnOnce(&T) -> Result<Box<T>, StageError> + Send + 'static,
    ) -> Self {
        let change = Change::Rewrite(Box::new(move |old| {
            Ok(StageOutput::new(stage, rewrite(stage.view(old).expect("the stage made it"))?))
        }));
        Self(EditParts { stage: stage.into(), pos: pos.into(), change, affects: None })
    }

    /// Promises that, of the tasks that read this output, only those at these offsets from it would
    /// come out differently. The rest are not redone. Its own position always is.
    pub fn affecting<P: Into<ChunkPos>>(mut self, offsets: impl IntoIterator<Item = P>) -> Self {
        self.0.affects =
            Some(offsets.into_iter().map(Into::into).chain([ChunkPos::default()]).collect());
        self
    }

    #[doc(hidden)]
    pub fn into_parts(self) -> EditParts {
        self.0
    }
}
