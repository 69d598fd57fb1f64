//! Noise over whole chunks. Gradient noise is separable: within a cell, each axis only blends a
//! value and a slope from either side. So gradients are hashed once per lattice line, and a sample
//! costs four multiplications. The result is exact: no coarser grid is interpolated.

use super::lattice::{Octave, Run, blend};
use crate::lanes::Lanes;

/// A value for each column of a chunk, by z and then x.
pub type Tile = [[f32; 16]; 16];

/// Adds one octave of 2D noise to a tile.
#[inline(always)]
pub(super) fn add_tile<L: Lanes>(octave: &Octave, origin: [i32; 2], tile: &mut Tile) {
    let xs = Run::new::<L>(octave.axis(0, origin[0].into()), 1.0);
    let zs = Run::new::<L>(octave.axis(2, origin[1].into()), octave.weight);
    for x in (0..16).step_by(L::WIDTH) {
        let (mut low, mut high) =
            (line2::<L>(octave, &xs, x, zs.line(0, 0)), line2(octave, &xs, x, zs.line(1, 0)));
        for (z, row) in tile.iter_mut().enumerate() {
            if z > 0 && zs.line(0, z) != zs.line(0, z - 1) {
                low = if zs.line(0, z) == zs.line(1, z - 1) {
                    high
                } else {
                    line2(octave, &xs, x, zs.line(0, z))
                };
                high = line2(octave, &xs, x, zs.line(1, z));
            }
            (L::load(&row[x..]) + blend(zs.shares(z), low, high)).store(&mut row[x..]);
        }
    }
}

/// The value, and the slope along z, on one lattice line.
#[inline(always)]
fn line2<L: Lanes>(octave: &Octave, xs: &Run, x: usize, line: u32) -> [L; 2] {
    let west = octave.gradient2(L::load(&xs.lines[0][x..]) ^ L::bits(line));
    let east = octave.gradient2(L::load(&xs.lines[1][x..]) ^ L::bits(line));
    let shares = xs.lane_shares::<L>(x);
    [shares[1] * west[0] + shares[3] * east[0], shares[0] * west[1] + shares[2] * east[1]]
}

/// The value, and the slopes along y and z, on one lattice line.
#[inline(always)]
fn line3<L: Lanes>(octave: &Octave, xs: &Run, x: usize, line: u32) -> [L; 3] {
    let west = octave.gradient3(L::load(&xs.lines[0][x..]) ^ L::bits(line));
    let east = octave.gradient3(L::load(&xs.lines[1][x..]) ^ L::bits(line));
    let shares = xs.lane_shares::<L>(x);
    [
        shares[1] * west[0] + shares[3] * east[0],
        shares[0] * west[1] + shares[2] * east[1],
        shares[0] * west[2] + shares[2] * east[2],
    ]
}

/// The value and the slope along y, at each column of one lattice plane.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Plane([[f32; 256]; 2]);

/// One octave of 3D noise over a chunk, read a layer at a time, fastest from the bottom up.
pub(crate) struct Sheet {
    octave: Octave,
    xs: Run,
    zs: Run,
    /// The 16 layers from `16 * section` on.
    ys: Run,
    section: Option<i32>,
    /// The planes below and above the layer, in either order, and their lines.
    planes: [Plane; 2],
    lines: [Option<u32>; 2],
}

/// One layer of a [`Sheet`].
pub(crate) struct Layer<'a, L> {
    shares: [L; 4],
    low: &'a Plane,
    high: &'a Plane,
    /// Whether it lies between other planes than the layer before.
    pub in_new_cell: bool,
}

impl Sheet {
    #[inline(always)]
    pub fn new<L: Lanes>(octave: Octave, origin: [i32; 2]) -> Self {
        Self {
            xs: Run::new::<L>(octave.axis(0, origin[0].into()), 1.0),
            zs: Run::new::<L>(octave.axis(2, origin[1].into()), 1.0),
            ys: Run::default(),
            section: None,
            planes: [Plane([[0.0; 256]; 2]); 2],
            lines: [None; 2],
            octave,
        }
    }

    #[inline(always)]
    pub fn layer<L: Lanes>(&mut self, y: i32) -> Layer<'_, L> {
        if self.section.replace(y >> 4) != Some(y >> 4) {
            self.ys = Run::new::<L>(self.octave.axis(1, (y & !15).into()), self.octave.weight);
        }
        let at = y as usize & 15;
        let low = usize::from(self.lines[1] == Some(self.ys.line(0, at)));
        let mut in_new_cell = false;
        for (place, side) in [(low, 0), (1 - low, 1)] {
            let line = self.ys.line(side, at);
            if self.lines[place].replace(line) != Some(line) {
                self.fill::<L>(place, line);
                in_new_cell = true;
            }
        }
        Layer {
            shares: self.ys.shares(at),
            low: &self.planes[low],
            high: &self.planes[1 - low],
            in_new_cell,
        }
    }

    #[inline(always)]
    fn fill<L: Lanes>(&mut self, place: usize, y: u32) {
        let (octave, xs, zs, [values, slopes]) =
            (&self.octave, &self.xs, &self.zs, &mut self.planes[place].0);
        for x in (0..16).step_by(L::WIDTH) {
            let (mut low, mut high) = (
                line3::<L>(octave, xs, x, y ^ zs.line(0, 0)),
                line3(octave, xs, x, y ^ zs.line(1, 0)),
            );
            for z in 0..16 {
                if z > 0 && zs.line(0, z) != zs.line(0, z - 1) {
                    low = if zs.line(0, z) == zs.line(1, z - 1) {
                        high
                    } else {
                        line3(octave, xs, x, y ^ zs.line(0, z))
                    };
                    high = line3(octave, xs, x, y ^ zs.line(1, z));
                }
                let shares = zs.shares(z);
                blend(shares, [low[0], low[2]], [high[0], high[2]])
                    .store(&mut values[16 * z + x..]);
                (shares[0] * low[1] + shares[2] * high[1]).store(&mut slopes[16 * z + x..]);
            }
        }
    }
}

impl<L: Lanes> Layer<'_, L> {
    /// What an octave of weight 1 does not exceed in any layer of this cell. A slope's share is
    /// under 0.28.
    #[inline(always)]
    pub fn bound(&self, at: usize) -> L {
        let (low, high, zero) = (&self.low.0, &self.high.0, L::splat(0.0));
        let slopes = L::load(&low[1][at..]).max(zero) + (zero - L::load(&high[1][at..])).max(zero);
        L::load(&low[0][at..]).max(L::load(&high[0][at..]))
            + slopes * L::splat(0.28)
            + L::splat(1e-4)
    }

    /// The noise from column `at` on.
    #[inline(always)]
    pub fn at(&self, at: usize) -> L {
        let (low, high) = (&self.low.0, &self.high.0);
        blend(
            self.shares,
            [L::load(&low[0][at..]), L::load(&low[1][at..])],
            [L::load(&high[0][at..]), L::load(&high[1][at..])],
        )
    }
}
