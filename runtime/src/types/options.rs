//! A pool's settings.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use chunkboard_stepper::{Grouping, Pipeline};

/// What the workers are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Transport {
    /// Threads. A panic costs one task; a crash or a hang is the whole process's.
    #[default]
    Threads,
    /// Children of this executable, whose `main` must start with [`worker_main`](crate::worker_main).
    /// A crash, hang or kill costs one task. Where none can be started, threads step in.
    Processes,
    /// Like `Processes`, but children of this program.
    Program(PathBuf),
    /// Like `Program`, with arguments: for an interpreter and its script.
    Command(PathBuf, Vec<OsString>),
    /// Threads that another language's runtime starts.
    #[doc(hidden)]
    Guests,
    /// No workers and no threads: tasks run in [`Pool::run_for`](crate::Pool::run_for), and inside any blocking wait, on
    /// the caller's thread. The board is on the heap, and may reserve the budget once for each stage
    /// with large outputs. Only stores and edits still start a thread.
    Caller,
}

/// How workers share the machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Priority {
    /// Beside a game loop: workers run at the lowest priority and offer their cores back several
    /// times a millisecond. One more, the express worker, keeps the normal priority and takes only
    /// immediate tasks. There is a further one for every eight workers.
    #[default]
    BesideGame,
    /// A batch job: the lowest priority, and nothing else.
    Low,
    /// The caller's own priority.
    Normal,
}

/// Settings for a [`Pool`](crate::Pool).
#[derive(Clone, Debug)]
#[must_use]
pub struct PoolBuilder {
    pub(crate) pipeline: Pipeline,
    pub(crate) workers: usize,
    pub(crate) loaders: Option<usize>,
    pub(crate) memory: usize,
    pub(crate) transport: Transport,
    pub(crate) priority: Priority,
    pub(crate) grouping: Grouping,
    pub(crate) cpu_deadline: Duration,
    pub(crate) wall_deadline: Duration,
    pub(crate) rescue_after: Option<Duration>,
    pub(crate) interrupt_every: Option<Duration>,
    pub(crate) late_tick: Option<Duration>,
    pub(crate) trace: Option<PathBuf>,
}

impl PoolBuilder {
    pub(crate) fn new(pipeline: Pipeline) -> Self {
        Self {
            pipeline,
            workers: std::thread::available_parallelism().map_or(1, NonZero::get),
            loaders: None,
            memory: 256 << 20,
            transport: Transport::default(),
            priority: Priority::default(),
            grouping: Grouping::default(),
            cpu_deadline: Duration::from_secs(30),
            wall_deadline: Duration::from_secs(600),
            rescue_after: Some(Duration::from_millis(1)),
            interrupt_every: Some(Duration::from_millis(1)),
            late_tick: Some(Duration::from_millis(5)),
            trace: None,
        }
    }

    /// How many workers. Default: the cores that this process may use.
    pub fn workers(self, workers: usize) -> Self {
        Self { workers, ..self }
    }

    /// How many calls to stores may load at once, from 1 to 256. Give more to a store that waits for
    /// a network. Default: as many as there are workers, or half as many beside a game.
    ///
    /// Worlds take turns within that number. One whose store takes over 5 ms for a call has as many
    /// again to itself, so that it holds up no other.
    pub fn loaders(self, loaders: usize) -> Self {
        Self { loaders: Some(loaders.clamp(1, 256)), ..self }
    }

    /// The bytes that tasks, their outputs and the cache may occupy. Default: 256 MiB.
    pub fn memory(self, memory: usize) -> Self {
        Self { memory, ..self }
    }

    /// Threads or processes.
    pub fn transport(self, transport: Transport) -> Self {
        Self { transport, ..self }
    }

    /// How workers share the machine.
    pub fn priority(self, priority: Priority) -> Self {
        Self { priority, ..self }
    }

    /// How many decoration steps one claim runs.
    pub fn grouping(self, grouping: Grouping) -> Self {
        Self { grouping, ..self }
    }

    /// When a worker process is killed and its task retried: after `cpu` of CPU time or `wall` on
    /// the clock under one claim. Default: 30 s and 10 minutes. A thread cannot be killed, so
    /// its task is reported as [`Event::Overdue`](crate::Event) and goes on.
    pub fn deadlines(self, cpu: Duration, wall: Duration) -> Self {
        Self { cpu_deadline: cpu, wall_deadline: wall, ..self }
    }

    /// With [`Priority::BesideGame`]: when immediate work waits for a lowered worker that has been
    /// kept off the CPU for this long, the express worker runs that task again. It counts as a
    /// rerun. Default: 1 ms; `None` waits instead.
    pub fn rescue_after(self, rescue_after: Option<Duration>) -> Self {
        Self { rescue_after, ..self }
    }

    /// With [`Priority::BesideGame`], on Linux: a timer's signal makes each lowered worker process offer
    /// its core this often, so that long tasks spare the tick. Default: 1 ms; at least 100 µs. `None`
    /// turns it off.
    ///
    /// The signal may cut one system call of a task short, such as `poll` or `usleep`. If the task
    /// then fails, that does not count: it is run again, and its worker goes on without the timer.
    pub fn interrupt_every(self, period: Option<Duration>) -> Self {
        let within_bounds =
            |it: Duration| it.clamp(Duration::from_micros(100), Duration::from_secs(3600));
        Self { interrupt_every: period.map(within_bounds), ..self }
    }

    /// The governor cuts background work when a [reported](crate::Pool::report_tick) tick is later than
    /// this, or the cgroup is throttled. Default: 5 ms; `None` turns the governor off.
    pub fn governor(self, late_tick: Option<Duration>) -> Self {
        Self { late_tick, ..self }
    }

    /// Writes a timeline of every claim to this file, in the JSON format that Perfetto opens.
    pub fn trace(self, path: impl Into<PathBuf>) -> Self {
        Self { trace: Some(path.into()), ..self }
    }
}
