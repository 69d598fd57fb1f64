//! What can be wrong with a pipeline, and with one run of a stage.

use std::fmt;

use crate::ChunkPos;

/// Why a pipeline was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PipelineError {
    /// It has no stage.
    #[error("the pipeline has no stage")]
    Empty,
    /// Two stages have this name.
    #[error("two stages are named \"{0}\"")]
    DuplicateStage(String),
    /// The stages on this path read each other.
    #[error("the pipeline is cyclic: {}", .0.join(" reads "))]
    Cycle(Vec<String>),
    /// A stage's declaration cannot be met.
    #[error("stage \"{stage}\" {problem}")]
    Stage {
        /// The stage's name.
        stage: String,
        /// What is wrong with it.
        problem: String,
    },
}

/// Why a stage gave no output. Any error converts into it with `?`.
///
/// A stage is a pure function, so a task that returns an error is not run again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StageError(Box<str>);

impl StageError {
    /// An error with this message.
    #[cold]
    pub fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string().into())
    }

    /// The message.
    pub fn message(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for StageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

// `StageError` cannot itself be an `Error`: this would then overlap with `From<T> for T`.
impl<E: std::error::Error> From<E> for StageError {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}

/// A task that the [`Evaluator`](crate::Evaluator) could not finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("stage \"{stage}\" failed at {pos}: {message}")]
#[non_exhaustive]
pub struct EvaluateError {
    /// The stage that failed.
    pub stage: String,
    /// Where it failed.
    pub pos: ChunkPos,
    /// Why.
    pub message: String,
}
