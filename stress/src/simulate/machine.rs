//! The scheduler: one thread that steps the shipped keeper, workers and storage jobs in a seeded
//! order, over a clock of its own.
//!
//! A claim and its run are separate steps, and so are a job's start, its call and its end. The
//! keeper is stepped only when its bell or its timer would wake it, so a missed wake is a hang.

use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use chunkboard::simulated::{Driver, Parts, RunJob, TakenJob};
use chunkboard_board::WorkerId;
use chunkboard_worker::{Ending, Runner, Site};
use fastrand::Rng;

use crate::simulate::store::{Health, SharedLedger, ledger_of};

/// A wait that goes on for longer than this without a deadline, or for more steps, is a hang, unless
/// it has [got further](note_progress) meanwhile.
const PATIENCE: (Duration, u64) = (Duration::from_secs(600), 1_000_000);

thread_local! {
    static MACHINE: RefCell<Option<Machine>> = const { RefCell::new(None) };
    static STORM: RefCell<Option<Storm>> = const { RefCell::new(None) };
    static NOW: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    static HAS_PROGRESSED: Cell<bool> = const { Cell::new(false) };
}

/// What a program unwinds with when the machine finds a fault.
pub struct Fault(pub String);

/// Something that the game does again and again, from another thread than the one that waits.
struct Storm {
    due: Duration,
    act: Box<dyn FnMut()>,
}

/// The time between two acts of a storm, and what each task takes meanwhile.
const STORM_PERIOD: Duration = Duration::from_micros(1500);
const STORM_TASK_TIME: Duration = Duration::from_millis(3);

struct Worker {
    /// Its loop, which stops after each claim and after each run.
    steps: Pin<Box<dyn Future<Output = ()>>>,
    holds_claim: Rc<Cell<bool>>,
    /// `None` while it is parked.
    due: Option<Duration>,
}

enum JobState {
    Taken(TakenJob),
    Run(RunJob),
}

pub struct Machine {
    pub parts: Parts,
    workers: Vec<Worker>,
    jobs: Vec<(Duration, JobState)>,
    /// The calls to stores that have stalled.
    stalled: Vec<(SharedLedger, TakenJob)>,
    rng: Rng,
    /// The longest that a task takes, and that either half of a job does.
    pub task_time: Duration,
    pub job_time: Duration,
    trusts_board: bool,
    pub expects_breakdown: bool,
}

