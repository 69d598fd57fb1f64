//! The lattice of gradient noise: cells, hashes and gradients, all by arithmetic, with no tables.

use crate::lanes::Lanes;

/// Odd multipliers that spread a cell's x, y and z over the word.
const STRIDES: [u32; 3] = [0x1dde_90c9, 0x43c4_2e4d, 0x668b_6e2f];
const SIGN: u32 = 1 << 31;
/// Adding this leaves a small float's nearest integer in the low bits.
const ROUNDER: f32 = 12_582_912.0;

/// One octave.
#[derive(Clone, Copy, Default)]
pub(crate) struct Octave {
    pub seed: u64,
    /// Cells per block along x, y and z.
    pub frequency: [f64; 3],
    pub weight: f32,
}

/// Where lanes lie along one axis.
#[derive(Clone, Copy)]
pub(super) struct Spot<L> {
    /// The lower and the upper lattice line, times the axis's stride.
    pub lines: [L; 2],
    /// The distance from each.
    pub offsets: [L; 2],
    /// The share of each.
    pub shares: [L; 2],
}

/// One axis of an octave, from an origin. The origin's cell is found in double precision, so the
/// noise is as smooth 30 million blocks out as at the centre.
#[derive(Clone, Copy, Default)]
pub(super) struct Axis {
    cell: u32,
    fraction: f32,
    step: f32,
    stride: u32,
}

impl Octave {
    #[inline(always)]
    pub(super) fn axis(&self, axis: usize, origin: f64) -> Axis {
        // A shift keeps the octaves' zeros, at their lattice points, apart.
        let shift = f64::from((self.seed >> (32 + 10 * axis)) as u32 & 1023) / 1024.0;
        let place = origin * self.frequency[axis] + shift;
        let cell = place.floor();
        let (fraction, step) = ((place - cell) as f32, self.frequency[axis] as f32);
        Axis { cell: cell as i64 as u32, fraction, step, stride: STRIDES[axis] }
    }

    #[inline(always)]
    fn hash<L: Lanes>(&self, lines: L) -> L {
        let mixed = lines ^ L::bits(self.seed as u32);
        (mixed ^ mixed.shr(15)).wrapping_mul(L::bits(0x2c1b_3c6d))
    }

    /// One of 8 directions, long enough for the noise to reach ±1.
    #[inline(always)]
    pub(super) fn gradient2<L: Lanes>(&self, lines: L) -> [L; 2] {
        let (hash, long, short) = (self.hash(lines), L::splat(1.414), L::splat(0.586));
        let swap = hash.sign_mask() & (long ^ short);
        [long ^ swap ^ (hash.shl(1) & L::bits(SIGN)), short ^ swap ^ (hash.shl(2) & L::bits(SIGN))]
    }

    /// One of the 12 directions to a cube's edges.
    #[inline(always)]
    pub(super) fn gradient3<L: Lanes>(&self, lines: L) -> [L; 3] {
        let (hash, one, sign) = (self.hash(lines), L::splat(1.0), L::bits(SIGN));
        let below_a_third = hash.shr(19).wrapping_add(L::bits(2731u32.wrapping_neg())).sign_mask();
        let below_two = hash.shr(19).wrapping_add(L::bits(5461u32.wrapping_neg())).sign_mask();
        let all = L::bits(!0);
        [
            (one ^ (hash.shl(13) & sign)) & (below_a_third ^ all),
            (one ^ (hash.shl(14) & sign)) & (below_a_third ^ below_two ^ all),
            (one ^ (hash.shl(15) & sign)) & below_two,
        ]
    }
}

impl Axis {
    /// The spot `blocks` from the origin.
    #[inline(always)]
    pub fn spot<L: Lanes>(&self, blocks: L) -> Spot<L> {
        let (place, one) = (L::splat(self.fraction) + blocks * L::splat(self.step), L::splat(1.0));
        let rounded = place - L::splat(0.5) + L::splat(ROUNDER);
        let t = place - (rounded - L::splat(ROUNDER));
        let cell = rounded.wrapping_add(L::bits(self.cell.wrapping_sub(ROUNDER.to_bits())));
        let line = cell.wrapping_mul(L::bits(self.stride));
        let fade = t * t * t * (t * (t * L::splat(6.0) - L::splat(15.0)) + L::splat(10.0));
        Spot {
            lines: [line, line.wrapping_add(L::bits(self.stride))],
            offsets: [t, t - one],
            shares: [one - fade, fade],
        }
    }
}

/// 16 consecutive spots, one at a time: for each its two lines, the share of each line's value,
/// and the share of each line's slope.
#[derive(Clone, Copy, Default)]
pub(super) struct Run {
    pub lines: [[f32; 16]; 2],
    pub values: [[f32; 16]; 2],
    pub slopes: [[f32; 16]; 2],
}

pub(super) const COUNTING: [f32; 16] =
    [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];

impl Run {
    #[inline(always)]
    pub fn new<L: Lanes>(axis: Axis, weight: f32) -> Self {
        let mut run = Self::default();
        for at in (0..16).step_by(L::WIDTH) {
            let spot = axis.spot(L::load(&COUNTING[at..]));
            for side in 0..2 {
                let share = spot.shares[side] * L::splat(weight);
                spot.lines[side].store(&mut run.lines[side][at..]);
                share.store(&mut run.values[side][at..]);
                (share * spot.offsets[side]).store(&mut run.slopes[side][at..]);
            }
        }
        run
    }

    #[inline(always)]
    pub fn line(&self, side: usize, at: usize) -> u32 {
        self.lines[side][at].to_bits()
    }

    /// The shares at spot `at`, for [`blend`].
    #[inline(always)]
    pub fn shares<L: Lanes>(&self, at: usize) -> [L; 4] {
        let [values, slopes] = [&self.values, &self.slopes];
        [
            L::splat(values[0][at]),
            L::splat(slopes[0][at]),
            L::splat(values[1][at]),
            L::splat(slopes[1][at]),
        ]
    }

    /// The same for the lanes from spot `at` on.
    #[inline(always)]
    pub fn lane_shares<L: Lanes>(&self, at: usize) -> [L; 4] {
        let [values, slopes] = [&self.values, &self.slopes];
        [
            L::load(&values[0][at..]),
            L::load(&slopes[0][at..]),
            L::load(&values[1][at..]),
            L::load(&slopes[1][at..]),
        ]
    }
}

/// Blends the value and slope of a lower line with those of an upper one.
#[inline(always)]
pub(super) fn blend<L: Lanes>(shares: [L; 4], low: [L; 2], high: [L; 2]) -> L {
    (shares[0] * low[0] + shares[1] * low[1]) + (shares[2] * high[0] + shares[3] * high[1])
}
