//! The pool: a board, its workers and their keeper.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use chunkboard_stepper::{Pipeline, Store};
use chunkboard_worker::Roster;

use crate::hub::{Command, Hub, lock};
use crate::keeper::{Keeper, refuse_unseen};
use crate::local::{self, Local};
use crate::outbox::{Item, Outbox};
use crate::{DrainBudget, Error, Event, Histogram, PoolBuilder, Settings, Stats, Transport, World};

const STARTUP_LIMIT: Duration = Duration::from_secs(30);

/// Workers that run one pipeline for any number of [`World`]s. It can be shared between threads.
///
/// Dropping it saves what is dirty, then stops the workers: processes at once, threads after the step that they are in.
pub struct Pool {
    hub: Arc<Hub>,
    outbox: Arc<Outbox>,
    roster: Arc<Roster>,
    settings: Settings,
    keeper: Option<JoinHandle<Result<(), Error>>>,
    local: Option<Arc<Local>>,
    ticks: Mutex<Histogram>,
    first_viewer: Arc<OnceLock<Instant>>,
    /// Relaxed: it guards no other data.
    first_view_done: AtomicBool,
}

impl Pool {
    /// A pool of threads with the default settings.
    ///
    /// # Errors
    /// As for [`PoolBuilder::start`].
    pub fn new(pipeline: Pipeline) -> Result<Self, Error> {
        Self::builder(pipeline).start()
    }

    /// Starts choosing settings.
    pub fn builder(pipeline: Pipeline) -> PoolBuilder {
        PoolBuilder::new(pipeline)
    }

    pub(crate) fn start(options: PoolBuilder) -> Result<Self, Error> {
        let keeper = Keeper::start(&options)?;
        let mut pool = Self::of(&keeper, &options);
        if options.transport == Transport::Caller {
            pool.local = Some(Local::new(keeper));
            return Ok(pool);
        }
        let thread = std::thread::Builder::new().name("chunkboard-keeper".into());
        pool.keeper =
            Some(thread.spawn(|| keeper.run()).map_err(Error::system("start the keeper"))?);
        Ok(pool)
    }

    fn of(keeper: &Keeper, options: &PoolBuilder) -> Self {
        let settings = keeper.settings(options);
        tracing::debug!(?settings, "the pool has started");
        Self {
            hub: keeper.hub.clone(),
            outbox: keeper.post.outbox.clone(),
            roster: keeper.crew.roster().clone(),
            settings,
            keeper: None,
            local: None,
            ticks: Mutex::default(),
            first_viewer: Arc::default(),
            first_view_done: false.into(),
        }
    }

    /// The pipeline that it runs.
    pub fn pipeline(&self) -> &Pipeline {
        &self.hub.site.pipeline
    }

    /// Opens a world.
    pub fn world(&self, seed: i64) -> World {
        World::open(self.hub.clone(), seed, self.first_viewer.clone())
    }

    /// Opens a world whose chunks come from `store` where it has them, and whose edits go to it.
    ///
    /// # Errors
    /// If the store saves a stage that this pipeline lacks, the pool has stopped, or no thread can
    /// be started.
    pub fn world_with_store(&self, seed: i64, store: impl Store) -> Result<World, Error> {
        if store
            .saved_stage()
            .is_some_and(|stage| self.pipeline().stage_ids().all(|it| it != stage))
        {
            return Err(Error::Invalid("the store saves a stage of another pipeline".into()));
        }
        self.world(seed).attach(Arc::new(store))
    }

    /// With [`Transport::Caller`]: runs tasks on this thread, most urgent first, until `budget` has
    /// passed or none is left, and returns how many claims it ran. A budget of zero runs one. With
    /// any other transport, it returns 0.
    pub fn run_for(&self, budget: Duration) -> usize {
        self.local
            .as_ref()
            .map_or(0, |local| local.run(Instant::now().checked_add(budget), || false))
    }

