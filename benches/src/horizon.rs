//! From a cold start to the walkable ring, and to the full view of each level of detail.

use std::time::{Duration, Instant};

use chunkboard::{ChunkPos, DrainBudget, Horizon, Pipeline, Pool};
use chunkboard_worldgen::{Generator, Settings};

use crate::report::{Report, millis};

const DISTANCE: u32 = 16;

/// Milliseconds to the ring's meshes and collision shapes, then to each level, and the share of that
/// time that the workers spent in tasks.
fn cold_start(cores: usize) -> anyhow::Result<(Vec<f64>, f64)> {
    let (start, mut pipeline) = (Instant::now(), Pipeline::builder("horizon"));
    let generator = Generator::new(Settings::default_preset())?;
    let stages = generator.add_stages(&mut pipeline);
    let meshes = generator.add_mesh_stages(&mut pipeline, stages);
    let pool = Pool::new(pipeline.build()?)?;
    let mut horizon = Horizon::new(&pool.world(42), meshes.levels)?;
    horizon.set_nearby(meshes.collision, 1);
    horizon.place(0, ChunkPos::new(0, 0), [0.0; 3], DISTANCE)?;
    let (asked, mut times, mut ring) = (Instant::now(), [None; 10], 0);
    while times.contains(&None) {
        pool.drain(DrainBudget::default(), |event| {
            let other = horizon.handle(event, |tile, _, _| {
                ring += usize::from(tile.level == 0 && tile.pos.x.abs().max(tile.pos.z.abs()) <= 1)
            });
            ring += usize::from(other.is_some());
        });
        horizon.update(|_, _| {});
        let missing = [18 - ring].into_iter().chain(horizon.missing());
        for (time, _) in times.iter_mut().zip(missing).filter(|it| it.1 == 0) {
            time.get_or_insert(millis(start));
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    let (elapsed, stats) = (asked.elapsed(), pool.stats());
    anyhow::ensure!(stats.failures == 0, "a task failed");
    let busy: Duration = stats.stages.iter().map(|it| it.all_bands().run.total()).sum();
    Ok((times.into_iter().flatten().collect(), busy.div_duration_f64(elapsed) / cores as f64))
}

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    let runs = (0..5).map(|_| cold_start(report.cores)).collect::<anyhow::Result<Vec<_>>>()?;
    let names = ["walkable".into()].into_iter().chain((0..9).map(|level| format!("level_{level}")));
    for (index, name) in names.enumerate() {
        report.add(
            "cold-start",
            "chunkboard",
            &format!("{name}_ms"),
            runs.iter().map(|it| it.0[index]),
        );
    }
    report.add("cold-start", "chunkboard", "busy_share", runs.iter().map(|it| it.1));
    Ok(())
}
