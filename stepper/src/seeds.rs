//! World, decoration and feature seeds, derived as Java Edition derives them.

use crate::{ChunkPos, FeatureRng, RngKind, Step};

/// Reads a seed as the game does: a 64-bit integer, or else Java's `String.hashCode` of the text.
///
/// ```
/// assert_eq!(chunkboard_stepper::parse_seed("-7"), -7);
/// assert_eq!(chunkboard_stepper::parse_seed("Glacier"), 1772835215);
/// ```
pub fn parse_seed(text: &str) -> i64 {
    let text = text.trim();
    text.parse().unwrap_or_else(|_| {
        let hash = |hash: i32, unit: u16| hash.wrapping_mul(31).wrapping_add(unit.into());
        text.encode_utf16().fold(0, hash).into()
    })
}

/// A feature's stable number within its step. Its seed depends on this, not on its place in a
/// list, so adding or removing a feature moves no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FeatureIndex(u16);

impl FeatureIndex {
    /// Seeds of consecutive steps lie this far apart, so indices stay below it.
    pub const LIMIT: u16 = 10_000;

    /// `None` from [`LIMIT`](Self::LIMIT) up: such a feature would share a seed with the next step.
    pub const fn new(index: u16) -> Option<Self> {
        if index < Self::LIMIT { Some(Self(index)) } else { None }
    }

    /// The number.
    pub const fn get(self) -> u16 {
        self.0
    }
}

/// The seed from which all of one chunk's features take theirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecorationSeed {
    kind: RngKind,
    seed: i64,
}

impl DecorationSeed {
    /// The decoration seed of the 16×16 column at `pos`.
    pub fn new(kind: RngKind, world_seed: i64, pos: ChunkPos) -> Self {
        let mut rng = FeatureRng::new(kind, world_seed);
        let (a, b) = (rng.next_long() | 1, rng.next_long() | 1);
        let (x, z) = (16 * i64::from(pos.x), 16 * i64::from(pos.z));
        Self { kind, seed: x.wrapping_mul(a).wrapping_add(z.wrapping_mul(b)) ^ world_seed }
    }

    /// The seed itself.
    pub const fn get(self) -> i64 {
        self.seed
    }

    /// `decoration seed + index + 10000 × step`.
    pub const fn feature_seed(self, step: Step, index: FeatureIndex) -> i64 {
        self.seed.wrapping_add(index.0 as i64 + FeatureIndex::LIMIT as i64 * step as i64)
    }

    /// A fresh generator for one feature.
    pub fn feature_rng(self, step: Step, index: FeatureIndex) -> FeatureRng {
        FeatureRng::new(self.kind, self.feature_seed(step, index))
    }
}
