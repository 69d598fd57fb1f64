//! World, decoration and feature seeds, derived as Java Edition derives them.

use crate::{ChunkPos, FeatureRng, RngKind, Step};

/// Reads a seed as the game does: a 64-bit integer, or else Java's `String.hashCode` of the text.
///
/// ```
/// assert_eq!(chunkboard_stepper::parse_seed("-7"), -7);
/// assert_eq!(chunkboard_stepper::parse_seed("４２"), 42);
/// assert_eq!(chunkboard_stepper::parse_seed("Glacier"), 1772835215);
/// ```
pub fn parse_seed(text: &str) -> i64 {
    let text = text.trim();
    let number = text.chars().map(ascii_digit).collect::<String>().parse();
    number.unwrap_or_else(|_| chunkboard_random::hash_code(text).into())
}

/// Java reads the decimal digits of every script that fits in 16 bits.
fn ascii_digit(letter: char) -> char {
    const ZEROS: [u32; 36] = [
        0x660, 0x6f0, 0x7c0, 0x966, 0x9e6, 0xa66, 0xae6, 0xb66, 0xbe6, 0xc66, 0xce6, 0xd66, 0xde6,
        0xe50, 0xed0, 0xf20, 0x1040, 0x1090, 0x17e0, 0x1810, 0x1946, 0x19d0, 0x1a80, 0x1a90,
        0x1b50, 0x1bb0, 0x1c40, 0x1c50, 0xa620, 0xa8d0, 0xa900, 0xa9d0, 0xa9f0, 0xaa50, 0xabf0,
        0xff10,
    ];
    let digit = |zero: &u32| char::from_digit(u32::from(letter).checked_sub(*zero)?, 10);
    ZEROS.iter().find_map(digit).unwrap_or(letter)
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
