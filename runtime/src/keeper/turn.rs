//! One turn of the keeper, and how long it waits for the next.

use std::sync::Arc;
use std::time::Duration;

use chunkboard_board::{Band, SlotId, Wait};
use chunkboard_worker::sys::clock;
use rustc_hash::FxHashSet;

use crate::channel::command::Command;
use crate::channel::event::Event;
use crate::channel::outbox::{Closed, Item, Outbox};
use crate::channel::shared::Shared;
use crate::channel::sync::as_pool;
use crate::keeper::admission::Admission;
use crate::keeper::all_views::AllViews;
use crate::keeper::delivery::{Delivery, FAILURES};
use crate::keeper::pace::Pace;
use crate::keeper::requests::Requests;
use crate::keeper::supervisor::{SWEEP_PERIOD, Supervisor};
use crate::keeper::trace::Trace;
use crate::policy::full_board::FullBoard;
use crate::policy::waiting::{Load, Waits};
use crate::table::batch::{Owner, Verdict};
use crate::types::error::{Error, Failure};
use crate::types::ids::{EpochId, Origin};

/// The epochs that have ended, by what is left to do for them. Each of those takes a look at all
/// requests or tasks, so it is done for many at once.
#[derive(Default)]
pub(super) struct Endings {
    /// Their callers' requests must be cancelled.
    pub closed: FxHashSet<EpochId>,
    /// Nothing more will be asked of them, so their tasks must be hidden.
    pub done: Vec<(EpochId, Origin)>,
    /// Their contexts and values must go, once none of their tasks is running.
    pub hidden: Vec<(EpochId, Origin)>,
}

