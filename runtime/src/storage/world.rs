//! One world's edits, from the call until a store has them.
//!
//! | step | what happens | where |
//! |---|---|---|
//! | accepted | the edit waits in its place's line | [`Edits`] |
//! | started | the old output is asked for, then the edit's code runs as a job | [`Asks`] |
//! | in force | the new output is supplied from memory; what depends on it is redone and dirty | [`Versions`] |
//! | saved | the saved stage is asked for, then stored by a job, one job at a time | [`Saves`] |

use std::sync::Arc;
use std::time::Duration;

use chunkboard_board::Band;
use chunkboard_stepper::exec::Change;
use chunkboard_stepper::{Area, ChunkPos, StageId};
use rustc_hash::FxHashSet;

use crate::channel::chunk::AnyChunk;
use crate::channel::command::{AcceptedEdit, Command};
use crate::channel::event::Event;
use crate::channel::outbox::{Closed, Outbox};
use crate::channel::recipient::Epoch;
use crate::channel::shared::Shared;
use crate::channel::store_cell::StoreCell;
use crate::policy::cone::Cones;
use crate::storage::asks::{Asks, Purpose};
use crate::storage::edits::{BURST, Edits, Haste};
use crate::storage::job::{Job, ToSave, Work};
use crate::storage::loads::Loads;
use crate::storage::saves::{Barrier, RETRY, Saves};
use crate::storage::threads::Threads;
use crate::storage::versions::{Edited, Versions};
use crate::types::error::{Cause, Error, Failure};
use crate::types::ids::{Place, TicketId};
use crate::types::probe;

/// How often dirty chunks are checked for having left every view. Storage's requests become
/// immediate when none has been answered for this long.
const ROUND: Duration = Duration::from_millis(200);
/// How long an awaited save goes without one of its chunks before all later edits wait for that.
const LONGEST_STARVING: Duration = Duration::from_secs(1);
/// Unsaved edits are all saved from the first fraction of the budget. From the second, only awaited
/// ones are started; from the third, callers wait. Each holds only for a world that has more than an
/// equal share of that fraction.
const SAVE_FROM: usize = 16;
const HOLD_FROM: usize = 8;
pub const WAIT_FROM: usize = 4;
/// The fraction for copies of the chunks that are being saved.
const COPIES: usize = 8;

/// What storage needs to know of the pool in one turn.
#[derive(Clone, Copy)]
pub struct Conditions {
    pub now: Duration,
    /// Whether background work is paused, capped or out of room.
    pub is_held_back: bool,
    /// The most chunks to ask for at a time, for edits and again for saves.
    pub most: usize,
    /// What a chunk of the world's saved stage is likely to take.
    pub saved_size: usize,
}

/// What the keeper must do about a world's edits.
#[derive(Default)]
pub struct Consequences {
    /// The places whose outputs are out of date.
    pub changed: FxHashSet<Place>,
    /// The requests that may be able to go on.
    pub unblocked: Vec<TicketId>,
    /// The requests with chunks that wait for an edit which could not be loaded.
    pub let_down: Vec<(TicketId, Area, Failure)>,
    pub commands: Vec<Command>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Open,
    /// The world is gone: save, for as long as it takes.
    Closing,
    /// The pool is going: save, with one try.
    Stopping,
    /// Its jobs must end, and then the one that drops the store.
    Finishing,
    LettingGo,
    Closed,
}

