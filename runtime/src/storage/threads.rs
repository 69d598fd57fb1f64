//! The threads that run storage's jobs. They start when there is work for them, and end when there
//! has been none for a while.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::channel::shared::Shared;
use crate::channel::sync::{as_pool, lock};
use crate::policy::turns::{Call, Kind, Turns};
use crate::storage::job::{Job, Outcome, Work};
use crate::types::ids::EpochId;

const IDLE_LIFE: Duration = Duration::from_secs(10);

struct State {
    turns: Turns<Job>,
    outcomes: Vec<(EpochId, Outcome)>,
    threads: Vec<JoinHandle<()>>,
    /// The threads that have not ended, those of them that wait for a job, and whether one is starting.
    alive: usize,
    idle: usize,
    is_starting: bool,
    is_stopping: bool,
}

/// The jobs that wait and run, and their outcomes.
pub struct JobQueues {
    shared: Arc<Shared>,
    state: Mutex<State>,
    filled: Condvar,
}

impl JobQueues {
    /// The next job that may run, for whoever runs jobs without these threads.
    pub fn take(&self) -> Option<(Call, Job)> {
        lock(&self.state).turns.take(self.shared.now())
    }

    pub fn finish(&self, call: Call, outcome: (EpochId, Outcome)) {
        let mut state = lock(&self.state);
        state.turns.finish(call, self.shared.now());
        state.outcomes.push(outcome);
        drop(state);
        self.shared.board().ring();
    }

    fn run(&self, call: Call, job: Job) {
        match as_pool(|| job.run(&self.shared)) {
            Ok(outcome) => self.finish(call, outcome),
            Err(why) => self.shared.break_down("a storage thread", &why),
        }
    }

    /// Has one thread come, if a job may run. That one calls the next.
    fn summon(self: &Arc<Self>, state: &mut State) {
        if !state.turns.has_runnable() || state.is_starting {
            return;
        }
        if state.idle > 0 {
            return self.filled.notify_one();
        }
        let queues = self.clone();
        let builder = std::thread::Builder::new().name("chunkboard-storage".into());
        match builder.spawn(move || queues.serve()) {
            Ok(thread) => {
                state.threads.retain(|thread| !thread.is_finished());
                state.threads.push(thread);
                state.alive += 1;
                state.is_starting = true;
            }
            Err(error) => tracing::warn!(%error, "cannot start a storage thread"),
        }
    }

    fn serve(self: Arc<Self>) {
        let mut state = lock(&self.state);
        state.is_starting = false;
        let mut has_idled = false;
        while !state.is_stopping {
            if let Some((call, job)) = state.turns.take(self.shared.now()) {
                self.summon(&mut state);
                drop(state);
                self.run(call, job);
                state = lock(&self.state);
                has_idled = false;
            } else if has_idled {
                break;
            } else {
                state.idle += 1;
                let woken = self.filled.wait_timeout(state, IDLE_LIFE);
                let (guard, wait) = woken.unwrap_or_else(PoisonError::into_inner);
                state = guard;
                state.idle -= 1;
                has_idled = wait.timed_out();
            }
        }
        state.alive -= 1;
    }
}

fn kind_of(job: &Job) -> Kind {
    match job.work {
        Work::Edit(..) | Work::Host(..) => Kind::Edit,
        Work::Load(..) => Kind::Load,
        Work::Save(..) | Work::LetGo(_) => Kind::Save,
    }
}

pub struct Threads {
    pub queues: Arc<JobQueues>,
    /// Without them, somebody else takes the jobs.
    has_threads: bool,
    /// Jobs whose outcomes have not been taken, and the edits among those.
    pub outstanding: usize,
    /// Those of them that may hold a chunk on the board.
    pub holding: usize,
}

impl Threads {
    pub fn new(shared: Arc<Shared>, loaders: usize, has_threads: bool) -> Self {
        let state = Mutex::new(State {
            turns: Turns::new(loaders),
            outcomes: Vec::new(),
            threads: Vec::new(),
            alive: 0,
            idle: 0,
            is_starting: false,
            is_stopping: false,
        });
        let queues = Arc::new(JobQueues { shared, state, filled: Condvar::new() });
        Self { queues, has_threads, outstanding: 0, holding: 0 }
    }

    /// Follow with [`wake`](Self::wake).
    pub fn submit(&mut self, job: Job, is_urgent: bool) {
        let kind = if is_urgent { kind_of(&job).urgent() } else { kind_of(&job) };
        self.outstanding += 1;
        self.holding += usize::from(matches!(job.work, Work::Edit(..) | Work::Host(..)));
        lock(&self.queues.state).turns.push(job.epoch, kind, job);
    }

    /// Makes those of a world's waiting jobs urgent for which `is_urgent` holds.
    pub fn hasten(&mut self, epoch: EpochId, is_urgent: impl Fn(&Work) -> bool) {
        let turns = &mut lock(&self.queues.state).turns;
        for job in turns.take_back(epoch, |kind, job| kind != kind.urgent() && is_urgent(&job.work))
        {
            turns.push(epoch, kind_of(&job).urgent(), job);
        }
    }

    /// Has every job run that may. Returns when it should be called again.
    pub fn wake(&mut self, now: Duration) -> Option<Duration> {
        if self.outstanding == 0 {
            return None;
        }
        let mut state = lock(&self.queues.state);
        let due = state.turns.age(now);
        if self.has_threads {
            self.queues.summon(&mut state);
            let has_none = state.alive == 0;
            drop(state);
            // A slow keeper is better than a lost edit.
            while let Some((call, job)) = has_none.then(|| self.queues.take()).flatten() {
                self.queues.run(call, job);
            }
        }
        due
    }

    /// The worlds with a call that has taken long, and one that is running.
    pub fn slow_callers(&self) -> Vec<EpochId> {
        lock(&self.queues.state).turns.slow_callers()
    }

    /// Forgets a world that has no job left.
    pub fn remove(&mut self, epoch: EpochId) {
        lock(&self.queues.state).turns.remove(epoch);
    }

    #[cfg(feature = "simulator")]
    pub fn worlds(&self) -> usize {
        lock(&self.queues.state).turns.worlds()
    }

    pub fn take_outcomes(&mut self) -> Vec<(EpochId, Outcome)> {
        if self.outstanding == 0 {
            return Vec::new();
        }
        let outcomes = std::mem::take(&mut lock(&self.queues.state).outcomes);
        self.outstanding -= outcomes.len();
        self.holding -= outcomes
            .iter()
            .filter(|(_, it)| matches!(it, Outcome::Edited(..) | Outcome::Hosted(..)))
            .count();
        outcomes
    }
}

impl Drop for Threads {
    /// Waits, so that no store is being called once the pool has stopped.
    fn drop(&mut self) {
        let mut state = lock(&self.queues.state);
        state.is_stopping = true;
        let threads = std::mem::take(&mut state.threads);
        drop(state);
        self.queues.filled.notify_all();
        threads.into_iter().for_each(|thread| drop(thread.join()));
    }
}
