//! A world's folder.

use std::fs::File;
use std::path::{Path, PathBuf};

use chunkboard_stepper::{Area, ChunkPos};
use chunkboard_voxel::Height;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::lock::{LOCK_FILE, lock};
use super::manifest::MANIFEST_FILE;
use super::open_regions::OpenRegions;
use super::region::{file_of, region_of};
use super::{DRAFT, Error, SavedChunk, WorldSpec, compression, decode, level, write_whole};

/// Who else may write a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// Nobody.
    Exclusive,
    /// Others with this access, each in other region files. The game is kept out.
    Shared,
}

/// The overworld of a Java Edition world. It can be shared between threads.
///
/// Limits: 16 MiB for one chunk, packed or unpacked, and 512 levels of nesting.
pub struct AnvilWorld {
    folder: PathBuf,
    height: Option<Height>,
    pub(super) regions: OpenRegions,
    /// Held by a writer.
    lock: Option<File>,
}

impl AnvilWorld {
    /// Opens any world of 1.18 or later, to be read. Nothing in it is changed or locked.
    ///
    /// # Errors
    /// If the folder has no `region` folder.
    pub fn open(folder: impl Into<PathBuf>) -> Result<Self, Error> {
        let folder = folder.into();
        let places = ["region", "dimensions/minecraft/overworld/region"].map(|it| folder.join(it));
        let why = if folder.exists() {
            "this is not a world: it has no region folder"
        } else {
            "there is no such folder"
        };
        let region_folder = places
            .into_iter()
            .find(|it| it.is_dir())
            .ok_or_else(|| Error::refused(&folder, why))?;
        let height = WorldSpec::<IgnoredAny>::read(&folder)?.and_then(|spec| spec.height());
        Ok(Self { folder, height, regions: OpenRegions::new(region_folder), lock: None })
    }

    /// Whether [`create`](Self::create) would refuse, as far as can be told without a lock. Returns
    /// whether the world exists.
    ///
    /// # Errors
    /// If the folder holds anything else, the world was made with another `spec`, or the spec's
    /// height does not fit the game's overworld.
    pub fn check<S: Serialize + DeserializeOwned>(
        folder: impl AsRef<Path>,
        spec: &WorldSpec<S>,
    ) -> Result<bool, Error> {
        let folder = folder.as_ref();
        spec.height().ok_or_else(|| {
            Error::refused(folder, "a saved world must lie within the game's y = -64 to 319")
        })?;
        if folder.exists() && !folder.is_dir() {
            return Err(Error::refused(folder, "this is a file, not a folder"));
        }
        // Listed first: another shard may be creating the world, and it writes the record first.
        let is_ours = |path: &Path| {
            path.ends_with(LOCK_FILE) || path.extension().is_some_and(|it| it == DRAFT)
        };
        let occupied = std::fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .any(|it| !is_ours(&it.path()));
        match WorldSpec::read(folder)? {
            Some(stored) => spec.must_equal(&stored, folder).map(|()| true),
            None if occupied => Err(Error::refused(
                folder,
                format!(
                    "chunkboard did not create this folder (it has no {MANIFEST_FILE}) and will not write into it; name a new or empty one"
                ),
            )),
            None => Ok(false),
        }
    }

    /// Creates a world, or opens one that was created with the same `spec`, and locks it. `spawn` is
    /// called if it has no `level.dat` yet.
    ///
    /// # Errors
    /// As for [`check`](Self::check), and if another process has locked the world.
    pub fn create<S: Serialize + DeserializeOwned>(
        folder: impl Into<PathBuf>,
        spec: &WorldSpec<S>,
        access: Access,
        spawn: impl FnOnce() -> [i32; 3],
    ) -> Result<Self, Error> {
        let folder = folder.into();
        Self::check(&folder, spec)?;
        std::fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
        let lock = Some(lock(&folder, access == Access::Shared)?);
        if !Self::check(&folder, spec)? {
            spec.write(&folder)?;
        }
        let (level, region_folder) = (folder.join("level.dat"), folder.join("region"));
        std::fs::create_dir_all(&region_folder).map_err(Error::io(&region_folder))?;
        if !level.exists() {
            let name = folder.file_name().map_or("world".into(), |it| it.to_string_lossy());
            write_whole(&level, &level::level_dat(&name, spec.game_version, spec.seed, spawn()))?;
        }
        Ok(Self { folder, height: spec.height(), regions: OpenRegions::new(region_folder), lock })
    }