pub struct WorldStorage {
    shared: Arc<Shared>,
    pub epoch: Arc<Epoch>,
    pub store: Option<Arc<StoreCell>>,
    pub versions: Versions,
    pub edits: Edits,
    pub loads: Loads,
    /// Its jobs whose outcomes have not been taken.
    pub jobs: usize,
    /// When it must take its next step.
    pub due: Option<Duration>,
    /// Whether the world's edits from before a reset are [starving](Self::is_starving). Its own save
    /// comes after theirs.
    pub yields: bool,
    asks: Asks,
    saves: Saves,
    phase: Phase,
    /// Lines that are started and have no result yet, and the results not yet in force, with the
    /// time of the first.
    editing: usize,
    results: (Vec<(Place, Option<Edited>)>, Duration),
    /// Results that wait for a chunk to be made which is to be saved.
    deferred: Vec<(Place, Option<Edited>)>,
    /// Chunks asked for to be saved, those that have come, and whether a save runs.
    fetching: usize,
    fetched: Vec<ToSave>,
    is_writing: bool,
    /// The most chunks for one call. It falls after a failure, so that a chunk which the store refuses
    /// soon holds up no other.
    batch: usize,
    round_at: Option<Duration>,
    /// When an edit or a save last got anywhere, and until when a failed save rests.
    progressed_at: Duration,
    failing_until: Duration,
    /// When a failure that nobody waited for was last reported.
    reported_at: Option<Duration>,
    /// The first edit that no store will save.
    homeless: Option<Place>,
    /// Who waits for unsaved edits to shrink, and who for the store to be let go.
    awaiting_room: Vec<Arc<Outbox>>,
    awaiting_close: Vec<Arc<Outbox>>,
    /// Why edits were given up when the pool stopped.
    pub lost: Option<Failure>,
}

impl WorldStorage {
    pub fn new(
        shared: Arc<Shared>,
        cones: &Arc<Cones>,
        epoch: Arc<Epoch>,
        store: Option<Arc<StoreCell>>,
        loads: Loads,
    ) -> Self {
        let saved_stage = store.as_ref().and_then(|it| it.saved_stage);
        Self {
            versions: Versions::new(cones.clone(), store.is_some(), saved_stage),
            edits: Edits::new(cones.clone()),
            loads,
            jobs: 0,
            due: None,
            yields: false,
            asks: Asks::new(&epoch),
            saves: Saves::default(),
            phase: Phase::Open,
            editing: 0,
            results: Default::default(),
            deferred: Vec::new(),
            fetching: 0,
            fetched: Vec::new(),
            is_writing: false,
            batch: usize::MAX,
            round_at: None,
            progressed_at: Duration::ZERO,
            failing_until: Duration::ZERO,
            reported_at: None,
            homeless: None,
            awaiting_room: Vec::new(),
            awaiting_close: Vec::new(),
            lost: None,
            shared,
            epoch,
            store,
        }
    }

    pub fn is_closed(&self) -> bool {
        self.phase == Phase::Closed
    }

    pub fn is_active(&self) -> bool {
        matches!(self.phase, Phase::Open | Phase::Closing | Phase::Stopping)
    }

    fn is_all_saved(&self) -> bool {
        self.edits.has_done(u64::MAX) && self.saves.is_clean()
    }

    /// Whether its unsaved edits take more than its share of this fraction of the budget.
    fn unsaved_exceeds(&self, fraction: usize) -> bool {
        self.epoch.accounts.unsaved_edits.exceeds_share(self.shared.budget / fraction)
    }

    /// Whether waiting would see some of this world's edits saved.
    fn is_catching_up(&self, now: Duration) -> bool {
        let is_moving = (self.failing_until..self.progressed_at + RETRY).contains(&now);
        let has_work = !self.edits.has_tried(u64::MAX) || !self.saves.is_clean();
        is_moving && has_work && self.saved_stage().is_some()
    }

    pub fn saved_stage(&self) -> Option<StageId> {
        self.store.as_ref().and_then(|store| store.saved_stage)
    }

    fn failure(&self, (stage, pos): Place, why: impl Into<String>) -> Failure {
        Failure::new(self.shared.pipeline().stage_name(stage), pos, Cause::Error, why.into())
    }

    fn homeless_failure(&self) -> Option<Failure> {
        let why = match self.saved_stage() {
            Some(_) => "its world's store saves nothing that is made from this stage",
            None => "its world has no store that saves",
        };
        self.homeless.map(|place| self.failure(place, why))
    }

    fn report_edit(&self, place: Place, why: String) {
        let failure = self.failure(place, why);
        tracing::error!("an edit failed: {failure}");
        self.shared.report(Event::EditFailed { world: self.epoch.world, failure });
    }

    fn report_save(&self, failure: Failure) {
        tracing::error!("a save failed: {failure}");
        self.shared.report(Event::SaveFailed { world: self.epoch.world, failure });
    }

