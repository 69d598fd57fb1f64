//! Sets of lanes, and loops over lanes that become vector instructions.

use crate::noise::{LANES, Lanes};

/// A bit for each lane.
pub(crate) type Mask = u128;

#[inline(always)]
pub(crate) fn first(count: usize) -> Mask {
    Mask::MAX.checked_shr((LANES - count) as u32).unwrap_or(0)
}

/// The places of the bits that are set.
#[inline(always)]
pub(crate) fn bits<const N: usize>(mut words: [u64; N]) -> impl Iterator<Item = usize> {
    let mut word = 0;
    std::iter::from_fn(move || {
        while *words.get(word)? == 0 {
            word += 1;
        }
        let place = 64 * word + words[word].trailing_zeros() as usize;
        words[word] &= words[word] - 1;
        Some(place % (64 * N))
    })
}

#[inline(always)]
pub(crate) fn each(mask: Mask) -> impl Iterator<Item = usize> {
    bits([mask as u64, (mask >> 64) as u64])
}

/// The first `count` lanes, and a few more to fill a vector.
#[inline(always)]
pub(crate) fn span(count: usize) -> std::ops::Range<usize> {
    0..count.next_multiple_of(16).min(LANES)
}

#[inline(always)]
pub(crate) fn fill(out: &mut Lanes, count: usize, value: impl Fn(usize) -> f64) {
    for lane in span(count) {
        out[lane] = value(lane);
    }
}

/// Eight bytes that are 0 or 1, as eight bits.
#[inline(always)]
pub(crate) fn squeezed(bytes: [u8; 8]) -> u8 {
    (u64::from_le_bytes(bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

/// Those of `among` for which `test` holds.
#[inline(always)]
pub(crate) fn those(among: Mask, test: impl Fn(usize) -> bool) -> Mask {
    let mut halves = [0u64; 2];
    for (half, bits) in halves.iter_mut().enumerate() {
        if (among >> (64 * half)) as u64 != 0 {
            for bit in 0..64 {
                *bits |= u64::from(test(64 * half + bit)) << bit;
            }
        }
    }
    among & (Mask::from(halves[0]) | Mask::from(halves[1]) << 64)
}

/// Copies the lanes of `mask`.
#[inline(always)]
pub(crate) fn merge(out: &mut Lanes, from: &Lanes, mask: Mask) {
    for half in 0..2 {
        let bits = (mask >> (64 * half)) as u64;
        if bits != 0 {
            for bit in 0..64 {
                let lane = 64 * half + bit;
                out[lane] =
                    std::hint::select_unpredictable(bits & 1 << bit != 0, from[lane], out[lane]);
            }
        }
    }
}
