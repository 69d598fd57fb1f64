//! Java's generators of random numbers. Worlds depend on every value, so none ever changes.
//!
//! This is a crate of its own so that the executor, which seeds features with them, does not depend
//! on the reader of data packs. Not part of chunkboard's stable API.
//!
//! ```
//! use chunkboard_random::{Bits, Lcg};
//!
//! assert_eq!(Lcg::new(42).next_u32() as i32, -1170105035); // new Random(42).nextInt()
//! ```

/// A source of random bits, and the draws that `java.util.Random` documents on top of one.
pub trait Bits {
    /// Java's `next(32)`. Shorter draws are its top bits.
    fn next_u32(&mut self) -> u32;

    /// Java's `nextInt(bound)`, for a positive bound.
    #[inline(always)]
    fn below(&mut self, bound: i32) -> i32 {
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

    /// Java's `nextLong()`.
    #[inline(always)]
    fn long(&mut self) -> i64 {
        let high = i64::from(self.next_u32() as i32);
        (high << 32).wrapping_add(i64::from(self.next_u32() as i32))
    }

    /// Java's `nextFloat()`.
    #[inline(always)]
    fn float(&mut self) -> f32 {
        (self.next_u32() >> 8) as f32 / (1 << 24) as f32
    }

    /// Java's `nextDouble()`.
    #[inline(always)]
    fn double(&mut self) -> f64 {
        let high = u64::from(self.next_u32() >> 6) << 27;
        (high | u64::from(self.next_u32() >> 5)) as f64 / (1u64 << 53) as f64
    }

    /// Java's `nextBoolean()`.
    #[inline(always)]
    fn flag(&mut self) -> bool {
        self.next_u32() >> 31 == 1
    }
}

/// The linear congruential generator of `java.util.Random`, with its state.
#[derive(Clone, Debug)]
pub struct Lcg(pub u64);

impl Lcg {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;

    /// Java's `new Random(seed)`.
    #[inline(always)]
    pub fn new(seed: i64) -> Self {
        Self(seed as u64 ^ Self::MULTIPLIER)
    }
}

impl Bits for Lcg {
    #[inline(always)]
    fn next_u32(&mut self) -> u32 {
        // Its state has 48 bits; those above never reach them.
        self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(11);
        (self.0 >> 16) as u32
    }
}

/// xoroshiro128++, with its state.
#[derive(Clone, Debug)]
pub struct Xoroshiro(pub [u64; 2]);

impl Xoroshiro {
    /// Stretches a seed to 128 bits, as the game does.
    pub fn new(seed: i64) -> Self {
        let low = seed as u64 ^ 0x6a09_e667_f3bc_c909;
        Self([low, low.wrapping_add(0x9e37_79b9_7f4a_7c15)].map(mix))
    }

    /// One whole output.
    #[inline(always)]
    pub fn next_u64(&mut self) -> u64 {
        let [low, high] = self.0;
        let both = low ^ high;
        self.0 = [low.rotate_left(49) ^ both ^ (both << 21), both.rotate_left(28)];
        low.wrapping_add(high).rotate_left(17).wrapping_add(low)
    }
}

impl Bits for Xoroshiro {
    #[inline(always)]
    fn next_u32(&mut self) -> u32 {
        (self.next_u64() >> 32) as u32
    }
}

/// SplitMix64's finaliser (Stafford's variant 13).
fn mix(mut word: u64) -> u64 {
    word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}

/// Java's `String.hashCode`, from which the game makes seeds of text.
pub fn hash_code(text: &str) -> i32 {
    text.encode_utf16().fold(0, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
}
