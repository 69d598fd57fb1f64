//! What callers' threads share with the keeper. The locks here are private to this process, and
//! each is held for a push or a swap.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use chunkboard_board::{Band, SlotId};
use chunkboard_stepper::{Area, StageId};
use chunkboard_worker::Site;
use crossbeam_utils::CachePadded;

use crate::desk::{Clerks, Word};
use crate::local::Local;
use crate::outbox::Outbox;
use crate::stats::{Tallies, Tally};
use crate::viewer::Outlook;
use crate::{Error, TicketId, WorldId};

/// No lock in this crate guards anything that a panic could leave half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One seed's life in a world. A reset starts a new one.
#[derive(Debug)]
pub(crate) struct Epoch {
    pub world: WorldId,
    /// Tells its tasks from those of every other epoch on the board.
    pub realm: u32,
    pub seed: i64,
    ended: AtomicBool,
    /// The calls to `World::edit` that the keeper has carried out.
    pub edits_applied: Tally,
    /// What its viewers see.
    pub viewed: Mutex<Vec<Area>>,
}

impl Epoch {
    pub fn new(world: WorldId, realm: u32, seed: i64) -> Arc<Self> {
        let (ended, edits_applied, viewed) = Default::default();
        Arc::new(Self { world, realm, seed, ended, edits_applied, viewed })
    }

    pub fn end(&self) {
        self.ended.store(true, Release); // Pairs with `has_ended`.
    }

    #[inline]
    pub fn has_ended(&self) -> bool {
        self.ended.load(Acquire)
    }
}

/// Whom a result is for: one request, or all the views of one epoch.
pub(crate) struct Source {
    pub hub: Arc<Hub>,
    pub epoch: Arc<Epoch>,
    pub ticket: Option<TicketId>,
    /// Results that the caller has yet to take.
    remaining: AtomicU64,
    cancelled: AtomicBool,
    /// The request's band, for asking again.
    pub band: Mutex<Band>,
}

impl Source {
    pub fn new(
        hub: Arc<Hub>,
        epoch: Arc<Epoch>,
        ticket: Option<TicketId>,
        count: u64,
    ) -> Arc<Self> {
        Arc::new(Self {
            hub,
            epoch,
            ticket,
            remaining: count.into(),
            cancelled: false.into(),
            band: Band::Soon.into(),
        })
    }

    /// Whether its results may still be delivered.
    #[inline]
    pub fn is_live(&self) -> bool {
        !self.cancelled.load(Acquire) && !self.epoch.has_ended() // Pairs with `cancel`.
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Release);
    }

    #[inline]
    pub fn remaining(&self) -> u64 {
        self.remaining.load(Acquire) // Pairs with `count_taken`.
    }

    #[inline]
    pub fn count_taken(&self) {
        if self.ticket.is_some() {
            self.remaining.fetch_sub(1, AcqRel);
        }
    }
}

pub(crate) struct Request {
    pub id: TicketId,
    pub source: Arc<Source>,
    pub stage: StageId,
    pub area: Area,
    pub band: Band,
    /// Where results go, if not to the pool's drain.
    pub mailbox: Option<Arc<Outbox>>,
    /// It waits until its epoch has had this many edits.
    pub after_edits: u64,
}

pub(crate) enum Command {
    Request(Request),
    SetBand(TicketId, Band),
    Cancel(TicketId),
    /// Opens a world, or resets it, with the source for its views.
    Open(Arc<Source>),
    Close(WorldId),
    /// Places, changes or removes a viewer.
    Look(WorldId, u64, Option<Outlook>),
    /// From a realm's desk.
    Desk(u32, Word),
    Pause(bool),
    LimitRate(Option<f64>),
}

pub(crate) struct Hub {
    pub site: Arc<Site>,
    pub tallies: Tallies,
    pub budget: usize,
    pub clerks: Clerks,
    /// Set if the callers run the tasks.
    pub local: OnceLock<Weak<Local>>,
    /// By slot, whether an edit has made its output out of date.
    superseded: OnceLock<Box<[AtomicBool]>>,
    /// `None` once the pool stops.
    inbox: CachePadded<Mutex<Option<Vec<Command>>>>,
    /// The slots of dropped chunks.
    released: CachePadded<Mutex<Vec<SlotId>>>,
    /// One more than the worst tick lateness since the keeper last looked, in nanoseconds.
    pub lateness: AtomicU64,
    next_id: AtomicU64,
    next_realm: AtomicU32,
}

impl Hub {
    pub fn new(site: Arc<Site>, budget: usize) -> Arc<Self> {
        let tasks = site.pipeline.stage_ids().map(|_| Default::default()).collect();
        Arc::new(Self {
            site,
            budget,
            clerks: Clerks::default(),
            local: OnceLock::new(),
            superseded: OnceLock::new(),
            tallies: Tallies { tasks, ..Tallies::default() },
            inbox: Mutex::new(Some(Vec::new())).into(),
            released: Default::default(),
            lateness: 0.into(),
            next_id: 1.into(),
            next_realm: 0.into(),
        })
    }

    pub fn new_id(&self) -> u64 {
        self.next_id.fetch_add(1, Relaxed) // The ids need only differ and rise.
    }

    pub fn new_epoch(&self, world: WorldId, seed: i64) -> Arc<Epoch> {
        Epoch::new(world, self.next_realm.fetch_add(1, Relaxed), seed)
    }

    /// Relaxed will do: the keeper sets it before it queues anything newer, under the lock that a
    /// taker then holds.
    pub fn set_superseded(&self, slot: SlotId, superseded: bool) {
        let marks = self
            .superseded
            .get_or_init(|| (0..self.site.plan.slots).map(|_| false.into()).collect());
        marks[slot.index()].store(superseded, Relaxed);
    }

    #[inline]
    pub fn is_superseded(&self, slot: SlotId) -> bool {
        self.superseded.get().is_some_and(|marks| marks[slot.index()].load(Relaxed))
    }

    /// Posts a command. Beside a game, only an `urgent` one costs a system call while the keeper is
    /// at work.
    pub fn send(&self, command: Command, urgent: bool) -> Result<(), Error> {
        let first = {
            let mut inbox = lock(&self.inbox);
            let commands = inbox.as_mut().ok_or(Error::Stopped)?;
            commands.push(command);
            commands.len() == 1
        };
        if urgent {
            self.site.board.ring();
        } else if first {
            self.site.board.note();
        }
        Ok(())
    }

    /// Swaps the posted commands for the empty `commands`. Returns false once the pool stops.
    pub fn receive(&self, commands: &mut Vec<Command>) -> bool {
        lock(&self.inbox).as_mut().map(|posted| std::mem::swap(posted, commands)).is_some()
    }

    /// Refuses further commands, and returns those that the keeper never saw.
    pub fn stop(&self) -> Vec<Command> {
        let unseen = lock(&self.inbox).take();
        self.site.board.ring();
        unseen.unwrap_or_default()
    }

    #[inline]
    pub fn release(&self, slot: SlotId) {
        let first = {
            let mut released = lock(&self.released);
            released.push(slot);
            released.len() == 1
        };
        if first {
            self.site.board.mention();
        }
    }

    pub fn take_released(&self, slots: &mut Vec<SlotId>) {
        slots.append(&mut lock(&self.released));
    }

    /// Makes room for `chunks` releases, so that dropping a chunk never allocates.
    pub fn expect_releases(&self, chunks: usize) {
        let mut released = lock(&self.released);
        let more = chunks.saturating_sub(released.len());
        released.reserve(more);
    }
}