    /// The chunks that each of its region files covers, sorted.
    ///
    /// # Errors
    /// If the folder cannot be listed.
    pub fn regions(&self) -> Result<Vec<Area>, Error> {
        let parse = |name: &str| {
            let (x, z) = name.strip_prefix("r.")?.strip_suffix(".mca")?.split_once('.')?;
            let corner = |text: &str| {
                text.parse::<i32>().ok().filter(|it| it.unsigned_abs() < 1 << 21).map(|it| 32 * it)
            };
            Some((corner(z)?, corner(x)?))
        };
        let files =
            std::fs::read_dir(&self.regions.folder).map_err(Error::io(&self.regions.folder))?;
        let corners: std::collections::BTreeSet<_> =
            files.filter_map(|it| parse(it.ok()?.file_name().to_str()?)).collect();
        Ok(corners.into_iter().map(|(z, x)| Area::between((x, z), (x + 31, z + 31))).collect())
    }

    /// Whether a region file has an entry for the chunk, finished or not.
    ///
    /// # Errors
    /// If that file is damaged.
    pub fn lists(&self, pos: ChunkPos) -> Result<bool, Error> {
        Ok(self.regions.with(region_of(pos), false, |region| Ok(region.has(pos)))? == Some(true))
    }

    /// A chunk; `None` if it is absent, unfinished, or void that the game generated past the edge.
    ///
    /// # Errors
    /// If its region file or the chunk itself is damaged, over a limit, or from before 1.18.
    pub fn read(&self, pos: ChunkPos) -> Result<Option<SavedChunk>, Error> {
        self.read_record(pos)?.map_or(Ok(None), |record| self.decode(pos, &record))
    }

    pub(super) fn decode(&self, pos: ChunkPos, record: &[u8]) -> Result<Option<SavedChunk>, Error> {
        let chunk =
            compression::unpack(record).and_then(|nbt| decode::decode(&nbt, pos, self.height));
        chunk.map_err(|why| self.unreadable(pos, &why))
    }

    /// A chunk as it is stored: a byte for the compression, then the data.
    ///
    /// # Errors
    /// If its region file is damaged.
    pub fn read_record(&self, pos: ChunkPos) -> Result<Option<Vec<u8>>, Error> {
        Ok(self.regions.with(region_of(pos), false, |region| region.read(pos))?.flatten())
    }

    /// Stores a [record](super::Encoder::encode) in place of whatever is there. It is part of the
    /// world after the next [`commit`](Self::commit).
    ///
    /// # Errors
    /// If the world is only open to be read, its region file is damaged, or the disk is full.
    pub fn write(&self, pos: ChunkPos, record: &[u8]) -> Result<(), Error> {
        if self.lock.is_none() || record.is_empty() {
            return Err(Error::refused(
                &self.folder,
                "the world is only open to be read, or the record is empty",
            ));
        }
        self.regions.with(region_of(pos), true, |region| region.write(pos, record)).map(drop)
    }

    /// Makes all that has been written part of the world, on disk.
    ///
    /// # Errors
    /// If the disk is full. The other region files are still committed.
    pub fn commit(&self) -> Result<(), Error> {
        self.regions.commit()
    }

    pub(super) fn unreadable(&self, pos: ChunkPos, why: &str) -> Error {
        Error::Unreadable {
            path: file_of(&self.regions.folder, region_of(pos)),
            why: format!("chunk {pos} {why}"),
        }
    }
}

impl Drop for AnvilWorld {
    /// Call [`commit`](Self::commit) first to hear of an error.
    fn drop(&mut self) {
        let _ = self.commit();
    }
}
