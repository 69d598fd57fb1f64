//! The built-in world, as the suites use it.

use std::time::Instant;

use chunkboard::{Area, Band, DrainBudget, Pipeline, Pool, PoolBuilder, Priority, Ticket};
use chunkboard_stress::recipe::Recipe;

use crate::report::{Report, cpu_time};

/// The default world, in a form that this program's worker processes can build too.
pub fn pipeline() -> anyhow::Result<Pipeline> {
    Ok(Recipe::World.build()?.0)
}

pub fn batch_pool(pipeline: Pipeline) -> PoolBuilder {
    Pool::builder(pipeline).priority(Priority::Normal)
}

/// More lit chunks than any benchmark gets through.
pub fn preload(pool: &Pool) -> anyhow::Result<Ticket> {
    Ok(pool.world(42).request("light", Area::between((0, 0), (63, 1_000_000)), Band::Idle)?)
}

/// Generates the square of `radius` in a new world. Returns chunks per second, and per CPU-second of
/// this process.
pub fn generate(
    pool: &Pool,
    stage: &str,
    radius: u32,
    mut each: impl FnMut(chunkboard::Event),
) -> anyhow::Result<(f64, f64)> {
    let (area, start, cpu) = (Area::square((0, 0), radius), Instant::now(), cpu_time());
    let ticket = pool.world(42).request(stage, area, Band::Idle)?;
    while ticket.remaining() > 0 {
        pool.wait(std::time::Duration::MAX);
        pool.drain(DrainBudget::UNLIMITED, &mut each);
    }
    anyhow::ensure!(pool.stats().failures == 0, "a task failed");
    Ok((
        area.count() as f64 / start.elapsed().as_secs_f64(),
        area.count() as f64 / (cpu_time() - cpu).as_secs_f64(),
    ))
}

/// Adds each stage's share of the pool's work so far, and its tasks' times.
pub fn report_stages(report: &mut Report, case: &str, pool: &Pool) {
    let stages = pool.stats().stages;
    let runs = || {
        stages
            .iter()
            .map(|it| (format!("stage-{}", it.name), it.all_bands().run))
            .filter(|it| it.1.count() > 0)
    };
    let total: f64 = runs().map(|it| it.1.total().as_secs_f64()).sum();
    for (subject, run) in runs() {
        report.add(case, &subject, "share", [run.total().as_secs_f64() / total]);
        for (metric, q) in [("task_p50_us", 0.5), ("task_p99_us", 0.99)] {
            report.add(case, &subject, metric, [run.quantile(q).as_secs_f64() * 1e6]);
        }
    }
}
