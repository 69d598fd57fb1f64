//! The pool: a board, its workers and their keeper.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use chunkboard_board::WorkerId;
use chunkboard_stepper::{Pipeline, Store};
use chunkboard_worker::{Invitation, Roster};

use crate::api::caller::Caller;
use crate::api::world::World;
use crate::api::world_builder::WorldBuilder;
use crate::channel::command::Command;
use crate::channel::event::{DrainBudget, Event};
use crate::channel::outbox::Item;
use crate::channel::shared::Shared;
use crate::channel::sync::lock;
use crate::keeper::start::start;
use crate::keeper::turn::Keeper;
use crate::types::error::Error;
use crate::types::ids::Origin;
use crate::types::options::{PoolBuilder, Transport};
use crate::types::stats::{Histogram, Settings, Stats};

const STARTUP_LIMIT: Duration = Duration::from_secs(30);

/// Waits for the keeper of a pool that has been told to stop.
pub(crate) type Join = Box<dyn FnOnce() -> Result<(), Error> + Send + Sync>;

/// Workers that run one pipeline for any number of [`World`]s. It can be shared between threads.
///
/// Dropping it ends every request and saves what is dirty. It then stops the workers: processes at
/// once, threads after the step that they are in.
pub struct Pool {
    shared: Arc<Shared>,
    roster: Arc<Roster>,
    settings: Settings,
    pub(crate) join: Option<Join>,
    caller: Option<Arc<Caller>>,
    ticks: Mutex<Histogram>,
    /// Relaxed: it guards no other data.
    first_view_done: AtomicBool,
}

impl PoolBuilder {
    /// Maps the board and starts the workers.
    ///
    /// # Errors
    /// For zero workers, a budget too small for one chunk's dependencies, value stages on
    /// processes, a program that is no worker for this pipeline, or a refusal by the system.
    pub fn start(self) -> Result<Pool, Error> {
        let (keeper, settings) = start(&self, false)?;
        let mut pool = Pool::of(&keeper, settings);
        pool.join = Some(if self.transport == Transport::Caller {
            let caller = pool.caller.insert(Caller::new(keeper)).clone();
            Box::new(move || caller.finish())
        } else {
            let thread = std::thread::Builder::new().name("chunkboard-keeper".into());
            let thread =
                thread.spawn(|| keeper.run()).map_err(Error::system("start the keeper"))?;
            Box::new(|| {
                thread
                    .join()
                    .unwrap_or_else(|_| Err(Error::Broken("the keeper died as it ended".into())))
            })
        });
        Ok(pool)
    }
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

    pub(crate) fn of(keeper: &Keeper, settings: Settings) -> Self {
        tracing::debug!(?settings, "the pool has started");
        Self {
            shared: keeper.shared.clone(),
            roster: keeper.supervisor.crew.roster().clone(),
            settings,
            join: None,
            caller: None,
            ticks: Mutex::default(),
            first_view_done: false.into(),
        }
    }

    /// The pipeline that it runs.
    pub fn pipeline(&self) -> &Pipeline {
        self.shared.pipeline()
    }

    /// Opens a world.
    pub fn world(&self, seed: i64) -> World {
        let origin = Origin { seed, context: 0 };
        self.shared.site().open_world_like(origin);
        World::open(self.shared.clone(), origin, None)
    }

    /// Opens a world whose chunks come from `store` where it has them, and whose edits go to it.
    ///
    /// # Errors
    /// As for [`WorldBuilder::open`].
    pub fn world_with_store(&self, seed: i64, store: impl Store) -> Result<World, Error> {
        self.world_builder(seed).store(store).open()
    }

    /// Starts choosing a world's store and context.
    pub fn world_builder(&self, seed: i64) -> WorldBuilder {
        WorldBuilder { shared: self.shared.clone(), seed, context: Vec::new(), store: None }
    }

    /// With [`Transport::Caller`]: runs tasks on this thread, most urgent first, until `budget` has
    /// passed or none is left, and returns how many claims it ran. A budget of zero runs one. With
    /// any other transport, it returns 0.
    pub fn run_for(&self, budget: Duration) -> usize {
        self.caller
            .as_ref()
            .map_or(0, |caller| caller.run(self.shared.deadline(Some(budget)), |_| false))
    }

