//! Overhead per task: wall time above work ÷ cores, requests and results included.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::ensure;
use chunkboard::{Band, DrainBudget, Event, Pool, Priority, Stage};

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

/// A new world each time, so nothing is cached. `singly` takes a ticket per chunk.
fn board(job: Job, (pool, stage): (&Pool, Stage<u64>), singly: bool) -> anyhow::Result<Outcome> {
    let (world, start) = (pool.world(0), Instant::now());
    let _tickets: Vec<_> = match singly {
        true => job
            .area()
            .positions()
            .map(|pos| world.request(stage, pos, Band::Idle))
            .collect::<Result<_, _>>()?,
        false => vec![world.request(stage, job.area(), Band::Idle)?],
    };
    let sum = collect(pool, stage, job.chunks(), || {});
    Ok((start.elapsed(), sum))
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
    ];
    for (case, work, quick_side, side) in cases {
        if !report.wants(case) {
            continue;
        }
        let job = Job { side: report.size(quick_side, side), work };
        let (pipeline, stage) = work.pipeline(|| {});
        let pool = Pool::builder(pipeline).workers(cores).priority(Priority::Normal).start()?;
        let expected = rayon_prebuilt::run(job, &rayon).1;
        board(job, (&pool, stage), false)?;

        let subjects: Vec<Subject<'_, Outcome>> = vec![
            ("chunkboard", Box::new(|| board(job, (&pool, stage), false))),
            ("rayon-prebuilt", Box::new(|| Ok(rayon_prebuilt::run(job, &rayon)))),
            ("ideal", Box::new(|| Ok((ideal(job, cores), expected)))),
            ("rayon-keyed", Box::new(|| Ok(rayon_keyed::run(job, &rayon)))),
            ("chunkboard-singly", Box::new(|| board(job, (&pool, stage), true))),
            ("tokio", Box::new(|| Ok(tokio_keyed::run(job, &tokio)))),
            ("mutex-heap", Box::new(|| Ok(mutex_heap::run(job, cores)))),
            ("coordinator", Box::new(|| Ok(coordinator::run(job, cores, || {})))),
        ];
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
            if case != "0us" {
                report.add(
                    case,
                    subject,
                    "share_of_ideal",
                    rounds().map(|(round, time)| ideal(round) / time),
                );
            }
        }
    }
    report
        .note("chunkboard gets one request for the area; chunkboard-singly one ticket per chunk.");
    Ok(())
}
