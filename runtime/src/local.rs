//! A pool with no threads: whoever calls takes the keeper's turns and runs the tasks.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use chunkboard_board::WorkerId;
use chunkboard_worker::Runner;

use crate::Error;
use crate::hub::{Hub, lock};
use crate::keeper::Keeper;
use crate::outbox::Outbox;

/// Claims between two of the keeper's turns.
const CLAIMS_PER_TURN: usize = 16;

thread_local! {
    /// Scratch values cannot change threads. A thread keeps those of the last pool that it ran.
    static RUNNER: RefCell<Option<(Arc<()>, Runner)>> = const { RefCell::new(None) };
}

pub(crate) struct Local {
    /// `None` once the pool has stopped. Its holder is the board's one worker too.
    keeper: Mutex<Option<Keeper>>,
    identity: Arc<()>,
}

impl Local {
    pub fn new(keeper: Keeper) -> Arc<Self> {
        let hub = keeper.hub.clone();
        let local = Arc::new(Self { keeper: Mutex::new(Some(keeper)), identity: Arc::default() });
        hub.local.get_or_init(|| Arc::downgrade(&local));
        local
    }

    /// Runs claims until the deadline, until `enough`, or until there are none. Returns their number.
    pub fn run(&self, deadline: Option<Instant>, enough: impl Fn() -> bool) -> usize {
        if chunkboard_worker::in_stage() {
            return 0;
        }
        let mut keeper = lock(&self.keeper);
        let Some(keeper) = &mut *keeper else { return 0 };
        let (site, id) = (keeper.hub.site.clone(), WorkerId::new(0));
        let kept = RUNNER.take().filter(|it| Arc::ptr_eq(&it.0, &self.identity));
        let mut runner = kept.map_or_else(|| Runner::new(id, None), |it| it.1);
        let (mut seat, mut claims, mut over) = (site.seat(id), 0, false);
        while keeper.turn().is_some() && !over && !enough() {
            runner.resume();
            let before = claims;
            while !over
                && claims < before + CLAIMS_PER_TURN
                && let Some(claim) = seat.claim()
            {
                runner.run(&site, claim);
                claims += 1;
                over = deadline.is_some_and(|deadline| Instant::now() >= deadline);
            }
            seat.share();
            over |= claims == before;
        }
        seat.vacate();
        RUNNER.set(Some((self.identity.clone(), runner)));
        claims
    }

    pub fn finish(&self) -> Result<(), Error> {
        lock(&self.keeper).take().map_or(Ok(()), Keeper::finish)
    }
}

/// Waits for `outbox` to fill, doing the work meanwhile if nobody else will. Returns false if the
/// deadline came first.
pub(crate) fn wait(hub: &Hub, outbox: &Outbox, deadline: Option<Instant>) -> bool {
    let Some(local) = hub.local.get().and_then(std::sync::Weak::upgrade) else {
        return outbox.wait(deadline);
    };
    loop {
        local.run(deadline, || outbox.len() > 0);
        // With nothing to run, a store or another thread may still bring something.
        let soon = Instant::now() + Duration::from_millis(1);
        if outbox.wait(Some(deadline.map_or(soon, |it| it.min(soon)))) {
            return true;
        } else if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return false;
        }
    }
}
