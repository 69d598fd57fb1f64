//! A world's folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use chunkboard_stepper::{Area, ChunkPos};
use chunkboard_voxel::Height;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::decode::{Reading, Void};
use super::lock::{Held, LOCK_FILE, lock, one_at_a_time};
use super::manifest::MANIFEST_FILE;
use super::notes::Notes;
use super::open_regions::OpenRegions;
use super::region::{file_of, region_of};
use super::rewrite::{Fit, keep_structures};
use super::version::DIMENSION_FOLDERS;
use super::{
    DRAFT, Dimension, DimensionName, Edge, Error, Found, LeftOut, SavedChunk, WorldSpec,
    compression, datapacks, decode, level, upkeep,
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
    dimension: DimensionName,
    pub(super) fit: Fit,
    has_ceiling: bool,
    pub(super) regions: OpenRegions,
    /// Held by a writer.
    lock: Option<Arc<Held>>,
}

impl AnvilWorld {
    /// Opens the overworld of any world of 1.18 or later, to be read. Nothing in it is changed or locked.
    ///
    /// # Errors
    /// If the folder has no `region` folder, or its regions are in another format.
    pub fn open(folder: impl Into<PathBuf>) -> Result<Self, Error> {
        Self::open_dimension(folder, Dimension::Overworld)
    }

    /// The same for any of the game's dimensions. One that Paper has moved to a folder beside the
    /// world's is found there.
    ///
    /// # Errors
    /// Likewise.
    pub fn open_dimension(folder: impl Into<PathBuf>, dimension: Dimension) -> Result<Self, Error> {
        Self::open_named(folder, &dimension.into())
    }

    /// The same for any dimension, a pack's own too.
    ///
    /// # Errors
    /// Likewise.
    pub fn open_named(
        folder: impl Into<PathBuf>,
        dimension: &DimensionName,
    ) -> Result<Self, Error> {
        let folder = folder.into();
        let regions = dimension.readable_regions(&folder)?;
        Self::at(folder, dimension.clone(), regions, None)
    }

