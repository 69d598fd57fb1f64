//! The game's two random generators, and how it derives one from a name or a position.

use md5::{Digest, Md5};

/// `java.util.Random`.
#[derive(Clone)]
pub(crate) struct Legacy {
    state: u64,
    spare_gaussian: Option<f64>,
}

impl Legacy {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;

    #[inline(always)]
    pub fn new(seed: i64) -> Self {
        Self { state: seed as u64 ^ Self::MULTIPLIER, spare_gaussian: None }
    }

    #[inline(always)]
    fn bits(&mut self, count: u32) -> u32 {
        self.state = self.state.wrapping_mul(Self::MULTIPLIER).wrapping_add(11);
        (self.state << 16 >> (64 - count)) as u32
    }

    #[inline(always)]
    pub fn below(&mut self, bound: i32) -> i32 {
        let bound = bound as u32;
        if bound.is_power_of_two() {
            return ((u64::from(bound) * u64::from(self.bits(31))) >> 31) as i32;
        }
        loop {
            let bits = self.bits(31);
            if bits - bits % bound + (bound - 1) <= i32::MAX as u32 {
                return (bits % bound) as i32;
            }
        }
    }

    pub fn long(&mut self) -> i64 {
        (i64::from(self.bits(32) as i32) << 32).wrapping_add((self.bits(32) as i32).into())
    }

    #[inline(always)]
    pub fn float(&mut self) -> f32 {
        self.bits(24) as f32 / (1 << 24) as f32
    }

    #[inline(always)]
    fn double(&mut self) -> f64 {
        (u64::from(self.bits(26)) << 27 | u64::from(self.bits(27))) as f64 / (1u64 << 53) as f64
    }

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

pub(crate) enum Random {
    Legacy(Legacy),
    Xoroshiro([u64; 2]),
}

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
const SILVER: u64 = 0x6a09_e667_f3bc_c909;

impl Random {
    pub fn new(seed: i64, is_legacy: bool) -> Self {
        let mix = |word: u64| {
            let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
            word ^ word >> 31
        };
        let low = seed as u64 ^ SILVER;
        match is_legacy {
            true => Self::Legacy(Legacy::new(seed)),
            false => Self::Xoroshiro([low, low.wrapping_add(GOLDEN)].map(mix)),
        }
    }

    #[inline(always)]
    fn long(&mut self) -> u64 {
        match self {
            Self::Legacy(it) => it.long() as u64,
            Self::Xoroshiro([low, high]) => {
                let (output, both) =
                    (low.wrapping_add(*high).rotate_left(17).wrapping_add(*low), *low ^ *high);
                (*low, *high) = (low.rotate_left(49) ^ both ^ both << 21, both.rotate_left(28));
                output
            }
        }
    }

    #[inline(always)]
    pub fn below(&mut self, bound: i32) -> i32 {
        if let Self::Legacy(it) = self {
            return it.below(bound);
        }
        let bound = bound as u32;
        loop {
            let wide = u64::from(self.long() as u32) * u64::from(bound);
            if wide as u32 >= bound || wide as u32 >= bound.wrapping_neg() % bound {
                return (wide >> 32) as i32;
            }
        }
    }

    #[inline(always)]
    pub fn float(&mut self) -> f32 {
        match self {
            Self::Legacy(it) => it.float(),
            Self::Xoroshiro(_) => (self.long() >> 40) as i32 as f32 / (1 << 24) as f32,
        }
    }

    #[inline(always)]
    pub fn double(&mut self) -> f64 {
        match self {
            Self::Legacy(it) => it.double(),
            Self::Xoroshiro(_) => (self.long() >> 11) as i64 as f64 / (1u64 << 53) as f64,
        }
    }

    pub fn flag(&mut self) -> bool {
        match self {
            Self::Legacy(it) => it.bits(1) == 1,
            Self::Xoroshiro(_) => self.long() & 1 == 1,
        }
    }

    pub fn skip(&mut self, draws: usize) {
        (0..draws).for_each(|_| _ = self.flag());
    }

    pub fn fork(&mut self) -> Fork {
        match self {
            Self::Legacy(it) => Fork::Legacy(it.long()),
            Self::Xoroshiro(_) => Fork::Xoroshiro([self.long(), self.long()]),
        }
    }
}

/// A family of generators, one for each name and each position.
#[derive(Clone, Copy)]
pub(crate) enum Fork {
    Legacy(i64),
    Xoroshiro([u64; 2]),
}

impl Fork {
    pub fn named(self, name: &str) -> Random {
        match self {
            Self::Legacy(seed) => {
                let hash = name
                    .encode_utf16()
                    .fold(0i32, |hash, it| hash.wrapping_mul(31).wrapping_add(it.into()));
                Random::Legacy(Legacy::new(i64::from(hash) ^ seed))
            }
            Self::Xoroshiro([low, high]) => {
                let hash = u128::from_be_bytes(Md5::digest(name).into());
                Random::Xoroshiro([(hash >> 64) as u64 ^ low, hash as u64 ^ high])
            }
        }
    }

    #[inline(always)]
    pub fn at(self, [x, y, z]: [i32; 3]) -> Random {
        let mixed =
            i64::from(x.wrapping_mul(3_129_871)) ^ (i64::from(z) * 116_129_781) ^ i64::from(y);
        let hash = mixed.wrapping_mul(mixed.wrapping_mul(42_317_861).wrapping_add(11)) >> 16;
        match self {
            Self::Legacy(seed) => Random::Legacy(Legacy::new(hash ^ seed)),
            Self::Xoroshiro([low, high]) => Random::Xoroshiro([hash as u64 ^ low, high]),
        }
    }
}
