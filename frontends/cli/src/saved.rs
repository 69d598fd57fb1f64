//! Reading a saved world.

use std::num::NonZero;
use std::path::Path;
use std::sync::Mutex;
use std::sync::mpsc::sync_channel;

use bytemuck::Zeroable;
use chunkboard::{Area, ChunkPos};
use chunkboard_formats::anvil::{self, AnvilWorld};
use chunkboard_formats::map::{MapTile, Painter};
use serde_json::json;

use crate::recipe::Summary;
use crate::report::{Progress, Totals, print};
use crate::{BadInput, interrupted};

/// Adds the finished chunks that are `wanted` to `totals`, on every core, and returns their places.
pub fn scan(
    world: &AnvilWorld,
    wanted: impl Fn(ChunkPos) -> bool + Sync,
    totals: &mut Totals,
) -> Result<Vec<ChunkPos>, anvil::Error> {
    let (regions, draws) = (world.regions()?, totals.draws());
    let mut progress = Progress::new(1024 * regions.len() as u64);
    let rows = regions.iter().flat_map(|it| {
        (it.min().z..=it.max().z).map(|z| Area::between((it.min().x, z), (it.max().x, z)))
    });
    let rows = Mutex::new(rows);
    let read = |row: Area, painter: &mut Painter| {
        let mut found = Vec::new();
        for pos in row.positions().filter(|&pos| wanted(pos)) {
            found.extend(world.read(pos)?.map(|chunk| {
                let tile = if draws { painter.tile(chunk.column()) } else { MapTile::zeroed() };
                (pos, Summary { digest: chunk.digest(), tile })
            }));
        }
        Ok::<_, anvil::Error>(found)
    };
    std::thread::scope(|scope| {
        let (send, results) = sync_channel(64);
        for _ in 0..std::thread::available_parallelism().map_or(1, NonZero::get) {
            let (send, rows, read) = (send.clone(), &rows, &read);
            scope.spawn(move || {
                let (mut painter, next) =
                    (Painter::default(), || rows.lock().ok()?.next().filter(|_| !interrupted()));
                std::iter::from_fn(next).try_for_each(|row| send.send(read(row, &mut painter)).ok())
            });
        }
        drop(send);
        let mut places = Vec::new();
        for row in results {
            for (pos, summary) in row? {
                totals.add(pos, &summary);
                places.push(pos);
            }
            progress.advance(32);
        }
        Ok(places)
    })
}

/// The box around the chunks that the region files list.
fn extent(world: &AnvilWorld) -> Result<Option<Area>, anvil::Error> {
    let mut extent: Option<Area> = None;
    for pos in world.regions()?.into_iter().flat_map(Area::positions) {
        if world.lists(pos)? {
            let (min, max) = extent.map_or((pos, pos), |it| (it.min(), it.max()));
            extent = Some(Area::between(
                (min.x.min(pos.x), min.z.min(pos.z)),
                (max.x.max(pos.x), max.z.max(pos.z)),
            ));
        }
    }
    Ok(extent)
}

/// `digest`, and with a picture, `map`.
pub fn inspect(folder: &Path, map: Option<&Path>, json: bool) -> anyhow::Result<()> {
    let world = AnvilWorld::open(folder)?;
    let mut totals = Totals::default();
    if map.is_some() {
        let empty = || BadInput(format!("{}: this world has no chunk to draw", folder.display()));
        totals = Totals::new(map, extent(&world)?.ok_or_else(empty)?)?;
    }
    scan(&world, |_| true, &mut totals)?;
    if !interrupted() {
        totals.write_map()?;
        match json {
            true => print(&json!({ "digest": totals.digest.to_string(), "chunks": totals.chunks })),
            false => print(&format_args!("{} chunks, digest {}", totals.chunks, totals.digest)),
        }
    }
    Ok(())
}
