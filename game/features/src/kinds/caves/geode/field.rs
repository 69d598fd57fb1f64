//! The number that says how deep within a geode a block lies: a sum over a few points, plus noise.
//!
//! Most blocks of the cube lie outside. To pass them over without their noise, the cube is cut into
//! *tiles*, and the noise within a tile is bounded by that at its corners.

use chunkboard_density::ground::PlainNoise;

use crate::prelude::*;

const TILE: i32 = 4;
/// How far the noise within a tile can be above the highest at its corners.
///
/// Along an axis a lattice's second derivative is below 13, whatever its gradients. The noise is 5/6 of
/// two lattices, with cells of 16 and 15.7 blocks, so its own is below 0.087 for each block squared. A
/// curve is then within 0.087 × 4² / 8 of its chord, and there are three axes.
const BULGE: f64 = 0.53;
/// Far more than rounding can add to a sum.
const ROUNDING: f64 = 1e-9;

/// Something that blocks are near to.
#[derive(Clone, Copy)]
pub struct Point {
    pub at: Pos,
    /// What is added to the square of each distance.
    pub offset: i32,
}

impl Point {
    #[inline]
    fn nearness(self, at: Pos) -> f64 {
        let Pos { x, y, z } = at - self.at;
        1.0 / f64::from(x * x + y * y + z * z + self.offset).sqrt()
    }

    fn most_nearness(self, tile: Pos) -> f64 {
        let nearest = |own: i32, low: i32| own.clamp(low, low + TILE - 1);
        let Pos { x, y, z } = self.at;
        self.nearness(Pos::new(nearest(x, tile.x), nearest(y, tile.y), nearest(z, tile.z)))
    }
}

/// Each point adds the noise once more.
#[inline]
pub fn depth(points: &[Point], at: Pos, noise: f64) -> f64 {
    points.iter().fold(0.0, |sum, point| sum + (point.nearness(at) + noise))
}

pub struct Field {
    noise: PlainNoise,
    multiplier: f64,
}

impl Field {
    pub fn new(seed: i64, multiplier: f64) -> Self {
        Self { noise: PlainNoise::new(seed, -4, &[1.0]), multiplier }
    }

    #[inline]
    pub fn noise(&self, at: Pos) -> f64 {
        self.noise.at([at.x, at.y, at.z].map(f64::from)) * self.multiplier
    }

    /// Calls `visit` for the blocks of a cube in the game's order, but not for most of those whose depth
    /// is below `least`.
    pub fn for_each_candidate(
        &self,
        points: &[Point],
        low: Pos,
        width: i32,
        least: f64,
        mut visit: impl FnMut(Pos),
    ) {
        let least = least - ROUNDING;
        let tiles = (width + TILE - 1) / TILE;
        let bounds = self.bounds(points, low, tiles, least);
        for z in 0..width {
            for y in 0..width {
                let row = &bounds[((z / TILE * tiles + y / TILE) * tiles) as usize..];
                for (tile, bound) in (0..tiles).zip(row) {
                    let Some(most_noise) = *bound else { continue };
                    for x in TILE * tile..width.min(TILE * (tile + 1)) {
                        let at = low.offset(x, y, z);
                        if depth(points, at, most_noise) >= least {
                            visit(at);
                        }
                    }
                }
            }
        }
    }

    /// By z, y and x, the most noise in each tile, unless none of its blocks can be `least` deep.
    fn bounds(&self, points: &[Point], low: Pos, tiles: i32, least: f64) -> Vec<Option<f64>> {
        let first = Pos::default();
        let start = |tile: Pos| low.offset(TILE * tile.x, TILE * tile.y, TILE * tile.z);
        let corners = first.between([tiles; 3].into()).map(|corner| self.noise(start(corner)));
        let corners: Vec<_> = corners.collect();
        let noise = |at: Pos| corners[((at.z * (tiles + 1) + at.y) * (tiles + 1) + at.x) as usize];
        let bound = |tile: Pos| {
            let highest = tile.between(tile.offset(1, 1, 1)).map(noise).fold(f64::MIN, f64::max);
            let most_noise = highest + BULGE * self.multiplier;
            let terms = points.iter().map(|point| point.most_nearness(start(tile)) + most_noise);
            (terms.sum::<f64>() >= least).then_some(most_noise)
        };
        first.between([tiles - 1; 3].into()).map(bound).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_block_that_is_deep_enough_is_passed_over() {
        let points = [[4, 5, 6], [6, 4, 4], [5, 5, 4]].map(|at| Point { at: at.into(), offset: 1 });
        let low = Pos::from([-16; 3]);
        for (seed, multiplier) in (0..).zip([0.0, 0.05, 0.05, 0.3, 1.0]) {
            let field = Field::new(seed, multiplier);
            let is_deep = |at: &Pos| depth(&points, *at, field.noise(*at)) >= 0.45;
            let mut candidates = Vec::new();
            field.for_each_candidate(&points, low, 33, 0.45, |at| candidates.push(at));
            assert!(multiplier > 0.05 || candidates.len() < 9_000, "{}", candidates.len());
            let all = low.between([16; 3].into());
            assert!(candidates.into_iter().filter(is_deep).eq(all.filter(is_deep)));
        }
    }
}
