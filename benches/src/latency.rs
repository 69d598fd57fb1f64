//! How long urgent work waits, and what the game thread pays.

use std::collections::HashSet;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use chunkboard::{
    Area, Band, ChunkPos, DrainBudget, Event, Grouping, Pipeline, Pool, Priority, Transport, View,
};
use chunkboard_stress::chaos::{Signal, signal};
use chunkboard_stress::recipe::Recipe;
use chunkboard_worldgen::{Generator, Settings};

use crate::graph::{self, Job, Work, rounds_for};
use crate::peers::rayon_keyed;
use crate::report::{Report, Subject, millis, quantile};
use crate::{game, world};

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    type Case = fn(&mut Report) -> anyhow::Result<()>;
    let cases: [(&str, Case); 7] = [
        ("preload", preload),
        ("world", real_world),
        ("heavy", heavy),
        ("first-view", first_view),
        ("game-thread", game_thread),
        ("walk", walk),
        ("recovery", recovery),
    ];
    cases
        .into_iter()
        .try_for_each(|(name, case)| if report.wants(name) { case(report) } else { Ok(()) })
}

/// Calls `then` while `background` is called over and over on another thread.
fn beside<T>(background: impl Fn() + Sync, then: impl FnOnce() -> T) -> T {
    let over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !over.load(Relaxed) {
                background()
            }
        });
        let result = then();
        over.store(true, Relaxed);
        result
    })
}

fn draining(pool: &Pool) -> impl Fn() + Sync {
    || {
        std::thread::sleep(Duration::from_millis(5));
        pool.drain(DrainBudget::UNLIMITED, drop);
    }
}

/// The milliseconds of `count` calls, with a pause before each.
fn timed(
    count: usize,
    mut request: impl FnMut() -> anyhow::Result<()>,
) -> anyhow::Result<Vec<f64>> {
    let one = |nth: usize| {
        std::thread::sleep(Duration::from_micros(2000 + 137 * (nth as u64 % 16)));
        let start = Instant::now();
        request().map(|()| millis(start))
    };
    (0..count).map(one).collect()
}

fn ratio(loaded: &[f64], idle: &[f64]) -> f64 {
    quantile(loaded, 0.5) / quantile(idle, 0.5)
}

/// One chunk's cone of 85 tasks of 100 µs, with and without a backlog of the same.
fn preload(report: &mut Report) -> anyhow::Result<()> {
    let work = Work::even(Duration::from_micros(100));
    let ((pipeline, stage), rayon) =
        (work.pipeline(|| {}), rayon::ThreadPoolBuilder::new().num_threads(report.cores).build()?);
    let pool = Pool::new(pipeline)?;
    let ours = || timed(5, || Ok(pool.world(0).get(stage, (0, 0)).map(drop)?));
    let theirs = || {
        timed(5, || {
            rayon_keyed::run(Job::new(1, work), &rayon);
            Ok(())
        })
    };
    let subjects: Vec<Subject<'_, f64>> = vec![
        (
            "chunkboard",
            Box::new(|| {
                let idle = ours()?;
                let _ticket =
                    pool.world(1).request(stage, Area::square((0, 0), 10_000), Band::Idle)?;
                Ok(ratio(&beside(draining(&pool), ours)?, &idle))
            }),
        ),
        (
            "rayon",
            Box::new(|| {
                let idle = theirs()?;
                Ok(ratio(
                    &beside(|| _ = rayon_keyed::run(Job::new(24, work), &rayon), theirs)?,
                    &idle,
                ))
            }),
        ),
    ];
    report.note("rayon has no priorities, so its backlog is kept to 24×24 chunks at a time; chunkboard's is endless.");
    report.compare(("preload", "slowdown"), report.size(3, 11), subjects)
}

/// Spins until its parent closes standard input.
pub fn spin() -> anyhow::Result<()> {
    std::thread::spawn(|| {
        loop {
            graph::spin(1 << 20)
        }
    });
    Ok(std::io::read_to_string(std::io::stdin()).map(drop)?)
}

