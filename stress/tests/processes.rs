//! The process transport, with this package's program as the worker.

use std::path::Path;
use std::time::{Duration, Instant};

use chunkboard::*;
#[cfg(windows)]
use chunkboard_stress::chaos::windows::{is_alive, is_lowered};
use chunkboard_stress::chaos::{Signal, pids, signal};
use chunkboard_stress::recipe::{RISKY_BYTES, Recipe};

const WORKER: &str = env!("CARGO_BIN_EXE_chunkboard-stress");

fn on_processes(pipeline: Pipeline) -> PoolBuilder {
    Pool::builder(pipeline)
        .transport(Transport::Program(WORKER.into()))
        .workers(2)
        .priority(Priority::Low)
}

fn faulty(gate: &Path) -> (PoolBuilder, Stage<u64>) {
    let (pipeline, after) = Recipe::Faulty { gate: gate.into() }.build().unwrap();
    (on_processes(pipeline), after)
}

#[track_caller]
fn until<T>(mut found: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_micros(200));
    }
}

/// The process at the gate, once that is not `other`.
fn holder(gate: &Path, other: u32) -> u32 {
    until(|| std::fs::read_to_string(gate).ok()?.parse().ok().filter(|&pid| pid != other))
}

#[cfg(unix)]
fn is_alive(pid: u32) -> bool {
    stat(pid, 0).is_some_and(|it| it != "Z")
}

#[cfg(unix)]
fn is_lowered(pid: u32) -> bool {
    stat(pid, 16).is_some_and(|it| it == "19")
}

/// A field of a process's `stat`, counted from its state.
#[cfg(unix)]
fn stat(process: impl std::fmt::Display, field: usize) -> Option<String> {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    Some(stat.rsplit_once(") ")?.1.split(' ').nth(field)?.into())
}

fn healthy_row(world: &World, after: Stage<u64>, z: i32) {
    let row = world.stream(after, Area::between((0, z), (49, z)), Band::Soon).unwrap();
    assert_eq!(row.map(|it| *it.unwrap()).collect::<Vec<_>>(), [z as u64; 50]);
}

#[test]
fn a_task_that_faults_three_times_fails_with_its_cause_while_the_rest_goes_on() {
    for (x, cause, words, deaths, [cpu, wall]) in [
        (1, Cause::Crash, if cfg!(unix) { "SIGABRT" } else { "crashed" }, 3, [30_000; 2]),
        (2, Cause::Overrun, "CPU time", 3, [100, 30_000]),
        (3, Cause::Overrun, "stuck", 3, [30_000, 400]),
        (4, Cause::Panic, "no ore at this depth", 0, [30_000; 2]),
        (5, Cause::Crash, "code 3", 3, [30_000; 2]),
    ] {
        let (pool, after) = faulty(Path::new(""));
        let pool = pool
            .deadlines(Duration::from_millis(cpu), Duration::from_millis(wall))
            .start()
            .unwrap();
        let world = pool.world(0);
        let doomed = world.fetch(after, (x, 0), Band::Immediate).unwrap();
        healthy_row(&world, after, 1);
        let Err(Error::Failed(failure)) = doomed.wait() else { panic!("{x} did not fail") };
        assert_eq!(
            (failure.stage(), failure.pos(), failure.cause()),
            ("risky", ChunkPos::new(x, 0), cause)
        );
        assert!(failure.message().contains(words), "{failure}");
        healthy_row(&world, after, 2);
        let stats = pool.stats();
        assert_eq!((stats.worker_deaths, stats.reruns, stats.failures), (deaths, 2, 1));
    }
}

#[cfg(unix)]
#[test]
fn the_workers_timer_neither_fails_nor_hangs_a_stage_that_waits_with_a_timeout() {
    let (pool, after) = faulty(Path::new(""));
    let pool = pool.priority(Priority::BesideGame).rescue_after(None).start().unwrap();
    for x in [8, 9] {
        assert_eq!(*pool.world(0).fetch(after, (x, 0), Band::Soon).unwrap().wait().unwrap(), 0);
    }
    assert_eq!((pool.stats().failures, pool.stats().worker_deaths), (0, 0));
}

#[test]
fn kills_from_outside_do_not_count_against_a_task() {
    let folder = tempfile::tempdir().unwrap();
    let gate = folder.path().join("gate");
    let (pool, after) = faulty(&gate);
    let pool = pool.start().unwrap();
    let pending = pool.world(0).fetch(after, (6, 0), Band::Soon).unwrap();
    let victims = std::iter::successors(Some(holder(&gate, 0)), |&pid| {
        signal(pid, Signal::Kill).then(|| holder(&gate, pid))
    });
    assert_eq!(victims.take(10).count(), 10);
    // `successors` has killed the tenth too, and an eleventh holds the task.
    std::fs::remove_file(&gate).unwrap();
    assert_eq!(*pending.wait().unwrap(), 0);
    assert_eq!(pool.stats().reruns, 10);
}

