//! Noise for many points at once, in loops that become vector instructions.
//!
//! Only the permutation is looked up point by point, which gives the eight gradients around each as
//! 32 bits. A gradient's product is then two selects, two flips of a sign and a sum. That can differ
//! from three products only in the sign of a zero, which the sum of the octaves loses.

use super::lattice::{Octave, fade, smeared, wrap_tame};
use crate::math::lerp;

/// The most points that one call takes.
pub(crate) const LANES: usize = 128;
pub(crate) type Lanes = [f64; LANES];

/// Added to a whole number, it leaves that in the low bits.
const TO_BITS: f64 = (3u64 << 51) as f64;

/// Wrapping changes no coordinate below this.
const UNWRAPPED: f64 = (1 << 23) as f64;

struct Work {
    fractions: [Lanes; 3],
    /// First the cell's three coordinates, a byte each, and then its gradients.
    cells: [u64; LANES],
}

/// The largest coordinate of the first `count` points, or a NaN.
#[inline(always)]
pub(super) fn furthest(points: [&Lanes; 3], count: usize) -> f64 {
    let mut bits = 0;
    for axis in points {
        bits = axis[..count].iter().fold(bits, |most: u64, it| most.max(it.abs().to_bits()));
    }
    f64::from_bits(bits)
}

/// For points that are tame, and no further out than `furthest`.
#[inline(always)]
pub(super) fn fill(
    stacks: &[(f64, Vec<Octave>)],
    factor: f64,
    points: [&Lanes; 3],
    furthest: f64,
    count: usize,
    out: &mut Lanes,
) {
    let count = count.next_multiple_of(8).min(LANES);
    let (mut work, mut sum) =
        (Work { fractions: [[0.0; LANES]; 3], cells: [0; LANES] }, [0.0; LANES]);
    out[..count].fill(0.0);
    for (stretch, octaves) in stacks {
        for octave in octaves {
            match furthest * stretch * octave.weights.frequency < UNWRAPPED {
                true => work.locate::<false>(octave, *stretch, points, count),
                false => work.locate::<true>(octave, *stretch, points, count),
            }
            work.look_up(octave, count);
            match octave.weights.smear == 0.0 {
                true => work.add::<false>(octave, points[1], count, &mut sum),
                false => work.add::<true>(octave, points[1], count, &mut sum),
            }
        }
        for lane in 0..count {
            out[lane] += std::mem::take(&mut sum[lane]);
        }
    }
    out[..count].iter_mut().for_each(|it| *it *= factor);
}

/// Runs `$body` for each lane, eight at a time.
macro_rules! in_eights {
    ($lane:ident in $count:expr => $body:block) => {
        for group in 0..($count / 8).min(LANES / 8) {
            for $lane in 8 * group..8 * group + 8 $body
        }
    };
}

impl Work {
    #[inline(always)]
    fn locate<const WRAPS: bool>(
        &mut self,
        octave: &Octave,
        stretch: f64,
        points: [&Lanes; 3],
        count: usize,
    ) {
        // The frequency is a power of two, so it may be taken first.
        let (scale, offset) = (stretch * octave.weights.frequency, octave.lattice.offset);
        let [x, y, z] = points;
        in_eights!(lane in count => {
            let (mut cell, point) = (0, [x[lane], y[lane], z[lane]]);
            for axis in 0..3 {
                let at = point[axis] * scale;
                let at = if WRAPS { wrap_tame(at) } else { at } + offset[axis];
                self.fractions[axis][lane] = at - at.floor();
                cell |= ((at.floor() + TO_BITS).to_bits() & 255) << (8 * axis);
            }
            self.cells[lane] = cell;
        });
    }

    /// Not inlined: as vectors, these loads take three times as long.
    #[inline(never)]
    fn look_up(&mut self, Octave { lattice, .. }: &Octave, count: usize) {
        let look_up = |cell: &mut [u8; 8]| {
            let [x, y, z] = [usize::from(cell[0]), usize::from(cell[1]), usize::from(cell[2])];
            let (order, codes) = (&lattice.order[y..][..257], &lattice.codes[z..][..256]);
            let (west, east) = (usize::from(lattice.order[x]), usize::from(lattice.order[x + 1]));
            let code = |at: usize| codes[usize::from(order[at])];
            [cell[0], cell[1], cell[2], cell[3]] =
                [code(west), code(west + 1), code(east), code(east + 1)];
        };
        let cells = &mut self.cells[..count];
        // In a coarse octave all points often lie in one cell.
        if let [first, .., last] = *cells
            && first == last
            && cells.iter().fold(0, |all, it| all | it ^ first) == 0
        {
            look_up(bytemuck::cast_mut(&mut cells[0]));
            cells.fill(cells[0]);
        } else {
            bytemuck::cast_slice_mut(cells).iter_mut().for_each(look_up);
        }
    }

    #[inline(always)]
    fn add<const SMEARS: bool>(&self, octave: &Octave, ys: &Lanes, count: usize, sum: &mut Lanes) {
        let weights = octave.weights;
        in_eights!(lane in count => {
            let (x, y, z) = (self.fractions[0][lane], self.fractions[1][lane], self.fractions[2][lane]);
            let up = if SMEARS { smeared(y, weights.smear, ys[lane] * weights.frequency) } else { y };
            let (codes, away, fades) = (self.cells[lane], [x, up, z], [fade(x), fade(y)]);
            let value = lerp(fade(z), face(codes, away, fades, 0), face(codes, away, fades, 1));
            sum[lane] += weights.amplitude * value * weights.gain;
        });
    }
}

#[inline(always)]
fn face(codes: u64, away: [f64; 3], [x, y]: [f64; 2], dz: u32) -> f64 {
    let below = lerp(x, corner(codes, away, [0, 0, dz]), corner(codes, away, [1, 0, dz]));
    let above = lerp(x, corner(codes, away, [0, 1, dz]), corner(codes, away, [1, 1, dz]));
    lerp(y, below, above)
}

#[inline(always)]
fn corner(codes: u64, [x, y, z]: [f64; 3], [dx, dy, dz]: [u32; 3]) -> f64 {
    const TOP: u64 = 1 << 63;
    let (x, y, z) = (x - f64::from(dx), y - f64::from(dy), z - f64::from(dz));
    let code = codes << (60 - 16 * dx - 8 * dy - 4 * dz);
    let first = if code & TOP == 0 { x } else { y }.to_bits() ^ code << 1 & TOP;
    let second = if code << 2 & TOP == 0 { y } else { z }.to_bits() ^ code << 3 & TOP;
    f64::from_bits(first) + f64::from_bits(second)
}
