//! A real engine's generator on chunkboard and on its own scheduler: terrain runs, memory and CPU
//! time. Each sample is a process of its own.

use std::collections::HashMap;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use chunkboard::{
    Area, Band, ChunkPos, DrainBudget, Event, Gift, Pool, PoolBuilder, Stage, Transport, View,
};
use serde::{Deserialize, Serialize};

use crate::edits::{resident, resident_in};
use crate::engine_bytes;
use crate::engine_chunk::{CHUNK_BYTES, Chunk, Passes};
use crate::peers::unloading_locks;
use crate::report::{Report, cpu_time};

const DISTANCE: u32 = 10;
const SIDE: i32 = 64;
/// The share of the peer's peak memory that chunkboard is to stay within.
const MEMORY_SHARE: f64 = 0.8;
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

/// One sample, as a process of its own is asked for it.
#[derive(Clone, Serialize, Deserialize)]
struct Trial {
    case: String,
    at: [i32; 2],
    rounds: u64,
    /// `None` for the peer.
    budget_mib: Option<usize>,
    on_processes: bool,
}

#[derive(Serialize, Deserialize)]
struct Sample {
    terrain_runs: f64,
    peak_mib: f64,
    cpu_seconds: f64,
    digest: u64,
}

impl Trial {
    fn pool(&self) -> anyhow::Result<(PoolBuilder, Stage<Gift<Chunk>>)> {
        Ok(match self.on_processes {
            true => engine_bytes::pipeline(self.rounds).map(|(pipeline, last)| {
                (Pool::builder(pipeline).transport(Transport::Processes), last)
            })?,
            false => Passes::new(self.rounds)
                .pipeline()
                .map(|(pipeline, last)| (Pool::builder(pipeline), last))?,
        })
    }

    fn least_mib(&self) -> anyhow::Result<usize> {
        match self.pool()?.0.memory(0).start() {
            Err(chunkboard::Error::BudgetTooSmall { needed, .. }) => Ok(needed.div_ceil(1 << 20)),
            _ => bail!("a budget of nothing was not refused"),
        }
    }

    /// Plays as the guide says. Returns a digest of the chunks.
    fn play(&self, pool: &Pool, last: Stage<Gift<Chunk>>) -> anyhow::Result<u64> {
        let at = ChunkPos::new(self.at[0], self.at[1]);
        let world = pool.world(1);
        let mut digest = 0u64;
        if let "one" | "area" = &*self.case {
            let far = if self.case == "one" { 0 } else { SIDE - 1 };
            for chunk in world.stream(last, Area::between(at, at.offset((far, far))), Band::Soon)? {
                digest = digest.wrapping_add(chunk?.take().context("a gift is empty")?.digest());
            }
            return Ok(digest);
        }
        let mut viewer = world.viewer(at, [View::new(last, DISTANCE)])?;
        let mut loaded = HashMap::new();
        for (x, area) in (0..).zip(wanted(&self.case, at)) {
            viewer.move_to(at.offset((x, 0)));
            while !area.positions().all(|pos| loaded.contains_key(&pos)) {
                ensure!(pool.wait(Duration::from_secs(60)), "the view does not come");
                pool.drain(DrainBudget::UNLIMITED, |event| match event {
                    Event::Ready(chunk) => {
                        if let Some(value) = chunk.get(last).and_then(Gift::take) {
                            digest = digest.wrapping_add(value.digest());
                            loaded.insert(chunk.pos(), value);
                        }
                    }
                    Event::Left { pos, .. } => {
                        loaded.remove(&pos);
                        world.unload(pos);
                    }
                    _ => {}
                });
            }
        }
        Ok(digest)
    }

    fn on_board(&self, mib: usize) -> anyhow::Result<Sample> {
        let (pool, last) = self.pool()?;
        let pool = pool.memory(mib << 20).start()?;
        let digest = self.play(&pool, last)?;
        let stats = pool.stats();
        let children =
            stats.workers.iter().filter_map(|worker| Some((worker.pid?, worker.cpu_seconds)));
        let (mut peak_mib, mut cpu_seconds) = (resident("VmHWM:")?, cpu_time().as_secs_f64());
        for (pid, seconds) in children {
            peak_mib += resident_in(&pid.to_string(), "RssAnon:")?;
            cpu_seconds += seconds;
        }
        if self.on_processes {
            // The board's pages that only workers have touched.
            peak_mib += (stats.board.peak_bytes as f64 / f64::from(1 << 20)
                - resident("RssShmem:")?)
            .max(0.0);
        }
        let terrain_runs = stats.stage("terrain").context("there is terrain")?.tasks as f64;
        Ok(Sample { terrain_runs, peak_mib, cpu_seconds, digest })
    }

