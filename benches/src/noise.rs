//! Fractal gradient noise over chunks, beside quick-noise's grids, which by that crate's own
//! figures are five times as fast as the next, FastNoise2.

use std::hint::black_box;
use std::time::Instant;

use chunkboard_worldgen::Noise;
use quick_noise::simd::dispatch_simd;
use quick_noise::{Fbm, Grid, Perlin};

use crate::report::{Report, Subject};

const OCTAVES: usize = 4;
const SCALE: f32 = 0.01;
const LAYERS: usize = 128;

#[dispatch_simd(A)]
fn their_tiles(count: i32, out: &mut [f32]) {
    for x in 0..count {
        let grid = Grid::<2, A>::new(16, 16).grid_position(x.into(), 3.0).seed(1);
        grid.builder::<Fbm, Perlin>().octaves(OCTAVES).frequency(SCALE).fill(out);
        black_box(&mut *out);
    }
}

#[dispatch_simd(A)]
fn their_columns(count: i32, out: &mut [f32]) {
    for x in 0..count {
        let grid = Grid::<3, A>::new(16, 16, LAYERS).grid_position(x.into(), 3.0, 0.0).seed(1);
        grid.builder::<Fbm, Perlin>().octaves(OCTAVES).frequency(SCALE).fill(out);
        black_box(&mut *out);
    }
}

fn per_sample(samples: usize, run: impl FnOnce()) -> anyhow::Result<f64> {
    let start = Instant::now();
    run();
    Ok(start.elapsed().as_secs_f64() * 1e9 / samples as f64)
}

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    let noise = Noise::new(1, SCALE.into()).fractal(OCTAVES as u32, 2.0, 0.5);
    for (case, layers, count) in [("noise-2d", 1, 40_000), ("noise-3d", LAYERS, 1000)] {
        let (mut ours, mut theirs, samples) =
            (vec![[[0.0; 16]; 16]; layers], vec![0.0; 256 * layers], 256 * layers * count as usize);
        let mut fill = |x: i32| match layers {
            1 => noise.fill([16 * x, 48], black_box(&mut ours[0])),
            _ => noise.fill3([16 * x, 0, 48], black_box(&mut ours)),
        };
        let peer = if layers == 1 { their_tiles } else { their_columns };
        let subjects: Vec<Subject<'_, f64>> = vec![
            ("chunkboard", Box::new(|| per_sample(samples, || (0..count).for_each(&mut fill)))),
            ("quick-noise", Box::new(|| per_sample(samples, || peer(count, &mut theirs)))),
        ];
        if report.wants(case) {
            report.compare((case, "ns_per_sample"), 7, subjects)?;
        }
    }
    Ok(())
}
