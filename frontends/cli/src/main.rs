//! The `chunkboard` command.

mod args;
mod drain;
mod frontier;
mod generate;
mod locate;
mod mesh;
mod output;
mod parallel;
mod pregenerate;
mod preview;
mod product;
mod report;
mod saved;
mod selection;
mod signals;
mod space;
mod usage;
mod writers;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use chunkboard_builtin::Code;
use chunkboard_formats::anvil;
use chunkboard_worldgen::SettingsError;

use crate::args::{Args, Command};
use crate::output::{print, say};
use crate::signals::interrupted;

/// An error in what was asked for, as against one in carrying it out.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct BadInput(String);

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
    say!(
        "Wrote {0}. Edit it, then run: chunkboard generate --config {0} --map world.png",
        path.display()
    );
    if json {
        print(&serde_json::json!({ "file": path.to_string_lossy() }))?;
    }
    Ok(())
}

fn main() -> ExitCode {
    chunkboard::worker_main(product::Product::worker_pipeline);
    let args = Args::read();
    let log =
        tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(tracing::Level::WARN);
    log.without_time().with_target(false).log_internal_errors(false).init();
    signals::listen();
    let result = match args.command {
        Command::Generate(options) => generate::run(&options, args.json),
        Command::Pregenerate(options) => pregenerate::run(&options, args.json),
        Command::Mesh(options) => mesh::run(&options, args.json),
        Command::Init { file } => init(&file, args.json),
        Command::Preview(options) => preview::run(&options, args.json),
        Command::Locate(options) => locate::run(&options, args.json),
        Command::Digest { saved } => saved::inspect(&saved, None, args.json),
        Command::Map { saved, map } => saved::inspect(&saved, Some(&map), args.json),
    };
    let Err(error) = result else { return ExitCode::from(if interrupted() { 130 } else { 0 }) };
    say!("error: {error}");
    if args.json {
        let _ = print(&serde_json::json!({ "error": error.to_string() }));
    }
    ExitCode::from(if is_bad_input(&error) { 2 } else { 1 })
}
