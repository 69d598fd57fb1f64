//! Carving chambers and tunnels.

use chunkboard_voxel::{Block, ColumnBuf};

use crate::lanes::Lanes;
use crate::noise::named_seed;
use crate::relief::{Relief, XS};
use crate::settings::Caves;
use crate::{Noise, Tile};

/// The noises are sampled once in this many layers, and interpolated between.
const SLAB: i32 = 4;
/// The rock kept between a cave and the floor of the sea.
const SEA_BED: f32 = 4.0;
/// Chambers close over this many blocks beneath the ground, so that only tunnels open to the sky.
const CHAMBER_ROOF: f32 = 16.0;

/// The highest y that may be carved in each column.
#[inline(always)]
fn ceilings<L: Lanes>(
    caves: &Caves,
    relief: &Relief,
    seed: i64,
    [x, z]: [i32; 2],
    heights: &Tile,
) -> Tile {
    let mut ceilings = heights.map(|row| row.map(|it| it - f32::from(caves.surface_depth)));
    if caves.under_water {
        return ceilings;
    }
    // The sea may also lie beside a column, in the next chunk.
    let mut padded = [[f32::MAX; 18]; 18];
    padded[1..]
        .iter_mut()
        .zip(heights)
        .for_each(|(row, heights)| row[1..17].copy_from_slice(heights));
    let along: [f32; 16] = std::array::from_fn(|it| XS[it]);
    for (side, shift, edge) in [(0, -16, [15.0; 16]), (17, 16, [0.0; 16])] {
        padded[side][1..17].copy_from_slice(&relief.points::<L, 16>(
            seed,
            [x, z + shift],
            along,
            edge,
        ));
        let column = relief.points::<L, 16>(seed, [x + shift, z], edge, along);
        padded[1..].iter_mut().zip(column).for_each(|(row, height)| row[side] = height);
    }
    let dry = L::splat(relief.sea_level() as f32 - 1.0);
    for (z, row) in ceilings.iter_mut().enumerate() {
        for x in (0..16).step_by(L::WIDTH) {
            let mut ceiling = L::load(&row[x..]);
            for (dx, dz) in [(1, 1), (0, 1), (2, 1), (1, 0), (1, 2)] {
                let ground = L::load(&padded[z + dz][x + dx..]);
                let bed = ground - L::splat(SEA_BED);
                ceiling = (dry.above(ground) & ceiling.above(bed)).select(bed, ceiling);
            }
            ceiling.store(&mut row[x..]);
        }
    }
    ceilings
}

#[inline(always)]
pub(crate) fn carve<L: Lanes>(
    caves: &Caves,
    relief: &Relief,
    seed: i64,
    origin: [i32; 2],
    heights: &Tile,
    chunk: &mut ColumnBuf,
) {
    let ceilings = ceilings::<L>(caves, relief, seed, origin, heights);
    let ceilings = ceilings.as_flattened();
    let low = caves.min_y.unwrap_or(i32::MIN).max(relief.height.min_y() + 1);
    let high = caves
        .max_y
        .unwrap_or(i32::MAX)
        .min(ceilings.iter().fold(f32::MIN, |a, &b| a.max(b)) as i32);
    let noise =
        |name, scale, vertical| Noise::new(named_seed(seed, name), scale).vertical_scale(vertical);
    let mut first = noise("tunnels 1", 0.014, 0.022).sheet::<L>(origin);
    let mut second = noise("tunnels 2", 0.014, 0.022).sheet::<L>(origin);
    let mut chambers = noise("chambers", 0.016, 0.032).sheet::<L>(origin);
    let mut roughness = noise("cave walls", 0.07, 0.09).sheet::<L>(origin);
    let (width, reach) = (caves.tunnel_width, L::splat(caves.tunnel_width));
    let threshold = L::splat(if caves.threshold < 1.0 { caves.threshold } else { f32::INFINITY });
    // The two tunnel noises and the chambers' at the floor of the slab, then at its top.
    let mut samples = [[0.0; 256]; 3];
    let first_slab = low.div_euclid(SLAB);
    for slab in first_slab - 1..high.div_euclid(SLAB) + 1 {
        let top = SLAB * (slab + 1);
        let (first, second) = (first.layer::<L>(top), second.layer::<L>(top));
        let (chambers, roughness) = (chambers.layer::<L>(top), roughness.layer::<L>(top));
        let mut rows = [[0; 16]; SLAB as usize];
        for at in (0..256 / L::WIDTH).map(|strip| strip * L::WIDTH) {
            let from = [
                L::load(&samples[0][at..]),
                L::load(&samples[1][at..]),
                L::load(&samples[2][at..]),
            ];
            let to =
                [first.at(at), second.at(at), chambers.at(at) + roughness.at(at) * L::splat(0.16)];
            for field in 0..3 {
                to[field].store(&mut samples[field][at..]);
            }
            // Between its ends, an interpolated value is nowhere more extreme than they are.
            let apart = clear_of_zero(from[0], to[0], reach) | clear_of_zero(from[1], to[1], reach);
            let possible =
                (apart ^ L::bits(!0)) | from[2].above(threshold) | to[2].above(threshold);
            if slab < first_slab || possible.signs() == 0 {
                continue;
            }
            for (up, rows) in (0..).zip(&mut rows) {
                let share = L::splat(up as f32 / SLAB as f32);
                let a = from[0] + (to[0] - from[0]) * share;
                let b = from[1] + (to[1] - from[1]) * share;
                let depth = L::load(&ceilings[at..]) - L::splat((SLAB * slab + up) as f32);
                let roof = (L::splat(CHAMBER_ROOF) - depth).max(L::splat(0.0)) * L::splat(0.04);
                let chamber = (from[2] + (to[2] - from[2]) * share - roof).above(threshold);
                let tunnel = L::splat(width * width).above(a * a + b * b);
                ((chamber | tunnel) & possible & depth.above(L::splat(-0.5))).mark(rows, at);
            }
        }
        for (y, rows) in (SLAB * slab..).zip(&rows).filter(|it| (low..=high).contains(&it.0)) {
            chunk.paint(
                y,
                rows,
                if caves.lava_level.is_some_and(|level| y <= level) {
                    Block::LAVA
                } else {
                    Block::AIR
                },
            );
        }
    }
}

/// Where both ends lie beyond `reach` on the same side of zero.
#[inline(always)]
fn clear_of_zero<L: Lanes>(from: L, to: L, reach: L) -> L {
    from.abs().above(reach) & to.abs().above(reach) & ((from ^ to).sign_mask() ^ L::bits(!0))
}
