//! A fingerprint of a world.

use std::fmt;

use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128_with_seed};

use crate::{Column, Light, LightKind, LightSection, SectionView};

/// A hash of positions, block states and light. The digest of several chunks is the sum of theirs,
/// so it does not depend on their order. It does not change between releases.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Digest([u8; 16]);

impl Digest {
    /// The digest of the chunk at `[x, z]`.
    pub fn of([x, z]: [i32; 2], column: &Column, light: &Light) -> Self {
        let height = column.height();
        let mut digest =
            Self::default().and(bytemuck::bytes_of(&[x, z, height.min_y(), height.max_y()]));
        for index in 0..height.sections() {
            let blocks = match column.section(index) {
                SectionView::Uniform(block) => block.id().into(),
                SectionView::Mixed(blocks) => xxh3_64_with_seed(bytemuck::bytes_of(blocks), 0),
            };
            let [sky, block] = LightKind::ALL.map(|kind| match light.section(kind, index) {
                LightSection::Uniform(level) => level.into(),
                LightSection::Mixed(levels) => xxh3_64_with_seed(levels, 0),
            });
            digest = digest.and(bytemuck::bytes_of(&[blocks, sky, block]));
        }
        digest
    }

    /// One chunk's digest with more bytes hashed into it.
    pub fn and(self, bytes: &[u8]) -> Self {
        let state = u128::from_le_bytes(self.0);
        Self((xxh3_128_with_seed(bytes, state as u64) ^ state >> 64).to_le_bytes())
    }
}

impl std::ops::AddAssign for Digest {
    fn add_assign(&mut self, other: Self) {
        self.0 =
            u128::from_le_bytes(self.0).wrapping_add(u128::from_le_bytes(other.0)).to_le_bytes();
    }
}

impl std::iter::Sum for Digest {
    fn sum<I: Iterator<Item = Self>>(digests: I) -> Self {
        let mut sum = Self::default();
        digests.for_each(|digest| sum += digest);
        sum
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_le_bytes(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