    /// Reports a failure that nobody waits to hear of, now and then.
    fn report_unawaited(&mut self, failure: Failure, now: Duration) {
        if !self.saves.has_barrier() && self.reported_at.is_none_or(|then| now >= then + RETRY) {
            self.reported_at = Some(now);
            self.report_save(failure);
        }
    }

    pub fn submit(&mut self, threads: &mut Threads, work: Work, is_urgent: bool) {
        self.jobs += 1;
        threads.submit(Job { epoch: self.epoch.id, work }, is_urgent);
    }

    pub fn accept(&mut self, edit: AcceptedEdit, is_viewed: bool, now: Duration) {
        if self.is_all_saved() {
            self.progressed_at = now;
        }
        match &edit.change {
            Change::Replace(output)
                if let Err(why) = output.check(self.shared.pipeline(), edit.place.0) =>
            {
                self.report_edit(edit.place, why.to_string());
            }
            _ => self.edits.push(edit, if is_viewed { Haste::Noticed } else { Haste::None }, now),
        }
    }

    pub fn save(&mut self, mailbox: Option<Arc<Outbox>>) {
        self.saves.add_barrier(mailbox, self.edits.latest);
    }

    pub fn await_room(&mut self, mailbox: Arc<Outbox>) {
        self.awaiting_room.push(mailbox);
    }

    /// Saves, then lets go of the store. With `for_good`, a failure is not tried again.
    pub fn close(&mut self, mailbox: Option<Arc<Outbox>>, for_good: bool) {
        self.awaiting_close.extend(mailbox);
        if matches!(self.phase, Phase::Open | Phase::Closing) {
            self.phase = if for_good { Phase::Stopping } else { Phase::Closing };
            self.save(None);
        }
    }

    /// Takes in the chunks that it has asked for.
    fn take_answers(
        &mut self,
        threads: &mut Threads,
        now: Duration,
        consequences: &mut Consequences,
    ) {
        while let Some((place, purpose, result)) = self.asks.next_answer(now) {
            self.fetching -= usize::from(matches!(purpose, Purpose::Save(_)));
            match (purpose, result) {
                (Purpose::Edit(mut edits), Err(failure))
                    if failure.is_load()
                        && edits.iter().any(|edit| matches!(edit.change, Change::Replace(_))) =>
                {
                    probe::reached("an edit that waits for its store is replaced");
                    edits.iter_mut().for_each(|edit| edit.affects = None);
                    let why = format!("a later edit has replaced its chunk, while {failure}");
                    self.run_edits(threads, place, edits, Err(why));
                }
                (Purpose::Edit(edits), Err(failure))
                    if failure.is_load() && !probe::planted("failed-load-drops-edit") =>
                {
                    self.editing -= 1;
                    for (request, area) in self.edits.put_back(place, edits, failure.clone(), now) {
                        consequences.let_down.push((request, area, failure.clone()));
                    }
                    self.report_unawaited(failure, now);
                }
                (Purpose::Edit(edits), old) => {
                    self.run_edits(threads, place, edits, old.map_err(|it| it.to_string()))
                }
                (Purpose::Save(_expected), Ok(chunk)) => self.fetched.push(ToSave {
                    place,
                    output: chunk.to_owned_payload(),
                    version: self.saves.version,
                    _charge: self.epoch.accounts.saving.charge(chunk.size()),
                    _pin: probe::planted("save-keeps-board").then_some(chunk),
                }),
                (Purpose::Save(_expected), Err(failure)) => {
                    self.conclude(&[(place.1, self.saves.version)], Err(failure), now)
                }
            }
        }
    }

    fn run_edits(
        &mut self,
        threads: &mut Threads,
        place: Place,
        edits: Vec<AcceptedEdit>,
        old: Result<AnyChunk, String>,
    ) {
        let work = Work::Edit(place, edits, old, self.epoch.accounts.unsaved_edits.clone());
        self.submit(threads, work, self.edits.haste(place) == Haste::Awaited);
    }

    pub fn edited(
        &mut self,
        place: Place,
        edited: Option<Edited>,
        failures: Vec<String>,
        now: Duration,
    ) {
        failures.into_iter().for_each(|why| self.report_edit(place, why));
        if self.results.0.is_empty() {
            self.results.1 = now;
        }
        self.results.0.push((place, edited));
        self.editing -= 1;
    }

