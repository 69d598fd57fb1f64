//! One turn of the keeper, and how long it waits for the next.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use chunkboard_board::{Band, SlotId, Wait};
use chunkboard_worker::sys::clock;

use crate::channel::command::Command;
use crate::channel::event::Event;
use crate::channel::outbox::{Closed, Item, Outbox};
use crate::channel::recipient::Epoch;
use crate::channel::shared::Shared;
use crate::channel::sync::caught;
use crate::keeper::admission::{Admission, Refusal};
use crate::keeper::delivery::Delivery;
use crate::keeper::pace::Pace;
use crate::keeper::queue::Class;
use crate::keeper::requests::{Open, Requests};
use crate::keeper::supervisor::{SWEEP_PERIOD, Supervisor};
use crate::keeper::trace::Trace;
use crate::keeper::views::Views;
use crate::policy::sizing::{Room, max_charge};
use crate::policy::waiting::{Load, Waits};
use crate::storage::world::{Conditions, Consequences};
use crate::table::batch::{Owner, Verdict};
use crate::types::error::{Error, Failure};
use crate::types::ids::{EpochId, TicketId, WorldId};
use crate::types::probe;

/// How long a full board waits before it tells blocked callers that they may be waiting for
/// themselves.
const DEADLOCK: Duration = Duration::from_secs(5);
/// The most chunks that one world's storage holds for edits, and again for saves.
const STORAGE_BATCH: usize = 64;

/// A board that is full, with nothing on it that will make room by itself.
#[derive(Clone, Copy)]
struct Stuck {
    since: Duration,
    /// When those who block were last let past the queue.
    tried_at: Option<Duration>,
}

/// The oldest blocked request that did not fit on a stuck board, with the results that callers had
/// been sent and the room that was pinned.
#[derive(Clone, Copy)]
struct Refused {
    since: Duration,
    what: (TicketId, u64),
    pinned: Room,
}

pub struct Keeper {
    pub shared: Arc<Shared>,
    pub admission: Admission,
    pub supervisor: Supervisor,
    requests: Requests,
    worlds: BTreeMap<WorldId, Views>,
    delivery: Delivery,
    pace: Pace,
    waits: Waits,
    trace: Option<Trace>,
    commands: Vec<Command>,
    returned: Vec<SlotId>,
    /// The time of this turn, and the tasks that had finished before it.
    now: Duration,
    finished: u64,
    /// Whether the last turn found the board full.
    is_full: bool,
    stuck: Option<Stuck>,
    refused: Option<Refused>,
    /// Whether background work has made way for the immediate work that does not fit. Doing so again
    /// is no use until callers give something back.
    has_displaced: bool,
    first_view_done: bool,
    is_stopping: bool,
    /// The first edit that a closed world could not save.
    unsaved: Option<Failure>,
}

impl Keeper {
    pub fn new(
        admission: Admission,
        supervisor: Supervisor,
        (pace, waits): (Pace, Waits),
        trace: Option<Trace>,
    ) -> Self {
        let shared = admission.table.tasks.shared.clone();
        Self {
            delivery: Delivery::new(shared.clone()),
            requests: Requests::default(),
            worlds: BTreeMap::new(),
            commands: Vec::new(),
            returned: Vec::new(),
            now: Duration::ZERO,
            finished: 0,
            is_full: false,
            stuck: None,
            refused: None,
            has_displaced: false,
            first_view_done: false,
            is_stopping: false,
            unsaved: None,
            shared,
            admission,
            supervisor,
            pace,
            waits,
            trace,
        }
    }

    /// Takes turns until the pool stops.
    pub fn run(mut self) -> Result<(), Error> {
        while let Some((wait, nap)) = self.step(self.shared.now()) {
            self.shared.board().wait_for_news(wait, nap);
        }
        self.finish()
    }

    /// Does everything that is due. Says how to wait, and for how long news may wait that has come
    /// meanwhile; `None` once it should [finish](Self::finish).
    pub fn step(&mut self, now: Duration) -> Option<(Wait, Duration)> {
        caught(|| self.turn(now)).unwrap_or_else(|why| {
            self.shared.break_down("the keeper", &why);
            None
        })
    }

