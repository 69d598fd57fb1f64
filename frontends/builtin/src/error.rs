//! Every crate's errors as plain data, which any language can carry. No message here names
//! anything of Rust's; a front end adds advice in its own words.

use std::fmt::Display;

use chunkboard::{Cause, ChunkPos, Failure, Impurity};
use chunkboard_formats::anvil;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Code {
    /// An argument, a setting or the pipeline is not valid.
    Invalid,
    /// A position lies outside the world.
    OutOfRange,
    /// The memory budget is too small, or taken up by chunks that are held.
    Budget,
    /// A worker program or a world's folder may not be used.
    Refused,
    /// The system refused memory, a thread or a file, a file is damaged, or the pool has broken down.
    System,
    /// A stage failed.
    Failed,
    /// Edits could not be saved. They stay dirty.
    Unsaved,
    /// The time ran out.
    TimedOut,
    /// The world was closed, or the pool has stopped.
    Closed,
}

/// Why a call failed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    /// Its kind.
    pub code: Code,
    /// What, where, and what to do.
    pub message: String,
    /// The stage that it is about. For a chunk that failed, it is the one whose task did, which may
    /// lie beneath the stage that was asked for.
    pub stage: Option<String>,
    /// The chunk that it is about.
    pub pos: Option<ChunkPos>,
    /// What ended the task, load, edit or save, if one has failed.
    pub cause: Option<Cause>,
}

impl Error {
    /// An error of any kind.
    pub fn new(code: Code, message: impl Display) -> Self {
        Self { code, message: message.to_string(), stage: None, pos: None, cause: None }
    }

    /// A task, load, edit or save that has failed.
    pub fn failure(code: Code, failure: &Failure) -> Self {
        let error = Self::new(code, failure).at(failure.stage(), failure.pos());
        Self { cause: Some(failure.cause()), ..error }
    }

    /// The same error, about one chunk of one stage.
    #[must_use]
    pub fn at(self, stage: &str, pos: ChunkPos) -> Self {
        Self { stage: Some(stage.into()), pos: Some(pos), ..self }
    }

    /// An error in what was asked for.
    pub fn invalid(message: impl Display) -> Self {
        Self::new(Code::Invalid, message)
    }
}

impl From<chunkboard::Error> for Error {
    fn from(error: chunkboard::Error) -> Self {
        use chunkboard::Error::*;
        match &error {
            OutOfRange { area, limit, .. } => {
                let pos = [area.min(), area.max()].into_iter().find(|&pos| !limit.contains(pos));
                Self { pos, ..Self::new(Code::OutOfRange, &error) }
            }
            BudgetTooSmall { stage, .. } => {
                Self { stage: Some(stage.clone()), ..Self::new(Code::Budget, &error) }
            }
            BudgetHeld => Self::new(Code::Budget, error),
            WorkerRefused { program, reason, .. } => Self::new(
                Code::Refused,
                format_args!("the worker program {} was refused: {reason}", program.display()),
            ),
            System { .. } | Broken(_) | Panicked(_) => Self::new(Code::System, error),
            Failed(failure) => Self::failure(Code::Failed, failure),
            Unsaved(failure) => {
                Self { message: error.to_string(), ..Self::failure(Code::Unsaved, failure) }
            }
            BlockingInStage => Self::invalid(
                "a stage cannot wait for a chunk, as every worker might; list the input among its reads",
            ),
            TimedOut => Self::new(Code::TimedOut, error),
            WorldGone | Stopped => Self::new(Code::Closed, error),
            Pipeline(error) => error.clone().into(),
            _ => Self::invalid(error),
        }
    }
}

impl From<Impurity> for Error {
    fn from(impurity: Impurity) -> Self {
        match impurity {
            Impurity::Run(error) => error.into(),
            Impurity::Differs { ref stage, pos, .. }
            | Impurity::DiffersInProcesses { ref stage, pos, .. }
            | Impurity::Unrepeatable { ref stage, pos, .. } => {
                Self::new(Code::Failed, &impurity).at(stage, pos)
            }
            _ => Self::new(Code::Failed, impurity),
        }
    }
}

impl From<anvil::Error> for Error {
    fn from(error: anvil::Error) -> Self {
        let refused = matches!(error, anvil::Error::Refused { .. });
        Self::new(if refused { Code::Refused } else { Code::System }, error)
    }
}

impl From<chunkboard::PipelineError> for Error {
    fn from(error: chunkboard::PipelineError) -> Self {
        use chunkboard::PipelineError::{DuplicateStage, Stage};
        let stage = match &error {
            DuplicateStage(stage) | Stage { stage, .. } => Some(stage.clone()),
            _ => None,
        };
        Self { stage, ..Self::invalid(error) }
    }
}

impl From<chunkboard_worldgen::SettingsError> for Error {
    fn from(error: chunkboard_worldgen::SettingsError) -> Self {
        Self::invalid(error)
    }
}

impl From<chunkboard_voxel::NameError> for Error {
    fn from(error: chunkboard_voxel::NameError) -> Self {
        Self::invalid(error)
    }
}

impl From<chunkboard_density::PackError> for Error {
    fn from(error: chunkboard_density::PackError) -> Self {
        Self::invalid(error)
    }
}
