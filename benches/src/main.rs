//! Side-by-side benchmarks. Every suite measures its subjects in turn, in one run.

mod cgroup;
mod density;
mod edits;
mod engine;
mod engine_bytes;
mod engine_chunk;
mod features;
mod formats;
mod game;
mod graph;
mod horizon;
mod latency;
mod luanti;
mod meshing;
mod noise;
mod peers;
mod report;
mod schedulers;
mod stall;
mod tick;
mod vanilla;
mod viewers;
mod world;
mod worldgen;
mod worlds;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};

use crate::report::Report;

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// Overhead per task, beside other schedulers
    Schedulers,
    /// What an unavailable requesting thread costs
    Stall,
    /// What a preload costs a game loop
    Tick,
    /// How long urgent work waits
    Latency,
    /// The built-in generator, beside Luanti and the fastest noise crate
    Worldgen,
    /// Saving, compressors and batches
    Formats,
    /// An engine's own generator, beside its own scheduler
    Engine,
    /// The game's overworld from its data pack, beside deepslate and the built-in world
    Density,
    /// The same with features and structures: each step's time, and a saved world's beside the terrain's
    Features,
    /// Walkers far apart, and a thousand in a crowd
    Viewers,
    /// A thousand worlds, a tenth of them behind stalled or failing stores
    Worlds,
    /// One sample of the engine's
    #[value(hide = true)]
    EngineSample,
    /// Keeps a core busy until standard input closes
    #[value(hide = true)]
    Spin,
    /// The part of `tick` that runs in a cgroup
    #[value(hide = true)]
    Confined,
}

/// Measures chunkboard beside its peers.
#[derive(Parser)]
#[command(version)]
struct Options {
    suite: Suite,
    /// Fewer and shorter samples
    #[arg(long)]
    quick: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Only the cases with this name
    #[arg(long)]
    case: Option<String>,
    /// Only the subjects with this name, for profiling
    #[arg(long)]
    subject: Option<String>,
    /// For `density` and `features`: the game's jar, then any other packs
    #[arg(long, required_if_eq_any([("suite", "density"), ("suite", "features")]))]
    pack: Vec<PathBuf>,
    /// For those: the game's report of the biome parameters
    #[arg(long)]
    biome_parameters: Option<PathBuf>,
}

fn main() -> ExitCode {
    chunkboard::worker_main(|settings| match settings.split_last_chunk() {
        Some((engine_bytes::SETTINGS, &rounds)) => {
            Ok(engine_bytes::pipeline(u64::from_le_bytes(rounds))?.0)
        }
        Some((tick::LONG_TASKS, &rounds)) => tick::long_tasks(u64::from_le_bytes(rounds)),
        _ => chunkboard_stress::recipe::Recipe::from_settings(settings),
    });
    let options = Options::parse();
    let mut report = Report::new(options.quick, options.case.clone(), options.subject);
    let result = match options.suite {
        Suite::Schedulers => schedulers::run(&mut report).and_then(|()| vanilla::run(&mut report)),
        Suite::Tick => tick::run(&mut report),
        Suite::Latency => latency::run(&mut report),
        Suite::Worldgen => worldgen::run(&mut report).and_then(|()| noise::run(&mut report)),
        Suite::Formats => formats::run(&mut report),
        Suite::Density => {
            density::run(&mut report, &options.pack, options.biome_parameters.as_deref())
        }
        Suite::Features => {
            features::run(&mut report, &options.pack, options.biome_parameters.as_deref())
        }
        Suite::Viewers => viewers::run(&mut report),
        Suite::Worlds => worlds::run(&mut report),
        Suite::Engine => engine::run(&mut report),
        Suite::EngineSample => match engine::sample(&options.case.unwrap_or_default()) {
            Ok(()) => return ExitCode::SUCCESS,
            failed => failed,
        },
        Suite::Spin => latency::spin(),
        Suite::Confined => return ExitCode::from(u8::from(tick::confined(&report).is_err())),
        Suite::Stall => stall::run(&mut report),
    };
    if let Err(error) = result {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    report.print(options.json);
    ExitCode::SUCCESS
}
