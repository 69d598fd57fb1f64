//! One kernel, three instruction sets.
//!
//! A [`Kernel`] is written once against [`Lanes`]. Every lane does the same IEEE operations in the
//! same order, with no fused multiply-add, so every width gives the same bits.
#![allow(unsafe_code)]

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Sub};

use bytemuck::cast;
use wide::{f32x8, i32x8, u32x8};

/// Which instructions the generator uses. All give the same blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Simd {
    /// AVX2 where the processor has it, and otherwise `Portable`.
    #[default]
    Auto,
    /// The vectors that every processor of this architecture has.
    Portable,
    /// One value at a time.
    Off,
}

/// 32-bit lanes, each a float for `+`, `-` and `*`, and bits for the rest.
pub(crate) trait Lanes:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + BitXor<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
{
    const WIDTH: usize;
    fn bits(bits: u32) -> Self;
    fn load(from: &[f32]) -> Self;
    fn store(self, to: &mut [f32]);
    fn wrapping_add(self, other: Self) -> Self;
    fn wrapping_mul(self, other: Self) -> Self;
    fn shl(self, by: i32) -> Self;
    fn shr(self, by: i32) -> Self;
    /// All ones where the top bit is set.
    fn sign_mask(self) -> Self;
    /// All ones where this float is the greater.
    fn above(self, other: Self) -> Self;
    /// The top bit of each lane.
    fn signs(self) -> u16;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self::bits(value.to_bits())
    }

    /// Sets the bits of a tile's rows, clear until now, where the lanes from `at` on are ones.
    #[inline(always)]
    fn mark(self, rows: &mut [u16; 16], at: usize) {
        let byte = &mut bytemuck::cast_mut::<_, [u8; 32]>(rows)[at / 8 % 32];
        *byte = if Self::WIDTH == 8 { 0 } else { *byte } | (self.signs() << (at % 8)) as u8;
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        self.above(other).select(self, other)
    }

    #[inline(always)]
    fn select(self, ones: Self, zeros: Self) -> Self {
        zeros ^ ((zeros ^ ones) & self)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self & Self::bits(!0 >> 1)
    }

    #[inline(always)]
    fn clamp(self, low: f32, high: f32) -> Self {
        let (low, high) = (Self::splat(low), Self::splat(high));
        self.above(high).select(high, low.above(self).select(low, self))
    }
}

/// Work that is compiled once for each instruction set. Mark `run`, and whatever it calls with
/// lanes, `#[inline(always)]`: a function that is not inlined has only the baseline instructions.
pub(crate) trait Kernel {
    type Output;
    fn run<L: Lanes>(self) -> Self::Output;
}

impl Simd {
    pub(crate) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        #[cfg(target_arch = "x86_64")]
        if self == Simd::Auto && is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has AVX2.
            return unsafe { avx2::run(kernel) };
        }
        if self == Simd::Off { kernel.run::<Scalar>() } else { kernel.run::<Portable>() }
    }
}

/// Implements `Lanes` from an expression for each operation. `$wrap` encloses each.
macro_rules! lanes {
    ($type:ident, $width:literal, $wrap:ident, |$a:ident, $b:ident| {
        $($op:ident $op_fn:ident => $op_body:expr,)* ;
        $($name:ident($($arg:ty)?) => $body:expr,)* ;
        bits => $bits:expr, load => $load:expr, signs => $signs:expr,
    }) => {
        $(impl $op for $type {
            type Output = Self;
            #[inline(always)]
            fn $op_fn(self, other: Self) -> Self {
                let ($a, $b) = (self.0, other.0);
                Self($wrap!(cast($op_body)))
            }
        })*
        impl Lanes for $type {
            const WIDTH: usize = $width;
            $(#[inline(always)]
            fn $name(self $(, $b: $arg)?) -> Self {
                let $a = self.0;
                Self($wrap!(cast($body)))
            })*
            #[inline(always)]
            fn bits($a: u32) -> Self {
                Self($wrap!(cast($bits)))
            }
            #[inline(always)]
            fn load(from: &[f32]) -> Self {
                let $a: [f32; $width] = from[..$width].try_into().expect("it has that length");
                Self($load)
            }
            #[inline(always)]
            fn store(self, to: &mut [f32]) {
                to[..$width].copy_from_slice(&cast::<_, [f32; $width]>(self.0));
            }
            #[inline(always)]
            fn signs(self) -> u16 {
                let $a = self.0;
                $wrap!($signs) as u16
            }
        }
    };
}

macro_rules! safely {
    ($body:expr) => {
        $body
    };
}

