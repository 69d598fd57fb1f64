//! The `chunkboard` command.

mod args;
mod generate;
mod mesh;
mod recipe;
mod report;
mod saved;
mod selection;
mod usage;
mod writers;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use chunkboard_builtin::Code;
use chunkboard_formats::anvil;
use chunkboard_worldgen::SettingsError;
use clap::Parser;

use crate::args::{Args, Command};

/// Relaxed: it guards no other data.
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// An error in what was asked for, as against one in carrying it out.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct BadInput(String);

fn interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

fn is_bad_input(error: &anyhow::Error) -> bool {
    use chunkboard::Error::{BudgetTooSmall, Invalid, OutOfRange};
    error.is::<BadInput>()
        || error.is::<SettingsError>()
        || error
            .downcast_ref()
            .is_some_and(|it: &chunkboard_builtin::Error| it.code != Code::System)
        || matches!(error.downcast_ref(), Some(anvil::Error::Refused { .. }))
        || matches!(
            error.downcast_ref(),
            Some(BudgetTooSmall { .. } | Invalid(_) | OutOfRange { .. })
        )
}

fn init(path: &Path, json: bool) -> anyhow::Result<()> {
    let preset = chunkboard_worldgen::settings::DEFAULT_PRESET;
    let written =
        std::fs::File::create_new(path).and_then(|mut file| file.write_all(preset.as_bytes()));
    written.map_err(|error| BadInput(format!("cannot create {}: {error}", path.display())))?;
    eprintln!(
        "Wrote {0}. Edit it, then run: chunkboard generate --config {0} --map world.png",
        path.display()
    );
    if json {
        report::print(&serde_json::json!({ "file": path.to_string_lossy() }));
    }
    Ok(())
}

fn main() -> ExitCode {
    chunkboard::worker_main(recipe::Recipe::worker_pipeline);
    let args = Args::parse();
    let log =
        tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(tracing::Level::WARN);
    log.without_time().with_target(false).init();
    let _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Relaxed) {
            std::process::exit(130);
        }
    });
    let result = match args.command {
        Command::Generate(options) => generate::run(&options, args.json),
        Command::Mesh(options) => mesh::run(&options, args.json),
        Command::Init { file } => init(&file, args.json),
        Command::Digest { world } => saved::inspect(&world, None, args.json),
        Command::Map { world, map } => saved::inspect(&world, Some(&map), args.json),
    };
    let Err(error) = result else { return ExitCode::from(if interrupted() { 130 } else { 0 }) };
    eprintln!("error: {error}");
    if args.json {
        report::print(&serde_json::json!({ "error": error.to_string() }));
    }
    ExitCode::from(if is_bad_input(&error) { 2 } else { 1 })
}
