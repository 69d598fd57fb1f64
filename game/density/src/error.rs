//! What is wrong with a pack.

use std::fmt::Display;

/// Why packs cannot be used: the file, the place within it, and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct PackError(String);

pub(crate) type Result<T> = std::result::Result<T, PackError>;

impl PackError {
    pub(crate) fn new(place: impl Display, cause: impl Display) -> Self {
        Self(format!("{place}: {cause}"))
    }
}