    /// Hands `handle` what is ready for the tickets and viewers of all worlds, most urgent first,
    /// until the budget is spent. Returns the number of events. It never blocks on a worker,
    /// allocates nothing and reads no output.
    ///
    /// Results and failures that are not drained count against the memory budget, and in the end hold new work
    /// back.
    pub fn drain(&self, budget: DrainBudget, mut handle: impl FnMut(Event)) -> usize {
        let (time, count) = if self.is_starting_up() { budget.startup } else { budget.normal };
        let deadline = (time != Duration::MAX).then(|| Instant::now().checked_add(time)).flatten();
        let mut handled = 0;
        while handled < count
            && let Ok(Some(item)) = self.shared.outbox.pop(None)
        {
            item.result().inspect(|(recipient, _)| recipient.count_taken());
            let event = match item {
                Item::Ready(chunk) => Some(Event::Ready(chunk)),
                Item::Failed(recipient, (stage, pos), failure, charge) => {
                    // The keeper may be holding its request back until failures are taken.
                    drop(charge);
                    self.shared.board().ring_lazily();
                    let (world, ticket) = (recipient.epoch.world, recipient.ticket);
                    Some(Event::Failed { world, stage, pos, ticket, failure })
                }
                Item::Entered(recipient, viewer, (stage, pos)) => {
                    Some(Event::Entered { world: recipient.epoch.world, viewer, stage, pos })
                }
                Item::Notice(event @ Event::Broken { .. }) => {
                    self.shared.note_breakdown_told();
                    Some(event)
                }
                Item::Notice(event) => Some(event),
                Item::Report(event, _counted) => Some(*event),
                Item::FirstViewDone => {
                    self.first_view_done.store(true, Relaxed);
                    continue;
                }
                Item::Unwanted | Item::Done(_) => None,
            };
            if let Some(event) = event {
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
            && self
                .shared
                .first_viewer
                .get()
                .is_some_and(|&placed| self.shared.now() < placed + STARTUP_LIMIT)
    }

    /// How many results wait to be drained.
    pub fn backlog(&self) -> usize {
        self.shared.outbox.len()
    }

    /// Blocks until there may be something to drain. Returns false if `timeout` passes first. Once
    /// the pool has [broken down](Event::Broken), it returns true at once.
    pub fn wait(&self, timeout: Duration) -> bool {
        self.shared.wait(&self.shared.outbox, self.shared.deadline(Some(timeout)))
    }

    /// For event loops on any system: wakes `waker` once, when there may be something to drain, which
    /// may be now. It takes the place of an earlier one, and runs on the pool's thread, so keep it short.
    pub fn wake_when_ready(&self, waker: std::task::Waker) {
        self.shared.outbox.listen(waker);
    }

    /// A descriptor for event loops, readable while there may be something to drain. Only poll it:
    /// draining clears it, unless the pool has broken down.
    ///
    /// # Errors
    /// If the system has no descriptor to spare.
    #[cfg(unix)]
    pub fn ready_fd(&self) -> Result<std::os::fd::OwnedFd, Error> {
        self.shared.outbox.descriptor().map_err(Error::system("open a descriptor"))
    }

    /// Says how late this tick is, for the stats and the [governor](PoolBuilder::governor), which
    /// starts work with the first report.
    pub fn report_tick(&self, lateness: Duration) {
        lock(&self.ticks).record(lateness);
        let nanos = lateness.min(Duration::from_secs(3600)).as_nanos() as u64;
        self.shared.lateness.fetch_max(nanos + 1, Relaxed); // It guards no other data.
    }

    /// Holds back soon and idle work from each worker's next step on. Immediate work goes on.
    pub fn pause(&self) {
        let _ = self.shared.send(Command::Pause(true), true);
    }

    /// Ends a [`pause`](Self::pause).
    pub fn resume(&self) {
        let _ = self.shared.send(Command::Pause(false), true);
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
        self.shared
            .send(Command::LimitRate(chunks_per_second.filter(|rate| rate.is_finite())), true)
    }

    /// With [`Transport::Guests`], one for each of its workers.
    #[doc(hidden)]
    pub fn invitations(&self) -> Vec<Invitation> {
        let site = self.shared.site();
        let invitation = |id| Invitation { site: site.clone(), roster: self.roster.clone(), id };
        (0..site.setup.workers).map(WorkerId::new).map(invitation).collect()
    }

    /// What it has done so far.
    pub fn stats(&self) -> Stats {
        let ticks = lock(&self.ticks).clone();
        Stats::read(
            (self.shared.site(), &self.roster, &self.shared.tallies),
            self.settings.clone(),
            ticks,
        )
    }

    /// Stops as dropping does, and returns the final stats.
    ///
    /// # Errors
    /// If the pool has broken down, edits could not be saved, the trace could not be written, or
    /// there was an [`Event::Panicked`].
    pub fn shutdown(mut self) -> Result<Stats, Error> {
        self.stop()?;
        Ok(self.stats())
    }

    fn stop(&mut self) -> Result<(), Error> {
        self.shared.stop();
        self.join.take().map_or(Ok(()), |join| join())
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
