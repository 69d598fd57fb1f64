//! What can go wrong.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use chunkboard_stepper::{Area, ChunkPos, PipelineError};

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The pipeline is not valid.
    #[error(transparent)]
    Pipeline(#[from] PipelineError),
    /// A setting or argument is out of its range.
    #[error("{0}")]
    Invalid(String),
    /// The budget cannot hold everything that one chunk depends on.
    #[error(
        "a memory budget of {budget} bytes cannot hold what one chunk of stage \"{stage}\" depends on; \
         it needs at least {needed} bytes ({} MiB)", needed.div_ceil(1 << 20)
    )]
    #[non_exhaustive]
    BudgetTooSmall {
        /// The budget given.
        budget: usize,
        /// The least that would do.
        needed: usize,
        /// The stage with the largest cone.
        stage: String,
    },
    /// A request lies outside the pipeline's limit.
    #[error("chunk position {area} is out of range; requests must lie within {limit}")]
    #[non_exhaustive]
    OutOfRange {
        /// What was asked for.
        area: Area,
        /// What may be.
        limit: Area,
    },
    /// The worker program is not a worker for this pool.
    #[error(
        "the worker program {} was refused: {reason} (a worker program must call \
         chunkboard::worker_main first thing in main, and build the pool's pipeline)", program.display()
    )]
    #[non_exhaustive]
    WorkerRefused {
        /// The program.
        program: PathBuf,
        /// Why.
        reason: String,
    },
    /// The system refused memory, a thread or a file.
    #[error("cannot {action}: {source}")]
    #[non_exhaustive]
    System {
        /// What was tried.
        action: String,
        /// What the system said.
        source: std::io::Error,
    },
    /// A task that the chunk depends on failed.
    #[error(transparent)]
    Failed(#[from] Failure),
    /// Edited chunks could not be saved. They stay dirty.
    #[error("cannot save: {0}")]
    Unsaved(Failure),
    /// A stage tried to wait for a chunk.
    #[error(
        "a stage cannot wait for a chunk, as every worker might; declare the input with reads()"
    )]
    BlockingInStage,
    /// The time ran out. The request goes on.
    #[error("the chunk was not ready in time")]
    TimedOut,
    /// The request cannot start, and nothing that the pool could do would make room.
    #[error(
        "the memory budget is taken up by chunks that are held or not yet drained; \
         drop or drain them, or raise the budget"
    )]
    BudgetHeld,
    /// The world was reset or closed before the chunk was delivered.
    #[error("the world was reset or closed")]
    WorldGone,
    /// The pool was dropped.
    #[error("the pool has stopped")]
    Stopped,
    /// A thread of the pool died, and the pool with it. Edits that were not saved are lost.
    #[error("the pool has broken down: {0}")]
    Broken(String),
    /// A ranking, a destructor or other code of the user's panicked on a thread of the pool, which
    /// went on without it.
    #[error("{0}")]
    Panicked(String),
}

impl Error {
    pub(crate) fn system(action: impl Into<String>) -> impl FnOnce(std::io::Error) -> Self {
        |source| Self::System { action: action.into(), source }
    }
}

/// What ended a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// The stage, a store or an edit returned an error.
    Error,
    /// It panicked, three times; or once, if it had consumed its input.
    Panic,
    /// It crashed its worker process, three times.
    Crash,
    /// It passed its deadline, three times.
    Overrun,
    /// Its worker was killed from outside, a hundred times.
    Killed,
}

/// A task that failed, and with it every chunk that depends on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure(Arc<Details>);

#[derive(Debug, PartialEq, Eq)]
struct Details {
    stage: String,
    pos: ChunkPos,
    cause: Cause,
    message: String,
    is_load: bool,
}

impl Failure {
    pub(crate) fn new(stage: &str, pos: ChunkPos, cause: Cause, message: String) -> Self {
        Self(Arc::new(Details { stage: stage.into(), pos, cause, message, is_load: false }))
    }

    pub(crate) fn of_load(stage: &str, pos: ChunkPos, why: &str) -> Self {
        let message = format!("it could not be loaded: {why}");
        let stage = stage.into();
        Self(Arc::new(Details { stage, pos, cause: Cause::Error, message, is_load: true }))
    }

    /// Whether a store could not load it, so that another try may succeed. A view or an edit makes
    /// that try by itself.
    pub fn is_load(&self) -> bool {
        self.0.is_load
    }

    /// About what it takes in a queue.
    pub(crate) fn size(&self) -> usize {
        2 * size_of::<Details>() + self.0.stage.len() + self.0.message.len()
    }

    /// The name of the stage that failed.
    pub fn stage(&self) -> &str {
        &self.0.stage
    }

    /// Where it failed.
    pub fn pos(&self) -> ChunkPos {
        self.0.pos
    }

    /// How.
    pub fn cause(&self) -> Cause {
        self.0.cause
    }

    /// The error, panic message or signal. A stage's own words are cut to 254 bytes.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stage \"{}\" failed at {}: {}", self.stage(), self.pos(), self.message())
    }
}

impl std::error::Error for Failure {}
