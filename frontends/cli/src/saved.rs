//! Reading a saved world.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::bail;
use bytemuck::Zeroable;
use chunkboard::{Area, ChunkPos};
use chunkboard_formats::anvil::{self, AnvilWorld, DimensionName, Found, LeftOut};
use chunkboard_formats::map::{Map, MapTile, Painter};
use serde_json::json;

use crate::output::{print, say};
use crate::parallel::on_every_core;
use crate::product::Summary;
use crate::report::{Progress, Totals};
use crate::{BadInput, args, interrupted};

/// The most damage that is listed.
const MAX_SHOWN: usize = 10;

#[derive(Default)]
pub struct Scan {
    /// Of the finished chunks, and of the old ones, which are terrain too.
    pub places: Vec<ChunkPos>,
    pub left_out: BTreeMap<LeftOut, u64>,
    pub damage: BTreeSet<String>,
}

/// Adds the finished chunks that are `wanted` to `totals`, on every core.
pub fn scan(
    world: &AnvilWorld,
    wanted: impl Fn(ChunkPos) -> bool + Sync,
    totals: &mut Totals,
) -> Result<Scan, anvil::Error> {
    let (regions, draws) = (world.regions()?, totals.draws());
    let mut progress = Progress::new(1024 * regions.len() as u64);
    let rows = regions.iter().flat_map(|it| {
        (it.min().z..=it.max().z).map(|z| Area::between((it.min().x, z), (it.max().x, z)))
    });
    let read = |row: Area| -> Vec<_> {
        let painter = &mut Painter::default();
        let summary = |pos| match world.find(pos) {
            Ok(Found::Chunk(chunk)) => {
                let paint =
                    if world.has_ceiling() { Painter::tile_under_roof } else { Painter::tile };
                let tile = if draws { paint(painter, chunk.column()) } else { MapTile::zeroed() };
                (pos, Ok(Summary { digest: chunk.digest(), tile }))
            }
            other => (pos, Err(other)),
        };
        row.positions().filter(|&pos| wanted(pos)).map(summary).collect()
    };
    let mut scan = Scan::default();
    on_every_core(rows, read, |row| {
        for (pos, found) in row {
            if matches!(found, Ok(_) | Err(Ok(Found::LeftOut(LeftOut::Old)))) {
                scan.places.push(pos);
            }
            match found {
                Ok(summary) => totals.add(pos, &summary),
                Err(Ok(Found::LeftOut(why))) => *scan.left_out.entry(why).or_default() += 1,
                Err(Ok(_)) => {}
                Err(Err(damage)) => _ = scan.damage.insert(damage.to_string()),
            }
        }
        progress.advance(32);
    });
    Ok(scan)
}

/// The box around the finished chunks; if there are none, around those that the region files list.
/// It reads only as far in from each side as the first finished one.
fn extent(world: &AnvilWorld) -> Result<Option<Area>, anvil::Error> {
    let places = world.regions()?.into_iter().flat_map(Area::positions);
    let mut listed: Vec<_> = places.filter(|&it| world.lists(it).unwrap_or(true)).collect();
    let is_finished =
        |pos: &ChunkPos| interrupted() || matches!(world.find(*pos), Ok(Found::Chunk(_)));
    let mut ends = |axis: fn(&ChunkPos) -> i32| {
        listed.sort_by_key(axis);
        if let Some(first) = listed.iter().position(is_finished) {
            listed.truncate(listed.iter().rposition(is_finished).unwrap_or(first) + 1);
            listed.drain(..first);
        }
        Some([axis(listed.first()?), axis(listed.last()?)])
    };
    let both = ends(|it| it.x).zip(ends(|it| it.z));
    Ok(both.map(|([west, east], [north, south])| Area::between((west, north), (east, south))))
}

/// Names files that look like regions, and that the game would not read either.
fn mention_strays(world: &AnvilWorld) -> Result<(), anvil::Error> {
    let names: BTreeSet<_> = world
        .regions()?
        .iter()
        .map(|it| format!("r.{}.{}.mca", it.min().x >> 5, it.min().z >> 5))
        .collect();
    let files = std::fs::read_dir(world.region_folder()).into_iter().flatten().flatten();
    let strays = files.filter(|it| {
        it.file_name().to_str().is_some_and(|it| it.contains(".mca") && !names.contains(it))
    });
    for file in strays.take(MAX_SHOWN) {
        say!("Left out {}: the game reads no region file of such a name.", file.path().display());
    }
    Ok(())
}

/// `digest`, and with a picture, `map`.
pub fn inspect(options: &args::Saved, map: Option<&Path>, json: bool) -> anyhow::Result<()> {
    let dimension =
        options.dimension.clone().unwrap_or_else(|| DimensionName::main_one(&options.world));
    let world = AnvilWorld::open_named(&options.world, &dimension)?;
    if options.dimension.is_none() && dimension != DimensionName::default() {
        say!("Reading {dimension}, the only dimension there.");
    }
    let part = options
        .part
        .is_given()
        .then(|| options.part.area(Area::square((0, 0), 1 << 26)))
        .transpose()?;
    let mut totals = Totals::default();
    if map.is_some() {
        let empty =
            || BadInput(format!("{}: this world has no chunk to draw", options.world.display()));
        let area = if part.is_some() { part } else { extent(&world)? }.ok_or_else(empty)?;
        let side = 16
            * u64::from(
                area.max().x.abs_diff(area.min().x).max(area.max().z.abs_diff(area.min().z)) + 1,
            );
        if part.is_none() && side > Map::MAX_SIDE {
            say!(
                "The chunks lie in {area}, so the picture is scaled down; --radius or --area draws a part."
            );
        }
        totals = Totals::new(map, area)?;
    }
    mention_strays(&world)?;
    let Scan { left_out, damage, .. } =
        scan(&world, |pos| part.is_none_or(|it| it.contains(pos)), &mut totals)?;
    if interrupted() {
        return Ok(());
    }
    left_out.iter().for_each(|(why, count)| say!("Left out {count} of the chunks: {why}."));
    if totals.chunks == 0 && left_out.contains_key(&LeftOut::Old) {
        bail!(
            "{}: it has no chunk that can be read; the game's Optimize World converts old ones",
            options.world.display()
        );
    }
    if let Some(part) = part.filter(|_| totals.chunks == 0) {
        say!("No finished chunk lies in {part}; without an area, the whole world is read.");
    }
    totals.write_map()?;
    if !damage.is_empty() {
        let shown: Vec<_> = damage.iter().take(MAX_SHOWN).cloned().collect();
        bail!(
            "{}\n{} chunks were read, and damage was found in {} places",
            shown.join("\n"),
            totals.chunks,
            damage.len()
        );
    }
    let mut result = json!({ "digest": totals.digest.to_string(), "chunks": totals.chunks });
    for (why, count) in left_out {
        result["left_out"][format!("{why:?}").to_lowercase()] = count.into();
    }
    if json {
        print(&result)
    } else {
        print(&format_args!("{} chunks, digest {}", totals.chunks, totals.digest))
    }
}
