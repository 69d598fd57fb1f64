//! One region file: 32×32 chunks in 4 KiB sectors, after a table of where each lies.
//!
//! A chunk is only ever written to sectors that the table on disk does not name. The table is
//! rewritten once those have reached the disk, so a crash at any moment leaves every chunk that
//! it names whole.
//!
//! The file is open only during a call. However many worlds a process has, it therefore has no more
//! region files open than threads that are reading or writing, and none waits for another's turn.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use chunkboard_stepper::ChunkPos;

use super::compression::MAX_CHUNK;
use super::lock::Held;
use super::{Error, write_whole};

const SECTOR: usize = 4096;
/// In a record's first byte: the data is in a file of its own.
const EXTERNAL: u8 = 128;
/// Writes are gathered up to this size.
const GATHER: usize = 256 << 10;

/// The region of a chunk.
pub(super) fn region_of(pos: ChunkPos) -> [i32; 2] {
    [pos.x >> 5, pos.z >> 5]
}

/// A chunk's place in its region's table.
pub(super) fn place(pos: ChunkPos) -> usize {
    (pos.x & 31 | (pos.z & 31) << 5) as usize
}

pub(super) fn file_of(folder: &Path, [x, z]: [i32; 2]) -> PathBuf {
    folder.join(format!("r.{x}.{z}.mca"))
}

/// Locations, then times, big-endian.
type Table = Box<[[[u8; 4]; 1024]; 2]>;
/// A file's length and the time of its last change.
type Stamp = (u64, Option<SystemTime>);

fn stamp(file: &File) -> io::Result<Stamp> {
    file.metadata().map(|it| (it.len(), it.modified().ok()))
}

fn write_at(mut file: &File, sector: usize, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start((sector * SECTOR) as u64))?;
    file.write_all(bytes)
}

pub(super) struct Region {
    path: PathBuf,
    /// Whether other processes may be writing the world's other regions.
    is_shared: bool,
    table: Table,
    /// Of the file that the table was read from.
    stamp: Option<Stamp>,
    /// By sector, whether the table here or the one on disk names it.
    used: Vec<bool>,
    /// The entries that point past the file's end or into another chunk. Only a reader goes on then.
    broken: Vec<usize>,
    changes: Option<Changes>,
}

/// What has been written and not committed.
struct Changes {
    /// The latest table whose chunks are all known to be on the disk.
    synced: Table,
    /// Sectors from `gathered_at` on that are yet to be written.
    gathered: Vec<u8>,
    gathered_at: usize,
    /// The entries whose chunks a failed sync may have dropped, until they are written again.
    lost: BTreeSet<usize>,
    _lock: Option<Held>,
}

impl Region {
    /// Nothing is read yet.
    pub fn new(path: PathBuf, is_shared: bool) -> Self {
        let table = bytemuck::zeroed_box();
        Self {
            path,
            is_shared,
            table,
            stamp: None,
            used: Vec::new(),
            broken: Vec::new(),
            changes: None,
        }
    }

    pub fn has_changes(&self) -> bool {
        self.changes.is_some()
    }

