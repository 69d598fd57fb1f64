//! Terrain from the game's data pack.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, ensure};
use chunkboard::{Pipeline, Pool};
use chunkboard_density::{Generator, Optimisation, Packs};

use crate::report::{Report, Subject, millis};
use crate::world::{batch_pool, generate, report_stages};

const METRIC: &str = "chunks_per_cpu_second";
const DEEPSLATE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../game/density/tests/deepslate.js");
const EACH_ALONE: [(&str, Optimisation); 10] = [
    ("no-folding", Optimisation::Folding),
    ("no-sharing", Optimisation::Sharing),
    ("no-hoisting", Optimisation::Hoisting),
    ("no-branch-skipping", Optimisation::Branches),
    ("no-cell-skipping", Optimisation::Cells),
    ("no-vectors", Optimisation::Vectors),
    ("no-biome-columns", Optimisation::BiomeColumns),
    ("no-calm-aquifers", Optimisation::CalmAquifers),
    ("no-surface-layers", Optimisation::SurfaceLayers),
    ("no-kept-tunnels", Optimisation::KeptTunnels),
];

fn pool(generator: &Generator) -> anyhow::Result<Pool> {
    let mut pipeline = Pipeline::builder("packs");
    generator.add_stages(&mut pipeline);
    Ok(batch_pool(pipeline.build()?).start()?)
}

fn subject<'a>(name: &'static str, pool: &'a Pool, radius: u32) -> Subject<'a, f64> {
    (name, Box::new(move || Ok(generate(pool, "carvers", radius, drop)?.1)))
}

/// From a program that prints its `chunks` and its `cpu_seconds` as JSON.
fn rate(command: &mut Command) -> anyhow::Result<f64> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    let result: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    Ok(result["chunks"].as_f64().context("no chunks")?
        / result["cpu_seconds"].as_f64().context("no time")?)
}

pub fn run(
    report: &mut Report,
    packs: &[PathBuf],
    parameters: Option<&Path>,
) -> anyhow::Result<()> {
    let load = |dimension| {
        let packs =
            parameters.into_iter().try_fold(Packs::open(packs)?, Packs::biome_parameters)?;
        Generator::new(&packs, dimension)
    };
    let (generator, (radius, rounds)) = (load("overworld")?, report.size((32, 3), (64, 5)));
    if report.wants("load") {
        let sample = || {
            let start = Instant::now();
            Ok(load("overworld").map(|_| millis(start))?)
        };
        report.compare(("load", "milliseconds"), rounds, vec![("chunkboard", Box::new(sample))])?;
    }
    if report.wants("overworld") {
        let mut builtin = Command::new(std::env::current_exe()?.with_file_name("chunkboard"));
        builtin.args(["generate", "--seed", "42", "--json", "--radius", &radius.to_string()]);
        let (mut files, pool) = (tempfile::NamedTempFile::new()?, pool(&generator)?);
        std::io::Write::write_all(&mut files, &serde_json::to_vec(generator.packs())?)?;
        let mut deepslate = Command::new("node");
        deepslate.args([DEEPSLATE, "time"]).arg(files.path());
        let subjects = vec![
            subject("chunkboard", &pool, radius),
            ("builtin", Box::new(|| rate(&mut builtin))),
            ("deepslate", Box::new(|| rate(&mut deepslate))),
        ];
        report.compare(("overworld", METRIC), rounds, subjects)?;
        report_stages(report, "overworld", &pool);
        report.note(
            "deepslate makes biomes and noise, without aquifers, ore veins, surface or carvers.",
        );
    }
    for dimension in ["the_nether", "the_end"] {
        if report.wants(dimension) {
            let pool = pool(&load(dimension)?)?;
            report.compare(
                (dimension, METRIC),
                rounds,
                vec![subject("chunkboard", &pool, radius)],
            )?;
        }
    }
    if report.wants("optimisations") {
        let without = |(name, it)| Ok((name, pool(&generator.without(it)?)?));
        let pools: Vec<_> = EACH_ALONE.into_iter().map(without).collect::<anyhow::Result<_>>()?;
        let (all, (name, plain)) =
            (pool(&generator)?, without(("interpreter", Optimisation::Compiling))?);
        let mut subjects = vec![subject("chunkboard", &all, radius / 2), subject(name, &plain, 3)];
        subjects.extend(pools.iter().map(|(name, pool)| subject(name, pool, radius / 2)));
        report.compare(("optimisations", METRIC), rounds, subjects)?;
    }
    Ok(())
}
