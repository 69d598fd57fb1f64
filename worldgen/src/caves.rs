//! Carving chambers and tunnels.

use chunkboard_voxel::{Block, ColumnBuf};

use crate::lanes::{Lanes, rows_where};
use crate::noise::named_seed;
use crate::relief::{Relief, XS};
use crate::settings::Caves;
use crate::{Noise, Tile};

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
    let width = L::splat(caves.tunnel_width * caves.tunnel_width);
    let threshold = L::splat(if caves.threshold < 1.0 { caves.threshold } else { f32::INFINITY });
    for y in low..high.saturating_add(1) {
        let (first, second) = (first.layer::<L>(y), second.layer::<L>(y));
        let (chambers, roughness) = (chambers.layer::<L>(y), roughness.layer::<L>(y));
        let rows = rows_where!(L, |at| {
            let depth = L::load(&ceilings[at..]) - L::splat(y as f32);
            let (a, b) = (first.at(at), second.at(at));
            let roof = (L::splat(CHAMBER_ROOF) - depth).clamp(0.0, CHAMBER_ROOF) * L::splat(0.04);
            let chamber =
                (chambers.at(at) + roughness.at(at) * L::splat(0.16) - roof).above(threshold);
            chamber.select(chamber, width.above(a * a + b * b)) & depth.above(L::splat(-0.5))
        });
        chunk.paint(
            y,
            &rows,
            if caves.lava_level.is_some_and(|level| y <= level) { Block::LAVA } else { Block::AIR },
        );
    }
}
