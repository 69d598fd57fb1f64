//! The generators that features draw from.
//!
//! The mapping from raw words to ranges and floats is the one that `java.util.Random` documents.
//! It is written here rather than taken from a library, because worlds depend on every value.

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

const LEGACY_MULTIPLIER: u64 = 0x5_DEEC_E66D;
const LEGACY_MASK: u64 = (1 << 48) - 1;

#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant)] // Boxing would allocate once per feature.
enum State {
    ChaCha(ChaCha8Rng),
    Legacy(u64),
    Xoroshiro(u64, u64),
}

/// A seeded generator whose values never change between releases.
#[derive(Clone, Debug)]
pub struct FeatureRng(State);

impl FeatureRng {
    /// A fresh generator.
    pub fn new(kind: RngKind, seed: i64) -> Self {
        let seed = seed as u64;
        Self(match kind {
            RngKind::ChaCha8 => {
                let mut key = [0; 32];
                key[..8].copy_from_slice(&seed.to_le_bytes());
                State::ChaCha(ChaCha8Rng::from_seed(key))
            }
            RngKind::JavaLegacy => State::Legacy((seed ^ LEGACY_MULTIPLIER) & LEGACY_MASK),
            RngKind::JavaXoroshiro => {
                let low = seed ^ 0x6a09_e667_f3bc_c909;
                State::Xoroshiro(mix(low), mix(low.wrapping_add(0x9e37_79b9_7f4a_7c15)))
            }
        })
    }

    /// The next 32 bits: Java's `next(32)`.
    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        match &mut self.0 {
            State::ChaCha(rng) => rng.next_u32(),
            State::Legacy(state) => {
                *state = state.wrapping_mul(LEGACY_MULTIPLIER).wrapping_add(11) & LEGACY_MASK;
                (*state >> 16) as u32
            }
            State::Xoroshiro(low, high) => {
                let output = low.wrapping_add(*high).rotate_left(17).wrapping_add(*low);
                let both = *low ^ *high;
                *low = low.rotate_left(49) ^ both ^ (both << 21);
                *high = both.rotate_left(28);
                (output >> 32) as u32
            }
        }
    }

    /// A value in `0..bound`: Java's `nextInt(bound)`.
    ///
    /// # Panics
    /// If `bound` is not positive.
    #[inline]
    pub fn next_int(&mut self, bound: i32) -> i32 {
        assert!(bound > 0, "next_int needs a positive bound, not {bound}");
        let bound = bound as u32;
        if bound.is_power_of_two() {
            return ((u64::from(bound) * u64::from(self.next_u32() >> 1)) >> 31) as i32;
        }
        loop {
            let bits = self.next_u32() >> 1;
            let value = bits % bound;
            // The last, partial run of `bound` values would favour the low ones.
            if bits - value + (bound - 1) <= i32::MAX as u32 {
                return value as i32;
            }
        }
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
        let high = i64::from(self.next_u32() as i32);
        (high << 32).wrapping_add(i64::from(self.next_u32() as i32))
    }

    /// A value in `0.0..1.0`: Java's `nextFloat()`.
    #[inline]
    pub fn next_float(&mut self) -> f32 {
        (self.next_u32() >> 8) as f32 / (1 << 24) as f32
    }

    /// A value in `0.0..1.0`: Java's `nextDouble()`.
    pub fn next_double(&mut self) -> f64 {
        let high = u64::from(self.next_u32() >> 6) << 27;
        (high + u64::from(self.next_u32() >> 5)) as f64 / (1u64 << 53) as f64
    }

    /// Java's `nextBoolean()`.
    #[inline]
    pub fn next_bool(&mut self) -> bool {
        self.next_u32() >> 31 == 1
    }

    /// True with this probability.
    #[inline]
    pub fn chance(&mut self, probability: f32) -> bool {
        self.next_float() < probability
    }
}

/// SplitMix64's finaliser (Stafford's variant 13).
fn mix(mut word: u64) -> u64 {
    word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}
