//! Counters outside the board, in a file that every worker maps.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::atomic::AtomicU8;

use memmap2::MmapRaw;

/// Bytes that processes share.
pub struct Counts(MmapRaw);

impl Counts {
    /// Maps `len` bytes of a file, which grows to that.
    pub fn open(path: &Path, len: usize) -> io::Result<Self> {
        let file = File::options().read(true).write(true).open(path)?;
        file.set_len(len as u64)?;
        MmapRaw::map_raw(&file).map(Self)
    }
}

impl std::ops::Deref for Counts {
    type Target = [AtomicU8];

    fn deref(&self) -> &[AtomicU8] {
        // SAFETY: the map outlives the slice, and every process accesses it only through this.
        unsafe { std::slice::from_raw_parts(self.0.as_mut_ptr().cast(), self.0.len()) }
    }
}
