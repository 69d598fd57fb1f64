//! The worker's loop.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use chunkboard_board::{Fault, WorkerId};
use chunkboard_stepper::exec::{Executor, Scratch, SharedValue, WorldValues};
use chunkboard_stepper::{ChunkPos, StageError, StageId};
use crossbeam_utils::Backoff;

use crate::site::{Claim, Claimer};
use crate::sys::interrupt::Interrupts;
use crate::sys::stopwatch::Stopwatch;
use crate::sys::{clock, priority};
use crate::worlds::Recent;
use crate::{Origin, Site, Span};

thread_local! {
    static IN_STAGE: Cell<bool> = const { Cell::new(false) };
}

/// Whether the caller is inside a stage, where waiting for another task could deadlock the pool.
pub fn in_stage() -> bool {
    IN_STAGE.get()
}

/// The text of a caught panic.
pub fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}

/// Runs tasks as worker `id` until it is told to stop.
pub(crate) fn work(site: &Site, id: WorkerId) {
    let (mut runner, mut claimer) = (Runner::for_this_thread(site, id), site.claimer(id));
    while runner.await_and_run(site, &mut claimer) {}
}

/// Runs claimed tasks and measures them.
pub struct Runner {
    id: WorkerId,
    scratch: Scratch,
    worlds: RefCell<Recent>,
    stopwatch: Stopwatch,
    /// The end of the last task, which stands in for the start of the next: one clock read a task.
    now: u64,
    yield_every: Option<u64>,
    yield_at: Cell<u64>,
    interrupts: Option<Interrupts>,
}

/// A claim, as its stage's code can ask about it.
struct Running<'r, 'c, 's> {
    runner: &'r Runner,
    site: &'r Site,
    claim: &'r Claim<'c, 's>,
    is_cancelled: Cell<bool>,
}

impl Running<'_, '_, '_> {
    /// Offers the core if that is due, and keeps the claim.
    fn offer_core(&self) {
        if let Some(every) = self.runner.yield_every
            && clock::now() >= self.runner.yield_at.get()
        {
            std::thread::yield_now();
            self.runner.yield_at.set(clock::now() + every);
        }
    }
}

impl Executor for Running<'_, '_, '_> {
    fn consume(&self) -> Option<SharedValue> {
        self.site.consume(self.claim)
    }

    fn pauses_after(&self, step: u8) -> bool {
        let pauses = match self.site.setup.cuts {
            Some(cuts) => cuts >> step & 1 == 1,
            None => self.claim.is_outranked(),
        };
        if !pauses {
            self.offer_core();
        }
        pauses
    }

    fn checkpoint(&self) -> bool {
        self.offer_core();
        self.is_cancelled
            .update(|was| was || self.site.board.status(self.claim.slot()).is_unwanted());
        !self.is_cancelled.get()
    }

    fn world_values(&self) -> Arc<WorldValues> {
        let task = self.site.board.task(self.claim.slot());
        let origin = Origin { seed: task.seed, context: task.context };
        self.site.world_values(origin, &mut self.runner.worlds.borrow_mut())
    }
}

enum Progress {
    Finished,
    /// After this many steps.
    Suspended(u8),
}

impl Runner {
    /// A runner for worker `id`.
    pub fn new(id: WorkerId, yield_every: Option<u64>) -> Self {
        let mut runner = Self {
            id,
            scratch: Scratch::default(),
            worlds: RefCell::default(),
            stopwatch: Stopwatch::default(),
            now: 0,
            yield_every,
            yield_at: Cell::new(0),
            interrupts: None,
        };
        runner.resume();
        runner
    }

    /// The same for the calling thread, which it lowers if the pool asks for that.
    pub(crate) fn for_this_thread(site: &Site, id: WorkerId) -> Self {
        let lowered = site.setup.lowered && id.index() >= site.setup.express;
        if lowered {
            priority::lower_this_thread();
        }
        // A signal on a thread would be the whole program's business.
        let period = site.setup.interrupt_every.filter(|_| lowered && crate::is_worker_process());
        let interrupts = period.map(Duration::from_nanos).and_then(Interrupts::for_this_thread);
        Self { interrupts, ..Self::new(id, site.setup.yield_every.filter(|_| lowered)) }
    }

