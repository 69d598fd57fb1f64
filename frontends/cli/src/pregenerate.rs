//! The `pregenerate` command.

use std::path::{Path, PathBuf};
use std::time::Instant;

use chunkboard::Area;
use chunkboard_builtin::{Choices, Server};
use chunkboard_density::Generator;
use chunkboard_formats::anvil::{AnvilWorld, DimensionName};
use indicatif::{HumanBytes, HumanCount};
use serde_json::{Value, json};

use crate::args::Pregenerate;
use crate::drain::RESUMES;
use crate::frontier::{Job, Outcome};
use crate::output::{print, say};
use crate::report::{Totals, extent_in_blocks};
use crate::{BadInput, interrupted, space, usage};

pub fn run(options: &Pregenerate, json: bool) -> anyhow::Result<()> {
    let start = Instant::now();
    let area = options.part.area(Area::square((0, 0), Generator::LIMIT))?;
    Job::check_area(area)?;
    let server = find(options)?;
    say!("{server}");
    server.warnings().iter().for_each(|warning| say!("warning: {warning}"));
    say!("The area is {area}: {}.", extent_in_blocks(area));

    let (jobs, mut worlds) = plan(options, &server, area)?;
    if interrupted() {
        return Ok(());
    }
    if options.saving.border {
        check_border(&server, &jobs, area)?;
    }
    let expected_bytes = check_room(options, &server, &jobs)?;
    let mut outcomes = Vec::new();
    if !options.dry_run {
        let seed = server.seed();
        server.prepare()?;
        if server.seed() != seed {
            say!("Another run has just created this world, with a seed of its own.");
            return run(options, json);
        }
        if server.is_new() {
            let names: Vec<_> = jobs.iter().map(|job| job.source.dimension().clone()).collect();
            worlds = AnvilWorld::adopt(server.world(), &names, options.saving.access())?;
        }
        for (job, world) in jobs.iter().zip(&worlds).take_while(|_| !interrupted()) {
            let map = map_of(options, job.source.dimension(), jobs.len());
            let outcome = job.run(world, &options.saving, map.as_deref())?;
            if !interrupted() {
                outcome.totals.write_map()?;
            }
            outcomes.push(outcome);
        }
    }

    let seconds = start.elapsed().as_secs_f64();
    let finished: u64 = outcomes.iter().map(|outcome| outcome.finished).sum();
    if interrupted() {
        say!(
            "Interrupted after {} chunks{RESUMES}. Do that before you start the server, or trees will be cut where this run stopped.",
            HumanCount(finished)
        );
    }
    let mut report = report(&server, &jobs, &outcomes);
    report["seconds"] = seconds.into();
    report["expected_bytes"] = expected_bytes.into();
    report["dry_run"] = options.dry_run.into();
    match () {
        () if json => print(&report),
        () if options.dry_run => print(&"Nothing was written."),
        () if interrupted() => Ok(()),
        () => print(&format_args!(
            "Finished {} chunks in {seconds:.1} s, {} a second. {} were kept, and {} are left to the game.",
            HumanCount(finished),
            HumanCount((finished as f64 / seconds) as u64),
            HumanCount(jobs.iter().map(|job| job.kept).sum()),
            HumanCount(jobs.iter().map(|job| job.left_to_the_game).sum()),
        )),
    }
}

fn find(options: &Pregenerate) -> anyhow::Result<Server> {
    let mut choices = Choices::default();
    choices.packs.clone_from(&options.pack);
    choices.preset.clone_from(&options.preset);
    choices.biome_parameters.clone_from(&options.biome_parameters);
    choices.no_structures = options.no_structures;
    Ok(Server::find(&options.folder, &choices, options.seed)?)
}

/// Everything that can refuse the run comes before anything is written. An existing world is locked,
/// unless it is only looked at.
fn plan(
    options: &Pregenerate,
    server: &Server,
    area: Area,
) -> anyhow::Result<(Vec<Job>, Vec<AnvilWorld>)> {
    let mut names = Vec::new();
    for name in &options.dimension {
        let named = match name.as_str() {
            "all" => server.dimensions().to_vec(),
            _ => vec![name.parse::<DimensionName>().map_err(|error| BadInput(error.to_string()))?],
        };
        let new: Vec<_> = named.into_iter().filter(|name| !names.contains(name)).collect();
        names.extend(new);
    }
    let mut worlds = Vec::new();
    if !server.is_new() && !options.dry_run {
        worlds = AnvilWorld::adopt(server.world(), &names, options.saving.access())?;
    }
    let mut jobs = Vec::new();
    for (nth, name) in names.iter().enumerate().take_while(|_| !interrupted()) {
        let mut recipe = server.recipe(name.as_str())?;
        recipe.simd = options.saving.simd.into();
        let readable =
            options.dry_run.then(|| AnvilWorld::open_named(server.world(), name).ok()).flatten();
        let job = Job::plan(
            recipe,
            server.seed(),
            area,
            &options.saving,
            worlds.get(nth).or(readable.as_ref()),
        )?;
        if !interrupted() {
            say!("{}", job.describe());
        }
        jobs.push(job);
    }
    Ok((jobs, worlds))
}