    pub fn saved(
        &mut self,
        chunks: &[(ChunkPos, u64)],
        result: Result<FxHashSet<Place>, String>,
        now: Duration,
    ) {
        self.is_writing = false;
        self.batch =
            if result.is_ok() { self.batch.saturating_mul(2) } else { chunks.len().div_ceil(4) };
        let first = (self.saved_stage().expect("it has saved"), chunks[0].0);
        self.conclude(chunks, result.map_err(|why| self.failure(first, why)), now);
    }

    /// Everybody who waits for a save or a close.
    fn take_awaiting_saves(&mut self) -> Vec<Arc<Outbox>> {
        let barriers = std::iter::from_fn(|| self.saves.pop_barrier());
        barriers
            .flat_map(|barrier| barrier.mailboxes)
            .chain(self.awaiting_close.drain(..))
            .collect()
    }

    pub fn has_let_go(&mut self) {
        self.phase = Phase::Closed;
        let result = self.lost.clone().or_else(|| self.homeless_failure()).map_or(Ok(()), Err);
        self.take_awaiting_saves().iter().for_each(|mailbox| mailbox.conclude(result.clone()));
        self.awaiting_room.drain(..).for_each(|mailbox| mailbox.conclude(Ok(())));
    }

    fn conclude(
        &mut self,
        chunks: &[(ChunkPos, u64)],
        result: Result<FxHashSet<Place>, Failure>,
        now: Duration,
    ) {
        for &(pos, version) in chunks {
            if let (true, Ok(given_back)) =
                (self.saves.conclude(pos, version, result.as_ref().err(), now), &result)
            {
                self.versions.saved(pos, given_back, &self.shared.tallies.kept_edits);
            }
        }
        match result {
            Ok(_) => self.progressed_at = now,
            Err(_) => self.failing_until = now + RETRY,
        }
        if let Err(failure) = result {
            self.report_unawaited(failure, now);
        }
    }

    /// Does what is due, and notes when more will be. The keeper must act on the consequences before
    /// it admits anything.
    pub fn step(
        &mut self,
        threads: &mut Threads,
        conditions: Conditions,
        is_viewed: impl Fn(ChunkPos) -> bool,
    ) -> Consequences {
        let mut consequences = Consequences::default();
        if self.is_active() {
            self.edit_and_save(threads, conditions, is_viewed, &mut consequences);
        }
        if self.phase == Phase::Finishing && self.jobs == 0 {
            self.phase = Phase::LettingGo;
            match self.store.clone() {
                Some(store) => self.submit(threads, Work::LetGo(store), false),
                None => self.has_let_go(),
            }
        }
        let due = [
            self.edits.due(),
            self.round_at,
            (!self.results.0.is_empty()).then_some(self.results.1 + BURST.1),
            self.saves.has_barrier_to_begin().then_some(conditions.now),
        ];
        self.due = due.into_iter().flatten().min().filter(|_| self.is_active());
        Consequences { commands: std::mem::take(&mut self.asks.commands), ..consequences }
    }