    /// Tells every waiter why it has ended, stops the workers, and says what went wrong in its life.
    pub fn finish(mut self) -> Result<(), Error> {
        let (shared, why) = (self.shared.clone(), self.shared.closed().unwrap_or(Closed::Stopped));
        let mut unseen = Vec::new();
        shared.receive(&mut unseen);
        let commands = unseen.iter().chain(&self.commands);
        commands.filter_map(Command::mailbox).for_each(|it| self.delivery.close(it, why.clone()));
        self.requests.abandon(&self.delivery, &why);
        self.delivery.notify();
        for world in self.admission.stores.worlds.values_mut() {
            shared.guard("a waker", || world.abandon(&why));
        }
        if let Closed::Broken(reason) = &why {
            shared
                .outbox
                .push(Some(Band::Idle), Item::Notice(Event::Broken { reason: reason.to_string() }));
        }
        shared.outbox.close(why.clone());
        let (trace, unsaved) = (self.trace.take(), self.unsaved.take());
        shared.guard("a destructor", || drop((self, unseen)));

        let trace = trace.map_or(Ok(()), |it| {
            it.finish(shared.site()).map_err(Error::system("write the trace"))
        });
        let broken = matches!(why, Closed::Broken(_)).then(|| why.into());
        let panicked = shared.first_panic().map(Error::Panicked);
        broken.or(unsaved.map(Error::Unsaved)).or(trace.err()).or(panicked).map_or(Ok(()), Err)
    }

    /// Recounts what it keeps count of. With `trusts_board`, also checks the board against that.
    #[cfg(feature = "simulator")]
    pub fn audit(&mut self, trusts_board: bool) -> Result<(), String> {
        crate::table::audit::audit(
            &mut self.admission.table,
            self.delivery.chunks_out,
            trusts_board,
        )
    }

    /// Whether an edit or a save is under way.
    pub fn storage_has_work(&self) -> bool {
        self.admission.stores.worlds.values().any(|world| !world.is_idle())
    }

    /// Whether one of those waits for tasks.
    pub fn storage_waits(&self) -> bool {
        self.admission.stores.worlds.values().any(|world| world.asks.waiting_since.is_some())
    }

    fn turn(&mut self, now: Duration) -> Option<(Wait, Duration)> {
        let elapsed = now - std::mem::replace(&mut self.now, now);
        self.admission.table.now = clock::stamp(now.as_nanos() as u64);
        let closed = self.shared.receive(&mut self.commands);
        if let Some(Closed::Broken(_)) = closed {
            return None;
        }
        let asked = !self.commands.is_empty();
        // One at a time, so that the waiters of the rest can be told if this panics.
        self.commands.reverse();
        while let Some(command) = self.commands.pop() {
            self.obey(command, false);
        }
        if closed.is_some() && !std::mem::replace(&mut self.is_stopping, true) {
            self.stop();
        }
        let table = &mut self.admission.table;
        self.worlds.values_mut().for_each(|views| views.update(table));
        let replacement = self.supervisor.step(table, now);
        self.admission.stores.take_outcomes(table, now);
        let finished = table.finished - std::mem::replace(&mut self.finished, table.finished);
        table.tasks.judge_budget(table.finished);
        self.admission.window.adapt(elapsed, finished as usize);
        self.deliver();
        let storage = self.step_storage();
        if self.is_stopping && self.admission.stores.worlds.is_empty() {
            self.take_returned();
            self.admission.table.tasks.publish_gauges();
            return None;
        }

        let tasks = &self.admission.table.tasks;
        let background = tasks.unfinished.len() > tasks.unfinished_in(Band::Immediate);
        let role_change = self.pace.apply(&self.shared, now, background);
        self.pace.refill(&mut self.admission.allowance, now);
        let has_more = self.admit();
        self.admission.stores.hasten_jobs(&self.admission.table);
        self.admission.table.tasks.publish_gauges();
        if let Some(trace) = &mut self.trace {
            trace.collect(self.shared.site());
        }
        let due = [replacement, storage, has_more.then_some(now)].into_iter().flatten();
        Some(self.wait(due.map(|due| due.saturating_sub(now)).chain(role_change).min(), asked))
    }

