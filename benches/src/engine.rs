//! A real engine's generator on chunkboard and on its own scheduler: terrain runs, memory and CPU
//! time. Each sample is a process of its own.

use std::collections::HashMap;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use chunkboard::{Area, Band, ChunkPos, DrainBudget, Event, Pool, Priority, View};

use crate::edits::resident;
use crate::engine_chunk::{CHUNK_BYTES, Passes};
use crate::peers::unloading_locks;
use crate::report::{Report, cpu_time};

const DISTANCE: u32 = 10;
const SIDE: i32 = 64;
/// What chunkboard's process takes beside its budget and the game's chunks.
const BESIDE_MIB: f64 = 16.0;

/// What the game wants, one area after the other.
fn wanted(case: &str, at: ChunkPos) -> Vec<Area> {
    let rows = |z| Area::between(at.offset((0, 8 * z)), at.offset((SIDE - 1, 8 * z + 7)));
    match case {
        "one" => vec![at.into()],
        "view" => vec![Area::square(at, DISTANCE)],
        "walk" => (0..=16).map(|x| Area::square(at.offset((x, 0)), DISTANCE)).collect(),
        _ => (0..SIDE / 8).map(rows).collect(),
    }
}

/// Returns a digest of the chunks.
fn on_board(case: &str, at: ChunkPos, passes: &Passes, mib: usize) -> anyhow::Result<u64> {
    let (pipeline, last) = passes.pipeline()?;
    let pool = Pool::builder(pipeline).priority(Priority::Normal).memory(mib << 20).start()?;
    let (world, mut digest) = (pool.world(1), 0u64);
    if let "one" | "area" = case {
        let far = if case == "one" { 0 } else { SIDE - 1 };
        for chunk in world.stream(last, Area::between(at, at.offset((far, far))), Band::Soon)? {
            digest = digest.wrapping_add(chunk?.digest());
        }
        return Ok(digest);
    }
    let (mut viewer, mut level) = (world.viewer(at, [View::new(last, DISTANCE)])?, HashMap::new());
    for (x, area) in (0..).zip(wanted(case, at)) {
        viewer.move_to(at.offset((x, 0)));
        level.retain(|&pos, _| area.contains(pos));
        while level.len() < area.count() as usize {
            ensure!(pool.wait(Duration::from_secs(60)), "the view does not come");
            pool.drain(DrainBudget::UNLIMITED, |event| {
                if let Event::Ready(chunk) = event
                    && let (pos, Ok(chunk)) = (chunk.pos(), chunk.typed(last))
                {
                    digest = digest.wrapping_add(chunk.digest());
                    level.insert(pos, chunk.into_value().ok());
                }
            });
        }
    }
    Ok(digest)
}

/// Takes one sample, and prints it. `what` is the case, the place and the budget, or 0 for the peer.
pub fn sample(what: &str) -> anyhow::Result<()> {
    let (case, [x, z, mib, rounds]): (String, [i32; 4]) = serde_json::from_str(what)?;
    let (at, passes) = (ChunkPos::new(x, z), Passes::new(rounds as u64));
    let digest = match mib {
        0 => unloading_locks::run(
            &wanted(&case, at),
            &passes,
            std::thread::available_parallelism()?.get(),
        ),
        _ => on_board(&case, at, &passes, mib as usize)?,
    };
    let figures = [passes.terrain_runs() as f64, resident("VmHWM:")?, cpu_time().as_secs_f64()];
    println!("{}", serde_json::to_string(&(figures, digest))?);
    Ok(())
}

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    let rounds = crate::graph::rounds_for(Duration::from_micros(10)) as i32;
    let least = match Pool::builder(Passes::new(0).pipeline()?.0).memory(0).start() {
        Err(chunkboard::Error::BudgetTooSmall { needed, .. }) => needed.div_ceil(1 << 20) as i32,
        _ => bail!("a budget of nothing was not refused"),
    };
    for case in ["one", "view", "walk", "area"]
        .into_iter()
        .filter(|it| report.wants(it))
        .collect::<Vec<_>>()
    {
        let held = if let "view" | "walk" = case { (441 * CHUNK_BYTES) >> 20 } else { 0 };
        let mut samples = [const { Vec::new() }; 3];
        // The shapes of cones repeat every two chunks.
        let places = if case == "area" { usize::from(!report.quick) } else { report.size(1, 4) };
        for at in Area::between((0, 0), (1, 1)).positions().take(places) {
            let take = |mib: i32| -> anyhow::Result<([f64; 3], u64)> {
                let what = serde_json::to_string(&(case, [at.x, at.z, mib, rounds]))?;
                let output = Command::new(std::env::current_exe()?)
                    .args(["engine-sample", "--case", &what])
                    .output()?;
                serde_json::from_slice(&output.stdout)
                    .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())
            };
            let peer = take(0)?;
            let fitting = (peer.0[1] - held as f64 - BESIDE_MIB) as i32;
            let (tight, roomy) = (take(fitting.max(least))?, take(320)?);
            ensure!(tight.1 == roomy.1, "two budgets gave two worlds");
            if case == "view" {
                let (digest, deaths) =
                    crate::engine_bytes::under_kills(Area::square(at, DISTANCE))?;
                ensure!(
                    digest == roomy.1 && deaths > 0,
                    "{deaths} deaths on processes gave another world"
                );
                report.note(format!(
                    "The view from {at} has the same digest on processes, with {deaths} kills."
                ));
            }
            samples.iter_mut().zip([tight, roomy, peer]).for_each(|(all, it)| all.push(it.0));
        }
        let subjects = ["chunkboard", "chunkboard-320-mib", "coordinator-locks"];
        for (subject, all) in subjects.into_iter().zip(&samples).filter(|_| places > 0) {
            for (nth, metric) in ["terrain_runs", "peak_mib", "cpu_seconds"].into_iter().enumerate()
            {
                report.add(case, subject, metric, all.iter().map(|it| it[nth]));
            }
        }
    }
    report.note(format!(
        "chunkboard's budget is the peer's peak less the chunks that the game holds, and at least the {least} MiB that it accepts."
    ));
    Ok(())
}