#[derive(Clone, Copy)]
pub(crate) struct Scalar(f32);

lanes!(Scalar, 1, safely, |a, b| {
    Add add => a + b,
    Sub sub => a - b,
    Mul mul => a * b,
    BitXor bitxor => a.to_bits() ^ b.to_bits(),
    BitAnd bitand => a.to_bits() & b.to_bits(),
    BitOr bitor => a.to_bits() | b.to_bits(),
    ;
    wrapping_add(Self) => a.to_bits().wrapping_add(b.0.to_bits()),
    wrapping_mul(Self) => a.to_bits().wrapping_mul(b.0.to_bits()),
    shl(i32) => a.to_bits() << b,
    shr(i32) => a.to_bits() >> b,
    sign_mask() => a.to_bits() as i32 >> 31,
    above(Self) => -i32::from(a > b.0),
    ;
    bits => a, load => a[0], signs => a.to_bits() >> 31,
});

#[derive(Clone, Copy)]
struct Portable(f32x8);

lanes!(Portable, 8, safely, |a, b| {
    Add add => a + b,
    Sub sub => a - b,
    Mul mul => a * b,
    BitXor bitxor => a ^ b,
    BitAnd bitand => a & b,
    BitOr bitor => a | b,
    ;
    wrapping_add(Self) => cast::<_, i32x8>(a) + cast::<_, i32x8>(b.0),
    wrapping_mul(Self) => cast::<_, i32x8>(a) * cast::<_, i32x8>(b.0),
    shl(i32) => cast::<_, u32x8>(a) << b as u32,
    shr(i32) => cast::<_, u32x8>(a) >> b as u32,
    sign_mask() => cast::<_, i32x8>(a) >> 31u32,
    above(Self) => a.simd_gt(b.0),
    ;
    bits => [a; 8], load => a.into(), signs => a.to_bitmask(),
});

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::*;

    macro_rules! with_avx2 {
        ($body:expr) => {{
            // SAFETY: `Avx2` is private to this module, so its methods are reached only from
            // `run`, whose caller has checked for AVX2.
            unsafe { $body }
        }};
    }

    #[derive(Clone, Copy)]
    struct Avx2(__m256);

    lanes!(Avx2, 8, with_avx2, |a, b| {
        Add add => _mm256_add_ps(a, b),
        Sub sub => _mm256_sub_ps(a, b),
        Mul mul => _mm256_mul_ps(a, b),
        BitXor bitxor => _mm256_xor_ps(a, b),
        BitAnd bitand => _mm256_and_ps(a, b),
        BitOr bitor => _mm256_or_ps(a, b),
        ;
        wrapping_add(Self) => _mm256_add_epi32(cast(a), cast(b.0)),
        wrapping_mul(Self) => _mm256_mullo_epi32(cast(a), cast(b.0)),
        shl(i32) => _mm256_sll_epi32(cast(a), _mm_cvtsi32_si128(b)),
        shr(i32) => _mm256_srl_epi32(cast(a), _mm_cvtsi32_si128(b)),
        sign_mask() => _mm256_srai_epi32::<31>(cast(a)),
        above(Self) => _mm256_cmp_ps::<_CMP_GT_OQ>(a, b.0),
        ;
        bits => _mm256_set1_epi32(a as i32), load => cast(a), signs => _mm256_movemask_ps(a),
    });

    #[target_feature(enable = "avx2")]
    pub fn run<K: Kernel>(kernel: K) -> K::Output {
        kernel.run::<Avx2>()
    }
}

/// For each row of a tile, the columns for which `$test` gives all ones. `$at` is the place of the
/// lanes' first value.
macro_rules! rows_where {
    ($lanes:ty, |$at:ident| $test:expr) => {{
        let mut rows = [0u16; 16];
        for $at in (0..256 / <$lanes>::WIDTH).map(|strip| strip * <$lanes>::WIDTH) {
            $test.mark(&mut rows, $at);
        }
        rows
    }};
}
pub(crate) use rows_where;

/// The x and z of each bit that is set.
#[inline(always)]
pub(crate) fn set_bits(rows: [u16; 16]) -> impl Iterator<Item = [i32; 2]> {
    let (mut words, mut word): ([u64; 4], usize) = (cast(rows), 0);
    std::iter::from_fn(move || {
        while *words.get(word)? == 0 {
            word += 1;
        }
        let place = 64 * word as i32 + words[word].trailing_zeros() as i32;
        words[word] &= words[word] - 1;
        Some([place & 15, place >> 4])
    })
}