    fn wait(&mut self, timer: Option<Duration>, asked: bool) -> (Wait, Duration) {
        let tasks = &self.admission.table.tasks;
        let has_waiting = self.requests.has_waiting()
            || self.worlds.values().any(|it| it.next_urgency().is_some());
        let load = Load {
            unfinished: Band::ALL.map(|band| tasks.unfinished_in(band)),
            lasts: has_waiting.then(|| self.admission.window.lasts(tasks.unfinished.len())),
            is_paused: self.pace.paused,
        };
        self.waits.next(self.now, load, (timer, SWEEP_PERIOD), asked)
    }

    fn obey(&mut self, command: Command, is_storage: bool) {
        let Admission { table, stores, .. } = &mut self.admission;
        match command {
            Command::Request(request) if request.recipient.is_live() => {
                let world = stores.worlds.get(&request.recipient.epoch.id).filter(|_| !is_storage);
                self.requests.add(request, is_storage, world.map_or(0, |it| it.edits.latest));
            }
            Command::Request(request) => {
                request.mailbox.iter().for_each(|it| self.delivery.close(it, Closed::WorldGone))
            }
            Command::SetBand(ticket) => self.requests.set_band(table, ticket),
            Command::Cancel(ticket) => {
                self.requests.cancel(table, &mut self.delivery, ticket, Closed::Stopped)
            }
            Command::Open(epoch, store) => {
                if store.is_some() {
                    stores.open(table, &epoch, store);
                }
                let Some(views) = self.worlds.get_mut(&epoch.world) else {
                    return drop(
                        self.worlds.insert(epoch.world, Views::new(self.shared.clone(), epoch)),
                    );
                };
                let old = views.recipient.epoch.clone();
                views.reset(table, Some(epoch));
                self.end_epoch(&old);
            }
            Command::Close(world, mailbox) => self.close(world, mailbox),
            Command::Look(world, viewer, outlook) => {
                self.worlds.entry(world).and_modify(|views| views.look(viewer, outlook));
            }
            Command::Edit(epoch, edits) => {
                // A view that came with them decides whether they are in one.
                let views =
                    self.worlds.get_mut(&epoch.world).expect("a closed world takes no edits");
                views.update(table);
                let world = stores.open(table, &epoch, None);
                for edit in edits {
                    let is_viewed = views.sees(edit.place.1);
                    world.accept(edit, is_viewed, self.now);
                }
            }
            Command::Forget(epoch, area) => {
                for stage in self.shared.pipeline().stage_ids() {
                    let area = self.shared.pipeline().graph().project(stage, area);
                    table.supersede_area(epoch, stage, area);
                    stores
                        .worlds
                        .entry(epoch)
                        .and_modify(|it| it.versions.forget_absent(stage, area));
                }
            }
            Command::Save(epoch, mailbox) => match stores.worlds.get_mut(&epoch) {
                Some(world) => world.save(mailbox),
                None => mailbox.iter().for_each(|it| it.conclude(Ok(()))),
            },
            Command::AwaitRoom(epoch, mailbox) => match stores.worlds.get_mut(&epoch) {
                Some(world) => world.await_room(mailbox),
                None => mailbox.conclude(Ok(())),
            },
            Command::Pause(paused) => self.pace.paused = paused,
            Command::LimitRate(rate) => {
                self.admission.allowance = self.pace.limit_rate(rate, self.now)
            }
        }
    }

    fn cancel_where(&mut self, why: &Closed, matches: impl Fn(&Open) -> bool) {
        for id in self.requests.find(matches) {
            self.requests.cancel(&mut self.admission.table, &mut self.delivery, id, why.clone());
        }
        self.delivery.has_litter = true;
    }

