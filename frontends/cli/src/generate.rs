//! The `generate` command.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use anyhow::anyhow;
use chunkboard::{Band, DrainBudget, Evaluator, Event, Grouping, Pipeline, Pool, Stage, Ticket};
use chunkboard_builtin::{Choices, Source};
use chunkboard_formats::anvil::{self, Access, AnvilWorld, LeftOut};
use chunkboard_worldgen::Simd;
use indicatif::{HumanBytes, HumanCount};
use serde_json::json;

use crate::args::{self, Generate};
use crate::output::{print, say};
use crate::product::{Product, Summary};
use crate::report::{Progress, Totals};
use crate::selection::Selection;
use crate::writers::Writers;
use crate::{interrupted, saved, space, usage};

/// Requests kept ahead of the workers.
const TICKETS: usize = 256;

struct Job<'a> {
    options: &'a Generate,
    seed: i64,
    expected_bytes: Option<u64>,
    source: Source,
    pipeline: Pipeline,
    encode: Stage<[u8]>,
    selection: Selection,
    totals: Totals,
    /// The CPU seconds of each thread that is no worker, at the end.
    threads: BTreeMap<String, f64>,
}

pub fn run(options: &Generate, json: bool) -> anyhow::Result<()> {
    let start = Instant::now();
    let mut job = Job::new(options)?;
    if let Some(folder) = &options.out {
        job.refuse_the_impossible(folder)?;
    }
    let pool = job.start_pool()?;
    let (min, max) = (job.selection.area.min(), job.selection.area.max());
    let [width, depth] =
        [max.x - min.x + 1, max.z - min.z + 1].map(|it| HumanCount(16 * it as u64));
    say!(
        "Seed {}: {} chunks, {}; {width} by {depth} blocks, x {} to {}, z {} to {}.",
        job.seed,
        HumanCount(job.selection.count()),
        job.selection.area,
        16 * min.x,
        16 * max.x + 15,
        16 * min.z,
        16 * max.z + 15,
    );
    let world = options.out.as_deref().map(|folder| job.open_world(folder)).transpose()?;
    let found = job.totals.chunks;

    let generated = job.generate(&pool, world.as_ref());
    let committed = world.as_ref().map_or(Ok(()), AnvilWorld::commit);
    let hint = if world.is_some() {
        "; what was saved is whole, and the same command resumes"
    } else {
        ""
    };
    generated.and(committed.map_err(Into::into)).map_err(|error| anyhow!("{error}{hint}"))?;
    let peak_rss_bytes = usage::peak_rss_bytes(&pool.stats());
    let (stats, totals) = (pool.shutdown()?, &job.totals);
    if interrupted() {
        say!("Interrupted after {} chunks{hint}.", HumanCount(totals.chunks));
    } else {
        totals.write_map()?;
    }

    let (seconds, generated) = (start.elapsed().as_secs_f64(), totals.chunks - found);
    if json {
        let cpu_seconds = usage::cpu_seconds(&stats);
        let tasks: BTreeMap<_, _> = stats.stages.iter().map(|it| (&it.name, it.tasks)).collect();
        print(&json!({
            "digest": (!interrupted()).then(|| totals.digest.to_string()),
            "chunks": totals.chunks,
            "generated": generated,
            "expected_bytes": job.expected_bytes,
            "interrupted": interrupted(),
            "seed": job.seed,
            "dimension": job.source.dimension().as_str(),
            "region_folder": world.as_ref().map(|it| it.region_folder().to_string_lossy()),
            "game_pack": job.source.game_pack().map(Path::to_string_lossy),
            "seconds": seconds,
            "cpu_seconds": cpu_seconds,
            "thread_cpu_seconds": job.threads,
            "saturates_at_cores": job.threads.values().copied().reduce(f64::max).map(|it| cpu_seconds / it),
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
        recipe.simd = match options.simd {
            args::Simd::Auto => Simd::Auto,
            args::Simd::Off => Simd::Off,
        };
        let source = args::source(&recipe)?;
        let product = Product::Records { map: options.map.is_some(), save: options.out.is_some() };
        let (pipeline, encode) = product.pipeline(&recipe, &source)?;
        let area = options.world.part.area(pipeline.limit())?;
        options.map.iter().try_for_each(|it| Totals::probe(it, options.out.as_deref()))?;
        let (selection, totals) =
            (Selection::new(area, options.shard), Totals::unchecked(options.map.as_deref(), area));
        Ok(Self {
            options,
            seed,
            expected_bytes: None,
            source,
            pipeline,
            encode,
            selection,
            totals,
            threads: BTreeMap::new(),
        })
    }

    fn start_pool(&self) -> Result<Pool, chunkboard::Error> {
        let pool = self.options.pool.builder(self.pipeline.clone());
        let pool = pool.grouping(match self.options.grouping {
            args::Grouping::Auto => Grouping::Auto,
            args::Grouping::Each => Grouping::Each,
            args::Grouping::All => Grouping::All,
        });
        pool.start()
    }

    /// Opens or creates the world, finds what it already has, and checks that the rest will fit.
    fn open_world(&mut self, folder: &Path) -> anyhow::Result<AnvilWorld> {
        let exists = self.source.is_saved_in(folder, self.seed)?;
        if !exists {
            self.check_space(folder)?;
        }
        let (min, max) = (self.selection.area.min(), self.selection.area.max());
        let (middle, within) = (
            [8 * (min.x + max.x + 1), 8 * (min.z + max.z + 1)],
            (max.x - min.x).min(max.z - min.z) as u32 / 3,
        );
        let access = if self.options.shard.is_some() { Access::Shared } else { Access::Exclusive };
        let world = self.source.open_in(folder, self.seed, access, middle, within)?;
        if exists {
            let mut scan =
                saved::scan(&world, |pos| self.selection.includes(pos), &mut self.totals)?;
            scan.damage.pop_first().map_or(Ok(()), |it| {
                Err(anyhow!("{it}; move that file away to have it generated again"))
            })?;
            scan.places.into_iter().for_each(|pos| self.selection.mark_saved(pos));
            say!("{} of them are already saved.", HumanCount(self.totals.chunks));
            if let Some(&begun) = scan.left_out.get(&LeftOut::Unfinished) {
                say!(
                    "{} that the game has not finished are replaced. They keep their structures' starts, but the pieces within them are not built.",
                    HumanCount(begun)
                );
            }
            self.check_space(folder)?;
        }
        if self.options.border {
            world.set_border(self.selection.area)?;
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
        let needed = chunks
            * space::bytes_each(self.selection.area, chunks, |pos| {
                Ok(Summary::split(Evaluator::new(&self.pipeline, self.seed).get(self.encode, pos)?)
                    .1
                    .len())
            })?;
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

    /// Generates what is missing, with threads that save it to `out`.
    fn generate(&mut self, pool: &Pool, out: Option<&AnvilWorld>) -> anyhow::Result<()> {
        let ((send, errors), workers) = (channel(), pool.stats().settings.workers);
        std::thread::scope(|scope| {
            let mut writers =
                out.map(|it| Writers::start(scope, it, workers, &send)).transpose()?;
            let outcome = self.drain(pool, writers.as_mut(), &errors);
            self.threads = usage::thread_seconds();
            outcome
        })?;
        errors.try_recv().map_or(Ok(()), |error| Err(error.into()))
    }

    fn drain(
        &mut self,
        pool: &Pool,
        mut writers: Option<&mut Writers>,
        errors: &Receiver<anvil::Error>,
    ) -> anyhow::Result<()> {
        let (world, mut progress) = (pool.world(self.seed), Progress::new(self.selection.count()));
        let (mut pieces, mut tickets) = (self.selection.pieces(), VecDeque::<Ticket>::new());
        let mut outcome = Ok(());
        while !interrupted() && outcome.is_ok() {
            tickets.retain(|ticket| ticket.remaining() > 0);
            for piece in pieces.by_ref().take(TICKETS - tickets.len()) {
                tickets.push_back(world.request(self.encode, piece, Band::Idle)?);
            }
            if tickets.is_empty() {
                break;
            }
            pool.wait(Duration::from_millis(50));
            let budget = DrainBudget::new(Duration::from_millis(50), usize::MAX);
            let handled = pool.drain(budget, |event| match event {
                Event::Ready(chunk) if outcome.is_ok() => {
                    self.totals
                        .add(chunk.pos(), Summary::split(chunk.bytes().unwrap_or_default()).0);
                    if let Some(writers) = &mut writers {
                        writers.push(chunk);
                    }
                }
                Event::Failed { failure, .. } => outcome = Err(anyhow!(failure)),
                Event::Broken { reason, .. } => {
                    outcome = Err(anyhow!(chunkboard::Error::Broken(reason)))
                }
                Event::Overdue { failure, .. } => say!("warning: {failure}"),
                _ => {}
            });
            writers.iter_mut().for_each(|it| it.flush());
            progress.advance(handled as u64);
            outcome = outcome.and(errors.try_recv().map_or(Ok(()), |error| Err(error.into())));
        }
        outcome
    }
}