#[cfg(unix)]
#[test]
fn a_worker_that_is_stopped_for_good_blocks_only_its_own_claim() {
    let folder = tempfile::tempdir().unwrap();
    let gate = folder.path().join("gate");
    let (pool, after) = faulty(&gate);
    let pool = pool.workers(3).start().unwrap();
    let world = pool.world(0);
    let mut blocked = world.fetch(after, (6, 0), Band::Immediate).unwrap();
    let stopped = holder(&gate, 0);
    assert!(signal(stopped, Signal::Stop));
    // A parked worker is stopped too: the wakes that go to it are lost.
    assert!(signal(pids(&pool).into_iter().find(|&it| it != stopped).unwrap(), Signal::Stop));
    (1..9).for_each(|z| healthy_row(&world, after, z));
    assert!(matches!(blocked.wait_timeout(Duration::ZERO), Err(Error::TimedOut)));
}

#[cfg(unix)]
#[test]
fn killing_all_at_once_at_start_up_and_while_waking_recovers() {
    let (pool, after) = faulty(Path::new(""));
    let pool = pool.workers(3).start().unwrap();
    let world = pool.world(0);
    for z in 1..30 {
        // Stopped first, so that the request's wake reaches a worker that will never act on it.
        let victims = until(|| {
            Some(pids(&pool))
                .filter(|it| it.len() == 3 && it.iter().all(|&pid| signal(pid, Signal::Stop)))
        });
        let pending = world.fetch(after, (100, z), Band::Immediate).unwrap();
        until(|| (pool.stats().board.outstanding_tasks > 0 || z > 1).then_some(()));
        victims.iter().for_each(|&pid| assert!(signal(pid, Signal::Kill)));
        // Their replacements are killed the moment that they exist.
        let young = until(|| pids(&pool).into_iter().find(|it| !victims.contains(it)));
        signal(young, Signal::Kill);
        assert_eq!(*pending.wait().unwrap(), z as u64);
        until(|| pids(&pool).iter().all(|it| *it != young && !victims.contains(it)).then_some(()));
    }
    assert!(pool.stats().deaths_by_phase["starting"] > 0);
}

#[test]
fn replacements_inherit_the_limit_on_background_work() {
    let (pool, after) = faulty(Path::new(""));
    let pool = pool.start().unwrap();
    pool.pause();
    let world = pool.world(0);
    let _preload = world.request(after, Area::between((0, 1), (99, 1)), Band::Idle).unwrap();
    let victims = pids(&pool);
    victims.iter().for_each(|&pid| assert!(signal(pid, Signal::Kill)));
    until(|| (pool.stats().worker_deaths == 2).then_some(()));
    (10..30).for_each(|z| assert_eq!(*world.get(after, (0, z)).unwrap(), z as u64));
    assert_eq!((pool.backlog(), pool.stats().stages[0].tasks), (0, 20));
    pool.resume();
    until(|| (pool.backlog() == 100).then_some(()));
}

#[test]
fn workers_are_lowered_ignore_interrupts_and_are_gone_with_the_pool() {
    let pool = faulty(Path::new("")).0.start().unwrap();
    let workers = pids(&pool);
    for pid in &workers {
        until(|| is_lowered(*pid).then_some(()));
        #[cfg(unix)]
        assert_eq!(stat(pid, 30).unwrap().parse::<u64>().unwrap() & 2, 2, "SIGINT is not ignored");
    }
    drop(pool);
    assert_eq!(workers.iter().map(|&pid| is_alive(pid)).collect::<Vec<_>>(), [false; 2]);
}

