//! What a flood of edits on a saved world costs in memory, and an unrelated urgent request.

use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use chunkboard::{Area, ChunkPos, Event, Pool};
use chunkboard_builtin::Recipe;
use chunkboard_formats::anvil::{Access, AnvilWorld, WorldSpec};
use chunkboard_voxel::Block;
use chunkboard_worldgen::Settings;

use crate::report::{Report, millis, quantile};
use crate::world::{batch_pool, generate};

const BUDGET: usize = 256 << 20;

/// A field of this process's status, in MiB.
pub fn resident(field: &str) -> anyhow::Result<f64> {
    resident_in("self", field)
}

pub fn resident_in(process: &str, field: &str) -> anyhow::Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status"))?;
    let kib = status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse::<f64>().ok());
    Ok(kib.context("the system does not tell the resident size")? / 1024.0)
}

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    let (pipeline, builtin) = Recipe::new(Settings::default_preset()).pipeline()?;
    let (folder, (radius, count)) = (tempfile::tempdir()?, report.size((24, 1000), (64, 10_000)));
    let spec = WorldSpec::new(42, builtin.generator.height(), builtin.generator.settings().clone());
    let (files, mut written) =
        (AnvilWorld::create(folder.path(), &spec, Access::Exclusive, || [0; 3])?, Ok(()));
    generate(&batch_pool(pipeline.clone()).start()?, "anvil", radius, |event| {
        if let (Event::Ready(chunk), true) = (event, written.is_ok()) {
            written = files.write(chunk.pos(), chunk.bytes().unwrap_or_default());
        }
    })?;
    written.and(files.commit())?;
    drop(files);

    std::fs::write("/proc/self/clear_refs", "5")?;
    let pool = Pool::builder(pipeline).memory(BUDGET).start()?;
    let world = builtin.open_world(&pool, Some(42), Some(folder.path()))?;
    // The last three rows are left alone: the probes are saved chunks that no edit reaches.
    let edge = radius as i32;
    let mut places: Vec<_> = Area::between((-edge, -edge), (edge, edge - 3)).positions().collect();
    fastrand::Rng::with_seed(1).shuffle(&mut places);
    places.truncate(count);
    let mut probes = (-edge..=edge).map(|x| ChunkPos::new(x, edge)).cycle();
    let mut probe = || -> anyhow::Result<f64> {
        std::thread::sleep(Duration::from_millis(20));
        let start = Instant::now();
        world.get(builtin.stages.light, probes.next().unwrap_or_default())?;
        Ok(millis(start))
    };
    let idle = (0..20).map(|_| probe()).collect::<Result<Vec<_>, _>>()?;

    let (start, block) = (Instant::now(), |pos: &ChunkPos| [16 * pos.x + 8, 200, 16 * pos.z + 8]);
    places.iter().try_for_each(|pos| builtin.set_block(&world, block(pos), Block::STONE))?;
    let waits = std::thread::scope(|scope| {
        let (saving, mut waits) = (scope.spawn(|| world.save()), Vec::new());
        while !saving.is_finished() {
            waits.push(probe()?);
        }
        saving.join().ok().context("saving panicked")??;
        anyhow::Ok(waits)
    })?;
    let (seconds, peak) = (start.elapsed().as_secs_f64(), resident("VmHWM:")?);
    world.close().wait()?;
    let world = builtin.open_world(&pool, Some(42), Some(folder.path()))?;
    for &pos in &places {
        ensure!(
            world.get(builtin.stages.merge, pos)?.block([8, 200, 8]) == Block::STONE,
            "the edit at {pos} was lost"
        );
    }

    report.add("edits", "chunkboard", "peak_over_budget", [peak / (BUDGET >> 20) as f64]);
    report.add("edits", "chunkboard", "seconds", [seconds]);
    report.add("edits", "chunkboard", "unrelated_get_p99_ms", [quantile(&waits, 0.99)]);
    report.add("edits", "chunkboard", "unrelated_get_ms", waits);
    report.add("edits", "idle", "unrelated_get_ms", idle);
    report.note(format!(
        "{count} edits of one block, each in another chunk; the peak is the whole process's."
    ));
    Ok(())
}
