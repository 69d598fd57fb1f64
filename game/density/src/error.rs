//! What is wrong with a pack.

use chunkboard_pack::{Error, ErrorKind};

/// Why packs cannot be used: the file, the place within it, the cause, and whether the game would
/// refuse them too.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct PackError(#[from] Error);

impl PackError {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind()
    }
}
