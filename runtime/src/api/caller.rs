//! A pool with no workers: whoever calls takes the keeper's turns and runs the tasks.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::thread::Thread;
use std::time::Duration;

use chunkboard_board::WorkerId;
use chunkboard_worker::Runner;

use crate::channel::shared::Driver;
use crate::channel::sync::lock;
use crate::keeper::turn::Keeper;
use crate::types::error::Error;

/// Claims between two of the keeper's turns.
const CLAIMS_PER_TURN: usize = 16;
/// With nothing to run, a store or another thread may still bring something. A waiter looks again
/// after the first of these times, then ever later up to the second.
const PAUSES: (Duration, Duration) = (Duration::from_micros(50), Duration::from_millis(1));

thread_local! {
    /// Scratch values cannot change threads. A thread keeps those of the last pool that it ran.
    static RUNNER: RefCell<Option<(Arc<()>, Runner)>> = const { RefCell::new(None) };
}

/// The keeper, or how it ended.
type State = Result<Keeper, Option<Error>>;

pub struct Caller {
    /// Its holder is the board's one worker too.
    keeper: Mutex<State>,
    identity: Arc<()>,
    /// Takes turns for edits and saves, which must get on though nobody calls.
    storage_thread: OnceLock<Option<Thread>>,
}

impl Caller {
    pub fn new(keeper: Keeper) -> Arc<Self> {
        let (shared, keeper) = (keeper.shared.clone(), Mutex::new(Ok(keeper)));
        let caller =
            Arc::new(Self { keeper, identity: Arc::default(), storage_thread: OnceLock::new() });
        shared.driver.get_or_init(|| Box::new(Arc::downgrade(&caller)));
        caller
    }

    /// Runs claims until the deadline, until `enough`, or until there are none. Returns their number.
    pub fn run(&self, deadline: Option<Duration>, enough: impl Fn(&Keeper) -> bool) -> usize {
        if chunkboard_worker::in_stage() {
            return 0;
        }
        let mut state = lock(&self.keeper);
        let Ok(keeper) = &mut *state else { return 0 };
        let (shared, id) = (keeper.shared.clone(), WorkerId::new(0));
        let kept = RUNNER.take().filter(|it| Arc::ptr_eq(&it.0, &self.identity));
        let mut runner = kept.map_or_else(|| Runner::new(id, None), |it| it.1);
        let (mut claimer, mut claims, mut over) = (shared.site().claimer(id), 0, false);
        let has_ended = loop {
            let Some((wait, _)) = keeper.step(shared.now()) else { break true };
            if over || enough(keeper) {
                break false;
            }
            runner.resume();
            let (before, is_late) =
                (claims, || deadline.is_some_and(|deadline| shared.now() >= deadline));
            while !over
                && claims < before + CLAIMS_PER_TURN
                && let Some(claim) = claimer.claim()
            {
                runner.run(shared.site(), claim);
                claims += 1;
                over = is_late();
            }
            claimer.share();
            over |= claims == before
                && (wait != chunkboard_board::Wait::Nap(Duration::ZERO) || is_late());
        };
        claimer.vacate();
        RUNNER.set(Some((self.identity.clone(), runner)));
        if has_ended && let Ok(keeper) = std::mem::replace(&mut *state, Err(None)) {
            *state = Err(keeper.finish().err());
        }
        claims
    }

    /// Runs the keeper of a pool that has been told to stop until it has.
    pub fn finish(&self) -> Result<(), Error> {
        if chunkboard_worker::in_stage() {
            return Err(Error::BlockingInStage);
        }
        self.run(None, |_| false);
        while lock(&self.keeper).is_ok() {
            std::thread::sleep(PAUSES.0);
            self.run(None, |_| false);
        }
        self.storage_thread.get().into_iter().flatten().for_each(Thread::unpark);
        lock(&self.keeper).as_mut().err().and_then(Option::take).map_or(Ok(()), Err)
    }

    /// Takes a turn for storage's sake. Returns how soon it has more to do; `None` once it never will.
    fn serve_storage(&self) -> Option<Option<Duration>> {
        self.run(None, |keeper| !keeper.storage_waits());
        lock(&self.keeper).as_ref().ok().map(Keeper::storage_can_wait)
    }
}

impl Driver for Weak<Caller> {
    fn drive(&self, done: &dyn Fn() -> bool, deadline: Option<Duration>) -> bool {
        let mut pause = PAUSES.0;
        loop {
            let ran = self.upgrade().map_or(0, |caller| caller.run(deadline, |_| done()));
            if done() || deadline.is_some_and(|deadline| self.now() >= deadline) {
                return done();
            }
            pause = if ran > 0 { PAUSES.0 } else { (2 * pause).min(PAUSES.1) };
            std::thread::sleep(pause);
        }
    }

    fn storage_has_work(&self) {
        let (Some(caller), weak) = (self.upgrade(), self.clone()) else { return };
        let serve = move || {
            while let Some(pause) = weak.upgrade().and_then(|caller| caller.serve_storage()) {
                pause.map_or_else(std::thread::park, |it| {
                    std::thread::park_timeout(it.max(PAUSES.1))
                });
            }
        };
        let start =
            || std::thread::Builder::new().name("chunkboard-storage".into()).spawn(serve).ok();
        caller
            .storage_thread
            .get_or_init(|| start().map(|it| it.thread().clone()))
            .iter()
            .for_each(Thread::unpark);
    }
}
