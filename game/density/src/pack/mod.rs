//! Data packs, layered.

mod archive;
pub(crate) mod file;
pub(crate) mod json;
pub(crate) mod library;
mod metadata;
mod report;

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use self::file::{File, REPORT, key, key_of};
use crate::PackError;

/// The files of some data packs for Java Edition 26.2, in memory. Serialized, they can be a
/// pipeline's settings, so that worker processes read nothing from disk.
///
/// Limits: 32 MiB for a file, 256 MiB for a pack's terrain files, 128 levels of nesting in a file and
/// 512 through references, 64 octaves in a noise, and 16,384 operations in a compiled function.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Packs {
    /// By `<namespace>/<kind>/<name>`, the lowest pack's first.
    files: BTreeMap<String, Vec<File>>,
}

impl Packs {
    /// Reads folders, zip files and the game's client or server jar. A later one's files take the
    /// place of an earlier one's, so the game's own comes first.
    ///
    /// # Errors
    /// If one cannot be read, is no data pack, is for another version of the game, or is over a limit.
    pub fn open(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, PackError> {
        let mut packs = Self::default();
        for path in paths {
            let mut files = archive::read(path.as_ref())?;
            for root in metadata::roots(&files)? {
                let under = files.extract_if(.., |name, _| key_of(&root, name).is_some());
                for (name, file) in under {
                    packs
                        .files
                        .entry(key_of(&root, &name).unwrap_or_default())
                        .or_default()
                        .push(file);
                }
            }
        }
        Ok(packs)
    }

    /// Adds the tables that say which climate has which biome. They are not in the game's jar: `path`
    /// is the folder that its `--reports` wrote, one file from there, or a JSON object of such lists
    /// by preset name.
    ///
    /// # Errors
    /// If it is none of these.
    pub fn biome_parameters(mut self, path: impl AsRef<Path>) -> Result<Self, PackError> {
        for (preset, file) in report::read(path.as_ref())? {
            self.files.insert(key(REPORT, &preset), vec![file]);
        }
        Ok(self)
    }
}

impl std::fmt::Debug for Packs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Packs({} files)", self.files.len())
    }
}
