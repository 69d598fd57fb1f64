//! A pipeline shaped like the game's own, with 100 µs stages and features that write in place.

use std::time::{Duration, Instant};

use chunkboard::{Area, Band, Pipeline, Pool, Priority, Stage};

use crate::graph::{rounds_for, spin};
use crate::peers::neighbourhood_locks;
use crate::report::{Report, Subject};
use crate::schedulers::collect;

/// Each stage, and the radius at which it reads the one before.
pub const STAGES: [(&str, u8); 8] = [
    ("starts", 0),
    ("references", 8),
    ("biomes", 0),
    ("noise", 0),
    ("surface", 0),
    ("carvers", 0),
    ("features", 1),
    ("light", 1),
];
pub const FEATURES: usize = 6;

fn pipeline(rounds: u64, references: u8) -> anyhow::Result<(Pool, Stage<u64>)> {
    let mut pipeline = Pipeline::builder("vanilla");
    let work = move |_: &chunkboard::Task<'_>, _: &mut u64| {
        spin(rounds);
        Ok(())
    };
    let mut last = pipeline.stage(STAGES[0].0).plain(work);
    for (number, (name, radius)) in STAGES.into_iter().enumerate().skip(1) {
        last = match number {
            FEATURES => pipeline.stage(name).ordered(last, radius, 9 * 16, move |_, around| {
                spin(rounds);
                around.iter_mut().for_each(|(_, chunk)| *chunk += 1);
                Ok(())
            }),
            _ => pipeline
                .stage(name)
                .reads(last, if number == 1 { references } else { radius })
                .plain(work),
        };
    }
    Ok((Pool::builder(pipeline.build()?).priority(Priority::Normal).start()?, last))
}

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    if !report.wants("vanilla") {
        return Ok(());
    }
    let (rounds, side, cores) =
        (rounds_for(Duration::from_micros(100)), report.size(32, 160), report.cores);
    let (area, pools) =
        (Area::between((0, 0), (side - 1, side - 1)), [pipeline(rounds, 8)?, pipeline(rounds, 0)?]);
    let per_chunk = |time: Duration| Ok(time.as_secs_f64() * 1e6 / area.count() as f64);
    let ours = |(pool, stage): &(Pool, Stage<u64>)| {
        let (start, _ticket) = (Instant::now(), pool.world(0).request(*stage, area, Band::Idle)?);
        collect(pool, *stage, area.count() as usize, || {});
        per_chunk(start.elapsed())
    };
    let subjects: Vec<Subject<'_, f64>> = vec![
        ("chunkboard", Box::new(|| ours(&pools[0]))),
        (
            "coordinator-locks",
            Box::new(|| per_chunk(neighbourhood_locks::run(side, rounds, cores))),
        ),
        ("chunkboard-radius-0", Box::new(|| ours(&pools[1]))),
    ];
    report.note(format!("vanilla generates {side}×{side} chunks; chunkboard-radius-0 reads structure starts at radius 0 instead of 8."));
    report.compare(("vanilla", "us_per_chunk"), report.size(2, 3), subjects)
}
