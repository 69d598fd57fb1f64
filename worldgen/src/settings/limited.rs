//! Reading a file that may be too large.

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub(crate) fn read_limited(path: &Path, limit: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    (File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes)))
        .map_err(|error| format!("cannot be read: {error}"))?;
    if bytes.len() as u64 > limit {
        Err(format!("is over the limit of {} MiB", limit >> 20))
    } else {
        Ok(bytes)
    }
}