fn real_world(report: &mut Report) -> anyhow::Result<()> {
    let mut pipeline = Pipeline::builder("probed");
    let light = Generator::new(Settings::default_preset())?.add_stages(&mut pipeline).light;
    let probe = pipeline.stage("probe").value(16, |_| Ok(Instant::now()));
    let pool = Pool::new(pipeline.build()?)?;
    let chunk = || timed(9, || Ok(pool.world(42).get(light, (-500, 9)).map(drop)?));
    let (mut slowdowns, mut starts) = ([Vec::new(), Vec::new()], Vec::new());
    for _ in 0..report.size(3, 9) {
        let idle = chunk()?;
        let _ticket = world::preload(&pool)?;
        beside(draining(&pool), || {
            slowdowns[0].push(ratio(&chunk()?, &idle));
            timed(100, || {
                let (world, start) = (pool.world(0), Instant::now());
                starts.push((*world.get(probe, (0, 0))? - start).as_secs_f64() * 1e6);
                Ok(())
            })?;
            let hog = |_| {
                Command::new(std::env::current_exe()?)
                    .arg("spin")
                    .stdin(Stdio::piped())
                    .stdout(Stdio::null())
                    .spawn()
            };
            let mut hogs = (0..report.cores).map(hog).collect::<Result<Vec<Child>, _>>()?;
            slowdowns[1].push(ratio(&chunk()?, &idle));
            hogs.iter_mut().try_for_each(|hog| hog.wait().map(drop)).map_err(anyhow::Error::from)
        })?;
    }
    let [loaded, contended] = slowdowns;
    report.add("world", "chunkboard", "slowdown", loaded);
    report.add("world", "chunkboard", "slowdown_on_busy_cores", contended);
    report.add("world", "chunkboard", "first_start_p99_us", [quantile(&starts, 0.99)]);
    let longest =
        pool.stats().stages.iter().map(|it| it.idle.run.quantile(0.5)).max().unwrap_or_default();
    report.add("world", "chunkboard", "median_task_us", [longest.as_secs_f64() * 1e6]);
    Ok(())
}

/// Decoration steps of 1 ms each, and no express worker.
fn heavy(report: &mut Report) -> anyhow::Result<()> {
    let (mut pipeline, rounds) = (Pipeline::builder("heavy"), rounds_for(Duration::from_millis(1)));
    let steps = pipeline.stage("steps").decoration(1, move |_, _, _| {
        graph::spin(rounds);
        Ok(())
    });
    let (probe, pipeline) =
        (pipeline.stage("probe").plain(|_, _: &mut u8| Ok(())), pipeline.build()?);
    let worst = |grouping| {
        let pool =
            Pool::builder(pipeline.clone()).priority(Priority::Low).grouping(grouping).start()?;
        let _ticket = pool.world(0).request(steps, Area::square((0, 0), 100), Band::Idle)?;
        Ok(quantile(&timed(20, || Ok(pool.world(1).get(probe, (0, 0)).map(drop)?))?, 1.0))
    };
    let subjects: Vec<Subject<'_, f64>> = vec![
        ("chunkboard", Box::new(|| worst(Grouping::Auto))),
        ("split", Box::new(|| worst(Grouping::Each))),
        ("grouped", Box::new(|| worst(Grouping::All))),
    ];
    report.compare(("heavy", "worst_wait_ms"), report.size(3, 7), subjects)
}

/// A view of distance 10, for a game that spends 100 µs on each chunk.
fn first_view(report: &mut Report) -> anyhow::Result<()> {
    let rounds = rounds_for(Duration::from_micros(100));
    let time = |budget| {
        let (pool, start, mut left) = (Pool::new(world::pipeline()?)?, Instant::now(), 21 * 21);
        let _viewer = pool.world(42).viewer((0, 0), [View::new("light", 10)])?;
        game::run(|_, _| {
            left -= pool.drain(budget, |_| graph::spin(rounds));
            left > 0
        });
        Ok(millis(start))
    };
    let plain = DrainBudget::new(Duration::from_millis(2), usize::MAX);
    let subjects: Vec<Subject<'_, f64>> = vec![
        ("chunkboard", Box::new(|| time(DrainBudget::default()))),
        ("no-start-up-budget", Box::new(|| time(plain))),
    ];
    report.compare(("first-view", "ms"), report.size(2, 5), subjects)
}

