//! A world's folder.

use std::path::{Path, PathBuf};

use chunkboard_stepper::{Area, ChunkPos};
use chunkboard_voxel::Height;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::lock::{Held, LOCK_FILE, lock, one_at_a_time};
use super::manifest::MANIFEST_FILE;
use super::open_regions::OpenRegions;
use super::region::{file_of, region_of};
use super::version::DIMENSION_FOLDERS;
use super::{
    DRAFT, Dimension, Error, Found, LeftOut, SavedChunk, WorldSpec, compression, decode, level,
};

/// What systems leave in a folder that their users see as empty.
const LITTER: [&str; 7] =
    [".DS_Store", "desktop.ini", "Thumbs.db", "lost+found", ".directory", ".gitkeep", ".keep"];

/// Who else may write a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// Nobody.
    Exclusive,
    /// Others with this access, each in other region files. The game is kept out.
    Shared,
}

/// One dimension of a Java Edition world. It can be shared between threads.
///
/// Limits: 16 MiB for one chunk, packed or unpacked, and 512 levels of nesting.
pub struct AnvilWorld {
    folder: PathBuf,
    dimension: Dimension,
    height: Option<Height>,
    pub(super) regions: OpenRegions,
    /// Held by a writer.
    lock: Option<Held>,
}

impl AnvilWorld {
    /// Opens the overworld of any world of 1.18 or later, to be read. Nothing in it is changed or locked.
    ///
    /// # Errors
    /// If the folder has no `region` folder, or its regions are in another format.
    pub fn open(folder: impl Into<PathBuf>) -> Result<Self, Error> {
        Self::open_dimension(folder, Dimension::Overworld)
    }

    /// The same for any dimension.
    ///
    /// # Errors
    /// Likewise.
    pub fn open_dimension(folder: impl Into<PathBuf>, dimension: Dimension) -> Result<Self, Error> {
        let folder = folder.into();
        let region_folder = dimension.readable_regions(&folder)?;
        let height = WorldSpec::<IgnoredAny>::read_dimension(&folder, dimension)?
            .and_then(|spec| spec.height());
        Ok(Self {
            folder,
            dimension,
            height,
            regions: OpenRegions::new(region_folder, false),
            lock: None,
        })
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
            path.ends_with(LOCK_FILE)
                || LITTER.iter().any(|it| path.ends_with(it))
                || path.extension().is_some_and(|it| it == DRAFT)
        };
        let occupied = std::fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .any(|it| !is_ours(&it.path()));
        let [has_own, has_any] = spec.fits(folder)?;
        // The game may have made this dimension of a world that we began with another.
        let has_regions = || {
            spec.dimension.region_folder(folder).and_then(|it| it.read_dir().ok()?.next()).is_some()
        };
        let is_foreign = has_any && !has_own && has_regions();
        match WorldSpec::read_dimension(folder, spec.dimension)? {
            Some(stored) => spec.must_equal(&stored, folder).map(|()| true),
            None if is_foreign => Err(Error::refused(
                folder,
                format!(
                    "chunkboard did not create this world's {} and will not write into it",
                    spec.dimension
                ),
            )),
            None if occupied && !has_any => Err(Error::refused(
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
        let has_level = || folder.join(level::LEVEL_FILE).exists();
        if !Self::check(&folder, spec)? || !has_level() {
            one_at_a_time(&folder, || {
                if !Self::check(&folder, spec)? {
                    spec.write(&folder)?;
                }
                if has_level() { Ok(()) } else { level::create(&folder, spec, spawn()) }
            })?;
        }
        let moved = Dimension::Overworld.folder(&folder, true);
        let is_moved = spec.game_version.data_version() >= DIMENSION_FOLDERS || moved.is_dir();
        let region_folder = spec.dimension.folder(&folder, is_moved).join("region");
        std::fs::create_dir_all(&region_folder).map_err(Error::io(&region_folder))?;
        spec.dimension.readable_regions(&folder)?;
        Ok(Self {
            folder,
            dimension: spec.dimension,
            height: spec.height(),
            regions: OpenRegions::new(region_folder, access == Access::Shared),
            lock,
        })
    }

    /// The folder of its region files.
    pub fn region_folder(&self) -> &Path {
        &self.regions.folder
    }

    /// Sets the game's world border to the largest square within `area`.
    ///
    /// # Errors
    /// If the world is only open to be read, or its `level.dat` is damaged.
    pub fn set_border(&self, area: Area) -> Result<(), Error> {
        self.lock
            .as_ref()
            .ok_or_else(|| Error::refused(&self.folder, "the world is only open to be read"))?;
        let (min, max) = (area.min(), area.max());
        let side = (max.x - min.x).min(max.z - min.z) + 1;
        let inset =
            (0..side / 2).find(|it| area.contains(min.offset((*it, *it)))).unwrap_or(side / 2);
        let center = [min.x + max.x, min.z + max.z].map(|it| 8.0 * f64::from(it + 1));
        level::set_border(&self.folder, self.dimension, center, 16.0 * f64::from(side - 2 * inset))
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
        self.regions.reading(region_of(pos), |region| Ok(region.load()?.has(pos)))
    }

    /// A chunk; `None` if it is absent, unfinished, or void that the game generated past the edge.
    ///
    /// # Errors
    /// If its region file or the chunk itself is damaged, over a limit, or from before 1.18.
    pub fn read(&self, pos: ChunkPos) -> Result<Option<SavedChunk>, Error> {
        self.read_record(pos)?.map_or(Ok(None), |record| self.decode(pos, &record))
    }

    /// The same, but it says why a chunk is left out, and an old one is no error.
    ///
    /// # Errors
    /// If its region file or the chunk itself is damaged, or over a limit.
    pub fn find(&self, pos: ChunkPos) -> Result<Found, Error> {
        if let Some(record) = self.read_record(pos)? {
            return self.examine(pos, &record);
        }
        let listed = self
            .regions
            .reading(region_of(pos), |it| Ok(it.has(pos) || it.has_empty_entry(pos)))?;
        Ok(if listed { Found::LeftOut(LeftOut::Empty) } else { Found::Nothing })
    }

    fn examine(&self, pos: ChunkPos, record: &[u8]) -> Result<Found, Error> {
        let found =
            compression::unpack(record).and_then(|nbt| decode::decode(&nbt, pos, self.height));
        found.map_err(|why| self.unreadable(pos, &why))
    }

    pub(super) fn decode(&self, pos: ChunkPos, record: &[u8]) -> Result<Option<SavedChunk>, Error> {
        match self.examine(pos, record)? {
            Found::Chunk(chunk) => Ok(Some(chunk)),
            // It is terrain, and must not be generated over.
            Found::LeftOut(old @ LeftOut::Old) => Err(self.unreadable(pos, &format!("is {old}"))),
            _ => Ok(None),
        }
    }

    /// A chunk as it is stored: a byte for the compression, then the data.
    ///
    /// # Errors
    /// If its region file is damaged.
    pub fn read_record(&self, pos: ChunkPos) -> Result<Option<Vec<u8>>, Error> {
        self.regions.reading(region_of(pos), |region| region.read(pos))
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
        self.regions.writing(region_of(pos), |region| region.write(pos, record))
    }

    /// Makes all that has been written part of the world, on disk.
    ///
    /// # Errors
    /// If the disk is full. The other region files are still committed, every chunk can still be
    /// read, and a later call succeeds only if nothing that was written is missing.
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
