//! The threads that run storage's jobs. They start when there is work for them.
//!
//! Each kind of job has a queue and a limit of its own, so no edit waits for a save, and nothing
//! urgent waits for either.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::JoinHandle;

use crate::channel::shared::Shared;
use crate::channel::sync::{caught, lock};
use crate::storage::job::{Job, Outcome, Work};
use crate::types::ids::EpochId;

const URGENT: usize = 0;

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    running: usize,
    most: usize,
}

#[derive(Default)]
struct State {
    /// Urgent jobs, then edits, loads, and saves.
    queues: [Queue; 4],
    outcomes: Vec<(EpochId, Outcome)>,
    is_stopping: bool,
}

/// The jobs that wait and run, and their outcomes.
pub struct JobQueues {
    shared: Arc<Shared>,
    state: Mutex<State>,
    filled: Condvar,
}

impl State {
    fn take(&mut self) -> Option<(usize, Job)> {
        let kind = self.queues.iter().position(|it| it.running < it.most && !it.jobs.is_empty())?;
        self.queues[kind].running += 1;
        Some((kind, self.queues[kind].jobs.pop_front()?))
    }
}

impl JobQueues {
    /// The next job that may run, and its kind, for whoever runs jobs without these threads.
    pub fn take(&self) -> Option<(usize, Job)> {
        lock(&self.state).take()
    }

    pub fn finish(&self, kind: usize, outcome: (EpochId, Outcome)) {
        let mut state = lock(&self.state);
        state.queues[kind].running -= 1;
        state.outcomes.push(outcome);
        drop(state);
        self.shared.board().ring();
    }

    fn run(&self, (kind, job): (usize, Job)) {
        match caught(|| job.run(&self.shared)) {
            Ok(outcome) => self.finish(kind, outcome),
            Err(why) => self.shared.break_down("a storage thread", &why),
        }
    }

    fn serve(&self) {
        let mut state = lock(&self.state);
        while !state.is_stopping {
            state = match state.take() {
                Some(job) => {
                    drop(state);
                    self.run(job);
                    lock(&self.state)
                }
                None => self.filled.wait(state).unwrap_or_else(PoisonError::into_inner),
            };
        }
    }
}

pub struct Threads {
    pub queues: Arc<JobQueues>,
    /// `None` if somebody else takes the jobs.
    threads: Option<Vec<JoinHandle<()>>>,
    /// Jobs whose outcomes have not been taken.
    pub outstanding: usize,
}

impl Threads {
    pub fn new(shared: Arc<Shared>, loaders: usize, has_threads: bool) -> Self {
        let queues =
            [loaders.max(8), 2, loaders, 16].map(|most| Queue { most, ..Queue::default() });
        let state = Mutex::new(State { queues, ..State::default() });
        let queues = Arc::new(JobQueues { shared, state, filled: Condvar::new() });
        Self { queues, threads: has_threads.then(Vec::new), outstanding: 0 }
    }

    pub fn submit(&mut self, job: Job, is_urgent: bool) {
        let kind = match job.work {
            _ if is_urgent => URGENT,
            Work::Edit(..) => 1,
            Work::Load(..) => 2,
            Work::Save(..) | Work::LetGo(_) => 3,
        };
        self.outstanding += 1;
        lock(&self.queues.state).queues[kind].jobs.push_back(job);
        self.wake(1);
    }

    /// Makes the waiting jobs urgent for which `is_urgent` holds.
    pub fn hasten(&mut self, is_urgent: impl Fn(&Job) -> bool) {
        let mut state = lock(&self.queues.state);
        let (urgent, others) = state.queues.split_at_mut(URGENT + 1);
        let before = urgent[URGENT].jobs.len();
        for queue in others {
            while let Some(job) =
                queue.jobs.iter().position(&is_urgent).and_then(|at| queue.jobs.remove(at))
            {
                urgent[URGENT].jobs.push_back(job);
            }
        }
        let moved = urgent[URGENT].jobs.len() - before;
        drop(state);
        self.wake(moved);
    }

    /// Has a thread for every job that may run, and wakes so many.
    fn wake(&mut self, count: usize) {
        let Some(threads) = self.threads.as_mut().filter(|_| count > 0) else { return };
        let runnable = |it: &Queue| it.most.min(it.running + it.jobs.len());
        let needed: usize = lock(&self.queues.state).queues.iter().map(runnable).sum();
        while threads.len() < needed {
            let (queues, builder) = (self.queues.clone(), std::thread::Builder::new());
            match builder.name("chunkboard-storage".into()).spawn(move || queues.serve()) {
                Ok(thread) => threads.push(thread),
                Err(error) => {
                    tracing::warn!(%error, "cannot start a storage thread");
                    break;
                }
            }
        }
        // A slow keeper is better than a lost edit.
        while let Some(job) = threads.is_empty().then(|| self.queues.take()).flatten() {
            self.queues.run(job);
        }
        (0..count).for_each(|_| self.queues.filled.notify_one());
    }

    pub fn take_outcomes(&mut self) -> Vec<(EpochId, Outcome)> {
        if self.outstanding == 0 {
            return Vec::new();
        }
        let outcomes = std::mem::take(&mut lock(&self.queues.state).outcomes);
        self.outstanding -= outcomes.len();
        outcomes
    }
}

impl Drop for Threads {
    /// Waits, so that no store is being called once the pool has stopped.
    fn drop(&mut self) {
        lock(&self.queues.state).is_stopping = true;
        self.queues.filled.notify_all();
        self.threads.take().into_iter().flatten().for_each(|thread| drop(thread.join()));
    }
}
