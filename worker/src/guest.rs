//! Workers whose thread belongs to another language's runtime, which needs it back now and then.

use std::sync::Arc;

use chunkboard_board::WorkerId;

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
}

impl Guest {
    /// Waits for a task, and goes on for some milliseconds while there are more and `is_fit`. Returns
    /// false once the pool has stopped.
    pub fn work(&mut self, is_fit: impl Fn() -> bool) -> bool {
        let Self { invitation: Invitation { site, id, .. }, runner } = self;
        let mut claimer = site.claimer(*id);
        runner.resume();
        if !runner.await_and_run(site, &mut claimer) {
            return false;
        }
        let end = runner.now() + SPELL;
        while is_fit()
            && runner.now() < end
            && let Some(claim) = claimer.claim()
        {
            runner.run(site, claim);
            runner.offer_core(&mut claimer);
        }
        claimer.vacate();
        true
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        self.invitation.roster.leave(self.invitation.id);
    }
}
