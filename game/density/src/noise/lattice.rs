//! One octave of Perlin's improved noise.

use chunkboard_pack::random::Random;

use crate::math::lerp;
use crate::model::noises::Weights;

/// Each points to the middle of one of a cube's edges; the last four are repeats.
#[rustfmt::skip]
pub(super) const GRADIENTS: [[i8; 3]; 16] = [
    [1, 1, 0], [-1, 1, 0], [1, -1, 0], [-1, -1, 0],
    [1, 0, 1], [-1, 0, 1], [1, 0, -1], [-1, 0, -1],
    [0, 1, 1], [0, -1, 1], [0, 1, -1], [0, -1, -1],
    [1, 1, 0], [0, -1, 1], [-1, 1, 0], [0, -1, -1],
];

pub(super) struct Octave {
    pub weights: Weights,
    pub lattice: Lattice,
}

pub(super) struct Lattice {
    pub offset: [f64; 3],
    /// The permutation, twice over.
    pub order: [u8; 512],
    /// For each of its entries, its gradient's [`code`] and the next one's.
    pub codes: [u8; 512],
}

/// A gradient is ±(x or y) ± (y or z). From the highest bit: the first is y, it is negated, the
/// second is z, it is negated.
fn code([x, y, z]: [i8; 3]) -> u8 {
    let (first, second) = (if x == 0 { y } else { x }, if z == 0 { y } else { z });
    [x == 0, first < 0, z != 0, second < 0]
        .into_iter()
        .fold(0, |code, bit| code << 1 | u8::from(bit))
}

const PERIOD: f64 = (1 << 25) as f64;
/// From twice this on, the game's count of periods is stuck at the end of 64 bits. A coordinate then
/// stays huge, and so does the noise. Packs use that to learn the sign of x and z.
pub(super) const TAME: f64 = (1u128 << 87) as f64;

/// Keeps coordinates small enough for their fractions to stay fine.
pub(super) fn wrap(at: f64) -> f64 {
    at - (at / PERIOD + 0.5).floor() as i64 as f64 * PERIOD
}

/// The same below [`TAME`], in a form that vectors can compute.
#[inline(always)]
pub(super) fn wrap_tame(at: f64) -> f64 {
    at - (at / PERIOD + 0.5).floor() * PERIOD
}

#[inline(always)]
pub(super) fn fade(t: f64) -> f64 {
    t * t * t * (t * (t * 6.0 - 15.0) + 10.0)
}

#[inline(always)]
pub(super) fn smeared(fraction: f64, step: f64, limit: f64) -> f64 {
    let within = if limit >= 0.0 && limit < fraction { limit } else { fraction };
    fraction - (within / step + f64::from(1e-7f32)).floor() * step
}

impl Lattice {
    pub fn new(random: &mut Random) -> Self {
        let offset = [(); 3].map(|()| random.double() * 256.0);
        let mut order: [u8; 256] = std::array::from_fn(|it| it as u8);
        for at in 0..256 {
            order.swap(at, at + random.below(256 - at as i32) as usize);
        }
        let code = |at: usize| code(GRADIENTS[usize::from(order[at % 256] & 15)]);
        Self {
            offset,
            order: std::array::from_fn(|at| order[at % 256]),
            codes: std::array::from_fn(|at| code(at) | code(at + 1) << 4),
        }
    }

    pub fn shuffled(&self, at: i32) -> i32 {
        self.order[at as usize & 255].into()
    }

    pub fn at(&self, point: [f64; 3], smear: f64, limit: f64) -> f64 {
        let point = [0, 1, 2].map(|axis| point[axis] + self.offset[axis]);
        let cell = point.map(|it| it.floor() as i32);
        let [x, y, z] = [0, 1, 2].map(|axis| point[axis] - f64::from(cell[axis]));
        let cell = cell.map(|it| it & 255);
        let away = [x, if smear == 0.0 { y } else { smeared(y, smear, limit) }, z];
        let corner = |side: [i32; 3]| {
            let hash = (0..3).fold(0, |hash, axis| self.shuffled(hash + cell[axis] + side[axis]));
            let gradient = GRADIENTS[hash as usize & 15];
            let term =
                |axis: usize| f64::from(gradient[axis]) * (away[axis] - f64::from(side[axis]));
            term(0) + term(1) + term(2)
        };
        let edge = |dy, dz| lerp(fade(x), corner([0, dy, dz]), corner([1, dy, dz]));
        let face = |dz| lerp(fade(y), edge(0, dz), edge(1, dz));
        lerp(fade(z), face(0), face(1))
    }
}
