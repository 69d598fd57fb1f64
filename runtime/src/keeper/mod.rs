//! The keeper: the one thread that admits, reprioritises, evicts, delivers and supervises.
//!
//! It is never in the path between two tasks. It works in turns, well ahead of the workers, and
//! all of its state is private to it.

mod admission;
mod bitset;
mod edits;
mod index;
mod loader;
mod order;
mod orders;
mod pace;
mod post;
mod rest;
mod scan;
mod space;
mod start;
mod supervise;
mod tasks;
mod views;
mod window;

use std::sync::Arc;
use std::time::Duration;

use chunkboard_board::{Band, Rest, SlotId, WorkerId};
use chunkboard_worker::Crew;
use chunkboard_worker::sys::clock;
use rustc_hash::FxHashMap;

use self::admission::Gate;
use self::loader::Loader;
use self::orders::Orders;
use self::pace::Pace;
use self::post::Post;
use self::tasks::{Owner, Tasks};
use self::views::Views;
use crate::hub::{Command, Hub, Request};
use crate::outbox::{Closed, Item};
use crate::trace::Trace;
use crate::{Error, WorldId};

pub(crate) struct Keeper {
    pub hub: Arc<Hub>,
    pub post: Post,
    pub crew: Crew,
    tasks: Tasks,
    orders: Orders,
    loader: Loader,
    worlds: FxHashMap<WorldId, Views>,
    gate: Gate,
    pace: Pace,
    trace: Option<Trace>,
    rescue_after: Option<Duration>,
    /// How far each worker's journal has been read.
    journals: Vec<u64>,
    /// The tasks that workers had finished, and that the keeper had seen to, at the last turn.
    counted: (u64, u64),
    commands: Vec<Command>,
    /// From when it may coast; `None` beside a game.
    calm_from: Option<Duration>,
    slots: Vec<SlotId>,
    /// The time of this turn, of the last timed sweep, and of the last turn that saw a task finish.
    now: Duration,
    swept_at: Duration,
    progressed_at: Duration,
    first_view_done: bool,
}

/// Stops the hub, and answers the requests that the keeper will never see.
pub(crate) fn refuse_unseen(hub: &Hub) {
    for command in hub.stop() {
        if let Command::Request(Request { mailbox: Some(mailbox), .. }) = command {
            mailbox.close(Closed::Stopped);
        }
    }
}

impl Keeper {
    /// Takes turns until the pool stops.
    pub fn run(mut self) -> Result<(), Error> {
        while let Some(rest) = self.turn() {
            self.hub.site.board.rest(rest, self.delay());
        }
        self.finish()
    }

    pub fn finish(mut self) -> Result<(), Error> {
        let (site, trace) = (self.hub.site.clone(), self.trace.take());
        drop(self);
        trace.map_or(Ok(()), |trace| trace.finish(&site).map_err(Error::system("write the trace")))
    }

    /// Does everything that is due, and says how to rest; `None` once the pool stops.
    pub fn turn(&mut self) -> Option<Rest> {
        let nanos = clock::now();
        let elapsed = Duration::from_nanos(nanos) - self.now;
        (self.now, self.tasks.now) = (self.now + elapsed, clock::stamp(nanos));
        if self.tasks.flying() == 0 {
            (self.swept_at, self.progressed_at) = (self.now, self.now);
            self.gate.window.catch_up();
        }

        let mut commands = std::mem::take(&mut self.commands);
        if !self.hub.receive(&mut commands) {
            return None;
        }
        let asked = !commands.is_empty();
        commands.drain(..).for_each(|command| self.obey(command));
        self.commands = commands;
        self.worlds.values_mut().for_each(|views| views.update(&mut self.tasks, &mut self.post));

        self.take_loads();
        let missed = self.collect(elapsed);
        let replacement = self.supervise(missed);
        let background = self.tasks.flying() > self.tasks.flying_in(Band::Immediate);
        let role_change = self.pace.apply(&self.hub, self.now, background);
        self.pace.refill(&mut self.gate.allowance, self.now);

        self.gate.is_awaited = self.tasks.flying() == 0;
        self.admit(&[Band::Immediate]);
        self.deliver();
        self.admit(&[Band::Soon, Band::Idle]);
        self.load();
        // Cached chunks are answered as they are admitted, and more may be waiting behind them.
        let cached = self.tasks.answers() > 0;
        self.deliver();
        self.tasks.publish_gauges();
        if let Some(trace) = &mut self.trace {
            trace.collect(&self.hub.site);
        }

        let replacement = replacement.map(|due| due.saturating_sub(self.now));
        let timers = [replacement, role_change, cached.then_some(Duration::ZERO)];
        Some(self.rest(timers.into_iter().flatten().min(), asked))
    }

