//! What a full-speed preload adds to a 20 Hz loop with 5 ms of work per tick.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use chunkboard::{Area, Band, DrainBudget, Evaluator, Pipeline, Pool, PoolBuilder, Transport};
use chunkboard_voxel::Light;

use crate::cgroup::Quota;
use crate::graph::{rounds_for, spin};
use crate::report::{Report, Subject, quantile};
use crate::{game, world};

const WORK: Duration = Duration::from_millis(5);
const LONG_TASK: Duration = Duration::from_millis(12);
/// What tells a worker process to build the pipeline of long tasks. Their rounds of work follow it.
pub const LONG_TASKS: &[u8] = b"long tasks";
/// Subjects take turns after so many ticks.
const BLOCK: usize = 25;

/// Each tick's milliseconds, and the chunks that came meanwhile.
type Block = (Vec<f64>, usize);

fn play(pool: &Pool, ticks: usize) -> Block {
    let (rounds, mut chunks) = (rounds_for(WORK), 0);
    let times = game::run(|tick, lateness| {
        pool.report_tick(lateness);
        chunks += pool.drain(DrainBudget::default(), drop);
        spin(rounds);
        tick + 1 < ticks
    });
    (times, chunks)
}

fn preloading(pool: &Pool, ticks: usize) -> anyhow::Result<Block> {
    pool.resume();
    let block = play(pool, ticks);
    pool.pause();
    Ok(block)
}

/// The same generator on rayon's threads, each in a strip of its own, with no scheduling at all.
fn on_rayon(rayon: &rayon::ThreadPool, idle: &Pool, ticks: usize) -> anyhow::Result<Block> {
    let (pipeline, over, chunks) = (idle.pipeline(), AtomicBool::new(false), AtomicUsize::new(0));
    let light = pipeline.stage::<Light>("light").expect("the world has light");
    let times = rayon.in_place_scope(|scope| {
        scope.spawn_broadcast(|_, thread| {
            let (mut evaluator, west) = (Evaluator::new(pipeline, 42), 100 * thread.index() as i32);
            for pos in Area::between((west, 0), (west + 31, 100_000))
                .positions()
                .take_while(|_| !over.load(Relaxed))
            {
                evaluator.retain(|kept| pos.x > west || kept.z >= pos.z - 3);
                chunks.fetch_add(usize::from(evaluator.get(light, pos).is_ok()), Relaxed);
            }
        });
        let times = play(idle, ticks).0;
        over.store(true, Relaxed);
        times
    });
    Ok((times, chunks.into_inner()))
}

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    if report.wants("preload") {
        preload(report)?;
    }
    if report.wants("long-tasks") {
        beside_long_tasks(report)?;
    }
    if report.wants("cgroup")
        && let Err(error) = under_quota(report)
    {
        report.note(format!("The cgroup case was skipped: {error}"));
    }
    Ok(())
}

fn preload(report: &mut Report) -> anyhow::Result<()> {
    let start = |transport| {
        Pool::builder(world::pipeline()?).transport(transport).start().map_err(anyhow::Error::from)
    };
    let [idle, threads, processes] =
        [start(Transport::Threads)?, start(Transport::Threads)?, start(Transport::Processes)?];
    [&idle, &threads, &processes].into_iter().for_each(Pool::pause);
    let _tickets = [world::preload(&idle)?, world::preload(&threads)?, world::preload(&processes)?];
    let rayon = rayon::ThreadPoolBuilder::new().num_threads(report.cores).build()?;
    let lowered = rayon::ThreadPoolBuilder::new().num_threads(report.cores);
    let lowered =
        lowered.start_handler(|_| chunkboard_worker::sys::priority::lower_this_thread()).build()?;
    let ticks = BLOCK;
    let subjects: Vec<Subject<'_, Block>> = vec![
        ("paused", Box::new(|| Ok(play(&idle, ticks)))),
        ("chunkboard", Box::new(|| preloading(&threads, ticks))),
        ("control", Box::new(|| Ok(play(&idle, ticks)))),
        ("chunkboard-processes", Box::new(|| preloading(&processes, ticks))),
        ("rayon", Box::new(|| on_rayon(&rayon, &idle, ticks))),
        ("rayon-lowest-priority", Box::new(|| on_rayon(&lowered, &idle, ticks))),
    ];
    compare(report, "preload", report.size(3, 40), subjects)
}

