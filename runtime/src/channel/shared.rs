//! The one thing that every handle to a pool holds.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use chunkboard_board::{Board, Mapping};
use chunkboard_stepper::Pipeline;
use chunkboard_worker::Site;
use chunkboard_worker::sys::clock;
use crossbeam_utils::CachePadded;

use crate::channel::command::Command;
use crate::channel::event::Event;
use crate::channel::outbox::{Closed, Item, Outbox};
use crate::channel::recipient::{Epoch, EpochAccounts, Lender};
use crate::channel::sync::{caught, lock};
use crate::types::error::Error;
use crate::types::ids::{EpochId, Origin, WorldId};
use crate::types::probe;
use crate::types::tallies::Tallies;

/// The most reports of failed edits and saves that wait in the drain.
pub const MOST_REPORTS: usize = 4096;

/// Moves a pool that has no keeper's thread, from inside its callers' waits.
pub trait Driver: Send + Sync {
    /// The pool's time.
    fn now(&self) -> Duration {
        Duration::from_nanos(clock::now())
    }

    /// Works until `done`. Returns false if the deadline came first.
    fn drive(&self, done: &dyn Fn() -> bool, deadline: Option<Duration>) -> bool;

    /// Hears that there is something to edit or save, for which nobody may be waiting.
    fn storage_has_work(&self) {}
}

#[derive(Default)]
struct Inbox {
    commands: Vec<Command>,
    /// Why no more are accepted.
    closed: Option<Closed>,
}

pub struct Shared {
    pub lender: Arc<Lender>,
    pub tallies: Tallies,
    pub budget: usize,
    /// The pool's drain.
    pub outbox: Outbox,
    pub driver: OnceLock<Box<dyn Driver>>,
    /// One more than the worst tick lateness since the keeper last looked, in nanoseconds.
    pub lateness: AtomicU64,
    /// When the first viewer was placed.
    pub first_viewer: OnceLock<Duration>,
    inbox: CachePadded<Mutex<Inbox>>,
    /// Each kind of user code that has panicked, with the first report of it.
    panics: Mutex<Vec<(&'static str, String)>>,
    breakdown_told: AtomicBool,
    next_id: AtomicU64,
    next_epoch: AtomicU32,
}

impl Shared {
    pub fn new(site: Arc<Site>, budget: usize) -> Arc<Self> {
        let tasks = site.pipeline.stage_ids().map(|_| Default::default()).collect();
        Arc::new(Self {
            lender: Arc::new(Lender::new(site)),
            tallies: Tallies { tasks, ..Tallies::default() },
            budget,
            outbox: Outbox::default(),
            driver: OnceLock::new(),
            lateness: 0.into(),
            first_viewer: OnceLock::new(),
            inbox: Default::default(),
            panics: Mutex::default(),
            breakdown_told: false.into(),
            next_id: 1.into(),
            next_epoch: 0.into(),
        })
    }

    #[inline]
    pub fn site(&self) -> &Arc<Site> {
        &self.lender.site
    }

    #[inline]
    pub fn board(&self) -> &Board<Mapping> {
        &self.site().board
    }

    #[inline]
    pub fn pipeline(&self) -> &Pipeline {
        &self.site().pipeline
    }

    pub fn now(&self) -> Duration {
        self.driver.get().map_or_else(|| Duration::from_nanos(clock::now()), |it| it.now())
    }

    /// A number that is greater than all before it, and so also tells which of two things came first.
    pub fn new_id(&self) -> u64 {
        self.next_id.fetch_add(1, Relaxed) // The ids need only differ and rise.
    }

    pub fn new_epoch(&self, world: WorldId, origin: Origin) -> Arc<Epoch> {
        let accounts = EpochAccounts {
            unsaved_edits: self.tallies.unsaved_edits.part(),
            saving: self.tallies.saving.part(),
            undrained_failures: self.tallies.undrained_failures.part(),
        };
        let id = EpochId(self.next_epoch.fetch_add(1, Relaxed));
        Epoch::new(self.lender.clone(), world, id, origin, accounts)
    }

