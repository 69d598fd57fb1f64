//! Simplex noise in two dimensions, and what the game makes of it: the End's islands, and patches of
//! warmth.

use std::sync::LazyLock;

use chunkboard_pack::random::Random;

use super::lattice::{GRADIENTS, Lattice};
use crate::model::biomes::BiomeInfo;

struct Simplex(Lattice);

impl Simplex {
    fn at(&self, x: f64, z: f64) -> f64 {
        let root = 3f64.sqrt();
        let (skew, unskew) = ((x + z) * (0.5 * (root - 1.0)), (3.0 - root) / 6.0);
        let (i, j) = ((x + skew).floor() as i32, (z + skew).floor() as i32);
        let back = f64::from(i.wrapping_add(j)) * unskew;
        let (x, z) = (x - (f64::from(i) - back), z - (f64::from(j) - back));
        let corner = |di: i32, dj: i32| {
            let shift = f64::from(di + dj) * unskew;
            let (x, z) = (x - f64::from(di) + shift, z - f64::from(dj) + shift);
            let [along_x, along_z, _] =
                GRADIENTS[self.0.shuffled(i.wrapping_add(di + self.0.shuffled(j.wrapping_add(dj))))
                    as usize
                    % 12];
            let near = (0.5 - x * x - z * z).max(0.0);
            (near * near) * (near * near) * (f64::from(along_x) * x + f64::from(along_z) * z)
        };
        70.0 * (corner(0, 0) + corner((x > z).into(), (x <= z).into()) + corner(1, 1))
    }
}

pub(crate) struct EndIslands(Simplex);

impl EndIslands {
    /// In chunks.
    const REACH: i32 = 12;

    pub fn new(seed: i64) -> Self {
        let mut random = Random::new(seed, true);
        random.skip(17_292);
        Self(Simplex(Lattice::new(&mut random)))
    }

    /// How steep the island of a chunk is, if it has one.
    fn island(&self, x: i32, z: i32) -> Option<f32> {
        let is_far = i64::from(x).pow(2) + i64::from(z).pow(2) > 64 * 64;
        (is_far && self.0.at(x.into(), z.into()) < f64::from(-0.9f32))
            .then(|| ((x as f32).abs() * 3439.0 + (z as f32).abs() * 147.0) % 13.0 + 9.0)
    }

    /// `near` keeps the islands around the last point for the next.
    pub fn at(&self, [x, z]: [i32; 2], near: &mut NearIslands) -> f64 {
        let (x, z) = (x / 8, z / 8);
        let is_within =
            |[i, j]: [i32; 2], reach| (i - x / 2).abs() <= reach && (j - z / 2).abs() <= reach;
        if !near.middle.is_some_and(|it| is_within(it, 1)) {
            let around = |middle: i32| middle - Self::REACH - 1..=middle + Self::REACH + 1;
            let chunks = around(x / 2).flat_map(|i| around(z / 2).map(move |j| [i, j]));
            near.islands.clear();
            near.islands.extend(chunks.filter_map(|[i, j]| Some(([i, j], self.island(i, j)?))));
            near.middle = Some([x / 2, z / 2]);
        }
        let cone =
            |square: i32, slope: f32| (100.0 - (square as f32).sqrt() * slope).clamp(-100.0, 80.0);
        let mut height = cone(x.wrapping_mul(x).wrapping_add(z.wrapping_mul(z)), 8.0);
        for &([i, j], slope) in near.islands.iter().filter(|it| is_within(it.0, Self::REACH)) {
            let other = cone((x - 2 * i).pow(2) + (z - 2 * j).pow(2), slope);
            height = if other > height { other } else { height };
        }
        (f64::from(height) - 8.0) / 128.0
    }
}

/// Of one seed.
#[derive(Default)]
pub(crate) struct NearIslands {
    middle: Option<[i32; 2]>,
    islands: Vec<([i32; 2], f32)>,
}

/// The same in every world: for heights, for edges, and three octaves for patches.
static WARMTH: LazyLock<[Simplex; 5]> = LazyLock::new(|| {
    let mut randoms = [1234, 2345, 3456].map(|seed| Random::new(seed, true));
    [0, 1, 2, 2, 2].map(|it| Simplex(Lattice::new(&mut randoms[it])))
});

/// The noise by which flowers, kelp and bamboo are denser in some places. It is the same in every world.
pub fn patch_noise(x: f64, z: f64) -> f64 {
    WARMTH[1].at(x, z)
}

impl BiomeInfo {
    pub fn temperature_at(&self, [x, y, z]: [i32; 3], sea_level: i32) -> f32 {
        let [heights, edges, patches @ ..] = &*WARMTH;
        let scaled = |noise: &Simplex, by: f64| noise.at(f64::from(x) * by, f64::from(z) * by);
        let is_warm = self.is_patchy && {
            let octaves = patches.iter().zip([1.0, 2.0, 4.0]);
            let large = octaves
                .fold(0.0, |sum, (noise, size)| sum + scaled(noise, 0.05 / size) * (size / 7.0));
            large * 7.0 + scaled(edges, 0.2) < 0.3 && scaled(edges, 0.09) < 0.8
        };
        let (base, snow_line) = (if is_warm { 0.2 } else { self.temperature }, sea_level + 17);
        if y <= snow_line {
            return base;
        }
        let wobble = (heights.at((x as f32 / 8.0).into(), (z as f32 / 8.0).into()) * 8.0) as f32;
        base - (wobble + y as f32 - snow_line as f32) * 0.05 / 40.0
    }
}
