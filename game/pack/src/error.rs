//! What is wrong with a pack.

use std::fmt::Display;

/// Whose fault an error is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The game would refuse the pack too, or fail as it generates.
    Invalid,
    /// The game, or a mod, may load the pack: it is past one of our limits, or uses what we lack.
    Unsupported,
    /// What was asked for is not there: a path, the game's own pack, a dimension or a preset.
    Input,
}

/// Why packs cannot be used: the file, the place within it, and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}{}", match .kind {
    ErrorKind::Invalid => " (the game would refuse this too)",
    ErrorKind::Unsupported => " (chunkboard does not support this)",
    ErrorKind::Input => "",
})]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// With this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// See [`ErrorKind::Invalid`].
    pub fn invalid(place: impl Display, cause: impl Display) -> Self {
        Self { kind: ErrorKind::Invalid, message: format!("{place}: {cause}") }
    }

    /// See [`ErrorKind::Unsupported`].
    pub fn unsupported(place: impl Display, cause: impl Display) -> Self {
        Self { kind: ErrorKind::Unsupported, message: format!("{place}: {cause}") }
    }

    /// See [`ErrorKind::Input`].
    pub fn input(place: impl Display, cause: impl Display) -> Self {
        Self { kind: ErrorKind::Input, message: format!("{place}: {cause}") }
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The place and the cause, without whose fault it is.
    pub fn message(&self) -> &str {
        &self.message
    }
}