    fn close(&mut self, world: WorldId, mailbox: Option<Arc<Outbox>>) {
        if let Some(mut views) = self.worlds.remove(&world) {
            views.reset(&mut self.admission.table, None);
            self.end_epoch(&views.recipient.epoch);
            self.shared.guard("a ranking's destructor", || drop(views));
        }
        // Only its first epoch can have a store, and that may still be saving after a reset.
        let closing = self.admission.stores.worlds.values_mut().find(|it| it.epoch.world == world);
        match (closing, mailbox) {
            (Some(storage), Some(mailbox)) => storage.close(Some(mailbox), false),
            (_, mailbox) => mailbox.iter().for_each(|it| it.conclude(Ok(()))),
        }
    }

    /// Ends an epoch's requests. Its tasks stay for as long as its edits need them.
    fn end_epoch(&mut self, epoch: &Epoch) {
        self.cancel_where(&Closed::WorldGone, |it| {
            it.class != Class::Storage && it.request.recipient.epoch.id == epoch.id
        });
        match self.admission.stores.worlds.get_mut(&epoch.id) {
            Some(storage) => storage.close(None, false),
            None => self.admission.table.tasks.hide_epoch(epoch.id),
        }
    }

    /// Gives up everything but the edits, which then have the board to themselves.
    fn stop(&mut self) {
        self.cancel_where(&Closed::Stopped, |it| it.class != Class::Storage);
        for mut views in std::mem::take(&mut self.worlds).into_values() {
            views.reset(&mut self.admission.table, None);
            self.shared.guard("a ranking's destructor", || drop(views));
        }
        self.admission.stores.worlds.values_mut().for_each(|world| world.close(None, true));
        self.pace.paused = false;
        self.admission.allowance = self.pace.limit_rate(None, self.now);
        self.stuck = None;
    }

    /// Has each world's edits and saves move on. Returns when they next can without news.
    fn step_storage(&mut self) -> Option<Duration> {
        let mut due = None;
        if !self.admission.stores.worlds.is_empty() {
            let tasks = &self.admission.table.tasks;
            let largest = tasks.graph().stages().iter().map(max_charge).max().unwrap_or(0);
            let most =
                tasks.sizing.eighth(Room { slots: 2, bytes: 2 * largest }).min(STORAGE_BATCH);
            let conditions = Conditions {
                now: self.now,
                is_held_back: self.is_full || self.pace.holds_back(),
                most,
            };
            for epoch in self.admission.stores.worlds.keys().copied().collect::<Vec<_>>() {
                due = due.into_iter().chain(self.step_world(epoch, conditions)).min();
            }
        }
        self.admission.table.tasks.lend(self.shared.tallies.unsaved_edits.get());
        due
    }

    fn step_world(&mut self, epoch: EpochId, conditions: Conditions) -> Option<Duration> {
        let Admission { table, stores, .. } = &mut self.admission;
        let world = stores.worlds.get_mut(&epoch)?;
        let views =
            self.worlds.get_mut(&world.epoch.world).filter(|it| it.recipient.epoch.id == epoch);
        let is_viewed = |pos| views.as_ref().is_some_and(|views| views.sees(pos));
        let (Consequences { changed, unblocked }, due) =
            world.step(&mut stores.threads, conditions, is_viewed);
        let (commands, is_closed) = (std::mem::take(&mut world.asks.commands), world.is_closed());
        changed.iter().for_each(|&place| table.supersede_place(epoch, place));
        if let Some(views) = views {
            changed.iter().for_each(|&place| views.restart(table, place));
        }
        if !changed.is_empty() {
            self.deliver();
            let is_outdated = |item: &Item| {
                let is_spared = matches!(item, Item::Failed(..)) && probe::planted("stale-failure");
                item.result().is_some_and(|(to, place)| {
                    to.ticket.is_some() && to.epoch.id == epoch && changed.contains(&place)
                }) && !is_spared
            };
            for (item, mailbox) in self.delivery.recall(is_outdated) {
                let is_storage =
                    mailbox.as_ref().is_some_and(|it| self.admission.stores.has_mailbox(it));
                match (item.result(), mailbox) {
                    (Some((to, place)), mailbox) if is_storage || !self.is_stopping => {
                        self.requests.ask_again(to, place, mailbox, is_storage);
                    }
                    (_, mailbox) => {
                        mailbox.iter().for_each(|it| self.delivery.close(it, Closed::Stopped))
                    }
                }
            }
        }
        unblocked.into_iter().for_each(|id| self.requests.resume(id));
        commands.into_iter().for_each(|command| self.obey(command, true));
        if is_closed {
            self.cancel_where(&Closed::WorldGone, |it| it.request.recipient.epoch.id == epoch);
            self.admission.table.tasks.hide_epoch(epoch);
            let world = self.admission.stores.worlds.remove(&epoch)?;
            self.unsaved =
                self.unsaved.take().or_else(|| world.unsaved().filter(|_| self.is_stopping));
            self.shared.guard("a value's destructor", || drop(world));
        }
        due
    }