    fn obey(&mut self, command: Command) {
        let (tasks, post) = (&mut self.tasks, &mut self.post);
        match command {
            Command::Request(request) if request.source.is_live() => {
                self.orders.add(tasks, request)
            }
            Command::Request(request) => {
                request.mailbox.iter().for_each(|it| it.close(Closed::WorldGone))
            }
            Command::SetBand(ticket, band) => self.orders.set_band(tasks, ticket, band),
            Command::Cancel(ticket) => {
                self.orders.cancel(tasks, ticket, Closed::Stopped);
                post.has_litter = true;
            }
            Command::Open(source) => match self.worlds.get_mut(&source.epoch.world) {
                Some(views) => {
                    let realm = views.source.epoch.realm;
                    views.reset(tasks, post, source);
                    self.end_epoch(realm);
                }
                None => drop(self.worlds.insert(source.epoch.world, Views::new(source))),
            },
            Command::Close(world) => {
                if let Some(mut views) = self.worlds.remove(&world) {
                    views.reset(tasks, post, views.source.clone());
                    self.end_epoch(views.source.epoch.realm);
                }
            }
            Command::Look(world, viewer, outlook) => {
                self.worlds.entry(world).and_modify(|views| views.look(viewer, outlook));
            }
            Command::Desk(realm, word) => self.heed(realm, word),
            Command::Pause(paused) => self.pace.paused = paused,
            Command::LimitRate(rate) => self.gate.allowance = self.pace.limit_rate(rate, self.now),
        }
    }

    fn end_epoch(&mut self, realm: u32) {
        // Its clerk goes on, with an epoch of its own, until all is saved.
        let ended = |request: &Request| request.source.epoch.has_ended();
        self.orders.cancel_all(&mut self.tasks, Closed::WorldGone, ended);
        self.tasks.forget_realm(realm);
        self.post.has_litter = true;
    }

    /// Takes in dropped chunks and finished tasks. Returns whether a journal overflowed.
    fn collect(&mut self, elapsed: Duration) -> bool {
        self.hub.take_released(&mut self.slots);
        if !self.slots.is_empty() {
            self.post.chunks_out -= self.slots.len();
            self.gate.note_progress();
        }
        self.tasks.unpin_all(&self.slots, false);
        self.slots.clear();

        let (board, mut finished, mut missed) = (&self.hub.site.board, 0, false);
        for (worker, tail) in self.journals.iter_mut().enumerate() {
            let worker = WorkerId::new(worker);
            missed |= !board.read_journal(worker, tail, &mut self.slots);
            finished += board.finished(worker);
        }
        self.slots.drain(..).for_each(|slot| self.tasks.examine(slot));
        let before = std::mem::replace(&mut self.counted, (finished, self.tasks.settled));
        let (finished, seen) = (self.counted.0 - before.0, self.counted.1 - before.1);
        self.gate.window.adapt(elapsed, finished as usize, seen as usize);
        if finished + seen > 0 {
            self.progressed_at = self.now;
        }
        missed
    }

    fn deliver(&mut self) {
        self.tasks.examine_unannounced();
        if self.tasks.answers() > 0 {
            self.hub.expect_releases(self.post.chunks_out + self.tasks.answers());
        }
        while let Some(answer) = self.tasks.next_answer() {
            match answer.owner {
                Owner::Order(id, place) => {
                    self.orders.answer(&mut self.tasks, &mut self.post, (id, place), answer)
                }
                Owner::View(world) => {
                    let views =
                        self.worlds.get_mut(&world).expect("a closed world withdraws its wants");
                    views.answer(&mut self.post, answer);
                }
            }
        }
        if !self.first_view_done && self.worlds.values().any(Views::is_complete) {
            self.first_view_done = true;
            self.post.outbox.push(Some(Band::Soon), Item::FirstViewDone);
        }
        self.post.notify();
    }
}

impl Drop for Keeper {
    /// Also after a panic, so that no caller waits for ever.
    fn drop(&mut self) {
        refuse_unseen(&self.hub);
        self.orders.close_mailboxes();
        self.post.outbox.close(Closed::Stopped);
    }
}