/// One stage, whose tasks call no checkpoint.
pub fn long_tasks(rounds: u64) -> anyhow::Result<Pipeline> {
    let mut pipeline = Pipeline::builder("long tasks");
    pipeline.settings([LONG_TASKS, &rounds.to_le_bytes()].concat());
    pipeline.stage("long").plain(move |_, _: &mut u8| {
        spin(rounds);
        Ok(())
    });
    Ok(pipeline.build()?)
}

fn beside_long_tasks(report: &mut Report) -> anyhow::Result<()> {
    let builder = Pool::builder(long_tasks(rounds_for(LONG_TASK))?).transport(Transport::Processes);
    let start = |builder: PoolBuilder| {
        let pool = builder.start()?;
        pool.pause();
        let ticket = pool.world(1).request("long", Area::square((0, 0), 1000), Band::Idle)?;
        anyhow::Ok((pool, ticket))
    };
    let timed = start(builder.clone())?;
    let untimed = start(builder.interrupt_every(None))?;
    let subjects: Vec<Subject<'_, Block>> = vec![
        ("paused", Box::new(|| Ok(play(&timed.0, BLOCK)))),
        ("chunkboard-processes", Box::new(|| preloading(&timed.0, BLOCK))),
        ("without-the-timer", Box::new(|| preloading(&untimed.0, BLOCK))),
    ];
    compare(report, "long-tasks", report.size(1, 40), subjects)
}

/// Gives each subject so many blocks of ticks, and reports what it adds to those of `paused`.
fn compare(
    report: &mut Report,
    case: &str,
    blocks: usize,
    subjects: Vec<Subject<'_, Block>>,
) -> anyhow::Result<()> {
    let samples = report.alternate(blocks, subjects)?;
    let at = |taken: &[Block], q| {
        quantile(&Vec::from_iter(taken.iter().flat_map(|block| block.0.clone())), q)
    };
    let Some((_, paused)) = samples.iter().find(|it| it.0 == "paused") else { return Ok(()) };
    report.add(case, "paused", "tick_p99_ms", [at(paused, 0.99)]);
    for (subject, taken) in samples.iter().filter(|it| it.0 != "paused") {
        for (metric, q) in [("tick_cost_ms", 0.99), ("median_tick_cost_ms", 0.5)] {
            report.add(case, subject, metric, [at(taken, q) - at(paused, q)]);
        }
        let rates = taken.iter().map(|block| 20.0 * block.1 as f64 / BLOCK as f64);
        report.add(case, subject, "chunks_per_second", rates);
    }
    report.note(format!(
        "Each p99 of {case} is of {} ticks, taken in blocks of {BLOCK} in turn.",
        BLOCK * blocks
    ));
    Ok(())
}

/// Runs in a child, once its parent has put it in the cgroup and says whether to govern.
pub fn confined(report: &Report) -> anyhow::Result<()> {
    let governed = std::io::read_to_string(std::io::stdin())? == "true";
    let pool = Pool::builder(world::pipeline()?).workers(report.cores);
    let pool = if governed { pool } else { pool.governor(None) }.start()?;
    let _ticket = world::preload(&pool)?;
    let (times, chunks) = play(&pool, report.size(80, 400));
    println!(
        "{}",
        serde_json::to_string(&[
            20.0 * chunks as f64 / times.len() as f64,
            quantile(&times, 0.99)
        ])?
    );
    Ok(())
}

fn under_quota(report: &mut Report) -> anyhow::Result<()> {
    let (quota, quick) = (Quota::new(report.cores as f64 / 2.0)?, report.quick);
    let sample = |governed: bool| -> anyhow::Result<[f64; 3]> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg("confined")
            .args(quick.then_some("--quick"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let (mut child, before) = (command.spawn()?, quota.throttled_periods()?);
        // Its report has counted the cores by the time that it reads.
        std::thread::sleep(Duration::from_millis(100));
        let told = quota
            .admit(child.id())
            .and_then(|()| child.stdin.take().map_or(Ok(()), |mut it| write!(it, "{governed}")));
        let output = child.wait_with_output()?;
        told?;
        let [rate, p99]: [f64; 2] = serde_json::from_slice(&output.stdout)?;
        Ok([quota.throttled_periods()? - before, rate, p99])
    };
    let subjects: Vec<Subject<'_, [f64; 3]>> = vec![
        ("chunkboard", Box::new(|| sample(true))),
        ("governor-off", Box::new(|| sample(false))),
    ];
    for (subject, taken) in report.alternate(report.size(1, 2), subjects)? {
        for (index, metric) in
            ["throttled_periods", "chunks_per_second", "tick_p99_ms"].into_iter().enumerate()
        {
            report.add("cgroup", subject, metric, taken.iter().map(|it| it[index]));
        }
    }
    Ok(())
}
