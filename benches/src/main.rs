//! Side-by-side benchmarks. Every suite measures its subjects in turn, in one run.

mod graph;
mod peers;
mod report;
mod schedulers;
mod stall;

use std::process::ExitCode;

use clap::{Parser, ValueEnum};

use crate::report::Report;

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// Overhead per task, beside other schedulers
    Schedulers,
    /// What an unavailable requesting thread costs
    Stall,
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
}

fn main() -> ExitCode {
    let options = Options::parse();
    let mut report = Report::new(options.quick, options.case, options.subject);
    let result = match options.suite {
        Suite::Schedulers => schedulers::run(&mut report),
        Suite::Stall => stall::run(&mut report),
    };
    if let Err(error) = result {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    report.print(options.json);
    ExitCode::SUCCESS
}