#[test]
fn a_worker_of_another_pipeline_or_no_worker_at_all_is_refused_by_name() {
    let refusal = |name: &str, version: &str, settings: &str, program: &str| {
        let mut pipeline = Pipeline::builder(name);
        pipeline.version(version).settings(settings).stage("terrain").plain(|_, _: &mut u8| Ok(()));
        on_processes(pipeline.build().unwrap())
            .transport(Transport::Program(program.into()))
            .start()
            .unwrap_err()
            .to_string()
    };
    assert!(
        refusal("other", "", "\"Ordered\"", WORKER)
            .contains(r#"pipeline "stress" where the pool has "other""#)
    );
    assert!(refusal("stress", "2", "\"Ordered\"", WORKER).contains("pipeline version"));
    assert!(refusal("stress", "", " \"Ordered\"", WORKER).contains("has settings"));
    assert!(refusal("stress", "", "\"Ordered\"", WORKER).contains("has stages"));
    assert!(refusal("stress", "", "nonsense", WORKER).contains("could not build"));
    #[cfg(unix)]
    assert!(refusal("stress", "", "", "true").contains("worker_main"));
}

#[test]
fn where_no_child_starts_half_as_many_threads_step_in() {
    let (pool, after) = faulty(Path::new(""));
    let pool =
        pool.workers(4).transport(Transport::Program("/no/such/worker".into())).start().unwrap();
    let settings = pool.stats().settings;
    assert_eq!((settings.transport, settings.workers), ("threads", 2));
    assert!(settings.fallback.unwrap().contains("/no/such/worker"));
    healthy_row(&pool.world(0), after, 1);
}

/// Only workers have mapped the outputs' pages, so touching one here would be a page fault.
#[cfg(unix)]
#[test]
fn draining_touches_no_payload_byte() {
    let pool = faulty(Path::new("")).0.start().unwrap();
    let _ticket =
        pool.world(0).request("risky", Area::between((0, 1), (39, 10)), Band::Idle).unwrap();
    until(|| (pool.backlog() == 400).then_some(()));
    let faults_in_200 = |each: fn(AnyChunk)| {
        let faults = || stat("thread-self", 7).unwrap().parse::<usize>().unwrap();
        let before = faults();
        pool.drain(DrainBudget::new(Duration::MAX, 200), |event| {
            let Event::Ready(chunk) = event else { panic!("{event:?}") };
            each(chunk);
        });
        faults() - before
    };
    assert!(faults_in_200(drop) < 20);
    assert!(faults_in_200(|chunk| assert!(chunk.bytes().unwrap()[RISKY_BYTES / 2] > 0)) >= 100);
}

#[test]
fn a_workers_own_children_are_dead_before_its_task_runs_again() {
    let folder = tempfile::tempdir().unwrap();
    let gate = folder.path().join("gate");
    let (pool, after) = faulty(&gate);
    let pool = pool.start().unwrap();
    assert_eq!(*pool.world(0).get(after, (7, 0)).unwrap(), 0);
    assert_eq!((pool.stats().reruns, is_alive(holder(&gate, 0))), (1, false));
}

/// The parent is this test, started again.
#[test]
fn killing_the_parent_leaves_no_worker() {
    if let Some(gate) = std::env::var_os("GATE") {
        let (pool, after) = faulty(gate.as_ref());
        let _ = pool.start().unwrap().world(0).get(after, (6, 0));
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let (gate, mut parent) =
        (folder.path().join("gate"), std::process::Command::new(std::env::current_exe().unwrap()));
    let mut parent = parent
        .arg("killing_the_parent")
        .env("GATE", &gate)
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let worker = holder(&gate, 0);
    assert!(is_alive(worker));
    parent.kill().and_then(|()| parent.wait()).unwrap();
    until(|| (!is_alive(worker)).then_some(()));
}

#[cfg(target_os = "linux")]
#[test]
fn a_crash_stays_small_and_a_worker_has_nothing_of_its_host() {
    use std::os::unix::fs::MetadataExt;

    let folder = tempfile::tempdir().unwrap();
    let secret = std::fs::File::create(folder.path().join("secret")).unwrap();
    rustix::io::fcntl_setfd(&secret, rustix::io::FdFlags::empty()).unwrap();
    let script = format!("cd {:?}; ulimit -c $(ulimit -Hc); exec {WORKER:?} \"$0\"", folder.path());
    let (pool, after) = faulty(Path::new(""));
    let pool = pool
        .memory(64 << 20)
        .transport(Transport::Command("sh".into(), vec!["-c".into(), script.into()]))
        .start()
        .unwrap();
    let world = pool.world(0);
    healthy_row(&world, after, 1);

    let worker = pids(&pool)[0];
    until(|| is_lowered(worker).then_some(()));
    assert_eq!(std::fs::read_to_string(format!("/proc/{worker}/oom_score_adj")).unwrap(), "1000\n");
    let files = |of: &str| {
        std::fs::read_dir(format!("/proc/{of}/fd")).unwrap().flatten().map(|it| it.path())
    };
    let has_secret =
        |of: &str| files(of).any(|it| it.read_link().is_ok_and(|it| it.ends_with("secret")));
    assert!(has_secret("self") && !has_secret(&worker.to_string()));

    let maps = std::fs::read_to_string(format!("/proc/{worker}/maps")).unwrap();
    let inode = maps
        .lines()
        .find(|it| it.contains("chunkboard") && it.contains("rw-s"))
        .unwrap()
        .split_whitespace()
        .nth(4)
        .unwrap();
    let board = || {
        files("self")
            .filter_map(|it| it.metadata().ok())
            .find(|it| it.ino().to_string() == inode && it.len() > 1 << 20)
            .unwrap()
    };
    let before = board().blocks();
    assert!(world.get(after, (1, 0)).is_err() && board().len() <= 8 * (64 << 20));
    assert!(512 * (board().blocks() - before) < 1 << 20);
}
