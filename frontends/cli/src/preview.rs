//! The `preview` command.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::Mutex;
use std::time::Instant;

use chunkboard::{Area, ChunkPos};
use chunkboard_builtin::Choices;
use chunkboard_formats::map::Painter;
use chunkboard_voxel::Digest;
use chunkboard_worldgen::Generator;
use serde_json::{Value, json};

use crate::locate::Search;
use crate::output::{print, say};
use crate::product::Summary;
use crate::report::Totals;
use crate::{args, interrupted};

/// Marks each structure that the search finds, and returns the legend.
fn mark(search: &Search<'_>, level: u32, totals: &mut Totals) -> anyhow::Result<Value> {
    let (sites, mut legend) = (search.run(|_, site| Ok(site.clone()))?, json!({}));
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for site in &sites {
        by_name.entry(site.name()).or_default().push(site.position());
    }
    // The rarest lie on top.
    let mut by_name: Vec<_> = by_name.into_iter().collect();
    by_name.sort_by_key(|(_, places)| Reverse(places.len()));
    for (name, places) in by_name {
        let colour @ [r, g, b] = colour(search.names.binary_search(&name).unwrap_or(0));
        places.iter().for_each(|[x, _, z]| totals.mark([x >> level, z >> level], colour));
        let text = format!("#{r:02x}{g:02x}{b:02x}");
        say!("{text} {:6} {name}", places.len());
        legend[name] = json!({ "colour": text, "count": places.len() });
    }
    Ok(legend)
}

/// Hues a golden angle apart, in turn pure and pale, so that neighbours in the list differ most.
fn colour(nth: usize) -> [u8; 3] {
    let (hue, least) = (nth as f64 * 0.382 % 1.0, [0.0, 0.55][nth / 3 % 2]);
    [0.0, 2.0 / 3.0, 1.0 / 3.0].map(|channel| {
        let strength = (((hue + channel) % 1.0 * 6.0 - 3.0).abs() - 1.0).clamp(0.0, 1.0);
        (255.0 * (least + (1.0 - least) * strength)) as u8
    })
}

pub fn run(options: &args::Preview, json: bool) -> anyhow::Result<()> {
    let start = Instant::now();
    let (seed, recipe) = options.world.resolve(Choices::default())?;
    let source = args::source(&recipe)?;
    let area = options.world.part.area(Area::square((0, 0), Generator::LIMIT))?;
    let search = Search::new(&source, seed, area, &options.structure)?;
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
    let mut totals = totals.into_inner().unwrap_or_default();
    let marks = search.map(|it| mark(&it, level, &mut totals)).transpose()?;
    if interrupted() {
        return Ok(());
    }
    totals.write_map()?;
    let (scale, [x, z]) = (1 << level, [from.x, from.z].map(|it| (16 * it) << level));
    say!(
        "Wrote {}: {scale} blocks to a pixel, from x = {x}, z = {z}. Caves and buildings are not shown.",
        options.map.display()
    );
    let seconds = start.elapsed().as_secs_f64();
    let mut result =
        json!({ "seed": seed, "blocks_per_pixel": scale, "corner": [x, z], "seconds": seconds });
    if let Some(marks) = marks {
        result["marks"] = marks;
    }
    if json { print(&result) } else { Ok(()) }
}
