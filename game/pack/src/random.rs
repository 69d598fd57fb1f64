//! The game's uses of Java's generators, and how it derives one from a name or a position.

use chunkboard_random::hash_code;
pub use chunkboard_random::{Bits, Lcg, Xoroshiro};
use md5::{Digest, Md5};

pub use crate::draws::{Draws, weighted};

/// A generator that draws as `java.util.Random` does, whichever its bits are. Carvers, structures and
/// features have one.
#[derive(Clone, Debug)]
pub struct Stream<B> {
    /// Replacing them seeds it again as the game does, which keeps the spare.
    pub bits: B,
    /// What the next [`gaussian`](Self::gaussian) gives without a draw.
    pub spare_gaussian: Option<f64>,
}

/// `java.util.Random` itself.
pub type Legacy = Stream<Lcg>;

impl Legacy {
    /// Java's `new Random(seed)`.
    #[inline(always)]
    pub fn new(seed: i64) -> Self {
        Lcg::new(seed).into()
    }
}

impl<B: Bits> From<B> for Stream<B> {
    #[inline(always)]
    fn from(bits: B) -> Self {
        Self { bits, spare_gaussian: None }
    }
}

impl<B: Bits> Bits for Stream<B> {
    #[inline(always)]
    fn next_u32(&mut self) -> u32 {
        self.bits.next_u32()
    }
}

impl<B: Bits> Stream<B> {
    /// Java's `nextGaussian()`, which makes two at a time.
    pub fn gaussian(&mut self) -> f64 {
        self.spare_gaussian.take().unwrap_or_else(|| {
            loop {
                let (u, v) = (2.0 * self.double() - 1.0, 2.0 * self.double() - 1.0);
                let square = u * u + v * v;
                if square < 1.0 && square != 0.0 {
                    let scale = (-2.0 * libm::log(square) / square).sqrt();
                    self.spare_gaussian = Some(v * scale);
                    break u * scale;
                }
            }
        })
    }
}

/// A generator of terrain. Unlike in a [`Stream`], xoroshiro here makes each draw of one output.
#[derive(Clone, Debug)]
pub enum Random {
    /// Where noise settings have `legacy_random_source`.
    Legacy(Lcg),
    /// Elsewhere.
    Xoroshiro(Xoroshiro),
}

impl Random {
    /// From a world's seed.
    pub fn new(seed: i64, is_legacy: bool) -> Self {
        if is_legacy { Self::Legacy(Lcg::new(seed)) } else { Self::Xoroshiro(Xoroshiro::new(seed)) }
    }

    /// A value in `0..bound`, for a positive bound.
    #[inline(always)]
    pub fn below(&mut self, bound: i32) -> i32 {
        match self {
            Self::Legacy(it) => it.below(bound),
            Self::Xoroshiro(it) => loop {
                let bound = bound as u32;
                let wide = u64::from(it.next_u64() as u32) * u64::from(bound);
                if wide as u32 >= bound || wide as u32 >= bound.wrapping_neg() % bound {
                    break (wide >> 32) as i32;
                }
            },
        }
    }

    /// A value in `0.0..1.0`.
    #[inline(always)]
    pub fn float(&mut self) -> f32 {
        match self {
            Self::Legacy(it) => it.float(),
            Self::Xoroshiro(it) => it.float(),
        }
    }

    /// A value in `0.0..1.0`.
    #[inline(always)]
    pub fn double(&mut self) -> f64 {
        match self {
            Self::Legacy(it) => it.double(),
            Self::Xoroshiro(it) => (it.next_u64() >> 11) as i64 as f64 / (1u64 << 53) as f64,
        }
    }

    /// True half of the time.
    pub fn flag(&mut self) -> bool {
        match self {
            Self::Legacy(it) => it.flag(),
            Self::Xoroshiro(it) => it.next_u64() & 1 == 1,
        }
    }

    /// Passes over so many draws.
    pub fn skip(&mut self, draws: usize) {
        (0..draws).for_each(|_| _ = self.flag());
    }

    /// Draws a family of generators.
    pub fn fork(&mut self) -> Fork {
        match self {
            Self::Legacy(it) => Fork::Legacy(it.long()),
            Self::Xoroshiro(it) => Fork::Xoroshiro([it.next_u64(), it.next_u64()]),
        }
    }
}

/// A family of generators, one for each name and each position.
#[derive(Clone, Copy, Debug)]
pub enum Fork {
    /// Of [`Random::Legacy`].
    Legacy(i64),
    /// Of [`Random::Xoroshiro`].
    Xoroshiro([u64; 2]),
}

impl Fork {
    /// The generator of a name.
    pub fn named(self, name: &str) -> Random {
        match self {
            Self::Legacy(seed) => Random::Legacy(Lcg::new(i64::from(hash_code(name)) ^ seed)),
            Self::Xoroshiro([low, high]) => {
                let hash = u128::from_be_bytes(Md5::digest(name).into());
                Random::Xoroshiro(Xoroshiro([(hash >> 64) as u64 ^ low, hash as u64 ^ high]))
            }
        }
    }

    /// The generator of a position.
    #[inline(always)]
    pub fn at(self, [x, y, z]: [i32; 3]) -> Random {
        let mixed =
            i64::from(x.wrapping_mul(3_129_871)) ^ (i64::from(z) * 116_129_781) ^ i64::from(y);
        let hash = mixed.wrapping_mul(mixed.wrapping_mul(42_317_861).wrapping_add(11)) >> 16;
        match self {
            Self::Legacy(seed) => Random::Legacy(Lcg::new(hash ^ seed)),
            Self::Xoroshiro([low, high]) => Random::Xoroshiro(Xoroshiro([hash as u64 ^ low, high])),
        }
    }
}