    /// Opens the file if it exists, and reads its table if another has changed it.
    fn open_to_read(&mut self) -> Result<Option<File>, Error> {
        let file = match File::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !self.has_changes() => {
                *self = Self::new(self.path.clone(), self.is_shared);
                return Ok(None);
            }
            file => file.map_err(Error::io(&self.path))?,
        };
        if !self.has_changes() && self.stamp != Some(stamp(&file).map_err(Error::io(&self.path))?) {
            self.read_table(&file)?;
        }
        Ok(Some(file))
    }

    fn open_to_write(&self) -> Result<File, Error> {
        let is_new = !self.has_changes();
        let file = File::options().read(true).write(true).create(is_new).open(&self.path);
        file.map_err(Error::io(&self.path))
    }

    /// Makes sure that it has a table, if the file exists.
    pub fn load(&mut self) -> Result<&Self, Error> {
        if self.stamp.is_none() {
            self.open_to_read()?;
        }
        Ok(self)
    }

    fn read_table(&mut self, mut file: &File) -> Result<(), Error> {
        let stamp @ (len, _) = stamp(file).map_err(Error::io(&self.path))?;
        let mut table: Table = bytemuck::zeroed_box();
        match len {
            0 => {}
            1..8192 => {
                let why =
                    format!("the file is damaged: it ends within its table, after {len} bytes");
                return Err(Error::Unreadable { path: self.path.clone(), why });
            }
            _ => file
                .read_exact(bytemuck::bytes_of_mut(&mut *table))
                .map_err(Error::io(&self.path))?,
        }
        (self.table, self.stamp) = (table, Some(stamp));
        self.map_sectors(len);
        Ok(())
    }

    /// Creates the file if need be, and starts from the table that it has now.
    fn begin(&mut self) -> Result<Changes, Error> {
        let file = self.open_to_write()?;
        let is_locked = self.is_shared && cfg!(unix);
        if is_locked && matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(Error::refused(&self.path, "another process is writing this region"));
        }
        self.read_table(&file)?;
        if let Some(&place) = self.broken.first() {
            return Err(self.broken_entry(place));
        }
        if matches!(self.stamp, Some((0, _))) {
            // The length first: it changes at once, while a write can be cut short.
            let sized = file.set_len(2 * SECTOR as u64);
            sized
                .and_then(|()| write_at(&file, 0, &[0; 2 * SECTOR]))
                .map_err(Error::io(&self.path))?;
        }
        Ok(Changes {
            synced: self.table.clone(),
            gathered: Vec::new(),
            gathered_at: 0,
            lost: BTreeSet::new(),
            _lock: is_locked.then(|| Held::new(file)),
        })
    }

    fn sectors(&self, place: usize) -> std::ops::Range<usize> {
        let location = u32::from_be_bytes(self.table[0][place]) as usize;
        location >> 8..(location >> 8) + (location & 255)
    }

    /// Checks the table, and notes which sectors it names.
    fn map_sectors(&mut self, file_len: u64) {
        self.used = vec![true; 2];
        self.broken.clear();
        for place in 0..1024 {
            let sectors = self.sectors(place);
            if sectors.is_empty() {
                continue;
            }
            // The last chunk may be short of its sectors.
            let inside = ((sectors.start * SECTOR) as u64) < file_len;
            if inside {
                self.used.resize(self.used.len().max(sectors.end), false);
            }
            match inside && !self.used[sectors.clone()].contains(&true) {
                true => self.used[sectors].fill(true),
                false => self.broken.push(place),
            }
        }
    }

    fn broken_entry(&self, place: usize) -> Error {
        let why = format!(
            "the file is damaged: entry {place} of its table points past its end or into another chunk"
        );
        Error::Unreadable { path: self.path.clone(), why }
    }

    /// Whether its entry names a place and no size, which the game skips.
    pub fn has_empty_entry(&self, pos: ChunkPos) -> bool {
        self.table[0][place(pos)] != [0; 4] && !self.has(pos)
    }

    pub fn has(&self, pos: ChunkPos) -> bool {
        !self.sectors(place(pos)).is_empty()
    }

    fn external(&self, pos: ChunkPos) -> PathBuf {
        self.path.with_file_name(format!("c.{}.{}.mcc", pos.x, pos.z))
    }

    /// The sectors of a chunk. It never writes, so that a full disk keeps no chunk from being read.
    fn read_sectors(&mut self, pos: ChunkPos) -> Result<Option<Vec<u8>>, Error> {
        let file = self.open_to_read()?;
        let sectors = self.sectors(place(pos));
        let Some(mut file) = file.filter(|_| !sectors.is_empty()) else { return Ok(None) };
        if self.broken.contains(&place(pos)) {
            return Err(self.broken_entry(place(pos)));
        }
        let len = sectors.len() * SECTOR;
        let gathered = self.changes.as_ref().and_then(|it| {
            it.gathered.get(sectors.start.checked_sub(it.gathered_at)? * SECTOR..)?.get(..len)
        });
        if let Some(bytes) = gathered {
            return Ok(Some(bytes.into()));
        }
        let mut bytes = Vec::with_capacity(len);
        file.seek(SeekFrom::Start((sectors.start * SECTOR) as u64))
            .and_then(|_| file.take(len as u64).read_to_end(&mut bytes))
            .map_err(Error::io(&self.path))?;
        Ok(Some(bytes))
    }

    /// A chunk's record: a byte for the compression, then the data.
    pub fn read(&mut self, pos: ChunkPos) -> Result<Option<Vec<u8>>, Error> {
        let Some(bytes) = self.read_sectors(pos)? else { return Ok(None) };
        let unreadable =
            |why| Error::Unreadable { path: self.path.clone(), why: format!("chunk {pos} {why}") };
        let record = bytes
            .split_first_chunk()
            .and_then(|(len, rest)| rest.get(..u32::from_be_bytes(*len) as usize));
        match record {
            // The game skips that too.
            Some([]) => Ok(None),
            None => Err(unreadable("is damaged: its length does not fit its sectors")),
            Some([kind, ..]) if kind & EXTERNAL != 0 => {
                let (path, mut record) = (self.external(pos), vec![kind & !EXTERNAL]);
                File::open(&path)
                    .and_then(|it| it.take(MAX_CHUNK as u64).read_to_end(&mut record))
                    .map_err(Error::io(&path))?;
                if record.len() > MAX_CHUNK {
                    Err(unreadable("is over the limit of 16 MiB"))
                } else {
                    Ok(Some(record))
                }
            }
            Some(record) => Ok(Some(record.into())),
        }
    }

    /// Stores a record, which counts once it is [committed](Self::commit).
    pub fn write(&mut self, pos: ChunkPos, record: &[u8]) -> Result<(), Error> {
        if !self.has_changes() {
            self.changes = Some(self.begin()?);
        }
        let count = (4 + record.len()).div_ceil(SECTOR);
        if count > 255 {
            write_whole(&self.external(pos), &record[1..])?;
            return self.write(pos, &[record[0] | EXTERNAL]);
        }
        let changes = self.changes.as_ref().expect("it has begun");
        // While a run of writes lasts, there is no gap before its end that they have not tried.
        let from = changes.gathered_at.min(self.used.len());
        let gap = self.used[from..].windows(count).position(|it| !it.contains(&true));
        let start = gap.map_or(self.used.len(), |it| from + it);
        let gathered = changes.gathered.len();
        if gathered >= GATHER || gathered > 0 && start != changes.gathered_at + gathered / SECTOR {
            self.flush()?;
        }
        let changes = self.changes.as_mut().expect("it has begun");
        if changes.gathered.is_empty() {
            changes.gathered_at = start;
        }
        changes.gathered.extend((record.len() as u32).to_be_bytes());
        changes.gathered.extend(record);
        changes.gathered.resize(changes.gathered.len().next_multiple_of(SECTOR), 0);
        changes.lost.remove(&place(pos));
        self.used.resize(self.used.len().max(start + count), false);
        self.used[start..start + count].fill(true);
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        self.table[0][place(pos)] = ((start << 8 | count) as u32).to_be_bytes();
        self.table[1][place(pos)] = (now.as_secs() as u32).to_be_bytes();
        Ok(())
    }

    /// Writes what has been gathered. After an error that is still here, to be read or written again.
    fn flush(&mut self) -> Result<File, Error> {
        let file = self.open_to_write()?;
        if let Some(changes) = &mut self.changes {
            write_at(&file, changes.gathered_at, &changes.gathered)
                .map_err(Error::io(&self.path))?;
            changes.gathered_at += changes.gathered.len() / SECTOR;
            changes.gathered.clear();
        }
        Ok(file)
    }

    /// Makes the writes so far part of the file. After an error nothing is lost that was committed,
    /// and it can be tried again.
    pub fn commit(&mut self) -> Result<(), Error> {
        self.commit_with(File::sync_data)
    }

    fn commit_with(&mut self, sync: impl Fn(&File) -> io::Result<()>) -> Result<(), Error> {
        if !self.has_changes() {
            return Ok(());
        }
        let file = self.flush()?;
        let changes = self.changes.as_mut().expect("it has some");
        if let Err(error) = sync(&file) {
            // The system may have dropped those sectors, and would not say so a second time.
            changes.lost.extend((0..1024).filter(|&it| self.table[0][it] != changes.synced[0][it]));
            self.table.clone_from(&changes.synced);
            return Err(Error::io(&self.path)(error));
        }
        changes.synced.clone_from(&self.table);
        let table = write_at(&file, 0, bytemuck::bytes_of(&*self.table));
        table.and_then(|()| sync(&file)).map_err(Error::io(&self.path))?;
        if !changes.lost.is_empty() {
            let why = format!("the disk has lost {} chunks; write them again", changes.lost.len());
            return Err(Error::io(&self.path)(io::Error::other(why)));
        }
        self.changes = None;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_table_names_a_chunk_whose_sync_has_failed() {
        let (folder, pos) = (tempfile::tempdir().unwrap(), ChunkPos::new(1, 2));
        let open = || Region::new(file_of(folder.path(), [0, 0]), false);
        let mut region = open();
        region.write(pos, b"old").unwrap();
        region.commit().unwrap();
        region.write(pos, b"new").unwrap();
        region.commit_with(|_| Err(io::ErrorKind::StorageFull.into())).unwrap_err();
        assert!(region.commit().unwrap_err().to_string().contains("lost 1 chunks"));
        assert_eq!(
            [region.read(pos), open().read(pos)].map(|it| it.unwrap().unwrap()),
            [b"old"; 2]
        );

        region.write(pos, b"new").unwrap();
        region.commit().unwrap();
        assert_eq!(open().read(pos).unwrap().unwrap(), b"new");
    }
}
