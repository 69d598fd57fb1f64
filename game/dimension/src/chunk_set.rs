//! Sets of chunks, as a bit for each.

use chunkboard_stepper::{Area, ChunkPos};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// A word for each row of a region.
type Rows = [u32; 32];
const FULL: Rows = [u32::MAX; 32];

/// Some chunks. It takes 128 bytes for each region of 32×32 in which it has any.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Listed", into = "Listed")]
pub struct ChunkSet(FxHashMap<[i32; 2], Rows>);

/// Sorted, and a full region has no rows.
type Listed = Vec<([i32; 2], Option<Rows>)>;

impl From<Listed> for ChunkSet {
    fn from(regions: Listed) -> Self {
        Self(regions.into_iter().map(|(region, rows)| (region, rows.unwrap_or(FULL))).collect())
    }
}

impl From<ChunkSet> for Listed {
    fn from(set: ChunkSet) -> Self {
        let listed = |(region, rows)| (region, Some(rows).filter(|rows| *rows != FULL));
        let mut regions: Self = set.0.into_iter().map(listed).collect();
        regions.sort_unstable();
        regions
    }
}

impl ChunkSet {
    /// Whether it has this one.
    #[inline]
    pub fn contains(&self, pos: ChunkPos) -> bool {
        let rows = self.0.get(&[pos.x >> 5, pos.z >> 5]);
        rows.is_some_and(|rows| rows[pos.z as usize & 31] >> (pos.x & 31) & 1 == 1)
    }

    /// Returns whether it is new.
    #[inline]
    pub fn insert(&mut self, pos: ChunkPos) -> bool {
        let row = &mut self.0.entry([pos.x >> 5, pos.z >> 5]).or_default()[pos.z as usize & 31];
        let before = *row;
        *row |= 1 << (pos.x & 31);
        *row != before
    }

    /// How many it has.
    pub fn count(&self) -> u64 {
        self.0.values().flatten().map(|row| u64::from(row.count_ones())).sum()
    }

    /// Its chunks, in no stated order.
    pub fn positions(&self) -> impl Iterator<Item = ChunkPos> {
        self.0.iter().flat_map(|(&[x, z], rows)| {
            let region = Area::between((32 * x, 32 * z), (32 * x + 31, 32 * z + 31));
            region.positions().filter(|pos| rows[pos.z as usize & 31] >> (pos.x & 31) & 1 == 1)
        })
    }

    /// The rectangle around them, if it has any.
    pub fn bounds(&self) -> Option<Area> {
        let corners = self.positions().map(|pos| [pos, pos]).reduce(|[min, max], [pos, _]| {
            [
                ChunkPos::new(min.x.min(pos.x), min.z.min(pos.z)),
                ChunkPos::new(max.x.max(pos.x), max.z.max(pos.z)),
            ]
        });
        corners.map(|[min, max]| Area::between(min, max))
    }

    /// With every chunk that is at most so many from one of its own, along x and along z.
    #[must_use]
    pub fn grown(&self, rings: u32) -> Self {
        (0..rings).fold(self.clone(), |set, _| set.with_a_ring())
    }

    fn with_a_ring(&self) -> Self {
        let mut grown = Self::default();
        for (&[x, z], rows) in &self.0 {
            for (nth, &row) in (0..).zip(rows).filter(|(_, row)| **row != 0) {
                let parts =
                    [(x - 1, row << 31), (x, row | row << 1 | row >> 1), (x + 1, row >> 31)];
                for (x, bits) in parts.into_iter().filter(|(_, bits)| *bits != 0) {
                    for z in 32 * z + nth - 1..=32 * z + nth + 1 {
                        grown.0.entry([x, z >> 5]).or_default()[z as usize & 31] |= bits;
                    }
                }
            }
        }
        grown
    }

    /// Adds another's.
    pub fn add(&mut self, other: &Self) {
        for (region, others) in &other.0 {
            let rows = self.0.entry(*region).or_default();
            rows.iter_mut().zip(others).for_each(|(row, other)| *row |= other);
        }
    }

    /// Takes another's away.
    pub fn remove(&mut self, other: &Self) {
        self.0.retain(|region, rows| {
            let others = other.0.get(region).unwrap_or(&[0; 32]);
            rows.iter_mut().zip(others).for_each(|(row, other)| *row &= !other);
            *rows != [0; 32]
        });
    }
}

impl Extend<ChunkPos> for ChunkSet {
    fn extend<T: IntoIterator<Item = ChunkPos>>(&mut self, positions: T) {
        positions.into_iter().for_each(|pos| _ = self.insert(pos));
    }
}

impl FromIterator<ChunkPos> for ChunkSet {
    fn from_iter<T: IntoIterator<Item = ChunkPos>>(positions: T) -> Self {
        let mut set = Self::default();
        set.extend(positions);
        set
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growing_adds_just_the_squares_around_its_chunks() {
        let mut rng = fastrand::Rng::with_seed(1);
        let chunks: Vec<_> =
            (0..150).map(|_| ChunkPos::new(rng.i32(-70..70), rng.i32(-70..70))).collect();
        let squares: ChunkSet =
            chunks.iter().flat_map(|pos| Area::square(*pos, 3).positions()).collect();
        let grown = chunks.into_iter().collect::<ChunkSet>().grown(3);
        assert_eq!(grown, squares);
        assert_eq!(ChunkSet::from(Listed::from(grown)), squares);
    }
}