/// Players outside a border take damage, so one that leaves out the spawn is refused.
fn check_border(server: &Server, jobs: &[Job], area: Area) -> Result<(), BadInput> {
    let ([x, z], size) = AnvilWorld::border_within(area);
    let has_overworld = jobs.iter().any(|job| *job.source.dimension() == DimensionName::default());
    if let Some([spawn_x, _, spawn_z]) = has_overworld.then(|| server.spawn()).flatten()
        && (spawn_x - x).abs().max((spawn_z - z).abs()) >= size / 2
    {
        return Err(BadInput(format!(
            "the border would leave out the spawn; make the area larger, or add --center-blocks {spawn_x},{spawn_z}"
        )));
    }
    say!(
        "The border will be {} blocks wide around {x}, {z}, in place of the present one.",
        HumanCount(size as u64)
    );
    for job in jobs.iter().filter(|job| job.kept_outside() > 0) {
        let (count, dimension) = (HumanCount(job.kept_outside() as u64), job.source.dimension());
        say!(
            "warning: at least {count} chunks that {dimension} already has will lie outside it, and players there would take damage"
        );
    }
    Ok(())
}

/// Returns the bytes that it expects to write.
fn check_room(options: &Pregenerate, server: &Server, jobs: &[Job]) -> anyhow::Result<u64> {
    let (mut chunks, mut bytes) = (0, 0);
    for job in jobs {
        job.check_pool(&options.saving)?;
        let size = job.size()?;
        chunks += size.0;
        bytes += size.1;
        if let Some(map) =
            map_of(options, job.source.dimension(), jobs.len()).filter(|_| !options.dry_run)
        {
            Totals::probe(&map, Some(&options.folder))?;
        }
    }
    let free = space::require(server.world(), chunks, bytes)?;
    say!("Expecting to write about {}; {free} is free.", HumanBytes(bytes));
    Ok(bytes)
}

/// With several dimensions, each but the overworld has its name in its picture's.
fn map_of(options: &Pregenerate, dimension: &DimensionName, dimensions: usize) -> Option<PathBuf> {
    let map: &Path = options.map.as_deref()?;
    if dimensions == 1 || *dimension == DimensionName::default() {
        return Some(map.into());
    }
    let mut name = map.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{}.png", dimension.to_string().replace([':', '/'], "-")));
    Some(map.with_file_name(name))
}

fn report(server: &Server, jobs: &[Job], outcomes: &[Outcome]) -> Value {
    let mut dimensions = serde_json::Map::new();
    for (nth, job) in jobs.iter().enumerate() {
        let outcome = outcomes.get(nth);
        let entry = json!({
            "planned": job.to_finish,
            "chunks": outcome.map_or(0, |outcome| outcome.finished),
            "kept": job.kept,
            "left_to_the_game": job.left_to_the_game,
            "buildings": job.buildings,
            "digest": outcome.filter(|_| !interrupted()).map(|outcome| outcome.totals.digest.to_string()),
            "thread_cpu_seconds": outcome.map(|outcome| &outcome.threads),
        });
        dimensions.insert(job.source.dimension().as_str().into(), entry);
    }
    let sum = |key: &str| dimensions.values().filter_map(|entry| entry[key].as_u64()).sum::<u64>();
    let stats: Vec<_> = outcomes.iter().map(|outcome| &outcome.stats).collect();
    let cpu_seconds = usage::cpu_seconds(&stats);
    let busiest_thread =
        outcomes.iter().flat_map(|outcome| outcome.threads.values().copied()).reduce(f64::max);
    json!({
        "planned": sum("planned"),
        "chunks": sum("chunks"),
        "kept": sum("kept"),
        "left_to_the_game": sum("left_to_the_game"),
        "dimensions": dimensions,
        "world": server.world().to_string_lossy(),
        "seed": server.seed(),
        "interrupted": interrupted(),
        "cpu_seconds": cpu_seconds,
        "saturates_at_cores": busiest_thread.map(|seconds| cpu_seconds / seconds),
        "peak_rss_bytes": outcomes.iter().filter_map(|outcome| outcome.peak_rss_bytes).max(),
        "load_average": usage::load_average(),
    })
}
