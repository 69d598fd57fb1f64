//! From a pool's settings to a keeper with its crew.

use std::time::Duration;

use chunkboard_board::{Mapping, Phase, WorkerId};
use chunkboard_stepper::exec::Kind;
use chunkboard_worker::{Crew, CrewOptions, Deadlines, Launch, Setup, StartError};

use crate::channel::shared::Shared;
use crate::keeper::admission::Admission;
use crate::keeper::pace::Pace;
use crate::keeper::supervisor::Supervisor;
use crate::keeper::trace::Trace;
use crate::keeper::turn::Keeper;
use crate::policy::sizing::Sizing;
use crate::policy::waiting::Waits;
use crate::storage::stores::Stores;
use crate::table::demand::Table;
use crate::types::error::Error;
use crate::types::options::{PoolBuilder, Priority, Transport};
use crate::types::probe;
use crate::types::stats::Settings;

const YIELD_EVERY: Duration = Duration::from_micros(100);
/// Packed outputs take whole pages, so smaller ones than this would gain too little.
const PACK_FROM: usize = 16 << 10;
/// For each so many workers, there is one more express worker.
const WORKERS_PER_EXPRESS: usize = 8;

fn launch(options: &PoolBuilder) -> Result<Launch, Error> {
    let (program, args) = match &options.transport {
        Transport::Threads => return Ok(Launch::Threads),
        Transport::Caller => return Ok(Launch::Nobody),
        Transport::Guests => return Ok(Launch::Guests),
        Transport::Processes => (None, Vec::new()),
        Transport::Program(program) => (Some(program.clone()), Vec::new()),
        Transport::Command(program, args) => (Some(program.clone()), args.clone()),
    };
    match options
        .pipeline
        .graph()
        .stages()
        .iter()
        .find(|stage| stage.kind == Kind::Value && !stage.is_hosted)
    {
        Some(stage) => Err(Error::Invalid(format!(
            "stage \"{}\" makes values, which cannot cross processes; use threads, or plain data",
            stage.name
        ))),
        None => Ok(Launch::Processes(program, args)),
    }
}

/// With `is_simulated`, no thread is started: whoever steps the keeper is every worker too, and runs
/// storage's jobs.
pub fn start(options: &PoolBuilder, is_simulated: bool) -> Result<(Keeper, Settings), Error> {
    if chunkboard_worker::is_worker_process() && !chunkboard_worker::in_stage() {
        // Without this, a `main` that lacks the call would start workers without end.
        eprintln!(
            "this worker process started a pool: call the library's worker_main first in main"
        );
        std::process::exit(2);
    }
    if !(1..WorkerId::LIMIT - 1).contains(&options.workers) {
        let (workers, most) = (options.workers, WorkerId::LIMIT - 2);
        return Err(Error::Invalid(format!("a pool needs 1 to {most} workers, not {workers}")));
    }
    let launch = if is_simulated { Launch::Nobody } else { launch(options)? };
    let alone = options.transport == Transport::Caller;
    let beside_game = options.priority == Priority::BesideGame && !alone;
    let express =
        (1 + options.workers / WORKERS_PER_EXPRESS).min(WorkerId::LIMIT - 1 - options.workers);
    let express = if beside_game { express } else { 0 };
    let mut setup = Setup {
        slots: 1,
        workers: if alone { 1 } else { options.workers + express },
        express,
        extent_bytes: 0,
        cuts: options.grouping.cuts(),
        lowered: options.priority != Priority::Normal,
        yield_every: beside_game.then_some(YIELD_EVERY.as_nanos() as u64),
        interrupt_every: options
            .interrupt_every
            .filter(|_| beside_game)
            .map(|it| it.as_nanos() as u64),
        pack_from: probe::limit(PACK_FROM, 512),
        trace: options.trace.is_some(),
    };
    let graph = options.pipeline.graph();
    let is_lazy = Mapping::is_lazy(matches!(launch, Launch::Processes(..)));
    let sizing =
        Sizing::new(graph, options.memory, !alone && !is_simulated && is_lazy, &mut setup)?;
    let trace = options.trace.as_ref().map(|path| {
        Trace::create(path, setup.workers)
            .map_err(Error::system(format!("create {}", path.display())))
    });
    let trace = trace.transpose()?;

    let deadlines = Deadlines { cpu: options.cpu_deadline, wall: options.wall_deadline };
    let crew = Crew::start(options.pipeline.clone(), setup, CrewOptions { launch, deadlines });
    let crew = crew.map_err(|error| match error {
        StartError::Refused { program, reason } => Error::WorkerRefused { program, reason },
        StartError::System(error) => Error::system("map the board and start its workers")(error),
    })?;
    let shared = Shared::new(crew.site().clone(), options.memory);
    let (workers, settings): (Vec<_>, _) = (crew.background().collect(), settings(options, &crew));
    shared.tallies.deaths[Phase::Starting as usize].set(crew.early_deaths());
    shared.tallies.worker_limit.set((workers.len() as f64).to_bits());
    // Loads keep the normal priority, since they may hold a store's locks. A game keeps half the cores.
    let loaders = if beside_game { workers.len().div_ceil(2) } else { workers.len() };
    let stores =
        Stores::new(shared.clone(), &sizing, options.loaders.unwrap_or(loaders), !is_simulated);
    let admission = Admission::new(Table::new(shared, sizing), stores, workers.len());
    let is_interpreted = matches!(options.transport, Transport::Command(..))
        && !is_simulated
        && crew.fallback().is_none();
    let supervisor =
        Supervisor::new(crew, options.rescue_after.filter(|_| beside_game), is_interpreted);
    let timing = (Pace::new(workers, options.late_tick), Waits::new(!beside_game));
    Ok((Keeper::new(admission, supervisor, timing, trace), settings))
}

fn settings(options: &PoolBuilder, crew: &Crew) -> Settings {
    let fallback = crew.fallback().map(String::from);
    let transport = match options.transport {
        Transport::Caller => "caller",
        Transport::Processes | Transport::Program(_) | Transport::Command(..)
            if fallback.is_none() =>
        {
            "processes"
        }
        _ => "threads",
    };
    Settings {
        workers: crew.background().count(),
        transport,
        fallback,
        priority: format!("{:?}", options.priority),
        grouping: format!("{:?}", options.grouping),
        memory_bytes: options.memory,
        slots: crew.site().setup.slots,
        governor: options.late_tick.is_some(),
    }
}
