//! Adding chunks to a world that the game may have made, without changing any of the game's.

use std::path::Path;
use std::sync::Arc;

use chunkboard_stepper::ChunkPos;
use chunkboard_voxel::nbt::Value;

use super::compression::unpack;
use super::level::Level;
use super::lock::lock;
use super::rewrite::keep_starts;
use super::standing::Standing;
use super::version::DIMENSION_FOLDERS;
use super::{Access, AnvilWorld, DimensionName, Error};

impl AnvilWorld {
    /// Locks any world, to [add](Self::add) chunks to some of its dimensions. No level file is changed.
    ///
    /// # Errors
    /// If the folder has no `level.dat`, its regions are in another format, or another process, such as
    /// a server, has locked it.
    pub fn adopt(
        folder: &Path,
        dimensions: &[DimensionName],
        access: Access,
    ) -> Result<Vec<Self>, Error> {
        let no_world = || Error::refused(folder, "this is not a world: it has no level.dat");
        let is_moved = Level::read(folder)?.ok_or_else(no_world)?.data_version >= DIMENSION_FOLDERS;
        let held = Arc::new(lock(folder, access == Access::Shared)?);
        let open = |dimension: &DimensionName| {
            let regions = dimension.folder_to_write(folder, is_moved).join("region");
            if regions.is_dir() {
                dimension.readable_regions(folder)?;
            }
            Self::at(folder.into(), dimension.clone(), regions, Some((held.clone(), access)))
        };
        dimensions.iter().map(open).collect()
    }

    /// How far a chunk has come; `None` if it is absent.
    ///
    /// # Errors
    /// If its region file or the chunk itself is damaged, or over a limit.
    pub fn standing(&self, pos: ChunkPos) -> Result<Option<Standing>, Error> {
        self.read_record(pos)?.map(|record| self.standing_of(pos, &record)).transpose()
    }

    fn standing_of(&self, pos: ChunkPos, record: &[u8]) -> Result<Standing, Error> {
        let nbt = unpack(record).map_err(|why| self.unreadable(pos, &why))?;
        let root =
            Value::root(&nbt).map_err(|why| self.unreadable(pos, &format!("is damaged: {why}")))?;
        Ok(Standing::of(root))
    }

    /// [Writes](Self::write) a record where there is no chunk, one with this `stamp`, or one that the game
    /// has only begun. That one's starts are kept.
    ///
    /// # Errors
    /// Likewise, and if any other chunk is there.
    pub fn add(&self, pos: ChunkPos, record: &[u8], stamp: u64) -> Result<(), Error> {
        let folder = self.region_folder();
        if !folder.is_dir() {
            std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
        }
        let Some(old) = (if self.lists(pos)? { self.read_record(pos)? } else { None }) else {
            return self.write(pos, record);
        };
        let standing = self.standing_of(pos, &old)?;
        if standing.is_carved && standing.stamp != Some(stamp) {
            let why = format!("another program has written chunk {pos} meanwhile, and it is kept");
            return Err(Error::refused(folder, why));
        }
        let merged = standing.has_starts.then(|| keep_starts(&old, record)).flatten();
        self.write(pos, merged.as_deref().unwrap_or(record))
    }
}
