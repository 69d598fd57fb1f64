//! The `preview` command.

use std::num::NonZero;
use std::sync::Mutex;
use std::time::Instant;

use chunkboard::{Area, ChunkPos};
use chunkboard_builtin::Choices;
use chunkboard_formats::map::Painter;
use chunkboard_voxel::Digest;
use chunkboard_worldgen::Generator;
use serde_json::json;

use crate::output::{print, say};
use crate::product::Summary;
use crate::report::Totals;
use crate::{args, interrupted};

pub fn run(options: &args::Preview, json: bool) -> anyhow::Result<()> {
    let start = Instant::now();
    let (seed, recipe) = options.world.resolve(Choices::default())?;
    let source = args::source(&recipe)?;
    let area = options.world.part.area(Area::square((0, 0), Generator::LIMIT))?;
    let (min, max) = (area.min(), area.max());
    let side = max.x.abs_diff(min.x).max(max.z.abs_diff(min.z)) + 1;
    let level = side.div_ceil(source.survey_side()).next_power_of_two().ilog2();
    let [from, to] = [min, max].map(|it| ChunkPos::new(it.x >> level, it.z >> level));
    let tiles = Area::between(from, to);

    let (left, totals) =
        (Mutex::new(tiles.positions()), Mutex::new(Totals::new(Some(&options.map), tiles)?));
    let draw = || {
        let mut painter = Painter::default();
        while !interrupted() {
            let pos = left.lock().ok()?.next()?;
            let samples = source.generator().survey(seed, level, pos);
            let tile = painter.sampled_tile(&samples, 1 << level);
            totals.lock().ok()?.add(pos, &Summary { digest: Digest::default(), tile });
        }
        Some(())
    };
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, NonZero::get) {
            scope.spawn(draw);
        }
    });
    if interrupted() {
        return Ok(());
    }
    totals.into_inner().unwrap_or_default().write_map()?;
    let (scale, [x, z]) = (1 << level, [from.x, from.z].map(|it| (16 * it) << level));
    say!(
        "Wrote {}: {scale} blocks to a pixel, from x = {x}, z = {z}. Caves and buildings are not shown.",
        options.map.display()
    );
    let seconds = start.elapsed().as_secs_f64();
    let result =
        json!({ "seed": seed, "blocks_per_pixel": scale, "corner": [x, z], "seconds": seconds });
    if json { print(&result) } else { Ok(()) }
}
