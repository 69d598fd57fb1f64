//! The requesting thread is away for 45 ms of every 50. Time runs to the end of the last task.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::ensure;
use chunkboard::{Band, Pool, Priority};
use parking_lot::Mutex;

use crate::graph::{Job, Work};
use crate::peers::{Outcome, coordinator};
use crate::report::{Report, Subject};
use crate::schedulers::collect;

/// Sleeps to the last 5 ms of the current 50, if `stalled`.
fn absence(stalled: bool) -> impl FnMut() {
    let start = Instant::now();
    move || {
        let into_period = Duration::from_micros(start.elapsed().as_micros() as u64 % 50_000);
        if stalled {
            std::thread::sleep(Duration::from_millis(45).saturating_sub(into_period));
        }
    }
}

fn board(job: Job, cores: usize, memory: usize, stalled: bool) -> anyhow::Result<Outcome> {
    let end = Arc::new(Mutex::new(Instant::now()));
    let ended = end.clone();
    let (pipeline, stage) = job.work.pipeline(move || *ended.lock() = Instant::now());
    let pool =
        Pool::builder(pipeline).workers(cores).memory(memory).priority(Priority::Normal).start()?;
    let start = Instant::now();
    let _ticket = pool.world(0).request(stage, job.area(), Band::Idle)?;
    let sum = collect(&pool, stage, job.chunks(), absence(stalled));
    let end = *end.lock();
    Ok((end - start, sum))
}

fn slowdown(mut run: impl FnMut(bool) -> anyhow::Result<Outcome>) -> anyhow::Result<(f64, f64)> {
    let (steady, stalled) = (run(false)?, run(true)?);
    ensure!(steady.1 == stalled.1, "a stall changed the results");
    Ok((stalled.0.as_secs_f64() / steady.0.as_secs_f64(), stalled.0.as_secs_f64() * 1e3))
}

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    let cores = report.cores;
    // 384 KiB is a board of about 600 slots, for some 2,500 tasks.
    let cases =
        [("1ms", 1, 6, 256 << 20), ("10ms", 10, 2, 256 << 20), ("1ms-large", 1, 20, 384 << 10)];
    for (case, millis, side, memory) in cases {
        if !report.wants(case) {
            continue;
        }
        let job = Job::new(side, Work::even(Duration::from_millis(millis)));
        let subjects: Vec<Subject<'_, (f64, f64)>> = vec![
            ("chunkboard", Box::new(|| slowdown(|stalled| board(job, cores, memory, stalled)))),
            (
                "coordinator",
                Box::new(|| slowdown(|stalled| Ok(coordinator::run(job, cores, absence(stalled))))),
            ),
        ];
        for (subject, taken) in report.alternate(report.size(3, 7), subjects)? {
            report.add(case, subject, "slowdown", taken.iter().map(|sample| sample.0));
            report.add(case, subject, "stalled_ms", taken.iter().map(|sample| sample.1));
        }
    }
    report.note("1ms-large has four times as many tasks as chunkboard's board has slots; the coordinator has no limit.");
    Ok(())
}