    /// Hands `handle` what is ready for the tickets and viewers of all worlds, most urgent first,
    /// until the budget is spent. Returns the number of events. It never blocks on a worker,
    /// allocates nothing and reads no output.
    ///
    /// Results that are not drained count against the memory budget, and in the end hold new work
    /// back.
    pub fn drain(&self, budget: DrainBudget, mut handle: impl FnMut(Event)) -> usize {
        let (time, count) = if self.is_starting_up() { budget.startup } else { budget.normal };
        let deadline = (time != Duration::MAX).then(|| Instant::now().checked_add(time)).flatten();
        let mut handled = 0;
        while handled < count
            && let Ok(Some(item)) = self.outbox.pop(None)
        {
            if matches!(&item, Item::Ready(chunk) if chunk.is_asked_again(None)) {
                continue;
            }
            let live = item.source().is_none_or(|source| {
                source.count_taken();
                source.is_live()
            });
            let event = match item {
                Item::Ready(chunk) => Event::Ready(chunk),
                Item::Other(_, event) => event,
                Item::FirstViewDone => {
                    self.first_view_done.store(true, Relaxed);
                    continue;
                }
            };
            if live {
                handle(event);
                handled += 1;
            }
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break;
            }
        }
        handled
    }

    /// Whether drains get their [start-up budget](DrainBudget::at_startup).
    pub fn is_starting_up(&self) -> bool {
        !self.first_view_done.load(Relaxed)
            && self.first_viewer.get().is_some_and(|placed| placed.elapsed() < STARTUP_LIMIT)
    }

    /// How many results wait to be drained.
    pub fn backlog(&self) -> usize {
        self.outbox.len()
    }

    /// Blocks until there may be something to drain. Returns false if `timeout` passes first.
    pub fn wait(&self, timeout: Duration) -> bool {
        local::wait(&self.hub, &self.outbox, Instant::now().checked_add(timeout))
    }

    /// A descriptor for event loops, readable while there may be something to drain. Only poll it:
    /// draining clears it.
    ///
    /// # Errors
    /// If the system has no descriptor to spare.
    #[cfg(unix)]
    pub fn ready_fd(&self) -> Result<std::os::fd::OwnedFd, Error> {
        self.outbox.descriptor().map_err(Error::system("open a descriptor"))
    }

    /// Says how late this tick is, for the stats and the [governor](PoolBuilder::governor), which
    /// starts work with the first report.
    pub fn report_tick(&self, lateness: Duration) {
        lock(&self.ticks).record(lateness);
        let nanos = lateness.min(Duration::from_secs(3600)).as_nanos() as u64;
        self.hub.lateness.fetch_max(nanos + 1, Relaxed); // It guards no other data.
    }

    /// Holds back soon and idle work from each worker's next step on. Immediate work goes on.
    pub fn pause(&self) {
        let _ = self.hub.send(Command::Pause(true), true);
    }

    /// Ends a [`pause`](Self::pause).
    pub fn resume(&self) {
        let _ = self.hub.send(Command::Pause(false), true);
    }

    /// Starts at most this many soon and idle chunks a second; `None` lifts the cap.
    ///
    /// # Errors
    /// If the rate is negative or not a number.
    pub fn limit_rate(&self, chunks_per_second: Option<f64>) -> Result<(), Error> {
        if let Some(rate) = chunks_per_second.filter(|rate| rate.is_nan() || *rate < 0.0) {
            return Err(Error::Invalid(format!(
                "a rate of {rate} chunks a second is not possible"
            )));
        }
        self.hub.send(Command::LimitRate(chunks_per_second.filter(|rate| rate.is_finite())), true)
    }

    /// What it has done so far.
    pub fn stats(&self) -> Stats {
        let ticks = lock(&self.ticks).clone();
        Stats::read((&self.hub.site, &self.roster, &self.hub.tallies), self.settings.clone(), ticks)
    }

    /// Stops as dropping does, and returns the final stats.
    ///
    /// # Errors
    /// If edits could not be saved, or the trace could not be written.
    pub fn shutdown(mut self) -> Result<Stats, Error> {
        self.stop()?;
        Ok(self.stats())
    }

    fn stop(&mut self) -> Result<(), Error> {
        let saved = self.hub.clerks.dismiss().map_err(Error::Unsaved);
        refuse_unseen(&self.hub);
        let joined = self.keeper.take().map(|keeper| keeper.join().unwrap_or(Err(Error::Stopped)));
        saved
            .and(joined.or_else(|| self.local.take().map(|local| local.finish())).unwrap_or(Ok(())))
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        if let Err(error) = self.stop() {
            tracing::error!("stopping the pool: {error}");
        }
    }
}

impl std::fmt::Debug for Pool {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Pool(\"{}\", {:?})", self.pipeline().name(), self.settings)
    }
}