    fn on_peer(&self) -> anyhow::Result<Sample> {
        let passes = Passes::new(self.rounds);
        let areas = wanted(&self.case, ChunkPos::new(self.at[0], self.at[1]));
        let digest =
            unloading_locks::run(&areas, &passes, std::thread::available_parallelism()?.get());
        let terrain_runs = passes.terrain_runs() as f64;
        Ok(Sample {
            terrain_runs,
            peak_mib: resident("VmHWM:")?,
            cpu_seconds: cpu_time().as_secs_f64(),
            digest,
        })
    }

    fn in_a_process(&self) -> anyhow::Result<Sample> {
        let mut command = Command::new(std::env::current_exe()?);
        let output =
            command.args(["engine-sample", "--case", &serde_json::to_string(self)?]).output()?;
        serde_json::from_slice(&output.stdout)
            .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())
    }
}

/// Takes one sample, and prints it.
pub fn sample(trial: &str) -> anyhow::Result<()> {
    let trial: Trial = serde_json::from_str(trial)?;
    let sample = trial.budget_mib.map_or_else(|| trial.on_peer(), |mib| trial.on_board(mib))?;
    println!("{}", serde_json::to_string(&sample)?);
    Ok(())
}

/// How many times smaller LZ4 makes a chunk of terrain.
fn compression() -> f64 {
    let bytes = Passes::new(0).terrain(ChunkPos::new(3, 4), 0).sections.concat();
    2.0 * bytes.len() as f64 / lz4_flex::compress(bytemuck::cast_slice(&bytes)).len() as f64
}

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    ensure!(compression() <= 20.0, "the chunks compress {:.1} to 1", compression());
    let rounds = crate::graph::rounds_for(Duration::from_micros(10));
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
            let trial = Trial {
                case: case.into(),
                at: [at.x, at.z],
                rounds,
                budget_mib: None,
                on_processes: false,
            };
            let peer = trial.in_a_process()?;
            let fitting = (MEMORY_SHARE * peer.peak_mib - held as f64 - BESIDE_MIB) as usize;
            let [threads, processes] = [false, true].map(|on_processes| {
                let trial = Trial { on_processes, ..trial.clone() };
                Trial { budget_mib: Some(fitting.max(trial.least_mib()?)), ..trial }.in_a_process()
            });
            let (threads, processes) = (threads?, processes?);
            ensure!(threads.digest == processes.digest, "threads and processes gave two worlds");
            if case == "view" {
                let (digest, deaths) = engine_bytes::under_kills(Area::square(at, DISTANCE))?;
                ensure!(
                    digest == threads.digest && deaths > 0,
                    "{deaths} deaths on processes gave another world"
                );
                report.note(format!(
                    "The view from {at} has the same digest on processes, with {deaths} kills."
                ));
            }
            samples.iter_mut().zip([threads, processes, peer]).for_each(|(all, it)| all.push(it));
        }
        let subjects = ["chunkboard", "chunkboard-processes", "coordinator-locks"];
        for (subject, all) in subjects.into_iter().zip(&samples).filter(|_| places > 0) {
            report.add(case, subject, "terrain_runs", all.iter().map(|it| it.terrain_runs));
            report.add(case, subject, "peak_mib", all.iter().map(|it| it.peak_mib));
            report.add(case, subject, "cpu_seconds", all.iter().map(|it| it.cpu_seconds));
        }
    }
    report.note(format!(
        "chunkboard's budget is {MEMORY_SHARE} of the peer's peak, less the chunks that the game holds and {BESIDE_MIB} MiB, and at least what it accepts. Terrain compresses {:.1} to 1.",
        compression()
    ));
    Ok(())
}
