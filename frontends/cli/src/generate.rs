//! The `generate` command.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::anyhow;
use chunkboard::{Area, Evaluator, Pipeline, Stage};
use chunkboard_builtin::{Choices, Recipe, Source};
use chunkboard_formats::anvil::{AnvilWorld, LeftOut};
use indicatif::{HumanBytes, HumanCount};
use serde_json::json;

use crate::args::{self, Generate};
use crate::drain::{Drain, RESUMES};
use crate::frontier::{self, Outcome};
use crate::output::{print, say};
use crate::product::{Product, Summary};
use crate::report::{Totals, extent_in_blocks};
use crate::selection::Selection;
use crate::writers::Destination;
use crate::{interrupted, saved, space, usage};

struct Job<'a> {
    options: &'a Generate,
    seed: i64,
    recipe: Recipe,
    source: Source,
    pipeline: Pipeline,
    encode: Stage<[u8]>,
    selection: Selection,
    expected_bytes: Option<u64>,
    region_folder: Option<PathBuf>,
    left_to_the_game: u64,
}

pub fn run(options: &Generate, json: bool) -> anyhow::Result<()> {
    let start = Instant::now();
    let mut job = Job::new(options)?;
    let outcome = match &options.out {
        Some(folder) if job.source.decorated().is_some() => job.save_with_a_frontier(folder)?,
        _ if options.plan.is_some() => {
            anyhow::bail!(crate::BadInput("--plan is for a world with features".into()))
        }
        _ => Some(job.generate()?),
    };
    let Some(Outcome { totals, finished: generated, stats, threads, peak_rss_bytes }) = outcome
    else {
        return Ok(());
    };
    if interrupted() {
        let hint = if options.out.is_some() { RESUMES } else { "" };
        say!("Interrupted after {} chunks{hint}.", HumanCount(totals.chunks));
    } else {
        totals.write_map()?;
    }

    let seconds = start.elapsed().as_secs_f64();
    if json {
        let cpu_seconds = usage::cpu_seconds(&[&stats]);
        let tasks: BTreeMap<_, _> = stats.stages.iter().map(|it| (&it.name, it.tasks)).collect();
        print(&json!({
            "digest": (!interrupted()).then(|| totals.digest.to_string()),
            "chunks": totals.chunks,
            "generated": generated,
            "left_to_the_game": job.left_to_the_game,
            "expected_bytes": job.expected_bytes,
            "interrupted": interrupted(),
            "seed": job.seed,
            "dimension": job.source.dimension().as_str(),
            "region_folder": job.region_folder.as_deref().map(Path::to_string_lossy),
            "game_pack": job.source.game_pack().map(Path::to_string_lossy),
            "seconds": seconds,
            "cpu_seconds": cpu_seconds,
            "thread_cpu_seconds": threads,
            "saturates_at_cores": threads.values().copied().reduce(f64::max).map(|it| cpu_seconds / it),
            "peak_rss_bytes": peak_rss_bytes,
            "tasks": tasks,
            "reruns": stats.reruns,
            "worker_deaths": stats.worker_deaths,
            "load_average": usage::load_average(),
            "workers": stats.settings.workers,
            "transport": stats.settings.transport,
        }))?;
    } else if !interrupted() {
        let rate = HumanCount((generated as f64 / seconds) as u64);
        say!("Generated {} chunks in {seconds:.2} s, {rate} a second.", HumanCount(generated));
        print(&format_args!("{} chunks, digest {}", totals.chunks, totals.digest))?;
    }
    Ok(())
}

impl<'a> Job<'a> {
    fn new(options: &'a Generate) -> anyhow::Result<Self> {
        let mut choices = Choices::default();
        choices.folder.clone_from(&options.out);
        choices.game_version = options.game_version.map(|it| it.to_string());
        choices.edge = options.edge;
        let (seed, mut recipe) = options.world.resolve(choices)?;
        recipe.simd = options.saving.simd.into();
        let source = args::source(&recipe)?;
        let product = Product::Records { map: options.map.is_some(), save: options.out.is_some() };
        let (pipeline, encode) = product.pipeline(&recipe, &source)?;
        let area = options.world.part.area(pipeline.limit())?;
        options.map.iter().try_for_each(|it| Totals::probe(it, options.out.as_deref()))?;
        Ok(Self {
            options,
            seed,
            recipe,
            source,
            pipeline,
            encode,
            selection: Selection::new(area, options.saving.shard),
            expected_bytes: None,
            region_folder: None,
            left_to_the_game: 0,
        })
    }

    fn area(&self) -> Area {
        self.selection.area
    }

    fn announce(&self, chunks: u64) {
        let area = self.area();
        say!(
            "Seed {}: {} chunks, {area}; {}.",
            self.seed,
            HumanCount(chunks),
            extent_in_blocks(area)
        );
    }

    /// Opens or creates the world, with its spawn near the middle of the area.
    fn open(&mut self, folder: &Path) -> anyhow::Result<AnvilWorld> {
        let (min, max) = (self.area().min(), self.area().max());
        let middle = [8 * (min.x + max.x + 1), 8 * (min.z + max.z + 1)];
        let within = (max.x - min.x).min(max.z - min.z) as u32 / 3;
        let access = self.options.saving.access();
        let world = self.source.open_in(folder, self.seed, access, middle, within)?;
        self.region_folder = Some(world.region_folder().into());
        Ok(world)
    }

