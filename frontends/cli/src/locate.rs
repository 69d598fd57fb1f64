//! The `locate` command, and the search that `preview` shares with it.

use std::sync::Arc;
use std::time::Instant;

use chunkboard::{Area, ChunkPos};
use chunkboard_builtin::{Choices, Error, Source};
use chunkboard_structures::{Bounds, Extent, Planner, Site, Structures};
use chunkboard_worldgen::Generator;
use indicatif::HumanCount;
use serde::Serialize;

use crate::output::{print, say};
use crate::parallel::on_every_core;
use crate::{BadInput, args, interrupted, usage};

/// In chunks. The time and the result grow with the area.
const MAX_SIDE: u32 = 4097;
/// A thread searches a square of 2 to this power chunks at a time.
const TILE: u32 = 6;

#[derive(Serialize)]
struct Found {
    id: String,
    chunk: [i32; 2],
    #[serde(rename = "box")]
    bounds: [i32; 6],
    position: [i32; 3],
    /// `None` for a building that is left to the game.
    pieces: Option<usize>,
}

#[derive(Serialize)]
struct Report {
    structures: Vec<Found>,
    seed: i64,
    dimension: String,
    seconds: f64,
    cpu_seconds: Option<f64>,
    load_average: Option<f64>,
}

/// Some structures in an area of one world.
pub struct Search<'a> {
    structures: &'a Structures,
    seed: i64,
    area: Area,
    /// Sorted.
    pub names: Vec<&'a str>,
}

/// Whether a user's word is a structure's name, or the start of it up to an underscore or a slash.
fn stands_for(word: &str, name: &str) -> bool {
    let name = if word.contains(':') { name } else { name.rsplit(':').next().unwrap_or(name) };
    name.strip_prefix(word).is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '/']))
}

impl<'a> Search<'a> {
    /// For those that `words` stand for, or for all if there are none. `None` if the world has no structures.
    pub fn new(
        source: &'a Source,
        seed: i64,
        area: Area,
        words: &[String],
    ) -> Result<Option<Self>, BadInput> {
        let Some(structures) = source.structures() else { return Ok(None) };
        let (min, max) = (area.min(), area.max());
        if max.x.abs_diff(min.x).max(max.z.abs_diff(min.z)) >= MAX_SIDE {
            return Err(BadInput(format!(
                "the area {area} is over the limit for finding structures, of 4,097 chunks on a side; take it in parts"
            )));
        }
        let mut names: Vec<_> = structures.names().collect();
        names.sort_unstable();
        let words: Vec<_> = words.iter().map(|it| it.trim().to_lowercase()).collect();
        if let Some(word) = words.iter().find(|word| !names.iter().any(|it| stands_for(word, it))) {
            let known = if names.is_empty() { "none".into() } else { names.join(", ") };
            let dimension = source.dimension();
            return Err(BadInput(format!(
                "{dimension} has no structure \"{word}\"; it has {known}"
            )));
        }
        names.retain(|name| words.is_empty() || words.iter().any(|word| stands_for(word, name)));
        Ok(Some(Self { structures, seed, area, names }))
    }

    /// What `describe` makes of each site, by z, then x, then name. It ends early if interrupted.
    pub fn run<T: Send>(
        &self,
        describe: impl Fn(&mut Planner, &Arc<Site>) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let (min, max) = (self.area.min(), self.area.max());
        let tiles = Area::between((min.x >> TILE, min.z >> TILE), (max.x >> TILE, max.z >> TILE));
        let search = |ChunkPos { x, z, .. }| {
            let mut planner = self.structures.planner(self.seed);
            let first = (min.x.max(x << TILE), min.z.max(z << TILE));
            let last = (max.x.min(((x + 1) << TILE) - 1), max.z.min(((z + 1) << TILE) - 1));
            let is_wanted = |name: &str| self.names.binary_search(&name).is_ok();
            let mut sites = planner.sites(Area::between(first, last), is_wanted);
            sites.retain(|site| self.area.contains(site.chunk()));
            let described = |site: &Arc<Site>| {
                Ok(([site.chunk().z, site.chunk().x], describe(&mut planner, site)?))
            };
            sites.iter().map(described).collect::<Vec<Result<_, Error>>>()
        };
        let mut found = Vec::new();
        on_every_core(tiles.positions(), search, |part| found.extend(part));
        let mut found = found.into_iter().collect::<Result<Vec<_>, _>>()?;
        found.sort_by_key(|(place, _)| *place);
        Ok(found.into_iter().map(|(_, it)| it).collect())
    }
}

fn describe(planner: &mut Planner, site: &Arc<Site>) -> Result<Found, Error> {
    let (start, chunk) = (planner.start(site)?, site.chunk());
    let Bounds { min, max } = start.bounds();
    Ok(Found {
        id: site.name().into(),
        chunk: [chunk.x, chunk.z],
        bounds: [min[0], min[1], min[2], max[0], max[1], max[2]],
        position: site.position(),
        pieces: (start.extent() == Extent::Pieces).then(|| start.pieces().len()),
    })
}

pub fn run(options: &args::Locate, json: bool) -> anyhow::Result<()> {
    let start = Instant::now();
    let nothing = || {
        BadInput("locate finds the structures of data packs, so it needs --pack and cannot go with --no-structures".into())
    };
    if options.world.pack.is_empty() {
        return Err(nothing().into());
    }
    let mut choices = Choices::default();
    choices.features = true;
    let (seed, recipe) = options.world.resolve(choices)?;
    let source = recipe.source()?;
    let area = options.world.part.area(Area::square((0, 0), Generator::LIMIT))?;
    let search = Search::new(&source, seed, area, &options.structure)?.ok_or_else(nothing)?;
    let structures = search.run(describe)?;
    if interrupted() {
        return Ok(());
    }
    if json {
        let report = Report {
            structures,
            seed,
            dimension: source.dimension().as_str().into(),
            seconds: start.elapsed().as_secs_f64(),
            cpu_seconds: usage::own_cpu_seconds(),
            load_average: usage::load_average(),
        };
        return print(&serde_json::to_string(&report)?);
    }
    let width = structures.iter().map(|it| it.id.len()).max().unwrap_or(0);
    for Found { id, chunk: [chunk_x, chunk_z], position: [x, y, z], pieces, .. } in &structures {
        let pieces = match pieces {
            None => "left to the game".into(),
            Some(1) => "1 piece".into(),
            Some(count) => format!("{count} pieces"),
        };
        print(&format_args!(
            "{id:width$}  at {x} {y} {z}, in chunk {chunk_x},{chunk_z}; {pieces}"
        ))?;
    }
    say!(
        "Structures that start in the chunks {area}, for seed {seed}: {}.",
        HumanCount(structures.len() as u64)
    );
    Ok(())
}
