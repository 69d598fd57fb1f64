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
    needs_mod: bool,
}

/// With this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    fn new(kind: ErrorKind, place: impl Display, cause: impl Display) -> Self {
        Self { kind, message: format!("{place}: {cause}"), needs_mod: false }
    }

    pub(crate) fn for_a_mod(self) -> Self {
        Self { needs_mod: true, ..self }
    }

    /// Whether it is about a name that is not the game's.
    pub fn needs_mod(&self) -> bool {
        self.needs_mod
    }

    /// See [`ErrorKind::Invalid`].
    pub fn invalid(place: impl Display, cause: impl Display) -> Self {
        Self::new(ErrorKind::Invalid, place, cause)
    }

    /// See [`ErrorKind::Unsupported`].
    pub fn unsupported(place: impl Display, cause: impl Display) -> Self {
        Self::new(ErrorKind::Unsupported, place, cause)
    }

    /// See [`ErrorKind::Input`].
    pub fn input(place: impl Display, cause: impl Display) -> Self {
        Self::new(ErrorKind::Input, place, cause)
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
