//! From a pool's settings to a keeper with its crew.

use std::time::Duration;

use chunkboard_board::{Phase, WorkerId};
use chunkboard_stepper::exec::Kind;
use chunkboard_worker::sys::clock;
use chunkboard_worker::{Crew, CrewOptions, Deadlines, Launch, Plan, StartError};

use super::rest::CALM;
use super::{Gate, Keeper, Loader, Orders, Pace, Post, Tasks};
use crate::hub::Hub;
use crate::sizing::Sizing;
use crate::trace::Trace;
use crate::{Error, PoolBuilder, Priority, Settings, Transport};

const YIELD_EVERY: Duration = Duration::from_micros(100);

fn launch(options: &PoolBuilder) -> Result<Launch, Error> {
    let program = match &options.transport {
        Transport::Threads => return Ok(Launch::Threads),
        Transport::Caller => return Ok(Launch::Nobody),
        Transport::Processes => None,
        Transport::Program(program) => Some(program.clone()),
    };
    match options.pipeline.graph().stages().iter().find(|stage| stage.kind == Kind::Value) {
        Some(stage) => Err(Error::Invalid(format!(
            "stage \"{}\" makes values, which cannot cross processes; use threads, or plain data",
            stage.name
        ))),
        None => Ok(Launch::Processes(program)),
    }
}

impl Keeper {
    pub fn start(options: &PoolBuilder) -> Result<Self, Error> {
        if chunkboard_worker::is_worker_process() && !chunkboard_worker::in_stage() {
            // Without this, a `main` that lacks the call would start workers without end.
            eprintln!(
                "this worker process started a pool: call chunkboard::worker_main first in main"
            );
            std::process::exit(2);
        }
        if !(1..WorkerId::LIMIT - 1).contains(&options.workers) {
            let (workers, most) = (options.workers, WorkerId::LIMIT - 2);
            return Err(Error::Invalid(format!("a pool needs 1 to {most} workers, not {workers}")));
        }
        let launch = launch(options)?;
        let alone = options.transport == Transport::Caller;
        let beside_game = options.priority == Priority::BesideGame && !alone;
        let mut plan = Plan {
            slots: 1,
            workers: if alone { 1 } else { options.workers + usize::from(beside_game) },
            express: beside_game.into(),
            extent_bytes: 0,
            cuts: options.grouping.cuts(),
            lowered: options.priority != Priority::Normal,
            yield_every: beside_game.then_some(YIELD_EVERY.as_nanos() as u64),
            trace: options.trace.is_some(),
        };
        let graph = options.pipeline.graph();
        // Windows commits whatever is mapped.
        let sizing = Sizing::new(graph, options.memory, !alone && !cfg!(windows), &mut plan)?;
        let trace = options.trace.as_ref().map(|path| {
            Trace::create(path, plan.workers)
                .map_err(Error::system(format!("create {}", path.display())))
        });
        let (trace, journals) = (trace.transpose()?, vec![0; plan.workers]);

        let deadlines = Deadlines { cpu: options.cpu_deadline, wall: options.wall_deadline };
        let crew = Crew::start(options.pipeline.clone(), plan, CrewOptions { launch, deadlines });
        let crew = crew.map_err(|error| match error {
            StartError::Refused { program, reason } => Error::WorkerRefused { program, reason },
            StartError::System(error) => {
                Error::system("map the board and start its workers")(error)
            }
        })?;
        let hub = Hub::new(crew.site().clone(), options.memory);
        let workers: Vec<_> = crew.background().collect();
        hub.tallies.deaths[Phase::Starting as usize].set(crew.early_deaths());
        hub.tallies.worker_limit.set((workers.len() as f64).to_bits());
        Ok(Self {
            tasks: Tasks::new(hub.clone(), sizing),
            orders: Orders::default(),
            worlds: Default::default(),
            post: Post::default(),
            loader: Loader::default(),
            gate: Gate::new(workers.len()),
            pace: Pace::new(workers, options.late_tick),
            rescue_after: options.rescue_after.filter(|_| beside_game),
            counted: (0, 0),
            commands: Vec::new(),
            calm_from: (!beside_game).then(|| Duration::from_nanos(clock::now()) + CALM),
            slots: Vec::new(),
            now: Duration::ZERO,
            swept_at: Duration::ZERO,
            progressed_at: Duration::ZERO,
            first_view_done: false,
            hub,
            crew,
            journals,
            trace,
        })
    }

    pub fn settings(&self, options: &PoolBuilder) -> Settings {
        let fallback = self.crew.fallback().map(String::from);
        let transport = match options.transport {
            Transport::Caller => "caller",
            Transport::Processes | Transport::Program(_) if fallback.is_none() => "processes",
            _ => "threads",
        };
        Settings {
            workers: self.crew.background().count(),
            transport,
            fallback,
            priority: format!("{:?}", options.priority),
            grouping: format!("{:?}", options.grouping),
            memory_bytes: options.memory,
            slots: self.hub.site.plan.slots,
            governor: options.late_tick.is_some(),
        }
    }
}