    fn take_returned(&mut self) {
        self.shared.lender.take_returned(&mut self.returned);
        if !self.returned.is_empty() {
            self.delivery.chunks_out -= self.returned.len();
            (self.stuck, self.has_displaced) = (None, false);
        }
        self.returned.drain(..).for_each(|slot| self.admission.table.tasks.give_back(slot));
    }

    /// Lets go of what nothing needs any more, and hands over the answers. Returns how many.
    fn deliver(&mut self) -> usize {
        self.take_returned();
        let table = &mut self.admission.table;
        table.tidy();
        let answers = table.answers.len();
        if answers > 0 {
            self.shared.lender.expect(self.delivery.chunks_out + answers);
        }
        while let Some(answer) = table.answers.pop_front() {
            let unwanted = match answer.owner {
                Owner::Request(id) => self.requests.answer(table, &mut self.delivery, id, answer),
                Owner::View(world) => match self.worlds.get_mut(&world) {
                    Some(views) => views.answer(table, &mut self.delivery, answer),
                    None => Some(answer.verdict),
                },
            };
            if let Some(Verdict::Ready(slot)) = unwanted {
                table.tasks.unpin(slot);
            }
        }
        if !self.first_view_done && self.worlds.values().any(Views::is_complete) {
            self.first_view_done = true;
            self.shared.outbox.push(Some(Band::Soon), Item::FirstViewDone);
        }
        self.delivery.notify();
        answers
    }

    /// Admits what it can, most urgent first. Returns whether another turn has work at once.
    fn admit(&mut self) -> bool {
        let (before, mut answers) = (self.admission.admitted, 0);
        for band in Band::ALL {
            self.is_full = self.admit_band(band) == Err(Refusal::Full) && !self.make_room(band);
            self.has_displaced &= self.is_full || band != Band::Immediate;
            if self.is_full || band != Band::Soon {
                answers += self.launch();
            }
            // Less urgent work would take the room that this is waiting for.
            if self.is_full {
                break;
            }
        }
        let Admission { table, stores, admitted, .. } = &self.admission;
        let is_moving = *admitted > before
            || stores.threads.outstanding > 0
            || !table.orphans.is_empty()
            || table.tasks.unfinished_in(Band::Immediate) > 0
            || table.tasks.unfinished.len() > 0 && !self.pace.paused;
        if !self.is_full || is_moving {
            self.stuck = None;
        } else if self.get_unstuck() {
            answers += 1 + self.launch();
        }
        // Cached chunks are answered as they are admitted, and more may be waiting behind them.
        answers > 0 || self.admission.stores.worlds.values().any(|it| it.has_news())
    }

    /// Sets workers and stores to what was admitted, and delivers what needs neither.
    fn launch(&mut self) -> usize {
        self.admission.announce();
        self.admission.stores.load(&mut self.admission.table);
        self.deliver()
    }