    fn edit_and_save(
        &mut self,
        threads: &mut Threads,
        conditions: Conditions,
        is_viewed: impl Fn(ChunkPos) -> bool,
        consequences: &mut Consequences,
    ) {
        let now = conditions.now;
        self.take_answers(threads, now, consequences);
        let is_starved = self.asks.waiting_since.is_some_and(|since| now >= since + ROUND);
        let band = if conditions.is_held_back || is_starved { Band::Immediate } else { Band::Soon };

        self.saves.begin_barrier(&mut self.edits);
        self.edits.ripen(now);
        self.start_edits(threads, conditions, band);
        self.results.0.append(&mut self.deferred);
        if self.results_are_due(now) {
            self.enter(consequences, now);
            self.start_edits(threads, conditions, band);
        }
        if std::mem::take(&mut self.edits.is_hastened) {
            threads.hasten(self.epoch.id, |work| {
                matches!(*work, Work::Edit(place, ..) if self.edits.haste(place) == Haste::Awaited)
            });
        }

        if self.unsaved_exceeds(SAVE_FROM) {
            self.saves.queue_fresh(now);
        }
        if self.round_at.take_if(|at| *at <= now).is_some() {
            self.saves.queue_where(now, |pos| self.phase != Phase::Open || !is_viewed(pos));
        }
        self.round_at = self.round_at.or(Some(now + ROUND)).filter(|_| !self.is_all_saved());
        if let Some(barrier) = self.saves.pass_barrier(&self.edits) {
            self.answer(barrier);
        }
        self.start_saves(threads, conditions, band);
        self.asks.raise(|asked| match asked.purpose {
            _ if band == Band::Immediate => true,
            Purpose::Edit(_) => self.edits.haste(asked.place) != Haste::None,
            Purpose::Save(_) => asked.is_starved_by_edits(),
        });

        if !self.is_catching_up(now) || !self.unsaved_exceeds(WAIT_FROM) {
            self.awaiting_room.drain(..).for_each(|mailbox| mailbox.conclude(Ok(())));
        }
        let has_nothing_to_save =
            self.saved_stage().is_none() || self.is_all_saved() || self.lost.is_some();
        if self.phase != Phase::Open && has_nothing_to_save {
            self.finish();
        }
    }

    fn start_edits(&mut self, threads: &mut Threads, conditions: Conditions, band: Band) {
        // Edits wait for memory only if some are on their way out of it.
        let is_over = self.unsaved_exceeds(HOLD_FROM) && self.is_catching_up(conditions.now);
        let only_awaited = is_over && !(self.saves.is_clean() && self.results.0.is_empty());
        loop {
            let least = if only_awaited || self.editing >= conditions.most {
                Haste::Awaited
            } else {
                Haste::None
            };
            let Some((place, edits)) = self.edits.start(least) else { return };
            self.editing += 1;
            if matches!(edits[0].change, Change::Rewrite(_)) {
                self.asks.ask(&self.shared, place, Purpose::Edit(edits), (band, conditions.now));
            } else {
                self.run_edits(threads, place, edits, Err(String::new()));
            }
        }
    }

    /// Results wait for the rest of their burst, so that what depends on several is redone once.
    fn results_are_due(&self, now: Duration) -> bool {
        let (results, first_at) = &self.results;
        let is_awaited = || results.iter().any(|it| self.edits.haste(it.0) == Haste::Awaited);
        !results.is_empty() && (self.editing == 0 || now >= *first_at + BURST.1 || is_awaited())
    }

    /// Whether a save has waited long for a chunk, and not for the store. Edits anywhere may keep the
    /// workers busy, or the board full, with chunks that they outdate each time.
    pub fn is_starving(&self, now: Duration) -> bool {
        self.is_active()
            && self.saves.last_edit().is_some()
            && self.loads.calls == 0
            && self.asks.open().any(|it| now >= it.since + LONGEST_STARVING)
    }

    /// The places whose edits would keep a save from ever ending. They wait until its chunks have been
    /// made once, but not for the store.
    fn starving_a_save(&self, now: Duration) -> FxHashSet<Place> {
        if probe::planted("edits-starve-save") {
            return FxHashSet::default();
        }
        if self.yields || self.is_starving(now) {
            let (places, last) = (self.results.0.iter().map(|it| it.0), self.saves.last_edit());
            return places.filter(|&place| self.edits.first_at(place) > last).collect();
        }
        let is_awaited = self.saves.is_awaited();
        let starved = self.asks.open().filter(|asked| is_awaited && asked.is_starved_by_edits());
        starved.flat_map(|asked| self.edits.beneath(asked.place)).collect()
    }

    fn enter(&mut self, consequences: &mut Consequences, now: Duration) {
        let starving = self.starving_a_save(now);
        let mut outputs = Vec::new();
        for (place, edited) in std::mem::take(&mut self.results.0) {
            if starving.contains(&place) {
                probe::reached("an edit waits for a chunk that is to be saved");
                self.deferred.push((place, edited));
                continue;
            }
            consequences.unblocked.extend(self.edits.finish(place));
            if edited.is_some() && !self.versions.is_saved(place.0) {
                self.homeless.get_or_insert(place);
            }
            outputs.extend(edited.map(|edited| (place, edited)));
        }
        let changed = self.versions.enter(outputs, &self.shared.tallies.kept_edits);
        let (saved, limit) = (self.saved_stage(), self.shared.pipeline().limit());
        let dirty =
            changed.iter().filter(|(stage, pos)| Some(*stage) == saved && limit.contains(*pos));
        self.saves.mark(dirty.map(|place| place.1));
        self.asks.overtake(&changed);
        consequences.changed = changed;
    }