fn game_thread(report: &mut Report) -> anyhow::Result<()> {
    let (pipeline, stage) = Work::even(Duration::from_micros(20)).pipeline(|| {});
    let (pool, area) = (Pool::new(pipeline)?, Area::square((0, 0), 20));
    let cost = |singly: bool| {
        let (world, start) = (pool.world(0), Instant::now());
        let areas = if singly { area.positions().map(Area::from).collect() } else { vec![area] };
        let tickets = areas
            .into_iter()
            .map(|it| world.request(stage, it, Band::Soon))
            .collect::<Result<Vec<_>, _>>()?;
        let (mut spent, mut left) = (millis(start), area.count() as usize);
        game::run(|_, _| {
            let start = Instant::now();
            left -= pool.drain(DrainBudget::default(), drop);
            spent += millis(start);
            left > 0
        });
        let start = Instant::now();
        drop(tickets);
        Ok((spent + millis(start)) * 1e3 / area.count() as f64)
    };
    let subjects: Vec<Subject<'_, f64>> = vec![
        ("chunkboard", Box::new(|| cost(false))),
        ("chunkboard-singly", Box::new(|| cost(true))),
    ];
    report.compare(("game-thread", "us_per_chunk"), report.size(3, 9), subjects)?;

    // One chunk is drained per tick, so the backlog grows all the while.
    let (pool, start) =
        (Pool::new(Work::even(Duration::from_micros(200)).pipeline(|| {}).0)?, Instant::now());
    let _ticket =
        pool.world(0).request("encode", Area::between((0, 0), (31, 100_000)), Band::Idle)?;
    game::run(|tick, _| pool.drain(DrainBudget::new(Duration::MAX, 1), drop) <= 1 && tick < 40);
    let busy: f64 = pool.stats().workers.iter().map(|it| it.cpu_seconds).sum();
    report.add(
        "game-thread",
        "chunkboard",
        "busy_share_at_slow_drain",
        [busy / start.elapsed().as_secs_f64() / report.cores as f64],
    );
    Ok(())
}

/// 40 blocks a second with a view distance of 8, beside a preload.
fn walk(report: &mut Report) -> anyhow::Result<()> {
    let pool = Pool::new(world::pipeline()?)?;
    let world = pool.world(7);
    let (mut viewer, _ticket) =
        (world.viewer((0, 0), [View::new("light", 8)])?, world::preload(&pool)?);
    let (mut held, mut walked, mut missing, ticks) = (HashSet::new(), 0, 0, report.size(100, 1200));
    viewer.set_velocity([2.5, 0.0, 0.0]);
    game::run(|_, lateness| {
        pool.report_tick(lateness);
        pool.drain(DrainBudget::default(), |event| match event {
            Event::Ready(chunk) if chunk.ticket().is_none() => _ = held.insert(chunk.pos()),
            Event::Left { pos, .. } => _ = held.remove(&pos),
            _ => {}
        });
        let pos = ChunkPos::of_block(2 * walked, 0);
        let ready = Area::square(pos, 1).positions().all(|it| held.contains(&it));
        // It sets off once it has ground to stand on.
        missing += i32::from(!ready && walked > 0);
        walked += i32::from(ready || walked > 0);
        viewer.move_to(pos);
        walked < ticks
    });
    report.add("walk", "chunkboard", "ticks_without_ground", [f64::from(missing)]);
    Ok(())
}

/// From a worker's SIGKILL until its task runs again, on the other worker or on a replacement.
fn recovery(report: &mut Report) -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let gate = folder.path().join("gate");
    let holder = |other: u32| loop {
        match std::fs::read_to_string(&gate).ok().and_then(|it| it.parse().ok()) {
            Some(pid) if pid != other => return pid,
            _ => std::thread::sleep(Duration::from_micros(100)),
        }
    };
    for (subject, workers) in [("chunkboard", 2), ("sole-worker", 1)] {
        let (pipeline, stage) = Recipe::Faulty { gate: gate.clone() }.build()?;
        let pool = Pool::builder(pipeline)
            .transport(Transport::Processes)
            .priority(Priority::Low)
            .workers(workers)
            .start()?;
        if pool.stats().settings.fallback.is_some() {
            return Ok(());
        }
        let _pending = pool.world(0).fetch(stage, (6, 0), Band::Soon)?;
        let mut pid = holder(0);
        let kill = |_| {
            std::thread::sleep(Duration::from_millis(20));
            let start = Instant::now();
            signal(pid, Signal::Kill);
            pid = holder(pid);
            millis(start)
        };
        report.add(
            "recovery",
            subject,
            "ms",
            (0..report.size(15, 60)).map(kill).collect::<Vec<_>>(),
        );
        drop(pool);
        std::fs::remove_file(&gate)?;
    }
    Ok(())
}
