//! Seeded gradient noise and hashes. Their values never change between releases or processors.

mod grid;
mod lattice;

pub(crate) use self::grid::Sheet;
pub use self::grid::Tile;
use self::lattice::Octave;
use crate::Simd;
use crate::lanes::{Kernel, Lanes, Scalar};

/// 64 well-mixed bits for a seed and a position.
pub fn position_hash(seed: i64, at: [i32; 3]) -> u64 {
    at.into_iter().fold(mix(seed as u64), |hash, axis| mix(hash ^ u64::from(axis as u32)))
}

/// A step of SplitMix64.
pub(crate) fn mix(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// A seed of its own for the part of a world called `name`, whatever other parts there are.
pub(crate) fn named_seed(seed: i64, name: &str) -> i64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(name.as_bytes(), seed as u64) as i64
}

/// Gradient noise in [−1, 1], or a fractal sum of it.
///
/// ```
/// let hills = chunkboard_worldgen::Noise::new(42, 0.01).fractal(4, 2.0, 0.5);
/// assert!(hills.at([100.0, -7.5]).abs() <= 1.0);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Noise {
    seed: i64,
    scale: [f64; 3],
    octaves: u32,
    lacunarity: f64,
    persistence: f32,
}

impl Noise {
    /// The most octaves.
    pub const MAX_OCTAVES: u32 = 16;

    /// One octave, of `scale` cycles per block.
    pub fn new(seed: i64, scale: f64) -> Self {
        Self { seed, scale: [scale; 3], octaves: 1, lacunarity: 2.0, persistence: 0.5 }
    }

    /// A sum of 1 to 16 octaves, each `lacunarity` times as fine and `persistence` times as strong
    /// as the last. It is scaled to vary as much as one octave does.
    pub fn fractal(self, octaves: u32, lacunarity: f64, persistence: f32) -> Self {
        Self { octaves: octaves.clamp(1, Self::MAX_OCTAVES), lacunarity, persistence, ..self }
    }

    /// With another scale along y.
    pub fn vertical_scale(mut self, scale: f64) -> Self {
        self.scale[1] = scale;
        self
    }

    /// The 2D noise at `[x, z]`.
    pub fn at(&self, [x, z]: [f64; 2]) -> f32 {
        let mut value = [0.0];
        self.scatter::<Scalar>([x, z], &[0.0], &[0.0], &mut value);
        value[0]
    }

    /// The 3D noise at `[x, y, z]`.
    pub fn at3(&self, at: [f64; 3]) -> f32 {
        let mut sum = Scalar::splat(0.0);
        for octave in self.each_octave() {
            let spots = [0, 1, 2].map(|axis| octave.axis(axis, at[axis]).spot(Scalar::splat(0.0)));
            for corner in 0..8 {
                let [x, y, z] = [0, 1, 2].map(|axis| {
                    let (spot, side) = (&spots[axis], corner >> axis & 1);
                    (spot.lines[side], spot.offsets[side], spot.shares[side])
                });
                let slope = octave.gradient3(x.0 ^ y.0 ^ z.0);
                let value = slope[0] * x.1 + slope[1] * y.1 + slope[2] * z.1;
                sum = sum + value * x.2 * y.2 * z.2 * Scalar::splat(octave.weight);
            }
        }
        let mut value = [0.0];
        sum.clamp(-1.0, 1.0).store(&mut value);
        value[0]
    }

    /// The 2D noise at the 16×16 blocks from `origin`. Far faster than [`at`](Self::at), from which
    /// it differs by rounding.
    pub fn fill(&self, origin: [i32; 2], tile: &mut Tile) {
        Simd::Auto.run(Fill(self, origin, tile));
    }

    /// Likewise the 3D noise, one tile per y from `origin` up.
    pub fn fill3(&self, origin: [i32; 3], tiles: &mut [Tile]) {
        Simd::Auto.run(Fill3(self, origin, tiles));
    }