/// Its other methods are in `commands`, `editing` and `filling`.
pub struct Keeper {
    pub shared: Arc<Shared>,
    pub admission: Admission,
    pub supervisor: Supervisor,
    pub(super) requests: Requests,
    pub(super) views: AllViews,
    pub(super) delivery: Delivery,
    pub(super) pace: Pace,
    pub(super) full_board: FullBoard,
    pub(super) endings: Endings,
    /// Who waits for the end of this turn.
    pub(super) pings: Vec<Arc<Outbox>>,
    waits: Waits,
    trace: Option<Trace>,
    commands: Vec<Command>,
    /// Chunks that callers have dropped. Between turns, these are gifts that have been taken.
    returned: Vec<SlotId>,
    /// The time of this turn, and the tasks that had finished before it.
    pub(super) now: Duration,
    finished: u64,
    /// When it last saw a task finish, or a chunk admitted.
    pub(super) moved_at: Duration,
    first_view_done: bool,
    pub(super) is_stopping: bool,
    /// The first edit that a closed world could not save.
    pub(super) unsaved: Option<Failure>,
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
            views: AllViews::default(),
            full_board: FullBoard::default(),
            endings: Endings::default(),
            pings: Vec::new(),
            commands: Vec::new(),
            returned: Vec::new(),
            now: Duration::ZERO,
            finished: 0,
            moved_at: Duration::ZERO,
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
        as_pool(|| self.turn(now)).unwrap_or_else(|why| {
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
        for mailbox in commands.filter_map(Command::mailbox).chain(&self.pings) {
            self.delivery.close(mailbox, why.clone());
        }
        self.requests.abandon(&self.delivery, &why);
        self.delivery.notify();
        for world in self.admission.stores.stir_all() {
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
        shared.guard("a value's destructor", || shared.site().drop_world_values());

        let trace = trace.map_or(Ok(()), |it| {
            it.finish(shared.site()).map_err(Error::system("write the trace"))
        });
        let broken = matches!(why, Closed::Broken(_)).then(|| why.into());
        let panicked = shared.first_panic().map(Error::Panicked);
        broken.or(unsaved.map(Error::Unsaved)).or(trace.err()).or(panicked).map_or(Ok(()), Err)
    }

    /// How long edits, saves and loads can do without a turn; `None` if there are none.
    pub fn storage_can_wait(&self) -> Option<Duration> {
        let Admission { table, stores, .. } = &self.admission;
        let is_busy = stores.threads.outstanding > 0 || self.storage_waits();
        let due = if is_busy { Some(self.now) } else { stores.next_due(table) };
        due.map(|due| due.saturating_sub(self.now))
    }

    /// Whether an edit or a save waits for tasks.
    pub fn storage_waits(&self) -> bool {
        self.requests.of_storage > 0
    }

    fn turn(&mut self, now: Duration) -> Option<(Wait, Duration)> {
        let elapsed = now - std::mem::replace(&mut self.now, now);
        self.admission.table.now = clock::stamp(now.as_nanos() as u64);
        // Before the commands, so that each `forget` which came before a gift was taken is among them.
        self.shared.lender.take_returned(&mut self.returned);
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
        self.cancel_closed();
        self.give_back(|_, _| true);
        if closed.is_some() && !std::mem::replace(&mut self.is_stopping, true) {
            self.stop();
        }
        let table = &mut self.admission.table;
        self.views.update(table, now);
        let replacement = self.supervisor.step(table, now);
        self.admission.stores.take_outcomes(table, now);
        let finished = table.finished - std::mem::replace(&mut self.finished, table.finished);
        self.moved_at = if finished > 0 { now } else { self.moved_at };
        table.tasks.judge_budget(table.finished);
        if table.tasks.space.has_overshot {
            // The peak is now, before anything is evicted.
            table.tasks.publish_gauges();
        }
        self.admission.window.adapt(elapsed, finished as usize);
        self.deliver();
        self.step_storage();
        self.retire();
        self.lend();
        if self.is_stopping && self.admission.stores.len() == 0 {
            self.shared.lender.take_returned(&mut self.returned);
            self.give_back(|_, _| true);
            self.admission.table.tasks.publish_gauges();
            return None;
        }

        let tasks = &self.admission.table.tasks;
        let background = tasks.unfinished.len() > tasks.unfinished_in(Band::Immediate);
        let role_change = self.pace.apply(&self.shared, now, background);
        self.pace.refill(&mut self.admission.allowance, now);
        let has_more = self.admit() || !self.returned.is_empty();
        self.admission.table.tasks.publish_gauges();
        if let Some(trace) = &mut self.trace {
            trace.collect(self.shared.site());
        }
        let Admission { table, stores, .. } = &mut self.admission;
        let due = [
            replacement,
            stores.threads.wake(now),
            stores.next_due(table),
            self.views.next_retry(),
            (!self.endings.hidden.is_empty()).then_some(now + SWEEP_PERIOD),
            has_more.then_some(now),
        ];
        let timers = due.into_iter().flatten().map(|due| due.saturating_sub(now));
        Some(self.wait(timers.chain(role_change).min(), asked))
    }

    fn wait(&mut self, timer: Option<Duration>, asked: bool) -> (Wait, Duration) {
        let tasks = &self.admission.table.tasks;
        let has_waiting = self.requests.has_waiting() || self.views.has_waiting();
        let unfinished = Band::ALL.map(|band| tasks.unfinished_in(band));
        let load = Load {
            unfinished,
            lasts: has_waiting.then(|| self.admission.window.lasts(tasks.unfinished.len())),
            is_paused: self.pace.paused,
            is_stalled: unfinished == tasks.behind.excused
                && tasks.unfinished.len() > 0
                && self.now >= self.moved_at + SWEEP_PERIOD,
        };
        self.waits.next(self.now, load, (timer, SWEEP_PERIOD), asked)
    }

    /// Shrinks the cache for what lies beside the board.
    fn lend(&mut self) {
        let tallies = &self.shared.tallies;
        if tallies.undrained_failures.get() > self.shared.budget / FAILURES {
            self.delivery.clear_litter();
        }
        let accounts = [&tallies.unsaved_edits, &tallies.saving, &tallies.undrained_failures];
        let bytes: usize = accounts.iter().map(|account| account.get()).sum();
        self.admission.table.tasks.lend(bytes + self.admission.stores.misses.bytes());
    }

    /// Takes back the pins of those returned chunks for which `is_due` holds.
    fn give_back(&mut self, is_due: impl Fn(&Admission, SlotId) -> bool) {
        let before = self.returned.len();
        self.returned.retain(|&slot| {
            let is_due = is_due(&self.admission, slot);
            if is_due {
                self.admission.table.tasks.give_back(slot);
            }
            !is_due
        });
        if self.returned.len() < before {
            self.delivery.chunks_out -= before - self.returned.len();
            self.full_board.loosen();
        }
    }

    /// Lets go of what nothing needs any more, and hands over the answers. Returns how many.
    pub(super) fn deliver(&mut self) -> usize {
        self.shared.lender.take_returned(&mut self.returned);
        self.give_back(|admission, slot| admission.table.tasks.taken_at(slot).is_none());
        let table = &mut self.admission.table;
        table.tidy();
        let answers = table.answers.len();
        if answers > 0 {
            self.shared.lender.expect(self.delivery.chunks_out + answers);
        }
        while let Some(answer) = table.answers.pop_front() {
            if let Verdict::Ready(slot) = answer.verdict
                && table.tasks.is_untaken_gift(slot)
                && let Owner::Request(id) = answer.owner
                && let Some(world) = self.requests.world_of(id)
            {
                self.views.change(world, |views| views.share(answer.place));
            }
            let unwanted = match answer.owner {
                Owner::Request(id) => self.requests.answer(table, &mut self.delivery, id, answer),
                Owner::View(world) if self.views.get(world).is_none() => Some(answer.verdict),
                Owner::View(world) => (self.views)
                    .change(world, |views| {
                        views.answer(table, &mut self.delivery, answer, self.now)
                    })
                    .flatten(),
            };
            if let Some(Verdict::Ready(slot)) = unwanted {
                table.tasks.unpin(slot);
            }
        }
        for epoch in self.requests.storage_answered.drain(..) {
            self.admission.stores.stir(epoch);
        }
        if self.views.has_been_complete && !std::mem::replace(&mut self.first_view_done, true) {
            self.shared.outbox.push(Some(Band::Soon), Item::FirstViewDone);
        }
        self.delivery.notify();
        answers
    }
}
