//! A box of positions as bit masks, on which a cone is a dilation.
//!
//! A *line* runs from west to east, and is a whole number of 64-bit words. Lines are numbered by
//! `z`, then `y`. A *cell* is one position's number: 64 times its word's, plus its bit.

use std::ops::RangeInclusive;

use chunkboard_stepper::{Area, ChunkPos, Radius};

use crate::policy::cone::grown;

/// The side of the index's tiles. A frame starts on a tile's edge.
pub const TILE: usize = 8;

#[derive(Clone, Copy, Default)]
pub struct Frame {
    corner: ChunkPos,
    /// Words in a line, and lines in each direction.
    width: usize,
    height: usize,
    depth: usize,
    /// The first and last cell of a line that lie within the pipeline's bounds.
    inside: (usize, usize),
    /// Whether those bounds cut it short.
    pub is_clipped: bool,
}

/// The places of a word's set bits, lowest first.
#[inline]
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = std::num::NonZero::new(word)?.trailing_zeros();
        word &= word - 1;
        Some(bit as usize)
    })
}

impl Frame {
    /// Holds what lies within `margin` of some `chunks`, and within `bounds`.
    pub fn new(chunks: &[ChunkPos], margin: ChunkPos, bounds: &Area) -> Self {
        let corner = |pick: fn(i32, i32) -> i32| {
            let both = |a: ChunkPos, b: &ChunkPos| {
                ChunkPos::xyz(pick(a.x, b.x), pick(a.y, b.y), pick(a.z, b.z))
            };
            chunks.iter().fold(chunks[0], both)
        };
        let area = Area::between(corner(i32::min), corner(i32::max));
        let (whole, low, high) = (grown(area, margin), bounds.min(), bounds.max());
        let [min, max] = [whole.min(), whole.max()].map(|ChunkPos { x, y, z }| {
            ChunkPos::xyz(x.clamp(low.x, high.x), y.clamp(low.y, high.y), z.clamp(low.z, high.z))
        });
        let corner = ChunkPos { x: min.x - min.x.rem_euclid(TILE as i32), ..min };
        let inside = ((min.x - corner.x) as usize, (max.x - corner.x) as usize);
        Self {
            corner,
            width: inside.1 / 64 + 1,
            height: (max.y - min.y) as usize + 1,
            depth: (max.z - min.z) as usize + 1,
            inside,
            is_clipped: (min, max) != (whole.min(), whole.max()),
        }
    }

    /// The words in a mask.
    #[inline]
    pub fn words(&self) -> usize {
        self.width * self.height * self.depth
    }

    /// The cell of a position within it.
    #[inline]
    pub fn cell(&self, pos: ChunkPos) -> usize {
        let corner = self.corner;
        self.step(ChunkPos::xyz(pos.x - corner.x, pos.y - corner.y, pos.z - corner.z)) as usize
    }

    /// How far an offset moves a cell.
    #[inline]
    pub fn step(&self, offset: ChunkPos) -> isize {
        let lines = offset.z as isize * self.height as isize + offset.y as isize;
        lines * 64 * self.width as isize + offset.x as isize
    }

    /// Calls `each` with every word's number and the position of its lowest bit.
    #[inline(always)]
    pub fn for_each_word(&self, mut each: impl FnMut(usize, ChunkPos)) {
        let (ChunkPos { x, y, z }, mut word) = (self.corner, 0);
        for z in z..z + self.depth as i32 {
            for y in y..y + self.height as i32 {
                for x in (0..self.width as i32).map(|word| x + 64 * word) {
                    each(word, ChunkPos::xyz(x, y, z));
                    word += 1;
                }
            }
        }
    }

    /// How far a cell at `pos` is from the lowest of its column, where a flat stage has its own.
    pub fn step_to_floor(&self, pos: ChunkPos) -> isize {
        self.step(ChunkPos::xyz(0, self.corner.y - pos.y, 0))
    }

    /// Adds to `into` every position within `radius` of one in `mask`, or with `flattens` the lowest
    /// of its column.
    pub fn dilate(&self, mask: &[u64], (radius, flattens): (Radius, bool), into: &mut [u64]) {
        let around = |at: usize, radius: u8, len: usize| -> RangeInclusive<usize> {
            at.saturating_sub(radius.into())..=(at + usize::from(radius)).min(len - 1)
        };
        let mut lines = mask.chunks_exact(self.width);
        for z in 0..self.depth {
            for (y, line) in (0..self.height).zip(&mut lines) {
                for word in 0..self.width {
                    let bits = self.widened(line, word, radius.x.into());
                    for z in around(z, radius.z, self.depth).filter(|_| bits != 0) {
                        for y in around(if flattens { 0 } else { y }, radius.y, self.height) {
                            into[(z * self.height + y) * self.width + word] |= bits;
                        }
                    }
                }
            }
        }
    }

    /// One word of a line, after each of its bits has spread `radius` cells east and west.
    #[inline]
    fn widened(&self, line: &[u64], word: usize, radius: usize) -> u64 {
        let at = |word: Option<usize>| word.and_then(|it| line.get(it)).copied().unwrap_or(0);
        let mut bits = line[word];
        for by in 1..=radius {
            let (words, shift) = (by / 64, by as u32 % 64);
            bits |= at(word.checked_sub(words)) << shift | at(Some(word + words)) >> shift;
            if self.width > 1 {
                bits |= at(word.checked_sub(words + 1)).unbounded_shr(64 - shift)
                    | at(Some(word + words + 1)).unbounded_shl(64 - shift);
            }
        }
        let from = |cell: usize| u64::MAX.unbounded_shl(cell.saturating_sub(64 * word) as u32);
        if self.is_clipped { bits & from(self.inside.0) & !from(self.inside.1 + 1) } else { bits }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dilation_is_what_lies_within_the_radius_and_the_bounds() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let radius = Radius { x: rng.u8(..140), y: rng.u8(..2), z: rng.u8(..3) };
            let far = ChunkPos::xyz(radius.x.into(), radius.y.into(), radius.z.into());
            let bounds = Area::between((rng.i32(-200..-9), 0, -1), (rng.i32(90..300), 2, 9));
            let (a, b) =
                (ChunkPos::xyz(rng.i32(-9..9), 0, 0), ChunkPos::xyz(rng.i32(..90).max(9), 1, 1));
            let frame = Frame::new(&[a, b], far, &bounds);
            let mask_of = |positions: &mut dyn Iterator<Item = ChunkPos>| {
                let mut mask = vec![0; frame.words()];
                positions.map(|it| frame.cell(it)).for_each(|it| mask[it / 64] |= 1 << (it % 64));
                mask
            };
            let mut dilated = vec![0; frame.words()];
            frame.dilate(&mask_of(&mut [a, b].into_iter()), (radius, false), &mut dilated);
            let near = [a, b].into_iter().flat_map(|it| grown(it.into(), far).positions());
            assert_eq!(dilated, mask_of(&mut near.filter(|&it| bounds.contains(it))));
        }
    }
}
