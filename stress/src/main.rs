//! Long runs that look for lost, duplicated and early tasks, and for different bytes.

mod outcome;
mod rig;
mod runs;

use std::process::ExitCode;

use chunkboard_stress::recipe::Recipe;
use clap::{Parser, ValueEnum};

use crate::outcome::Outcome;

#[derive(Clone, Copy, ValueEnum)]
enum Run {
    /// Tiny tasks that count their runs outside the board
    ExactlyOnce,
    /// SIGKILL, SIGSTOP and priority flips; on threads, panics
    Kill,
    /// Priorities raised, lowered and cancelled
    Flip,
    /// Features that write in place, against a serial loop
    Ordered,
    /// The same for patched stages of each sight
    Patched,
    /// Kills and flips while outputs are packed and unpacked
    Packed,
    /// 20 viewers that walk and teleport, in 512 MiB
    Viewers,
    /// Edits, requests and saves from several threads, behind a failing store
    Edits,
    /// Players who walk to and fro over a saved world, whose chunks the game keeps by value
    Gifts,
    /// Random programs over the whole API, stepped by one seeded scheduler
    Simulate,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Transport {
    Threads,
    Processes,
}

/// Runs for the given time, and until every given count is reached.
#[derive(Parser)]
#[command(version)]
struct Options {
    run: Run,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// [default: several counts from 2 to 64 for exactly-once, the cores for simulate, otherwise 4]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..1000))]
    workers: Option<u16>,
    #[arg(long, default_value_t = 10.0)]
    seconds: f64,
    /// [default: processes for kill and ordered, otherwise threads]
    #[arg(long)]
    transport: Option<Transport>,
    /// At least this many tasks
    #[arg(long, default_value_t = 0)]
    tasks: u64,
    /// At least this many kills
    #[arg(long, default_value_t = 0)]
    kills: u64,
    /// At least this many priority flips
    #[arg(long, default_value_t = 0)]
    flips: u64,
    /// At least this many rounds, each with a schedule of its own
    #[arg(long, default_value_t = 0)]
    rounds: u64,
    /// At least this many chunks delivered
    #[arg(long, default_value_t = 0)]
    chunks: u64,
    /// At least this many simulated programs
    #[arg(long, default_value_t = 0)]
    programs: u64,
    /// Only the simulated program that a failure has named
    #[arg(long)]
    replay: Option<u64>,
    /// How long a simulated program that fails is shortened for
    #[arg(long, default_value_t = 5.0)]
    shrink_seconds: f64,
    /// Chunks count as lost when none has come for this many seconds
    #[arg(long, default_value_t = 60.0)]
    patience: f64,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    if std::env::var_os(chunkboard_stress::recipe::IS_OFFSPRING).is_some() {
        std::thread::sleep(std::time::Duration::from_secs(120));
        return ExitCode::SUCCESS;
    }
    chunkboard::worker_main(Recipe::from_settings);
    let options = Options::parse();
    let mut outcome = Outcome::new(options.seed);
    let result = match options.run {
        Run::ExactlyOnce => runs::exactly_once(&options, &mut outcome),
        Run::Kill => runs::disturbed(&options, &mut outcome, true),
        Run::Flip => runs::disturbed(&options, &mut outcome, false),
        Run::Patched => runs::ordered::run_patched(&options, &mut outcome),
        Run::Packed => runs::packed::run(&options, &mut outcome),
        Run::Ordered => runs::ordered::run(&options, &mut outcome),
        Run::Edits => runs::edits::run(&options, &mut outcome),
        Run::Gifts => runs::gifts::run(&options, &mut outcome),
        Run::Simulate => runs::simulate::run(&options, &mut outcome),
        Run::Viewers => runs::viewers::run(&options, &mut outcome),
    };
    outcome.ok = result
        .inspect_err(|error| eprintln!("FAILED with --seed {}: {error}", options.seed))
        .is_ok();
    let text = if options.json {
        serde_json::to_string(&outcome)
    } else {
        serde_json::to_string_pretty(&outcome)
    };
    println!("{}", text.expect("an outcome is plain data"));
    ExitCode::from(u8::from(!outcome.ok))
}