    fn admit_band(&mut self, band: Band) -> Result<(), Refusal> {
        // Somebody is blocked on an immediate request, so those go before views; soon ones after.
        let first = match band {
            Band::Immediate => self.requests.admit_band(&mut self.admission, band),
            _ => Ok(()),
        };
        while let Some((_, views)) = (self.worlds.values_mut())
            .filter_map(|views| Some((views.next_urgency()?, views)))
            .filter(|(urgency, _)| urgency.lane.band() == band && first != Err(Refusal::Full))
            .min_by_key(|(urgency, _)| *urgency)
        {
            views.admit_next(&mut self.admission)?;
        }
        if band == Band::Immediate {
            first
        } else {
            self.requests.admit_band(&mut self.admission, band)
        }
    }

    /// Makes room on a full board, where waiting would not. Returns whether that was enough.
    fn make_room(&mut self, band: Band) -> bool {
        let tasks = &mut self.admission.table.tasks;
        let before = (tasks.pinned, tasks.space.lent);
        if tasks.unfinished.len() == 0 {
            // Edits that are in view may stay unsaved for long, and must not keep all work out.
            tasks.lend(0);
        }
        self.delivery.clear_litter();
        if self.is_stopping && !probe::planted("stop-keeps-undrained") {
            probe::reached("a stop gives up undrained results");
            self.delivery.give_up(|mailbox| self.admission.stores.has_mailbox(mailbox));
        }
        if band == Band::Immediate
            && self.admission.table.tasks.unfinished_in(band) == 0
            && !std::mem::replace(&mut self.has_displaced, true)
        {
            // The reserve is taken, by work that was lowered or by a budget of barely one cone.
            self.admission.table.displace_background();
        }
        self.deliver();
        let tasks = &self.admission.table.tasks;
        (tasks.pinned, tasks.space.lent) != before && self.admit_band(band) != Err(Refusal::Full)
    }

    /// Lets those who block past a request that does not fit, and in the end tells them that they
    /// do not fit either. Returns whether it did anything.
    fn get_unstuck(&mut self) -> bool {
        let (now, before) = (self.now, self.admission.admitted);
        let stuck = self.stuck.get_or_insert(Stuck { since: now, tried_at: None });
        if stuck.tried_at.is_some_and(|then| now < then + SWEEP_PERIOD) {
            return false;
        }
        stuck.tried_at = Some(now);
        let (is_hopeless, is_held_back) =
            (now >= stuck.since + DEADLOCK, self.pace.stops_background());
        let blocks = |open: &Open| {
            let is_awaited = open.request.mailbox.as_ref().is_some_and(|it| it.is_awaited());
            (is_awaited || open.class == Class::Storage)
                && (open.band == Band::Immediate || !is_held_back)
        };
        let mut first_refused = None;
        for id in self.requests.find(blocks) {
            let is_full = self.requests.admit(&mut self.admission, id) == Err(Refusal::Full);
            if first_refused.is_none() && is_full && self.admission.admitted == before {
                first_refused = Some(self.has_waited_in_vain(id));
            }
        }
        let has_passed = self.admission.admitted > before;
        if has_passed {
            probe::reached("a blocked request passes one that does not fit");
            self.stuck = None;
        }
        if is_hopeless && !has_passed || first_refused == Some(true) {
            probe::reached("the budget is held");
            let is_refused = |it: &Open| it.class != Class::Storage && !it.is_all_admitted();
            self.cancel_where(&Closed::BudgetHeld, |it| blocks(it) && is_refused(it));
            self.admission.stores.worlds.values_mut().for_each(|world| world.report_no_room());
        }
        has_passed
    }

    /// Whether a request has been refused for long, while no caller got a result. Work may be
    /// admitted meanwhile, and for ever: failed saves are tried again, and loads find nothing.
    fn has_waited_in_vain(&mut self, id: TicketId) -> bool {
        let new = Refused {
            since: self.now,
            what: (id, self.delivery.to_callers),
            pinned: self.admission.table.tasks.pinned,
        };
        let old = self.refused.filter(|old| old.what == new.what && old.pinned.within(new.pinned));
        let since = self.refused.insert(old.unwrap_or(new)).since;
        self.refused.take_if(|_| self.now >= since + DEADLOCK).is_some()
    }
}
