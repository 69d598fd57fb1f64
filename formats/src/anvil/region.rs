//! One region file: 32×32 chunks in 4 KiB sectors, after a table of where each lies.
//!
//! A chunk is only ever written to sectors that the table on disk does not name. The table is
//! rewritten once those have reached the disk, so a crash at any moment leaves every chunk that
//! it names whole.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use chunkboard_stepper::ChunkPos;

use super::compression::MAX_CHUNK;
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

pub(super) struct Region {
    path: PathBuf,
    file: File,
    pub writable: bool,
    /// Locations, then times, big-endian.
    table: Box<[[[u8; 4]; 1024]; 2]>,
    /// By sector, whether the table here or the one on disk names it.
    used: Vec<bool>,
    /// Sectors from `gathered_at` on that are yet to be written.
    gathered: Vec<u8>,
    gathered_at: usize,
    changed: bool,
    /// The entries that point past the file's end or into another chunk. Only a reader goes on then.
    broken: Vec<usize>,
}

impl Region {
    /// `None` if it is only to be read and does not exist.
    pub fn open(path: PathBuf, writable: bool) -> Result<Option<Self>, Error> {
        let mut file = match File::options().read(true).write(writable).create(writable).open(&path)
        {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !writable => return Ok(None),
            file => file.map_err(Error::io(&path))?,
        };
        if writable && cfg!(unix) && matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(Error::refused(&path, "another process is writing this region"));
        }
        let mut table = Box::new([[[0; 4]; 1024]; 2]);
        let len = file.metadata().map_err(Error::io(&path))?.len();
        let prepared = match len {
            // The length first: it changes at once, while a write can be cut short.
            0 if writable => {
                file.set_len(2 * SECTOR as u64).and_then(|()| file.write_all(&[0; 2 * SECTOR]))
            }
            0 => Ok(()),
            1..8192 => {
                return Err(Error::Unreadable {
                    path,
                    why: format!(
                        "the file is damaged: it ends within its table, after {len} bytes"
                    ),
                });
            }
            _ => file.read_exact(bytemuck::bytes_of_mut(&mut *table)),
        };
        prepared.map_err(Error::io(&path))?;
        let mut region = Self {
            path,
            file,
            writable,
            table,
            used: Vec::new(),
            gathered: Vec::new(),
            gathered_at: 0,
            changed: false,
            broken: Vec::new(),
        };
        region.map_sectors(len);
        if let Some(&place) = region.broken.first().filter(|_| writable) {
            return Err(region.broken_entry(place));
        }
        Ok(Some(region))
    }

    fn sectors(&self, place: usize) -> std::ops::Range<usize> {
        let location = u32::from_be_bytes(self.table[0][place]) as usize;
        location >> 8..(location >> 8) + (location & 255)
    }

    /// Checks the table, and notes which sectors it names.
    fn map_sectors(&mut self, file_len: u64) {
        self.used = vec![true; 2];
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

    /// A chunk's record: a byte for the compression, then the data.
    pub fn read(&mut self, pos: ChunkPos) -> Result<Option<Vec<u8>>, Error> {
        let sectors = self.sectors(place(pos));
        if sectors.is_empty() {
            return Ok(None);
        } else if self.broken.contains(&place(pos)) {
            return Err(self.broken_entry(place(pos)));
        }
        self.flush()?;
        let mut bytes = Vec::with_capacity(sectors.len() * SECTOR);
        self.file
            .seek(SeekFrom::Start((sectors.start * SECTOR) as u64))
            .map_err(Error::io(&self.path))?;
        (&self.file)
            .take((sectors.len() * SECTOR) as u64)
            .read_to_end(&mut bytes)
            .map_err(Error::io(&self.path))?;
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
        let count = (4 + record.len()).div_ceil(SECTOR);
        if count > 255 {
            write_whole(&self.external(pos), &record[1..])?;
            return self.write(pos, &[record[0] | EXTERNAL]);
        }
        // While a run of writes lasts, there is no gap before its end that they have not tried.
        let from = if self.changed { self.gathered_at.min(self.used.len()) } else { 0 };
        let gap = self.used[from..].windows(count).position(|it| !it.contains(&true));
        let start = gap.map_or(self.used.len(), |it| from + it);
        if start != self.gathered_at + self.gathered.len() / SECTOR || self.gathered.len() >= GATHER
        {
            self.flush()?;
            self.gathered_at = start;
        }
        self.gathered.extend((record.len() as u32).to_be_bytes());
        self.gathered.extend(record);
        self.gathered.resize(self.gathered.len().next_multiple_of(SECTOR), 0);
        self.used.resize(self.used.len().max(start + count), false);
        self.used[start..start + count].fill(true);
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        self.table[0][place(pos)] = ((start << 8 | count) as u32).to_be_bytes();
        self.table[1][place(pos)] = (now.as_secs() as u32).to_be_bytes();
        self.changed = true;
        Ok(())
    }

    fn write_at(&self, sector: usize, bytes: &[u8]) -> io::Result<()> {
        (&self.file).seek(SeekFrom::Start((sector * SECTOR) as u64))?;
        (&self.file).write_all(bytes)
    }

    fn flush(&mut self) -> Result<(), Error> {
        if !self.gathered.is_empty() {
            self.write_at(self.gathered_at, &self.gathered).map_err(Error::io(&self.path))?;
            self.gathered_at += self.gathered.len() / SECTOR;
            self.gathered.clear();
        }
        Ok(())
    }

    /// Makes the writes so far part of the file. After an error nothing is lost that was committed,
    /// and it can be tried again.
    pub fn commit(&mut self) -> Result<(), Error> {
        if self.changed {
            self.flush()?;
            let table = self
                .file
                .sync_data()
                .and_then(|()| self.write_at(0, bytemuck::bytes_of(&*self.table)));
            table.and_then(|()| self.file.sync_data()).map_err(Error::io(&self.path))?;
            self.changed = false;
            // No table names the replaced chunks' sectors any more.
            self.map_sectors(u64::MAX);
        }
        Ok(())
    }
}
