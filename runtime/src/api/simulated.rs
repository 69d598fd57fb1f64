//! A pool whose keeper, workers and storage jobs move only when a simulator steps them.
#![allow(missing_docs)]

use std::sync::{Arc, Mutex};
use std::time::Duration;

use chunkboard_board::Waiting;
use chunkboard_stepper::Store;
use chunkboard_worker::{Crew, Site};

use crate::api::pool::Pool;
pub use crate::channel::shared::Driver;
use crate::channel::shared::Shared;
use crate::channel::sync::lock;
use crate::keeper::turn::Keeper;
use crate::policy::turns::Call;
use crate::storage::job::{Job, Outcome, Work};
use crate::storage::threads::JobQueues;
use crate::types::error::Error;
use crate::types::ids::EpochId;
use crate::types::options::PoolBuilder;
use crate::types::probe;

/// What a pool's threads would be doing.
pub struct Parts {
    shared: Arc<Shared>,
    /// `None` once it has ended, and then how.
    keeper: Option<Keeper>,
    ending: Arc<Mutex<Option<Result<(), Error>>>>,
    /// The keeper's wait, and when that began.
    waiting: Option<(Waiting, Duration)>,
    jobs: Arc<JobQueues>,
}

/// A storage job that has been taken from its queue.
pub struct TakenJob(Call, Job);
/// One that has run, and of which the keeper does not know yet.
pub struct RunJob(Call, (EpochId, Outcome));

impl TakenJob {
    /// The store that it calls, if any.
    pub fn store(&self) -> Option<Arc<dyn Store>> {
        match &self.1.work {
            Work::Load(cell, ..) | Work::Save(cell, ..) => cell.get(),
            Work::Edit(..) | Work::LetGo(_) | Work::Host(..) => None,
        }
    }
}

/// How often each rare branch has run on this thread.
pub fn branches() -> Vec<(&'static str, u64)> {
    probe::BRANCHES
        .with_borrow(|counts| counts.iter().map(|(name, count)| (*name, *count)).collect())
}

/// `driver` is the pool's clock, and is called for every blocking wait.
pub fn start(options: &PoolBuilder, driver: impl Driver + 'static) -> Result<(Pool, Parts), Error> {
    probe::IS_SIMULATING.set(true);
    let (keeper, settings) = crate::keeper::start::start(options, true)?;
    let (mut pool, shared) = (Pool::of(&keeper, settings), keeper.shared.clone());
    shared.driver.get_or_init(|| Box::new(driver));
    let (ending, jobs) =
        (Arc::new(Mutex::new(None)), keeper.admission.stores.threads.queues.clone());
    let parts = Parts {
        shared: shared.clone(),
        keeper: Some(keeper),
        ending: ending.clone(),
        waiting: None,
        jobs,
    };
    pool.join = Some(Box::new(move || {
        shared.driver.get().map(|driver| driver.drive(&|| lock(&ending).is_some(), None));
        lock(&ending).take().unwrap_or(Err(Error::TimedOut))
    }));
    Ok((pool, parts))
}

impl Parts {
    pub fn site(&self) -> &Arc<Site> {
        self.shared.site()
    }

    pub fn crew(&mut self) -> Option<&mut Crew> {
        self.keeper.as_mut().map(|keeper| &mut keeper.supervisor.crew)
    }

    /// When the keeper's thread would wake; `None` if never, as things stand.
    pub fn keeper_due(&self) -> Option<Duration> {
        self.keeper.as_ref()?;
        match self.waiting.filter(|it| !self.shared.board().was_rung(it.0)) {
            Some((waiting, since)) => waiting.timeout.map(|timeout| since + timeout),
            None => Some(Duration::ZERO),
        }
    }

    /// One turn, and an audit after it.
    pub fn step_keeper(&mut self, now: Duration, trusts_board: bool) -> Result<(), String> {
        let Some(keeper) = &mut self.keeper else { return Ok(()) };
        self.shared.board().end_wait();
        let Some((wait, nap)) = keeper.step(now) else {
            *lock(&self.ending) = self.keeper.take().map(Keeper::finish);
            return Ok(());
        };
        self.waiting = self.shared.board().begin_wait(wait, nap).map(|waiting| (waiting, now));
        let sleeps = self.waiting.is_some_and(|it| it.0.timeout != Some(Duration::ZERO));
        if sleeps && keeper.admission.stores.rests_in_vain(&keeper.admission.table) {
            return Err("the keeper sleeps while a slow store waits for room that is free".into());
        }
        keeper.audit(trusts_board)
    }

    /// What the pool keeps beside the board, by kind.
    pub fn beside(&self) -> Vec<(&'static str, usize)> {
        self.keeper.as_ref().map(Keeper::beside).unwrap_or_default()
    }

    /// Why the pool has broken down, if it has.
    pub fn breakdown(&self) -> Option<Error> {
        self.shared.closed().map(Error::from).filter(|it| matches!(it, Error::Broken(_)))
    }

    pub fn break_down(&self) {
        self.shared.break_down("a simulated thread", "it was told to");
    }

    pub fn take_job(&self) -> Option<TakenJob> {
        self.jobs.take().map(|(kind, job)| TakenJob(kind, job))
    }

    pub fn run_job(&self, TakenJob(kind, job): TakenJob) -> RunJob {
        RunJob(kind, job.run(&self.shared))
    }

    pub fn finish_job(&self, RunJob(kind, outcome): RunJob) {
        self.jobs.finish(kind, outcome);
    }
}
