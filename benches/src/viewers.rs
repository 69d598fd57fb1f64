//! Many players in the built-in world: the tasks that walkers cost, and the keeper's time in a crowd.

use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use chunkboard::{DrainBudget, Event, Pipeline, Pool, Stage, View, Viewer};
use chunkboard_stress::recipe::Recipe;
use fastrand::Rng;

use crate::report::{Report, millis, quantile};

const DISTANCE: u32 = 10;
/// 4.3 blocks a second, in chunks.
const SPEED: f32 = 4.3 / 16.0;

fn keeper_seconds() -> anyhow::Result<f64> {
    for thread in std::fs::read_dir("/proc/self/task")? {
        let read = |name| std::fs::read_to_string(thread.as_ref().ok()?.path().join(name)).ok();
        if read("comm").is_some_and(|it| it.starts_with("chunkboard-keep")) {
            let nanos = read("schedstat").and_then(|it| it.split(' ').next()?.parse::<f64>().ok());
            return Ok(nanos.context("the system does not tell a thread's time")? / 1e9);
        }
    }
    anyhow::bail!("there is no keeper")
}

struct Walker {
    viewer: Viewer,
    at: [f32; 2],
    heading: f32,
}

impl Walker {
    fn advance(&mut self, chunks: f32) {
        let (sin, cos) = self.heading.sin_cos();
        self.at = [self.at[0] + chunks * cos, self.at[1] + chunks * sin];
        self.viewer.set_velocity([SPEED * cos, 0.0, SPEED * sin]);
        self.viewer.move_to((self.at[0].floor() as i32, self.at[1].floor() as i32));
    }
}

struct Scene {
    pool: Pool,
    world: chunkboard::World,
    last: Stage<u64>,
    walkers: Vec<Walker>,
    rng: Rng,
}

impl Scene {
    /// Places walkers, within 6×6 chunks or a thousand chunks apart, and waits for their views.
    fn new(
        (pipeline, last): (Pipeline, Stage<u64>),
        memory: usize,
        count: usize,
        is_crowd: bool,
    ) -> anyhow::Result<Self> {
        let (pool, mut rng) = (Pool::builder(pipeline).memory(memory).start()?, Rng::with_seed(1));
        let world = pool.world(42);
        let place = |nth: usize| {
            let apart =
                [nth % 32, nth / 32].map(|it| if is_crowd { 0.0 } else { 1000.0 * it as f32 });
            let at = apart.map(|it| it + 6.0 * rng.f32());
            let viewer = world.viewer((at[0] as i32, at[1] as i32), [View::new(last, DISTANCE)])?;
            anyhow::Ok(Walker { viewer, at, heading: rng.f32() * std::f32::consts::TAU })
        };
        let walkers = (0..count).map(place).collect::<Result<_, _>>()?;
        let scene = Self { pool, world, last, walkers, rng };
        while scene.settle(Duration::from_millis(500))? > 0 {}
        Ok(scene)
    }

    /// Drains until nothing has come for a `quiet` spell. Returns how many chunks came.
    fn settle(&self, quiet: Duration) -> anyhow::Result<u64> {
        let mut chunks = 0;
        while self.pool.wait(quiet) || self.pool.stats().board.outstanding_tasks > 0 {
            self.pool.drain(DrainBudget::UNLIMITED, |it| {
                chunks += u64::from(matches!(it, Event::Ready(_)))
            });
        }
        ensure!(self.pool.stats().failures == 0, "a task failed");
        Ok(chunks)
    }

    /// Each walks straight on, half a chunk at a time, and waits for its chunks.
    fn tasks_per_chunk(&mut self, steps: usize) -> anyhow::Result<f64> {
        let (before, mut chunks) = (self.pool.stats().tasks(), 0);
        for _ in 0..steps {
            self.walkers.iter_mut().for_each(|it| it.advance(0.5));
            chunks += self.settle(Duration::from_millis(30))?;
        }
        Ok((self.pool.stats().tasks() - before) as f64 / chunks as f64)
    }

    /// Walks in real time. Returns the keeper's share of a core, and the waits for a cached chunk.
    fn walk(&mut self, ticks: usize, is_crowd: bool) -> anyhow::Result<(f64, Vec<f64>)> {
        let (before, start, mut waits) = (keeper_seconds()?, Instant::now(), Vec::new());
        let kept = self.world.get(self.last, (3, 3))?;
        crate::game::run(|tick, _| {
            for walker in &mut self.walkers {
                if is_crowd && walker.at.iter().any(|it| !(0.0..6.0).contains(it)) {
                    let [x, z] = walker.at.map(|it| 1.0 + 4.0 * self.rng.f32() - it);
                    walker.heading = z.atan2(x);
                }
                walker.advance(SPEED * crate::game::PERIOD.as_secs_f32());
            }
            let asked = Instant::now();
            waits.extend(self.world.get(self.last, kept.pos()).ok().map(|_| millis(asked)));
            self.pool.drain(DrainBudget::UNLIMITED, drop);
            tick + 1 < ticks
        });
        ensure!(waits.len() == ticks, "a cached chunk did not come");
        Ok(((keeper_seconds()? - before) / start.elapsed().as_secs_f64(), waits))
    }
}

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    for (case, memory) in [("apart-2gib", 2 << 30), ("apart-512mib", 512 << 20)] {
        if report.wants(case) {
            let mut scene = Scene::new(Recipe::World.build()?, memory, 50, false)?;
            scene.tasks_per_chunk(4)?;
            report.add(
                case,
                "chunkboard",
                "tasks_per_chunk",
                [scene.tasks_per_chunk(report.size(6, 40))?],
            );
        }
    }
    // Two cores cannot make the real world for a thousand players apart, so they get tiny tasks.
    let tiny = Recipe::Tiny { counts: None, panics: false };
    for (name, recipe, is_crowd) in [("crowd", Recipe::World, true), ("apart", tiny, false)] {
        for count in [100, 300, 1000].into_iter().skip(report.size(2, 0)) {
            let case = format!("{name}-{count}");
            if report.wants(&case) {
                let mut scene = Scene::new(recipe.build()?, 2 << 30, count, is_crowd)?;
                // The cold views have pushed each other's margins out of the cache.
                scene.tasks_per_chunk(4)?;
                let (share, waits) = scene.walk(report.size(100, 300), is_crowd)?;
                report.add(&case, "chunkboard", "keeper_percent_of_a_core", [100.0 * share]);
                report.add(&case, "chunkboard", "cached_get_p99_ms", [quantile(&waits, 0.99)]);
            }
        }
    }
    Ok(())
}