    /// What the dimension's record does not say is as in the game's own dimension of that name.
    pub(super) fn at(
        folder: PathBuf,
        dimension: DimensionName,
        regions: PathBuf,
        lock: Option<(Arc<Held>, Access)>,
    ) -> Result<Self, Error> {
        let spec = WorldSpec::<IgnoredAny>::read_dimension(&folder, &dimension)?;
        let notes = Notes::read(&folder, &dimension)?.unwrap_or_default();
        let is_nether = dimension.known() == Some(Dimension::TheNether);
        let is_from_packs = spec.as_ref().is_some_and(|it| it.packs.is_some());
        let height = spec.and_then(|it| it.height());
        let void = match (is_from_packs, notes.had_blending_void) {
            (true, _) => Void::Never,
            (false, true) => Void::OfAnyBiome,
            (false, false) => Void::OfItsBiome,
        };
        let fit = Fit {
            reading: Reading {
                height,
                has_sky: notes.has_sky.unwrap_or(!is_nether),
                void,
                takes_unfinished: false,
            },
            height: height.filter(|_| is_from_packs).unwrap_or(Height::OVERWORLD),
            is_blended: notes.edge == Some(Edge::Blended),
        };
        let is_shared = matches!(lock, Some((_, Access::Shared)));
        Ok(Self {
            folder,
            dimension,
            fit,
            has_ceiling: notes.has_ceiling.unwrap_or(is_nether),
            regions: OpenRegions::new(regions, is_shared),
            lock: lock.map(|(held, _)| held),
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
                || path.ends_with(datapacks::FOLDER)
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
        let is_foreign = has_any && !has_own && spec.dimension.has_regions(folder);
        match WorldSpec::read_dimension(folder, &spec.dimension)? {
            Some(stored) => spec.must_equal(&stored, folder).map(|()| true),
            None if is_foreign => Err(Error::refused(
                folder,
                format!(
                    "chunkboard did not create this world's {} and will not write into it",
                    spec.dimension
                ),
            )),
            None if occupied
                && !has_any
                && DimensionName::main_one(folder) != DimensionName::default() =>
            {
                Err(Error::refused(
                    folder,
                    "chunkboard did not create this folder and will not write into it; if a server has split it off a world, name that world's folder",
                ))
            }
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
    /// called for an overworld that has no spawn yet.
    ///
    /// A world of an earlier release is mended first: its level files, and the heightmaps of its
    /// dimensions from packs. No block changes, and a process that is killed meanwhile loses nothing.
    ///
    /// # Errors
    /// As for [`check`](Self::check), and if another process has locked the world.
    pub fn create<S: Serialize + DeserializeOwned>(
        folder: impl Into<PathBuf>,
        spec: &WorldSpec<S>,
        access: Access,
        spawn: impl FnOnce() -> [i32; 3],
    ) -> Result<Self, Error> {
        Self::try_create(folder, spec, access, || Ok(spawn()))
    }

    /// The same with a `spawn` that may fail.
    ///
    /// # Errors
    /// Likewise, and that of `spawn`.
    pub fn try_create<S: Serialize + DeserializeOwned, E: From<Error>>(
        folder: impl Into<PathBuf>,
        spec: &WorldSpec<S>,
        access: Access,
        spawn: impl FnOnce() -> Result<[i32; 3], E>,
    ) -> Result<Self, E> {
        let folder = folder.into();
        Self::check(&folder, spec)?;
        std::fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
        let held = lock(&folder, access == Access::Shared)?;
        if !Self::check(&folder, spec)? || upkeep::is_due(&folder, spec)? {
            one_at_a_time(&folder, || {
                Self::check(&folder, spec)?;
                upkeep::refuse_harm(&folder, spec, access)?;
                upkeep::run(&folder, spec, spawn)
            })?;
        }
        let moved = DimensionName::default().folder(&folder, true).is_dir()
            || spec.dimension.folder(&folder, true).is_dir();
        let is_moved = spec.game_version.data_version() >= DIMENSION_FOLDERS
            || moved && spec.dimension.known().is_some();
        let regions = spec.dimension.folder_to_write(&folder, is_moved).join("region");
        std::fs::create_dir_all(&regions).map_err(Error::io(&regions))?;
        spec.dimension.readable_regions(&folder)?;
        Ok(Self::at(folder, spec.dimension.clone(), regions, Some((held.into(), access)))?)
    }

    /// Whether the dimension has a roof, as the Nether does.
    pub fn has_ceiling(&self) -> bool {
        self.has_ceiling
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
        let (center, size) = Self::border_within(area);
        level::set_border(&self.folder, &self.dimension, center.map(f64::from), size.into())
    }

    /// The x and z of the centre of that square, and its width, in blocks.
    pub fn border_within(area: Area) -> ([i32; 2], i32) {
        let (min, max) = (area.min(), area.max());
        let side = (max.x - min.x).min(max.z - min.z) + 1;
        let inset =
            (0..side / 2).find(|it| area.contains(min.offset((*it, *it)))).unwrap_or(side / 2);
        ([min.x + max.x, min.z + max.z].map(|it| 8 * (it + 1)), 16 * (side - 2 * inset))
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

    /// Like [`read`](Self::read), but also a chunk that is not finished, as far as it has come.
    ///
    /// # Errors
    /// Likewise.
    pub fn read_unfinished(&self, pos: ChunkPos) -> Result<Option<SavedChunk>, Error> {
        let Some(record) = self.read_record(pos)? else { return Ok(None) };
        let reading = Reading { takes_unfinished: true, ..self.fit.reading };
        Ok(match self.examine_as(pos, &record, reading)? {
            Found::Chunk(chunk) => Some(chunk),
            Found::LeftOut(_) | Found::Nothing => None,
        })
    }

    fn examine(&self, pos: ChunkPos, record: &[u8]) -> Result<Found, Error> {
        self.examine_as(pos, record, self.fit.reading)
    }

    fn examine_as(&self, pos: ChunkPos, record: &[u8], reading: Reading) -> Result<Found, Error> {
        let found = compression::unpack(record).and_then(|nbt| decode::decode(&nbt, pos, reading));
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
        self.write_unlocked(pos, record)
    }

    /// For a caller that holds the world's lock by other means.
    pub(super) fn write_unlocked(&self, pos: ChunkPos, record: &[u8]) -> Result<(), Error> {
        self.regions.writing(region_of(pos), |region| region.write(pos, record))
    }

    /// The same, but the starts and references of structures that the game has stored there are kept.
    ///
    /// # Errors
    /// Likewise.
    pub fn write_keeping_structures(&self, pos: ChunkPos, record: &[u8]) -> Result<(), Error> {
        let old = if self.lists(pos)? { self.read_record(pos)? } else { None };
        let merged = old.and_then(|old| keep_structures(&old, record));
        self.write(pos, merged.as_deref().unwrap_or(record))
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