/// Gives way once.
async fn pause() {
    let mut has_paused = false;
    std::future::poll_fn(|_| {
        if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

impl Worker {
    fn new(site: Arc<Site>, id: WorkerId) -> Self {
        let holds_claim = Rc::new(Cell::new(false));
        let holds = holds_claim.clone();
        let steps = Box::pin(async move {
            let (mut claimer, mut runner, mut was_busy) =
                (site.claimer(id), Runner::new(id, None), true);
            loop {
                let claim = claimer.claim();
                holds.set(claim.is_some());
                if let Some(claim) = claim {
                    pause().await;
                    runner.run(&site, claim);
                    was_busy = true;
                } else {
                    claimer.show_idle(std::mem::take(&mut was_busy));
                }
                pause().await;
            }
        });
        Self { steps, holds_claim, due: Some(Duration::ZERO) }
    }
}

pub fn now() -> Duration {
    NOW.get()
}

/// Renews the patience of the current wait. Only for what a program can do a finite number of times.
pub fn note_progress() {
    HAS_PROGRESSED.set(true);
}

/// Calls `with` on this thread's machine.
pub fn with<T>(with: impl FnOnce(&mut Machine) -> T) -> T {
    MACHINE.with_borrow_mut(|machine| with(machine.as_mut().expect("a program is running")))
}

/// Ends this thread's machine. Waits then return at once.
pub fn stop() {
    drop(STORM.take());
    let machine = MACHINE.take();
    drop(machine);
}

/// Calls `wait`, and `act` all the while, more often than a task can finish.
pub fn during_storm<T>(act: impl FnMut() + 'static, wait: impl FnOnce() -> T) -> T {
    STORM.set(Some(Storm { due: now(), act: Box::new(act) }));
    let result = wait();
    drop(STORM.take());
    result
}

fn act_in_storm() {
    STORM.with_borrow_mut(|storm| {
        if let Some(storm) = storm.as_mut().filter(|it| it.due <= now()) {
            storm.due = now() + STORM_PERIOD;
            (storm.act)();
        }
    });
}

impl Machine {
    /// Makes this thread's machine.
    pub fn install(parts: Parts, mut rng: Rng) {
        let site = parts.site();
        let workers = (0..site.setup.workers)
            .map(|id| Worker::new(site.clone(), WorkerId::new(id)))
            .collect();
        let mut time = || Duration::from_micros(rng.choice([1, 1, 30, 30, 300]).unwrap_or(1));
        let (task_time, job_time) = (time(), 10 * time());
        NOW.set(Duration::from_secs(1));
        MACHINE.set(Some(Self {
            parts,
            workers,
            jobs: Vec::new(),
            stalled: Vec::new(),
            rng,
            task_time,
            job_time,
            trusts_board: true,
            expects_breakdown: false,
        }));
    }

    fn after(&mut self, most: Duration) -> Duration {
        now() + Duration::from_nanos(self.rng.u64(..=most.as_nanos() as u64))
    }

    /// Ends a worker where it stands, and starts another. Returns whether it held a claim.
    pub fn kill(&mut self, nth: usize, is_crash: bool) -> bool {
        let Some(index) = nth.checked_rem(self.workers.len()) else { return false };
        let (site, id) = (self.parts.site().clone(), WorkerId::new(index));
        let ending = if is_crash { Ending::Crashed("crashed".into()) } else { Ending::Killed };
        self.parts.crew().into_iter().for_each(|crew| crew.report_death(id, ending.clone()));
        site.board.ring();
        let held = self.workers[index].holds_claim.get();
        // Its successor starts once the keeper has buried it.
        self.workers[index] = Worker { due: Some(Duration::MAX), ..Worker::new(site, id) };
        held
    }

    /// Keeps a worker off the CPU.
    pub fn starve(&mut self, nth: usize, time: Duration) {
        let Some(index) = nth.checked_rem(self.workers.len()) else { return };
        if self.workers[index].due != Some(Duration::MAX) {
            self.workers[index].due = Some(now() + time);
            self.parts
                .crew()
                .into_iter()
                .for_each(|crew| crew.report_starved(WorkerId::new(index), true));
        }
    }

    /// Has a worker write nonsense all over the board. No worker runs after that.
    pub fn scribble(&mut self, words: usize) {
        let site = self.parts.site().clone();
        let (layout, memory) = (site.board.layout(), site.board.memory());
        let end = layout.slot(chunkboard_board::SlotId::new(site.setup.slots.min(100)));
        for _ in 0..words {
            let from =
                if self.rng.bool() { layout.slot(chunkboard_board::SlotId::new(0)) } else { 0 };
            let word = memory.word(self.rng.usize(from..end) & !7);
            let old = word.load(std::sync::atomic::Ordering::Relaxed);
            let new = self.rng.choice([
                self.rng.clone().u64(..),
                old ^ 1 << self.rng.clone().u32(..64),
                u64::MAX,
                0,
            ]);
            word.store(new.unwrap_or(0), std::sync::atomic::Ordering::Relaxed);
        }
        site.board.ring();
        (self.trusts_board, self.workers) = (false, Vec::new());
    }

    /// Takes one step, if one is due by `deadline`.
    fn step(&mut self, deadline: Duration) -> Result<bool, String> {
        let workers = self.workers.iter().map(|it| it.due);
        let all = || {
            [self.parts.keeper_due()]
                .into_iter()
                .chain(workers.clone())
                .chain(self.jobs.iter().map(|it| Some(it.0)))
        };
        let Some(due) =
            all().flatten().min().map(|due| due.max(now())).filter(|&due| due <= deadline)
        else {
            return Ok(false);
        };
        let ready =
            || all().enumerate().filter(|it| it.1.is_some_and(|it| it <= due)).map(|it| it.0);
        let chosen = ready().nth(self.rng.usize(..ready().count())).unwrap_or(0);
        NOW.set(due + Duration::from_nanos(100));
        match chosen.checked_sub(1) {
            None => self.step_keeper()?,
            Some(worker) if worker < self.workers.len() => self.step_worker(worker),
            Some(job) => self.step_job(job - self.workers.len()),
        }
        Ok(true)
    }

    fn step_keeper(&mut self) -> Result<(), String> {
        self.parts
            .step_keeper(now(), self.trusts_board)
            .map_err(|why| format!("the audit failed: {why}"))?;
        if let Some(error) = self.parts.breakdown().filter(|_| !self.expects_breakdown) {
            return Err(error.to_string());
        }
        for worker in
            self.workers.iter_mut().filter(|it| it.due.is_none_or(|due| due == Duration::MAX))
        {
            worker.due = Some(now());
        }
        self.take_jobs();
        Ok(())
    }

    fn step_worker(&mut self, index: usize) {
        let worker = &mut self.workers[index];
        let held = worker.holds_claim.replace(false);
        let _ = worker.steps.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        if held {
            // It has run its task, which may have released others.
            worker.due = Some(now());
            self.workers.iter_mut().for_each(|it| it.due = it.due.or(Some(now())));
            self.parts
                .crew()
                .into_iter()
                .for_each(|crew| crew.report_starved(WorkerId::new(index), false));
        } else {
            self.workers[index].due =
                self.workers[index].holds_claim.get().then(|| self.task_end());
        }
    }

    fn task_end(&mut self) -> Duration {
        match STORM.with_borrow(Option::is_some) {
            true => now() + STORM_TASK_TIME,
            false => self.after(self.task_time),
        }
    }

    /// Lets the calls go on whose stores are no longer stalled.
    pub fn end_stalls(&mut self) {
        let ended = self.stalled.extract_if(.., |it| it.0.lock().health != Health::Stalled);
        self.jobs.extend(ended.map(|it| (now(), JobState::Taken(it.1))));
    }

    fn step_job(&mut self, index: usize) {
        match self.jobs.swap_remove(index).1 {
            JobState::Taken(job) => {
                let ledger = job.store().and_then(|store| ledger_of(&*store));
                if let Some(ledger) = ledger.filter(|it| it.lock().health == Health::Stalled) {
                    return self.stalled.push((ledger, job));
                }
                let (job, due) = (self.parts.run_job(job), self.after(self.job_time));
                self.jobs.push((due, JobState::Run(job)));
            }
            JobState::Run(job) => {
                self.parts.finish_job(job);
                self.take_jobs();
            }
        }
    }

    fn take_jobs(&mut self) {
        while let Some(job) = self.parts.take_job() {
            let due = self.after(self.job_time);
            self.jobs.push((due, JobState::Taken(job)));
        }
    }
}

/// The pool's clock, and what its blocking calls do.
pub struct Scheduler;

impl Driver for Scheduler {
    fn now(&self) -> Duration {
        now()
    }

    fn drive(&self, done: &dyn Fn() -> bool, deadline: Option<Duration>) -> bool {
        if std::thread::panicking() || MACHINE.with_borrow(Option::is_none) {
            return false;
        }
        let mut progressed_at = now();
        let mut steps = 0;
        let fault = loop {
            if HAS_PROGRESSED.take() {
                progressed_at = now();
                steps = 0;
            }
            let limit = deadline.unwrap_or(progressed_at + PATIENCE.0);
            steps += 1;
            act_in_storm();
            match if done() { return true } else { with(|machine| machine.step(limit)) } {
                Ok(true) if steps < PATIENCE.1 => {}
                Ok(false) if deadline.is_some() => {
                    NOW.set(limit.max(now()));
                    return false;
                }
                Ok(true) => break "the pool spins".into(),
                Ok(false) => break "a blocking call never returns".into(),
                Err(why) => break why,
            }
        };
        std::panic::resume_unwind(Box::new(Fault(fault)))
    }
}
