//! The game's overworld with its features and structures, beside its terrain alone.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, ensure};
use chunkboard::{Grouping, Pipeline, Step};
use chunkboard_density::Packs;
use chunkboard_dimension::{Dimension, open_packs};

use crate::report::{Report, Subject, cpu_time, quantile};
use crate::world::{batch_pool, generate, report_stages};

thread_local! {
    static LAST_STEP_ENDED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// Each stage's time for a chunk, and each step's. One worker runs, so the process's CPU time is nearly
/// all its own. The first step has no beginning to go by, and the overworld has nothing in it.
fn steps(report: &mut Report, dimension: &Dimension, radius: u32) -> anyhow::Result<()> {
    let times = Arc::new(Mutex::new(Step::ALL.map(|_| Vec::new())));
    let (mut pipeline, kept) = (Pipeline::builder("features"), times.clone());
    let stages = dimension.add_stages_with(&mut pipeline, move |_, step, _| {
        let now = cpu_time();
        let taken = now - LAST_STEP_ENDED.replace(now);
        kept.lock().unwrap_or_else(PoisonError::into_inner)[step as usize]
            .push(taken.as_secs_f64() * 1e6);
        Ok(())
    });
    dimension.add_light(&mut pipeline, stages.features);
    let pool = batch_pool(pipeline.build()?).workers(1).grouping(Grouping::All).start()?;
    let start = cpu_time();
    generate(&pool, "light", radius, drop)?;
    let micros = (cpu_time() - start).as_secs_f64() * 1e6;
    report_stages(report, "steps", &pool);

    let stages = pool.stats().stages;
    let total: f64 = stages.iter().map(|stage| stage.all_bands().run.total().as_secs_f64()).sum();
    for stage in stages.iter().filter(|stage| stage.tasks > 0) {
        let share = stage.all_bands().run.total().as_secs_f64() / total;
        report.add(
            "steps",
            &format!("stage-{}", stage.name),
            "mean_cpu_us",
            [micros * share / stage.tasks as f64],
        );
    }
    let times = times.lock().unwrap_or_else(PoisonError::into_inner);
    for (step, times) in Step::ALL.iter().zip(&*times).skip(1) {
        report.add(
            "steps",
            step.name(),
            "mean_cpu_us",
            [times.iter().sum::<f64>() / times.len() as f64],
        );
        report.add("steps", step.name(), "p99_cpu_us", [quantile(times, 0.99)]);
    }
    Ok(())
}

/// What the command prints when it saves a new world.
fn saved(
    packs: &[PathBuf],
    parameters: Option<&Path>,
    radius: u32,
) -> anyhow::Result<serde_json::Value> {
    let folder = tempfile::tempdir()?;
    let mut command = Command::new(std::env::current_exe()?.with_file_name("chunkboard"));
    command.arg("pregenerate").arg(folder.path().join("world"));
    command.args([
        "--seed",
        "42",
        "--priority",
        "normal",
        "--json",
        "--radius",
        &radius.to_string(),
    ]);
    packs.iter().fold(&mut command, |command, pack| command.arg("--pack").arg(pack));
    parameters
        .iter()
        .fold(&mut command, |command, path| command.arg("--biome-parameters").arg(path));
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(serde_json::from_slice(&output.stdout)?)
}

pub fn run(
    report: &mut Report,
    packs: &[PathBuf],
    parameters: Option<&Path>,
) -> anyhow::Result<()> {
    let opened = parameters.into_iter().try_fold(open_packs(packs)?, Packs::biome_parameters)?;
    let dimension = Dimension::new(&opened, "overworld")?;
    if report.wants("steps") {
        steps(report, &dimension, report.size(24, 64))?;
    }
    if report.wants("saved") {
        let mut terrain = Pipeline::builder("terrain");
        dimension.terrain().add_stages(&mut terrain);
        let terrain = batch_pool(terrain.build()?).start()?;
        let (radius, mut runs) = (report.size(24, 100), Vec::new());
        let pregenerate = || {
            let run = saved(packs, parameters, radius)?;
            let number = |key: &str| run[key].as_f64().with_context(|| format!("it gave no {key}"));
            let rate = number("chunks")? / number("cpu_seconds")?;
            runs.push(run);
            Ok(rate)
        };
        let subjects: Vec<Subject<'_, f64>> = vec![
            ("chunkboard", Box::new(pregenerate)),
            ("terrain", Box::new(|| Ok(generate(&terrain, "carvers", radius, drop)?.1))),
        ];
        report.compare(("saved", "chunks_per_cpu_second"), 1, subjects)?;
        for metric in ["peak_rss_bytes", "left_to_the_game", "saturates_at_cores"] {
            report.add(
                "saved",
                "chunkboard",
                metric,
                runs.iter().filter_map(|run| run[metric].as_f64()),
            );
        }
    }
    Ok(())
}
