//! Overhead per task: wall time above work ÷ cores, requests and results included.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::ensure;
use chunkboard::{
    Area, Band, ChunkPos, DrainBudget, Event, Pool, Priority, Stage, StageError, StageId,
    StageOutput, Store, View,
};

use crate::graph::{Job, Work};
use crate::peers::{Outcome, coordinator, mutex_heap, rayon_keyed, rayon_prebuilt, tokio_keyed};
use crate::report::{Report, Subject};

/// Drains `chunks` results, calling `pause` before each drain, and returns their sum.
pub fn collect(pool: &Pool, stage: Stage<u64>, mut chunks: usize, mut pause: impl FnMut()) -> u64 {
    let mut sum = 0u64;
    while chunks > 0 {
        pause();
        pool.wait(Duration::MAX);
        chunks -= pool.drain(DrainBudget::UNLIMITED, |event| {
            if let Event::Ready(chunk) = event {
                sum = sum.wrapping_add(chunk.get(stage).copied().unwrap_or(0));
            }
        });
    }
    sum
}

/// How chunkboard is asked for a job's chunks.
#[derive(Clone, Copy, PartialEq)]
enum Asking {
    Area,
    /// A ticket for each, in the job's order.
    Singly,
    /// Views of them all.
    Viewer,
    /// An area, in a world with a store that has nothing.
    BesideStore,
}

struct EmptyStore;

impl Store for EmptyStore {
    fn has(&self, _: StageId, _: ChunkPos) -> bool {
        false
    }

    fn load(&self, _: StageId, _: ChunkPos) -> Result<Option<StageOutput>, StageError> {
        Ok(None)
    }
}

/// A new world each time, so nothing is cached.
fn board(job: Job, (pool, stage): (&Pool, Stage<u64>), asking: Asking) -> anyhow::Result<Outcome> {
    let world = if asking == Asking::BesideStore {
        pool.world_with_store(0, EmptyStore)?
    } else {
        pool.world(0)
    };
    let (start, mut tickets, mut viewers) = (Instant::now(), Vec::new(), Vec::new());
    match asking {
        Asking::Area | Asking::BesideStore => {
            tickets.push(world.request(stage, job.area(), Band::Idle)?)
        }
        Asking::Singly => {
            for key in job.requests() {
                tickets.push(world.request(stage, (key.x, key.z), Band::Idle)?);
            }
        }
        // A view is an odd number of chunks wide, so it takes four to cover the square.
        Asking::Viewer => {
            let distance = job.side / 2 - 1;
            for pos in Area::between((distance, distance), (distance + 1, distance + 1)).positions()
            {
                viewers.push(world.viewer(pos, [View::new(stage, distance as u32)])?);
            }
        }
    }
    let sum = collect(pool, stage, job.chunks(), || {});
    let time = start.elapsed();
    // What the keeper does about a closed world must not fall into the next subject's time.
    drop((tickets, viewers));
    world.close().wait()?;
    pool.drain(DrainBudget::UNLIMITED, drop);
    Ok((time, sum))
}

/// The same work on every core, with no dependencies and next to no scheduling.
fn ideal(job: Job, cores: usize) -> Duration {
    let (keys, next) = (job.keys().collect::<Vec<_>>(), AtomicUsize::new(0));
    let batches: Vec<_> = keys.chunks(keys.len().div_ceil(500 * cores)).collect();
    let work = || {
        let start = Instant::now();
        while let Some(batch) = batches.get(next.fetch_add(1, Relaxed)) {
            batch.iter().for_each(|&key| _ = std::hint::black_box(job.work.run(key, 0)));
        }
        start.elapsed()
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        threads.into_iter().filter_map(|thread| thread.join().ok()).sum::<Duration>() / cores as u32
    })
}

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    let cores = report.cores;
    let rayon = rayon::ThreadPoolBuilder::new().num_threads(cores).build()?;
    let tokio = tokio::runtime::Builder::new_multi_thread().worker_threads(cores).build()?;
    let even = |micros| Work::even(Duration::from_micros(micros));
    let cases = [
        ("0us", even(0), 256, 384),
        ("1us", even(1), 160, 256),
        ("10us", even(10), 56, 112),
        ("100us", even(100), 16, 36),
        ("uneven", Work::uneven(), 36, 80),
        // Small enough that the default budget evicts nothing, as no peer does.
        ("scattered-0us", even(0), 160, 256),
        ("scattered-1us", even(1), 128, 256),
    ];
    for (case, work, quick_side, side) in cases {
        if !report.wants(case) {
            continue;
        }
        let (job, is_scattered) =
            (Job::new(report.size(quick_side, side), work), case.starts_with("scattered"));
        let (job, asking) =
            if is_scattered { (job.shuffled(), Asking::Singly) } else { (job, Asking::Area) };
        let (pipeline, stage) = work.pipeline(|| {});
        let pool = Pool::builder(pipeline).workers(cores).priority(Priority::Normal).start()?;
        let expected = rayon_prebuilt::run(job, &rayon).1;
        board(job, (&pool, stage), asking)?;

        let mut subjects: Vec<Subject<'_, Outcome>> = vec![
            ("chunkboard", Box::new(|| board(job, (&pool, stage), asking))),
            ("ideal", Box::new(|| Ok((ideal(job, cores), expected)))),
            ("rayon-keyed", Box::new(|| Ok(rayon_keyed::run(job, &rayon)))),
            ("tokio", Box::new(|| Ok(tokio_keyed::run(job, &tokio)))),
            ("mutex-heap", Box::new(|| Ok(mutex_heap::run(job, cores)))),
            ("coordinator", Box::new(|| Ok(coordinator::run(job, cores, || {})))),
        ];
        if !is_scattered {
            subjects.push(("rayon-prebuilt", Box::new(|| Ok(rayon_prebuilt::run(job, &rayon)))));
            let others = [
                ("chunkboard-singly", Asking::Singly),
                ("chunkboard-viewers", Asking::Viewer),
                ("chunkboard-store", Asking::BesideStore),
            ];
            for (name, asking) in others {
                let pool = &pool;
                subjects.push((name, Box::new(move || board(job, (pool, stage), asking))));
            }
        }
        let samples = report.alternate(report.size(5, 11), subjects)?;
        let tasks = job.keys().count() as f64;
        let nanos = |outcome: &Outcome| outcome.0.as_nanos() as f64 / tasks;
        let ideals = samples.iter().find(|(name, _)| *name == "ideal").map(|(_, taken)| taken);
        let ideal = |round: usize| ideals.map_or(0.0, |taken| nanos(&taken[round]));
        for (subject, taken) in samples.iter().filter(|(name, _)| *name != "ideal") {
            ensure!(
                taken.iter().all(|outcome| outcome.1 == expected),
                "{subject} gave wrong results"
            );
            let rounds = || taken.iter().map(nanos).enumerate();
            report.add(
                case,
                subject,
                "overhead_ns",
                rounds().map(|(round, time)| time - ideal(round)),
            );
            if !case.ends_with("-0us") && case != "0us" {
                report.add(
                    case,
                    subject,
                    "share_of_ideal",
                    rounds().map(|(round, time)| ideal(round) / time),
                );
            }
        }
    }
    report.note(
        "chunkboard gets one request for the area, and in the scattered cases a ticket per chunk.",
    );
    Ok(())
}
