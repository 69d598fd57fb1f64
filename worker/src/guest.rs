//! Workers whose thread belongs to another language's runtime, which needs it back now and then.

use std::sync::Arc;

use chunkboard_board::{Role, WorkerId};
use crossbeam_utils::Backoff;

use crate::site::Claimer;
use crate::sys::cpu::CpuClock;
use crate::{Roster, Runner, Site};

/// The longest that a guest goes from task to task, in nanoseconds.
const SPELL: u64 = 20_000_000;

/// The right to be one worker of a pool, on any thread. Only one guest may use it at a time.
#[derive(Clone)]
pub struct Invitation {
    /// The pool's board.
    pub site: Arc<Site>,
    /// Its workers.
    pub roster: Arc<Roster>,
    /// Which of them.
    pub id: WorkerId,
}

/// A worker that runs tasks when it is called.
pub struct Guest {
    invitation: Invitation,
    runner: Runner,
}

impl Invitation {
    /// Makes the calling thread that worker, and lowers it if the pool asks for that.
    pub fn accept(self) -> Guest {
        self.roster.enter(self.id, None, CpuClock::of_this_thread());
        Guest { runner: Runner::for_this_thread(&self.site, self.id), invitation: self }
    }

    /// Whether it is for a worker that takes only immediate tasks.
    pub fn is_express(&self) -> bool {
        self.id.index() < self.site.setup.express
    }

    /// Has an express worker take every task, while no other is left, or stop doing so. The pool must
    /// not be stopping meanwhile.
    pub fn cover(&self, is_needed: bool) {
        if self.is_express() && self.site.board.role(self.id) != Role::Stop {
            self.site.board.set_role(self.id, if is_needed { Role::All } else { Role::Immediate });
        }
    }
}

impl Guest {
    /// Waits for a task, and goes on for some milliseconds while there are more and `is_fit`. Returns
    /// false once the pool has stopped.
    ///
    /// Another thread does the waiting, so that the host can go on with its own work in `rest`. That
    /// should return once the other thread has called `wake`.
    pub fn work(
        &mut self,
        is_fit: impl Fn() -> bool,
        rest: impl FnOnce(),
        wake: impl FnOnce() + Send,
    ) -> bool {
        let Self { invitation: Invitation { site, id, .. }, runner } = self;
        let mut claimer = site.claimer(*id);
        runner.resume();
        if !run_next(site, runner, &mut claimer) {
            runner.stop_interrupts();
            let waiter = &mut claimer;
            let claim = std::thread::scope(|scope| {
                let waiting = scope.spawn(move || {
                    let claim = { waiter }.claim_or_park(|_| false);
                    wake();
                    claim
                });
                rest();
                waiting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            let Some(claim) = claim else { return false };
            runner.resume();
            runner.run(site, claim);
            runner.offer_core(&mut claimer);
        }
        let end = runner.now() + SPELL;
        while is_fit() && runner.now() < end && run_next(site, runner, &mut claimer) {}
        runner.stop_interrupts();
        claimer.vacate();
        true
    }
}

/// Runs a task, if one comes within some microseconds.
fn run_next(site: &Site, runner: &mut Runner, claimer: &mut Claimer<'_>) -> bool {
    let (backoff, mut has_idled) = (Backoff::new(), false);
    while !backoff.is_completed() {
        if let Some(claim) = claimer.claim() {
            if has_idled {
                runner.resume();
            }
            runner.run(site, claim);
            runner.offer_core(claimer);
            return true;
        }
        claimer.show_idle(!has_idled);
        has_idled = true;
        backoff.snooze();
    }
    false
}

impl Drop for Guest {
    fn drop(&mut self) {
        self.invitation.roster.leave(self.invitation.id);
    }
}