    /// `None` if it is interrupted before it begins.
    fn save_with_a_frontier(&mut self, folder: &Path) -> anyhow::Result<Option<Outcome>> {
        let (saving, area) = (&self.options.saving, self.area());
        frontier::Job::check_area(area)?;
        self.announce(area.count());
        let exists = self.source.is_saved_in(folder, self.seed)?;
        let world = exists.then(|| self.open(folder)).transpose()?;
        let recipe = self.recipe.clone();
        let job = match &self.options.plan {
            Some(path) => frontier::Job::read_plan(recipe, self.seed, area, saving, path)?,
            None => frontier::Job::plan(recipe, self.seed, area, saving, world.as_ref())?,
        };
        if interrupted() {
            return Ok(None);
        }
        self.options.write_plan.iter().try_for_each(|path| job.write_plan(path))?;
        say!("{}", job.describe());
        self.left_to_the_game = job.left_to_the_game;
        job.check_pool(saving)?;
        let (chunks, bytes) = job.size()?;
        self.require_space(folder, chunks, bytes)?;
        let world = world.map_or_else(|| self.open(folder), Ok)?;
        job.run(&world, saving, self.options.map.as_deref()).map(Some)
    }

    /// Finishes every chunk of the area that is missing.
    fn generate(&mut self) -> anyhow::Result<Outcome> {
        let options = self.options;
        if let Some(folder) = &options.out {
            self.refuse_the_impossible(folder)?;
        }
        let pool = options.saving.start_pool(self.pipeline.clone(), &self.source)?;
        self.announce(self.selection.count());
        let mut totals = Totals::unchecked(options.map.as_deref(), self.area());
        let world = options
            .out
            .as_deref()
            .map(|folder| self.open_world(folder, &mut totals))
            .transpose()?;
        let found = totals.chunks;
        let drain = Drain {
            pool: &pool,
            seed: self.seed,
            encode: self.encode,
            pieces: &mut self.selection.pieces(),
            count: self.selection.count(),
            take: &mut |pos, summary| {
                totals.add(pos, summary);
                true
            },
        };
        let threads = drain.run(world.as_ref().map(|world| Destination { world, stamp: None }))?;
        let peak_rss_bytes = usage::peak_rss_bytes(&pool.stats());
        Ok(Outcome {
            finished: totals.chunks - found,
            totals,
            stats: pool.shutdown()?,
            threads,
            peak_rss_bytes,
        })
    }

    /// Opens or creates the world, finds what it already has, and checks that the rest will fit.
    fn open_world(&mut self, folder: &Path, totals: &mut Totals) -> anyhow::Result<AnvilWorld> {
        let exists = self.source.is_saved_in(folder, self.seed)?;
        if !exists {
            self.check_space(folder)?;
        }
        let world = self.open(folder)?;
        if exists {
            let mut scan = saved::scan(&world, |pos| self.selection.includes(pos), totals)?;
            scan.damage.pop_first().map_or(Ok(()), |it| {
                Err(anyhow!("{it}; move that file away to have it generated again"))
            })?;
            scan.places.into_iter().for_each(|pos| self.selection.mark_saved(pos));
            say!("{} of them are already saved.", HumanCount(totals.chunks));
            if let Some(&begun) = scan.left_out.get(&LeftOut::Unfinished) {
                say!(
                    "{} that the game has not finished are replaced. They keep their structures' starts, but the pieces within them are not built.",
                    HumanCount(begun)
                );
            }
            self.check_space(folder)?;
        }
        if self.options.saving.border {
            world.set_border(self.area())?;
        }
        Ok(world)
    }

    /// Before anything is done whose time grows with the area.
    fn refuse_the_impossible(&self, folder: &Path) -> anyhow::Result<()> {
        let regions = AnvilWorld::open_named(folder, self.source.dimension())
            .and_then(|it| it.regions())
            .map_or(0, |it| it.len());
        let chunks = self.selection.share().saturating_sub(1024 * regions as u64);
        Ok(space::require(folder, chunks, chunks * space::SECTOR).map(drop)?)
    }

    fn check_space(&mut self, folder: &Path) -> anyhow::Result<()> {
        let chunks = self.selection.count();
        let each = space::bytes_each(self.area(), chunks, |pos| {
            let mut evaluator = Evaluator::new(&self.pipeline, self.seed);
            Ok(Summary::split(evaluator.get(self.encode, pos)?).1.len())
        })?;
        self.require_space(folder, chunks, chunks * each)
    }

    fn require_space(&mut self, folder: &Path, chunks: u64, needed: u64) -> anyhow::Result<()> {
        let free = space::require(folder, chunks, needed)?;
        if chunks > 0 {
            say!(
                "Expecting to write about {} to {}; {free} is free.",
                HumanBytes(needed),
                folder.display()
            );
        }
        self.expected_bytes = Some(needed);
        Ok(())
    }
}
