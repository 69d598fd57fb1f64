//! The height of the ground, before caves.

use chunkboard_voxel::{Block, Height};

use crate::lanes::{Kernel, Lanes};
use crate::noise::named_seed;
use crate::settings::{NoiseTerrain, Shaping};
use crate::{Landscape, Noise, Tile, landscape};

pub(crate) type HeightHook = Box<dyn Fn(i64, [i32; 2], f32) -> f32 + Send + Sync>;
pub(crate) type ColumnFn = Box<dyn Fn(i64, [i32; 2], &mut [Block]) + Send + Sync>;

pub(crate) enum Source {
    /// A block for each y, from the bottom up.
    Flat(Vec<Block>),
    Noise(NoiseTerrain, Shaping),
    Columns(ColumnFn),
    Landscape(Box<dyn Landscape>),
}

pub(crate) struct Relief {
    pub source: Source,
    pub hook: Option<HeightHook>,
    pub height: Height,
}

/// The x, or the z, of each column of a tile.
const fn grid(shift: usize) -> [f32; 256] {
    let (mut values, mut at) = ([0.0; 256], 0);
    while at < 256 {
        values[at] = (at >> shift & 15) as f32;
        at += 1;
    }
    values
}

pub(crate) const XS: [f32; 256] = grid(0);
const ZS: [f32; 256] = grid(4);

impl Relief {
    /// The y below which there is water, if there is a sea.
    pub fn sea_level(&self) -> i32 {
        match &self.source {
            Source::Noise(terrain, _) => terrain.sea_level,
            Source::Landscape(other) => other.sea_level(),
            _ => self.height.min_y(),
        }
    }

    /// The y of the highest opaque block of a column, or its bottom.
    pub fn ground_of(&self, column: &[Block]) -> f32 {
        (self.height.min_y() + column.iter().rposition(|it| it.is_opaque()).unwrap_or(0) as i32)
            as f32
    }

    /// Runs a user's column function, and lends its blocks to `read`.
    pub fn with_column<R>(
        &self,
        fill: &ColumnFn,
        seed: i64,
        at: [i32; 2],
        read: impl FnOnce(&[Block]) -> R,
    ) -> R {
        let column = &mut [Block::AIR; 4064][..16 * self.height.sections()];
        fill(seed, at, column);
        read(column)
    }

    #[inline(always)]
    pub fn tile<L: Lanes>(&self, seed: i64, origin: [i32; 2]) -> Tile {
        bytemuck::cast_slice::<_, Tile>(&self.points::<L, 256>(seed, origin, XS, ZS))[0]
    }

    /// The whole-number heights of some columns of the chunk at `origin`. A column's height does not
    /// depend on which others are asked for.
    #[inline(always)]
    pub fn points<L: Lanes, const N: usize>(
        &self,
        seed: i64,
        origin: [i32; 2],
        xs: [f32; N],
        zs: [f32; N],
    ) -> [f32; N] {
        let column = |at: usize| [origin[0] + xs[at] as i32, origin[1] + zs[at] as i32];
        let (terrain, shaping) = match &self.source {
            Source::Flat(layers) => return [self.ground_of(layers); N],
            Source::Columns(fill) => {
                return std::array::from_fn(|at| {
                    self.with_column(fill, seed, column(at), |it| self.ground_of(it))
                });
            }
            Source::Landscape(other) => {
                let tops = landscape::chunk(&**other, seed, origin)
                    .to_column()
                    .heightmap(Block::is_opaque);
                return std::array::from_fn(|at| {
                    f32::from(tops[zs[at] as usize][xs[at] as usize] - 1)
                });
            }
            Source::Noise(terrain, shaping) => (terrain, shaping),
        };
        let (base, mut places) = (origin.map(f64::from), [xs, zs]);
        let (mut heights, mut other) = ([0.0; N], [0.0; N]);
        for (axis, name) in
            places.iter_mut().zip(["warp x", "warp z"]).filter(|_| shaping.warp_amplitude > 0.0)
        {
            let warp = Noise::new(named_seed(seed, name), shaping.warp_scale).fractal(2, 2.0, 0.5);
            warp.scatter::<L>(base, &xs, &zs, &mut other);
            for at in (0..N).step_by(L::WIDTH) {
                (L::load(&axis[at..]) + L::load(&other[at..]) * L::splat(shaping.warp_amplitude))
                    .store(&mut axis[at..]);
            }
        }
        let hills = Noise::new(named_seed(seed, "height"), terrain.scale);
        let hills = hills.fractal(terrain.octaves, terrain.lacunarity, terrain.persistence);
        hills.scatter::<L>(base, &places[0], &places[1], &mut heights);
        // Ridges follow the zeros of a second noise, and rise only from the high ground.
        if shaping.ridge_strength > 0.0 && heights.iter().any(|&it| it > 0.0) {
            let ridges =
                Noise::new(named_seed(seed, "ridges"), 2.0 * terrain.scale).fractal(3, 2.0, 0.4);
            ridges.scatter::<L>(base, &places[0], &places[1], &mut other);
            for at in (0..N).step_by(L::WIDTH) {
                let (height, crest) =
                    (L::load(&heights[at..]), L::splat(1.0) - L::load(&other[at..]).abs());
                let high = height.clamp(0.0, 1.0);
                (height + high * high * crest * crest * L::splat(5.0 * shaping.ridge_strength))
                    .store(&mut heights[at..]);
            }
        }
        heights = heights.map(|it| terrain.base_height + terrain.amplitude * it);
        if shaping.terrace_step > 0 {
            let step = f32::from(shaping.terrace_step);
            heights = heights.map(|it| (it / step).floor() * step);
        }
        if let Some(hook) = &self.hook {
            heights = std::array::from_fn(|at| hook(seed, column(at), heights[at]));
        }
        let (low, high) = (self.height.min_y() as f32, self.height.max_y() as f32);
        for height in &mut heights {
            // A hook's NaN becomes the bottom.
            *height = (height.max(low).min(high) + 0.5).floor();
        }
        heights
    }
}

/// The heights of the chunk at an origin, for a seed.
pub(crate) struct Heights<'a>(pub &'a Relief, pub i64, pub [i32; 2]);

impl Kernel for Heights<'_> {
    type Output = Tile;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Tile {
        self.0.tile::<L>(self.1, self.2)
    }
}