    fn start_saves(&mut self, threads: &mut Threads, conditions: Conditions, band: Band) {
        let (Some(stage), Some(store)) = (self.saved_stage(), self.store.clone()) else { return };
        let is_complete = self.fetching == 0 || band == Band::Immediate;
        if !self.is_writing && !self.fetched.is_empty() && is_complete {
            let chunks = Vec::from_iter(self.fetched.drain(..self.batch.min(self.fetched.len())));
            let edited =
                chunks.iter().flat_map(|it| self.versions.edited_in_record(it.place.1)).collect();
            self.submit(threads, Work::Save(store, chunks, edited), false);
            self.is_writing = true;
        }
        while self.fetching + self.fetched.len() < conditions.most
            && self.has_room_for_copies()
            && let Some(pos) = self.saves.next()
        {
            self.fetching += 1;
            let purpose = Purpose::Save(self.epoch.accounts.saving.charge(conditions.saved_size));
            self.asks.ask(&self.shared, (stage, pos), purpose, (band, conditions.now));
        }
    }

    /// Beside stalled stores that never give their share back, it may copy as much as its edits take.
    fn has_room_for_copies(&self) -> bool {
        let accounts = &self.epoch.accounts;
        !accounts.saving.exceeds_share(self.shared.budget / COPIES)
            || accounts.saving.get() < accounts.unsaved_edits.get()
    }

    /// Tells whoever asked how a save went.
    fn answer(&mut self, Barrier { mailboxes, is_unawaited, failure, .. }: Barrier) {
        let result = failure.clone().or_else(|| self.homeless_failure()).map_or(Ok(()), Err);
        mailboxes.iter().for_each(|mailbox| mailbox.conclude(result.clone()));
        match (failure, self.phase) {
            _ if !is_unawaited => {}
            (_, Phase::Open) => result.err().into_iter().for_each(|it| self.report_save(it)),
            (None, _) => {}
            // An earlier barrier's failure says nothing of the try that the stop has started.
            (Some(failure), Phase::Stopping) if !self.saves.has_barrier() => {
                self.lost = Some(failure)
            }
            (Some(failure), _) => {
                probe::reached("a closed world cannot be saved");
                self.awaiting_close
                    .drain(..)
                    .for_each(|mailbox| mailbox.conclude(Err(failure.clone())));
                self.report_save(failure);
            }
        }
    }

    /// Fails whoever waits, since callers hold the room that its chunks need. The edits stay.
    pub fn report_no_room(&mut self) {
        let first = self.asks.open().next().filter(|_| self.is_active());
        let Some(place) = first.map(|asked| asked.place) else { return };
        let failure = self.failure(place, Error::BudgetHeld.to_string());
        while let Some(mut barrier) = self.saves.pop_barrier() {
            probe::reached("a save finds no room");
            barrier.failure = Some(failure.clone());
            self.answer(barrier);
        }
    }

    fn finish(&mut self) {
        if self.saved_stage().is_none() {
            self.homeless = self.homeless.or_else(|| self.edits.any_place());
        }
        self.asks.end();
        self.phase = Phase::Finishing;
    }

    /// The failure for [`Pool::shutdown`](crate::Pool::shutdown) to return, once it has closed.
    pub fn unsaved(&self) -> Option<Failure> {
        self.lost
            .clone()
            .or_else(|| self.homeless_failure().filter(|_| self.saved_stage().is_some()))
    }

    /// Tells whoever waits that the keeper has ended.
    pub fn abandon(&mut self, why: &Closed) {
        let waiting = self.take_awaiting_saves().into_iter().chain(self.awaiting_room.drain(..));
        waiting.for_each(|mailbox| mailbox.close(why.clone()));
    }
}