    /// Posts a command. Beside a game, only an `urgent` one costs a system call while the keeper is
    /// at work.
    pub fn send(&self, command: Command, urgent: bool) -> Result<(), Error> {
        let first = {
            let mut inbox = lock(&self.inbox);
            if let Some(closed) = &inbox.closed {
                return Err(closed.clone().into());
            }
            inbox.commands.push(command);
            inbox.commands.len() == 1
        };
        if urgent {
            self.board().ring();
        } else if first {
            self.board().ring_soon();
        }
        Ok(())
    }

    /// Swaps the posted commands for the empty `commands`, and says why if they are the last.
    pub fn receive(&self, commands: &mut Vec<Command>) -> Option<Closed> {
        let mut inbox = lock(&self.inbox);
        std::mem::swap(&mut inbox.commands, commands);
        inbox.closed.clone()
    }

    /// Refuses further commands. The keeper obeys those that it has, saves, and ends.
    pub fn stop(&self) {
        lock(&self.inbox).closed.get_or_insert(Closed::Stopped);
        self.board().ring();
    }

    /// Says that a part of the pool has died. The keeper ends at once, and tells every waiter.
    pub fn break_down(&self, part: &str, why: &str) {
        let reason = format!("{part} died: {why}");
        tracing::error!("{reason}");
        let closed = &mut lock(&self.inbox).closed;
        if !matches!(closed, Some(Closed::Broken(_))) {
            *closed = Some(Closed::Broken(reason.into()));
        }
        self.board().ring();
    }

    /// Relaxed, here and below: it guards no data.
    pub fn note_breakdown_told(&self) {
        self.breakdown_told.store(true, Relaxed);
    }

    /// Whether a drain has handed over the event of a breakdown.
    pub fn has_told_breakdown(&self) -> bool {
        self.breakdown_told.load(Relaxed)
    }

    /// Why the pool has stopped.
    pub fn closed(&self) -> Option<Closed> {
        lock(&self.inbox).closed.clone()
    }

    /// Puts an event ahead of all results.
    pub fn tell(&self, event: Event) {
        self.outbox.push(None, Item::Notice(event));
    }

    /// The same for a failed edit or save, of which there can be any number. While too many wait to
    /// be drained, further ones are only logged.
    pub fn report(&self, event: Event) {
        let reports = &self.tallies.undrained_reports;
        if reports.get() < MOST_REPORTS {
            self.outbox.push(None, Item::Report(Box::new(event), reports.charge(1)));
        }
    }

    /// Calls a user's code whose panic no request could be failed for. The first panic of each kind
    /// becomes an event.
    pub fn guard<T>(&self, kind: &'static str, call: impl FnOnce() -> T) -> Option<T> {
        let why = match caught(call) {
            Ok(result) => return Some(result),
            Err(why) => why,
        };
        probe::reached("user code panics");
        let mut panics = lock(&self.panics);
        if panics.iter().all(|(reported, _)| *reported != kind) {
            let message = format!("{kind} panicked: {why}");
            tracing::error!("{message}");
            panics.push((kind, message.clone()));
            self.tell(Event::Panicked { message });
            self.board().ring();
        }
        None
    }

    /// The first such panic.
    pub fn first_panic(&self) -> Option<String> {
        lock(&self.panics).first().map(|(_, message)| message.clone())
    }

    /// The time after `timeout`, if that can be told.
    pub fn deadline(&self, timeout: Option<Duration>) -> Option<Duration> {
        timeout.and_then(|timeout| self.now().checked_add(timeout))
    }

    /// Waits for news in `outbox`, doing the work meanwhile if nobody else will. Returns false if
    /// the deadline came first.
    pub fn wait(&self, outbox: &Outbox, deadline: Option<Duration>) -> bool {
        match self.driver.get() {
            Some(driver) => outbox.awaiting(|| driver.drive(&|| outbox.has_news(), deadline)),
            None => outbox.wait(deadline.map(|deadline| deadline.saturating_sub(self.now()))),
        }
    }
}
