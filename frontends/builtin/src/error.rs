//! Every crate's errors as a code and a message, which any language can carry.

use std::fmt::Display;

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
}

impl Error {
    /// An error of any kind.
    pub fn new(code: Code, message: impl Display) -> Self {
        Self { code, message: message.to_string() }
    }

    /// An error in what was asked for.
    pub fn invalid(message: impl Display) -> Self {
        Self::new(Code::Invalid, message)
    }
}

impl From<chunkboard::Error> for Error {
    fn from(error: chunkboard::Error) -> Self {
        use chunkboard::Error::*;
        let code = match error {
            OutOfRange { .. } => Code::OutOfRange,
            BudgetTooSmall { .. } | BudgetHeld => Code::Budget,
            WorkerRefused { .. } => Code::Refused,
            System { .. } | Broken(_) | Panicked(_) => Code::System,
            Failed(_) => Code::Failed,
            Unsaved(_) => Code::Unsaved,
            TimedOut => Code::TimedOut,
            WorldGone | Stopped => Code::Closed,
            _ => Code::Invalid,
        };
        Self::new(code, error)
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
        Self::invalid(error)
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