    #[inline(always)]
    pub(crate) fn each_octave(&self) -> impl Iterator<Item = Octave> {
        let weights = std::iter::successors(Some(1.0), |weight| Some(weight * self.persistence));
        let power: f32 = weights.take(self.octaves as usize).map(|it| it * it).sum();
        let first = Octave {
            seed: mix(self.seed as u64),
            frequency: self.scale,
            weight: 1.0 / power.sqrt(),
        };
        let next = |it: &Octave| {
            // Past this, a float would not hold the cell of a warped column.
            let frequency = it.frequency.map(|axis| (axis * self.lacunarity).min(64.0));
            Some(Octave { seed: mix(it.seed), frequency, weight: it.weight * self.persistence })
        };
        std::iter::successors(Some(first), next).take(self.octaves as usize)
    }

    /// Its first octave over one chunk.
    #[inline(always)]
    pub(crate) fn sheet<L: Lanes>(&self, origin: [i32; 2]) -> Sheet {
        Sheet::new::<L>(self.each_octave().next().unwrap_or_default(), origin)
    }

    #[inline(always)]
    pub(crate) fn tile<L: Lanes>(&self, origin: [i32; 2], tile: &mut Tile) {
        *tile = [[0.0; 16]; 16];
        for octave in self.each_octave() {
            grid::add_tile::<L>(&octave, origin, tile);
        }
        clamp::<L>(tile.as_flattened_mut());
    }

    /// The 2D noise at any points, given as offsets from `origin`. A point's value does not depend
    /// on the other points.
    #[inline(always)]
    pub(crate) fn scatter<L: Lanes>(
        &self,
        origin: [f64; 2],
        xs: &[f32],
        zs: &[f32],
        out: &mut [f32],
    ) {
        out.fill(0.0);
        for octave in self.each_octave() {
            let axes = [octave.axis(0, origin[0]), octave.axis(2, origin[1])];
            let points = xs.chunks_exact(L::WIDTH).zip(zs.chunks_exact(L::WIDTH));
            for (out, (x, z)) in out.chunks_exact_mut(L::WIDTH).zip(points) {
                let (x, z) = (axes[0].spot(L::load(x)), axes[1].spot(L::load(z)));
                let mut sum = L::splat(0.0);
                for (i, j) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
                    let slope = octave.gradient2(x.lines[i] ^ z.lines[j]);
                    sum = sum
                        + (slope[0] * x.offsets[i] + slope[1] * z.offsets[j])
                            * (x.shares[i] * z.shares[j]);
                }
                (L::load(out) + sum * L::splat(octave.weight)).store(out);
            }
        }
        clamp::<L>(out);
    }
}

#[inline(always)]
fn clamp<L: Lanes>(values: &mut [f32]) {
    for values in values.chunks_exact_mut(L::WIDTH) {
        L::load(values).clamp(-1.0, 1.0).store(values);
    }
}

struct Fill<'a>(&'a Noise, [i32; 2], &'a mut Tile);

impl Kernel for Fill<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        self.0.tile::<L>(self.1, self.2);
    }
}

struct Fill3<'a>(&'a Noise, [i32; 3], &'a mut [Tile]);

impl Kernel for Fill3<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self(noise, [x, y, z], tiles) = self;
        let mut sheets = [const { None }; Noise::MAX_OCTAVES as usize];
        for (sheet, octave) in sheets.iter_mut().zip(noise.each_octave()) {
            *sheet = Some(Sheet::new::<L>(octave, [x, z]));
        }
        for (y, tile) in (y..).zip(tiles) {
            let mut sum = Sum([0.0; 256]);
            for sheet in sheets[..noise.octaves as usize].iter_mut().flatten() {
                let layer = sheet.layer::<L>(y);
                for strip in 0..256 / L::WIDTH {
                    let at = strip * L::WIDTH;
                    (L::load(&sum.0[at..]) + layer.at(at)).store(&mut sum.0[at..]);
                }
            }
            for (out, sum) in tile.as_flattened_mut().iter_mut().zip(&sum.0) {
                *out = sum.clamp(-1.0, 1.0);
            }
        }
    }
}

#[repr(align(64))]
struct Sum([f32; 256]);
