//! The built-in generator's speed.

use chunkboard::{Grouping, Pipeline, Pool, Transport};
use chunkboard_worldgen::{Generator, Settings, Simd};

use crate::luanti;
use crate::report::{Report, Subject};
use crate::world::{batch_pool, generate, pipeline, report_stages};

fn pool_with(simd: Simd) -> anyhow::Result<Pool> {
    let mut pipeline = Pipeline::builder("world");
    Generator::builder(Settings::default_preset()).simd(simd).build()?.add_stages(&mut pipeline);
    Ok(batch_pool(pipeline.build()?).start()?)
}

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    let (radius, rounds, side) = report.size((24, 3, 160), (48, 5, 560));
    for (case, stage) in [("terrain", "terrain"), ("default", "merge"), ("lit", "light")] {
        if !report.wants(case) {
            continue;
        }
        let (pool, scalar) = (pool_with(Simd::Auto)?, pool_with(Simd::Off)?);
        let mut subjects: Vec<Subject<'_, f64>> =
            vec![("chunkboard", Box::new(|| Ok(generate(&pool, stage, radius, drop)?.1)))];
        match (case, luanti::program()) {
            ("terrain", _) => subjects.push((
                "chunkboard-scalar",
                Box::new(|| Ok(generate(&scalar, stage, radius, drop)?.1)),
            )),
            ("lit", Some(program)) => {
                subjects.push(("luanti", Box::new(|| luanti::chunks_per_cpu_second(program, side))))
            }
            ("lit", None) => {
                report.note("Luanti is not installed; Debian's package is minetest-server.")
            }
            _ => {}
        }
        report.compare((case, "chunks_per_cpu_second"), rounds, subjects)?;
        report_stages(report, case, &pool);
    }
    if report.wants("steps") {
        // One worker, so that no step's time includes another thread's. The slowest step's p99 is
        // at most this quantile of all eleven together.
        let pool = batch_pool(pipeline()?).workers(1).grouping(Grouping::Each).start()?;
        generate(&pool, "decorate", radius, drop)?;
        let bound = pool.stats().stages[1].all_bands().run.quantile(1.0 - 0.01 / 11.0);
        report.add("steps", "chunkboard", "slowest_step_p99_us", [bound.as_secs_f64() * 1e6]);
    }
    if report.wants("scaling") {
        let start = |workers, transport| {
            anyhow::Ok(batch_pool(pipeline()?).workers(workers).transport(transport).start()?)
        };
        let pools = [
            ("one-worker", start(1, Transport::Threads)?),
            ("two-workers", start(2, Transport::Threads)?),
            ("two-processes", start(2, Transport::Processes)?),
        ];
        let subjects = pools.iter().map(|(name, pool)| -> Subject<'_, f64> {
            (name, Box::new(move || Ok(generate(pool, "light", radius, drop)?.0)))
        });
        report.compare(("scaling", "chunks_per_second"), rounds, subjects.collect())?;
    }
    Ok(())
}
