//! Whether a run will fit on the disk.

use std::path::Path;

use chunkboard::{Area, ChunkPos};
use indicatif::{HumanBytes, HumanCount};

use crate::BadInput;

/// A chunk takes a whole number of these, and at least one.
pub const SECTOR: u64 = 4096;

/// The mean bytes that an area's chunks take, from samples that depend on the area alone. `record`
/// gives the length of one chunk's.
pub fn bytes_each(
    area: Area,
    chunks: u64,
    mut record: impl FnMut(ChunkPos) -> anyhow::Result<usize>,
) -> anyhow::Result<u64> {
    let (min, max) = (area.min(), area.max());
    // Steps of these lengths spread evenly over a square, however many are taken.
    let along = |nth: u64, step: f64, from: i32, to: i32| {
        from + ((0.5 + nth as f64 * step).fract() * f64::from(to - from + 1)) as i32
    };
    let places = (0..).map(|nth| {
        ChunkPos::new(
            along(nth, 0.754_877_666, min.x, max.x),
            along(nth, 0.569_840_291, min.z, max.z),
        )
    });
    let (samples, mut sum) = ((area.count() / 1024).clamp(12, 64).min(chunks), 0);
    for pos in places.filter(|&it| area.contains(it)).take(samples as usize) {
        sum += (4 + record(pos)? as u64).next_multiple_of(SECTOR);
    }
    Ok(sum / samples.max(1))
}

/// Returns the free space.
pub fn require(folder: &Path, chunks: u64, needed: u64) -> Result<HumanBytes, BadInput> {
    let nearest = folder.ancestors().find(|it| it.exists()).unwrap_or(Path::new("."));
    let free = HumanBytes(fs4::available_space(nearest).unwrap_or(u64::MAX));
    if needed <= free.0 {
        return Ok(free);
    }
    let (chunks, needed) = (HumanCount(chunks), HumanBytes(needed));
    Err(BadInput(format!(
        "{chunks} chunks need about {needed} of disk space, and only {free} is free; a radius counts chunks of 16 blocks, and --radius-blocks counts blocks"
    )))
}
