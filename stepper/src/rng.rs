//! The generators that features draw from.
//!
//! The mapping from raw words to ranges and floats is the one that `java.util.Random` documents.
//! It is our own rather than a library's, because worlds depend on every value.

use chunkboard_random::{Bits, Lcg, Xoroshiro};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

/// Which generator a feature gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RngKind {
    /// ChaCha8, keyed with the seed's 8 little-endian bytes and 24 zeros.
    #[default]
    ChaCha8,
    /// `java.util.Random`, as Java Edition decorates up to 1.17.
    JavaLegacy,
    /// xoroshiro128++, as Java Edition decorates from 1.18.
    JavaXoroshiro,
}

#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant)] // Boxing would allocate once per feature.
enum State {
    ChaCha(ChaCha8Rng),
    Legacy(Lcg),
    Xoroshiro(Xoroshiro),
}

impl Bits for State {
    #[inline]
    fn next_u32(&mut self) -> u32 {
        match self {
            Self::ChaCha(rng) => rng.next_u32(),
            Self::Legacy(rng) => rng.next_u32(),
            Self::Xoroshiro(rng) => rng.next_u32(),
        }
    }
}

/// A seeded generator whose values never change between releases.
#[derive(Clone, Debug)]
pub struct FeatureRng(State);

impl FeatureRng {
    /// A fresh generator.
    pub fn new(kind: RngKind, seed: i64) -> Self {
        Self(match kind {
            RngKind::ChaCha8 => {
                let mut key = [0; 32];
                key[..8].copy_from_slice(&seed.to_le_bytes());
                State::ChaCha(ChaCha8Rng::from_seed(key))
            }
            RngKind::JavaLegacy => State::Legacy(Lcg::new(seed)),
            RngKind::JavaXoroshiro => State::Xoroshiro(Xoroshiro::new(seed)),
        })
    }

    /// The next 32 bits: Java's `next(32)`.
    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        self.0.next_u32()
    }

    /// A value in `0..bound`: Java's `nextInt(bound)`.
    ///
    /// # Panics
    /// If `bound` is not positive.
    #[inline]
    pub fn next_int(&mut self, bound: i32) -> i32 {
        assert!(bound > 0, "next_int needs a positive bound, not {bound}");
        self.0.below(bound)
    }

    /// A value from `low` to `high`, both included.
    ///
    /// # Panics
    /// If `high` is below `low`.
    #[inline]
    pub fn between(&mut self, low: i32, high: i32) -> i32 {
        low + self.next_int(high - low + 1)
    }

    /// Java's `nextLong()`.
    pub fn next_long(&mut self) -> i64 {
        self.0.long()
    }

    /// A value in `0.0..1.0`: Java's `nextFloat()`.
    #[inline]
    pub fn next_float(&mut self) -> f32 {
        self.0.float()
    }

    /// A value in `0.0..1.0`: Java's `nextDouble()`.
    pub fn next_double(&mut self) -> f64 {
        self.0.double()
    }

    /// Java's `nextBoolean()`.
    #[inline]
    pub fn next_bool(&mut self) -> bool {
        self.0.flag()
    }

    /// True with this probability.
    #[inline]
    pub fn chance(&mut self, probability: f32) -> bool {
        self.next_float() < probability
    }
}
