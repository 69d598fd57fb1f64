//! Java Edition worlds on disk.
//!
//! [`AnvilWorld`] reads any world of 1.18 or later, and writes those that it created.
//! [`AnvilStore`] makes one the [`Store`](chunkboard_stepper::Store) of a running world.

mod adopt;
mod compression;
mod datapacks;
mod decode;
mod encode;
mod extras;
mod generators;
mod layout;
mod level;
mod level_file;
mod lock;
mod manifest;
mod notes;
mod open_regions;
#[cfg(test)]
mod real_worlds;
mod region;
mod rewrite;
mod saved_level;
mod standing;
mod store;
mod upkeep;
mod version;
mod world;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::datapacks::{PackLists, PackSetup};
pub use self::decode::{Found, LeftOut, SavedChunk};
pub use self::encode::{Encoder, Target, add_stage, add_stage_for};
pub use self::extras::{Extras, Status};
pub use self::generators::Edge;
pub use self::layout::{Dimension, DimensionName};
pub use self::manifest::{Features, WorldSpec};
pub use self::notes::Remembered;
pub use self::saved_level::{SavedDimension, SavedLevel};
pub use self::standing::Standing;
pub use self::store::AnvilStore;
pub use self::version::GameVersion;
pub use self::world::{Access, AnvilWorld};

/// Why a world could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The folder is not one that this may use, or not with these settings. Nothing was changed.
    #[error("{}: {why}", path.display())]
    #[non_exhaustive]
    Refused {
        /// The world.
        path: PathBuf,
        /// Why.
        why: String,
    },
    /// A file's contents are not what they should be.
    #[error("{}: {why}", path.display())]
    #[non_exhaustive]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// Why.
        why: String,
    },
    /// The system refused, as when the disk is full.
    #[error("{}: {source}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
}

impl Error {
    fn refused(path: &Path, why: impl Into<String>) -> Self {
        Self::Refused { path: path.into(), why: why.into() }
    }

    fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Io { path: path.into(), source }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Writes a file so that it is there in full or not at all.
fn write_whole(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let draft = path.with_extension(format!("{}.{DRAFT}", std::process::id()));
    let written = std::fs::File::create(&draft).and_then(|mut file| {
        io::Write::write_all(&mut file, bytes)?;
        file.sync_data()?;
        std::fs::rename(&draft, path)?;
        // Not every system can sync a folder.
        let _ = path.parent().map(|folder| std::fs::File::open(folder)?.sync_all());
        Ok(())
    });
    written.inspect_err(|_| drop(std::fs::remove_file(&draft))).map_err(Error::io(path))
}

/// The extension of a file that is being written.
const DRAFT: &str = "chunkboard-draft";