    /// The end of its last task, in nanoseconds.
    pub(crate) fn now(&self) -> u64 {
        self.now
    }

    /// Waits for a task and runs it. Returns false once the worker is to stop.
    #[inline(always)]
    pub(crate) fn await_and_run(&mut self, site: &Site, claimer: &mut Claimer<'_>) -> bool {
        let (backoff, mut idled) = (Backoff::new(), false);
        let linger = |_| {
            idled = true;
            backoff.snooze();
            if backoff.is_completed() {
                self.stop_interrupts();
            }
            !backoff.is_completed()
        };
        let Some(claim) = claimer.claim_or_park(linger) else { return false };
        if idled {
            self.resume();
        }
        self.run(site, claim);
        self.offer_core(claimer);
        true
    }

    /// For before it waits. The next task starts them again.
    pub(crate) fn stop_interrupts(&mut self) {
        self.interrupts.as_mut().map(Interrupts::stop);
    }

    /// Lowered priority alone lets the kernel give a worker a whole slice ahead of the game thread
    /// now and then. Handing the core back, with no claim held, cuts that short.
    #[inline(always)]
    pub(crate) fn offer_core(&mut self, claimer: &mut Claimer<'_>) {
        if self.now >= self.yield_at.get() {
            claimer.share();
            std::thread::yield_now();
            self.resume();
        }
    }

    /// Restarts the clock after time that belongs to no task.
    pub fn resume(&mut self) {
        self.now = self.stopwatch.now();
        self.yield_at.set(self.yield_every.map_or(u64::MAX, |every| self.now + every));
    }

    /// Runs a task to its end or to a step boundary, and gives the claim up.
    #[inline]
    pub fn run(&mut self, site: &Site, claim: Claim<'_, '_>) {
        let status = claim.status();
        let (stage, band) = (StageId::new(status.stage()), status.lane().band());

        self.interrupts.as_mut().map(Interrupts::start);
        let running = Running { runner: self, site, claim: &claim, is_cancelled: Cell::new(false) };
        IN_STAGE.set(true);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            if let Some(chore) = status.chore() {
                let len = site.run_chore(&claim, (&running, &self.scratch), chore)?;
                return Ok((Progress::Finished, len));
            }
            site.run(&claim, (&running, &self.scratch), |job, output| {
                let steps = site.pipeline.graph()[stage].steps;
                while output.steps < steps {
                    site.pipeline.run(job, output)?;
                    if output.steps < steps && running.pauses_after(output.steps - 1) {
                        return Ok((Progress::Suspended(output.steps), output.len));
                    }
                }
                Ok::<_, StageError>((Progress::Finished, output.len))
            })
        }));
        let mut is_cancelled = running.is_cancelled.get();
        IN_STAGE.set(false);
        if self.interrupts.as_mut().is_some_and(Interrupts::has_cut_a_call)
            && !matches!(outcome, Ok(Ok(_)))
        {
            // The timer may be to blame, so the task is run again and this worker does without.
            (self.interrupts, is_cancelled) = (None, true);
        }

        let start = std::mem::replace(&mut self.now, self.stopwatch.now());
        let wait = claim.queued_at().map_or(0, |queued| clock::since(queued, start));
        if status.chore().is_none() {
            site.record(self.id, stage, band, [wait, self.now - start]);
        }
        if site.setup.trace {
            let [x, y, z] = site.board.task(claim.slot()).position;
            let pos = ChunkPos::xyz(x, y, z);
            site.record_span(self.id, Span { start, end: self.now, stage, band, pos });
        }

        let now = clock::stamp(self.now);
        match outcome {
            _ if is_cancelled => claim.fail(&Fault::Cancelled, now),
            Ok(Ok((Progress::Finished, len))) => claim.finish(len, now),
            Ok(Ok((Progress::Suspended(steps), len))) => claim.suspend(steps, len, now),
            Ok(Err(error)) => claim.fail(&Fault::Error(error.to_string()), now),
            Err(panic) => claim.fail(&Fault::Panic(panic_message(&*panic).into()), now),
        }
    }
}
