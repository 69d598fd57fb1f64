use std::process::Child;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::chunks::Chunks;
use crate::common::*;

fn signal(pid: u32, signal: Signal) {
    let _ = kill_process(Pid::from_raw(pid as i32).unwrap(), signal);
}

fn workers(parent: &Child) -> Vec<u32> {
    let tasks =
        std::fs::read_dir(format!("/proc/{}/task", parent.id())).into_iter().flatten().flatten();
    let lists: String = tasks
        .filter_map(|task| std::fs::read_to_string(task.path().join("children")).ok())
        .collect();
    lists.split_whitespace().map(|pid| pid.parse().unwrap()).collect()
}

#[track_caller]
fn until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn is_gone(pid: u32) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |stat| stat.contains(") Z "))
}

#[test]
fn killing_workers_changes_only_the_deaths_and_reruns() {
    killing_workers(&Shell::new(), "generate --radius 14");
    killing_workers(&with_pack(), "generate --radius 10 --pack isles");
    let (shell, hamlets) = (with_pack(), "--radius 12 --pack isles --seed 7");
    assert_ne!(shell.run(&format!("locate {hamlets}"))["structures"], serde_json::json!([]));
    killing_workers(&shell, &format!("generate {hamlets} --features"));
}

fn killing_workers(shell: &Shell, args: &str) {
    let (calm, mut run) = (shell.run(args), command(shell.0.path(), args).spawn().unwrap());
    // On a busy machine each worker may die before it has started, and the warnings would fill the pipe.
    for _ in 0..60 {
        if run.try_wait().unwrap().is_some() {
            break;
        }
        workers(&run).first().inspect(|&&pid| signal(pid, Signal::KILL));
        std::thread::sleep(Duration::from_millis(80));
    }
    let rough = result(run.wait_with_output().unwrap());
    assert!(["digest", "chunks", "tasks"].iter().all(|it| rough[it] == calm[it]), "{rough}");
    assert!(
        rough["worker_deaths"].as_u64() > Some(0)
            && rough["reruns"].as_u64() <= rough["worker_deaths"].as_u64()
    );
}

#[test]
fn killing_workers_changes_no_saved_chunk_with_any_type_of_feature() {
    let shell = with_features();
    let args =
        "generate --pack isles --pack sample --seed 7 --features --radius 0 --priority normal";
    shell.run(&format!("{args} --out calm"));
    let mut run = command(shell.0.path(), &format!("{args} --out rough")).spawn().unwrap();
    let mut kills = 0;
    while kills < 6 && run.try_wait().unwrap().is_none() {
        if let Some(&pid) = workers(&run).first() {
            signal(pid, Signal::KILL);
            kills += 1;
        }
        std::thread::sleep(Duration::from_millis(150));
    }
    assert!(result(run.wait_with_output().unwrap())["worker_deaths"].as_u64() > Some(0));
    Chunks::of(&shell, "rough").assert_equal(&Chunks::of(&shell, "calm"));
}

#[test]
fn a_pregeneration_that_is_killed_again_and_again_ends_with_the_chunks_of_an_unbroken_one() {
    let shell = with_features();
    let args = |world: &str| {
        format!("pregenerate {world} {GROVE} --radius 9 --workers 1 --priority normal")
    };
    shell.run(&args("unbroken"));
    let (unbroken, mut partial) = (Chunks::of(&shell, "unbroken"), 0);
    for world in (0..).map(|nth| format!("w{nth}")) {
        // The first kills aim at the creation of the world, and the others follow a commit.
        let mut signs = ["", "datapacks", "level.dat"].into_iter();
        while partial < 3 {
            let (sign, before) = (signs.next(), Chunks::listed(&shell, &world));
            let mut run = command(shell.0.path(), &args(&world)).spawn().unwrap();
            until(|| {
                run.try_wait().unwrap().is_some()
                    || Chunks::listed(&shell, &world) > before
                    || sign.is_some_and(|name| shell.path(&world).join(name).exists())
            });
            run.kill().unwrap();
            let output = run.wait_with_output().unwrap();
            if output.status.code().is_some() {
                result(output);
                break;
            }
            partial += usize::from((1..unbroken.0.len()).contains(&Chunks::listed(&shell, &world)));
        }
        shell.run(&args(&world));
        Chunks::of(&shell, &world).assert_equal(&unbroken);
        if partial == 3 {
            break;
        }
    }
}

#[test]
fn an_interrupt_stops_cleanly_and_no_worker_outlives_its_parent() {
    for (how, code) in [(Signal::INT, Some(130)), (Signal::KILL, None)] {
        let shell = Shell::new();
        let run =
            command(shell.0.path(), "generate --radius 300 --workers 2 --out w").spawn().unwrap();
        until(|| shell.snapshot("w").len() > 3);
        let pids = workers(&run);
        signal(run.id(), how);
        let output = run.wait_with_output().unwrap();
        assert_eq!((output.status.code(), pids.len()), (code, 2));
        until(|| pids.iter().all(|&pid| is_gone(pid)));
        if code.is_some() {
            let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
            assert_eq!(
                (&report["interrupted"], &report["chunks"]),
                (&true.into(), &shell.run("digest w")["chunks"])
            );
        }
    }
}

/// `CHUNKBOARD_KILLS` sets how many.
#[test]
fn kills_of_the_whole_program_each_followed_by_a_resume_end_in_the_unbroken_digest() {
    let (goal, mut kills) =
        (std::env::var("CHUNKBOARD_KILLS").map_or(20, |it| it.parse().unwrap()), 0);
    let (args, mut rng) =
        ("generate --seed 8 --area -12,-12,17,17 --out w", fastrand::Rng::with_seed(1));
    let (start, unbroken) = (Instant::now(), Shell::new().run(args));
    let whole_run = start.elapsed();
    while kills < goal {
        let shell = Shell::new();
        for attempt in 0.. {
            let mut run = command(shell.0.path(), args).spawn().unwrap();
            // Early ones aim at the creation of the world.
            std::thread::sleep(whole_run.mul_f64(rng.f64() * if attempt < 4 { 0.04 } else { 1.1 }));
            run.kill().unwrap();
            let output = run.wait_with_output().unwrap();
            if output.status.code().is_some() {
                assert_eq!(result(output)["digest"], unbroken["digest"]);
                break;
            }
            kills += 1;
        }
        assert_eq!(shell.run("digest w")["digest"], unbroken["digest"]);
    }
}
