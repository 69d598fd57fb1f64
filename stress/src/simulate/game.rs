//! What a game holds of a simulated pool, and the checks of all that it is given.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use chunkboard::{
    AnyChunk, Area, Band, Cause, ChunkPos, DrainBudget, Error, Event, Failure, Pool, Ticket,
    Viewer, ViewerId, World, WorldId,
};

use crate::simulate::reader::Reader;
use crate::simulate::reference::Place;
use crate::simulate::shape::{Handle, Kind, Shape};
use crate::simulate::store::{Health, INJECTED, SharedLedger};
use crate::tiny::mix;

pub enum Source {
    Ticket(Ticket),
    /// With whether it is being read.
    Stream(Reader, bool),
}

pub struct Asked {
    pub source: Source,
    pub world: WorldId,
    pub stage: usize,
    pub missing: BTreeSet<ChunkPos>,
    /// The failures that a stream has given, which do not say for which chunk.
    pub failures: Vec<Failure>,
    pub ledger: SharedLedger,
    pub after_edits: usize,
    /// Whether its epoch has ended.
    pub is_gone: bool,
    /// Whether it has been background work on a paused pool all its life.
    pub was_always_paused: bool,
}

pub struct Player {
    pub viewer: Viewer,
    pub world: WorldId,
    pub views: Vec<(usize, u32)>,
    pub reports: bool,
}

#[derive(Default)]
pub struct Viewed {
    /// Whether a `Ready` has come, and no `Left` since.
    is_shown: bool,
    /// The viewers that have entered it, and not exited.
    entered: BTreeSet<ViewerId>,
    /// The last result in this epoch: an output or a failure.
    last: Option<Result<u64, Failure>>,
}

pub struct WorldState {
    /// `None` once it has been dropped or closed.
    pub world: Option<World>,
    pub is_closed: bool,
    /// The part of each of its seeds that its context holds.
    pub context: i64,
    /// One for each epoch.
    pub ledgers: Vec<SharedLedger>,
    pub viewed: BTreeMap<Place, Viewed>,
    pub failed_edits: usize,
}

impl WorldState {
    pub fn ledger(&self) -> &SharedLedger {
        &self.ledgers[self.ledgers.len() - 1]
    }

    /// How its store is, which only its first epoch can have.
    pub fn health(&self) -> Health {
        self.ledger().lock().health
    }

    /// Unloads a chunk that has left, as the guide says.
    fn unload(&self, place: Place) {
        if let Some(world) = &self.world {
            self.ledger().lock().gifts.unload(place);
            if place.1.x % 2 == 0 { world.unload(place.1) } else { world.forget(place.1) }
        }
    }

    /// Forgets the results of the epoch that has ended.
    pub fn forget_results(&mut self) {
        self.viewed.values_mut().for_each(|viewed| viewed.last = None);
    }
}

pub struct Game {
    pub shape: Arc<Shape>,
    pub handles: Vec<Handle>,
    pub worlds: BTreeMap<WorldId, WorldState>,
    pub asked: Vec<Asked>,
    pub players: Vec<Player>,
    /// Chunks that it keeps, each with what it read as when it came.
    pub held: Vec<(AnyChunk, u64)>,
    /// Whether it has held chunks or left results untaken, and so may have filled the budget.
    pub may_have_hoarded: bool,
    pub has_killed: bool,
    pub may_panic: bool,
    /// Whether a save has failed for another reason than a store's trouble.
    pub has_failed_save: bool,
    /// How the pool has ended, if it has.
    pub ended: Option<std::mem::Discriminant<Error>>,
    /// A hash of every result, in order.
    pub digest: u64,
    pub results: u64,
}

impl Game {
    pub fn new(shape: Arc<Shape>, handles: Vec<Handle>) -> Self {
        let (worlds, asked, players, held) = Default::default();
        let (may_have_hoarded, has_killed, may_panic, ended, digest, results) = Default::default();
        Self {
            shape,
            handles,
            worlds,
            asked,
            players,
            held,
            may_have_hoarded,
            has_killed,
            may_panic,
            has_failed_save: false,
            ended,
            digest,
            results,
        }
    }

    pub fn ask(
        &mut self,
        world: WorldId,
        (stage, area, band): (usize, Area, Band),
        source: Source,
        is_paused: bool,
    ) {
        let ledger = self.worlds[&world].ledger().clone();
        let after_edits = ledger.lock().reference.edits.len();
        let (missing, failures, was_always_paused) = (
            area.positions().map(|it| self.shape.project(stage, it)).collect(),
            Vec::new(),
            is_paused && band != Band::Immediate,
        );
        self.asked.push(Asked {
            source,
            world,
            stage,
            missing,
            failures,
            ledger,
            after_edits,
            is_gone: false,
            was_always_paused,
        });
    }

    /// Whether a failure comes of a fault that the program has made.
    pub fn is_excused(&self, failure: &Failure) -> bool {
        failure.message().contains(INJECTED) || self.is_by_kill(failure)
    }

    fn is_by_kill(&self, failure: &Failure) -> bool {
        let consumes = failure.stage().parse().is_ok_and(|it: usize| {
            matches!(self.shape.stages[it].kind, Kind::Consume | Kind::Gift)
        });
        let by_death = matches!(failure.cause(), Cause::Crash | Cause::Killed) && consumes;
        self.has_killed && (by_death || failure.message().contains("its worker"))
    }

    fn check(
        &mut self,
        ledger: &SharedLedger,
        place: Place,
        result: &Result<u64, Failure>,
        after_edits: usize,
    ) -> anyhow::Result<()> {
        (self.digest, self.results) =
            (mix(self.digest, *result.as_ref().unwrap_or(&0)), self.results + 1);
        if result.as_ref().is_err_and(|failure| self.is_excused(failure)) {
            return Ok(());
        }
        let checked = ledger.lock().check_result(place, result.as_ref().ok().copied(), after_edits);
        checked.map_err(|why| anyhow!("{why}; it came as {result:x?}"))
    }

    fn read(&mut self, chunk: AnyChunk, keeps: bool) -> anyhow::Result<u64> {
        let handle = self.handles[chunk.stage().index()];
        if let Handle::Gift(_) | Handle::DecodedGift(_) = handle {
            let (place, ledger) =
                ((chunk.stage().index(), chunk.pos()), self.worlds[&chunk.world()].ledger());
            return ledger
                .lock()
                .unwrap_gift(place, handle.read(&chunk))
                .map_err(|why| anyhow!(why));
        }
        let word = handle.read(&chunk).context("a chunk cannot be read")?;
        if keeps {
            self.held.push((chunk, word));
        } else if let Handle::Word(stage) = handle
            && self.shape.stages[stage.id().index()].is_unshared
        {
            let value = chunk.typed(stage).ok().and_then(|it| it.into_value().ok());
            ensure!(value == Some(word), "a value that was handed over cannot be taken");
        }
        Ok(word)
    }

    pub fn drop_chunks(&mut self) -> anyhow::Result<()> {
        for (chunk, word) in self.held.drain(..) {
            ensure!(
                self.handles[chunk.stage().index()].read(&chunk) == Some(word),
                "{chunk:?} changed while it was held"
            );
        }
        Ok(())
    }

    fn take_answer(
        &mut self,
        nth: usize,
        pos: ChunkPos,
        result: &Result<u64, Failure>,
    ) -> anyhow::Result<()> {
        let asked = &mut self.asked[nth];
        ensure!(!asked.is_gone, "{pos} came from an epoch that has ended");
        ensure!(asked.missing.remove(&pos), "{pos} was not asked for, or came twice");
        let (ledger, place, after_edits) =
            (asked.ledger.clone(), (asked.stage, pos), asked.after_edits);
        self.check(&ledger, place, result, after_edits)
    }

    pub fn drain(&mut self, pool: &Pool, most: usize, keeps: bool) -> anyhow::Result<usize> {
        let mut events = Vec::new();
        pool.drain(DrainBudget::new(Duration::MAX, most), |event| events.push(event));
        let count = events.len();
        events.into_iter().try_for_each(|event| self.handle(event, keeps))?;
        self.asked.retain(|it| !matches!(&it.source, Source::Ticket(ticket) if it.missing.is_empty() && ticket.remaining() == 0));
        Ok(count)
    }

    fn handle(&mut self, event: Event, keeps: bool) -> anyhow::Result<()> {
        let (world, place, ticket, result) = match event {
            Event::Ready(it) => {
                (it.world(), (it.stage().index(), it.pos()), it.ticket(), Ok(self.read(it, keeps)?))
            }
            Event::Failed { world, stage, pos, ticket, failure, .. } => {
                (world, (stage.index(), pos), ticket, Err(failure))
            }
            Event::Left { world, stage, pos, .. } => {
                let viewed = self
                    .worlds
                    .get_mut(&world)
                    .and_then(|it| it.viewed.remove(&(stage.index(), pos)));
                ensure!(
                    viewed.is_some_and(|it| it.is_shown && it.entered.is_empty()),
                    "{pos} of stage {} left, and had not come or been exited",
                    stage.index()
                );
                if self.shape.stages[stage.index()].kind == Kind::Gift {
                    self.worlds[&world].unload((stage.index(), pos));
                }
                return Ok(());
            }
            Event::Entered { world, viewer, stage, pos, .. }
            | Event::Exited { world, viewer, stage, pos, .. } => {
                let viewed = self
                    .worlds
                    .get_mut(&world)
                    .and_then(|it| it.viewed.get_mut(&(stage.index(), pos)));
                let is_sound = viewed.filter(|it| it.is_shown).is_some_and(|it| match event {
                    Event::Entered { .. } => it.entered.insert(viewer),
                    _ => it.entered.remove(&viewer),
                });
                ensure!(is_sound, "{event:?} came out of turn");
                return Ok(());
            }
            Event::EditFailed { world, failure, .. } => {
                ensure!(
                    self.is_by_kill(&failure)
                        || ["by design", "has replaced its chunk"]
                            .iter()
                            .any(|it| failure.message().contains(it)),
                    "an edit was dropped: {failure}"
                );
                self.worlds.get_mut(&world).context("no such world")?.failed_edits += 1;
                return Ok(());
            }
            Event::SaveFailed { world, failure, .. } => {
                self.has_failed_save |= !failure.message().contains(INJECTED);
                return self.check_unsaved(Some(world), &failure);
            }
            Event::Panicked { .. } if self.may_panic => return Ok(()),
            Event::Overdue { .. } => return Ok(()),
            other => bail!("{other:?} came for no reason"),
        };
        if let Some(id) = ticket {
            let nth = self
                .asked
                .iter()
                .position(|it| matches!(&it.source, Source::Ticket(ticket) if ticket.id() == id));
            return self.take_answer(
                nth.context("a result came for a ticket that is gone")?,
                place.1,
                &result,
            );
        }
        let state = self
            .worlds
            .get_mut(&world)
            .filter(|it| !it.is_closed)
            .context("a view's chunk came from a closed world")?;
        let (ledger, viewed) = (state.ledger().clone(), state.viewed.entry(place).or_default());
        (viewed.is_shown, viewed.last) = (viewed.is_shown || result.is_ok(), Some(result.clone()));
        self.check(&ledger, place, &result, 0)
    }

    /// Checks that a save had a reason to fail.
    pub fn check_unsaved(&self, world: Option<WorldId>, failure: &Failure) -> anyhow::Result<()> {
        let worlds = self.worlds.iter().filter(|it| world.is_none_or(|world| world == *it.0));
        let is_homeless =
            worlds.flat_map(|it| &it.1.ledgers).any(|it| it.lock().has_homeless_edit());
        let message = failure.message();
        let has_reason = self.is_excused(failure)
            || message.contains("by design")
            || is_homeless && message.contains("store")
            || self.may_have_hoarded && message.contains("memory budget");
        ensure!(has_reason, "a save failed for no reason: {failure}");
        Ok(())
    }

    /// Takes what one stream has. Returns whether it has ended.
    pub fn take_next(
        &mut self,
        nth: usize,
        next: Option<Result<AnyChunk, Error>>,
        keeps: bool,
    ) -> anyhow::Result<bool> {
        match next {
            Some(Ok(chunk)) => {
                let (pos, word) = (chunk.pos(), self.read(chunk, keeps)?);
                self.take_answer(nth, pos, &Ok(word))?;
            }
            Some(Err(Error::Failed(failure))) => {
                let asked = &mut self.asked[nth];
                asked.failures.push(failure.clone());
                // With one chunk missing it is known which has failed.
                if let (Some(&pos), 1) = (asked.missing.first(), asked.missing.len()) {
                    asked.failures.pop();
                    self.take_answer(nth, pos, &Err(failure))?;
                }
            }
            Some(Err(error)) => {
                let asked = &self.asked[nth];
                let has_reason = match error {
                    Error::WorldGone => asked.is_gone,
                    Error::BudgetHeld => self.may_have_hoarded && !asked.was_always_paused,
                    _ => self.ended == Some(std::mem::discriminant(&error)),
                };
                ensure!(has_reason, "a stream ended for no reason: {error}");
                return Ok(true);
            }
            None => {
                let Asked { missing, failures, ledger, stage, after_edits, .. } = &self.asked[nth];
                ensure!(missing.len() == failures.len(), "a stream ended without {missing:?}");
                let can_fail = |&pos: &ChunkPos| {
                    let floor = crate::simulate::reference::first(*after_edits);
                    ledger.lock().reference.explain((*stage, pos), None, floor).is_some()
                };
                let excused = failures.iter().filter(|it| self.is_excused(it)).count();
                ensure!(
                    missing.iter().filter(|it| !can_fail(it)).count() <= excused,
                    "{missing:?} failed with {failures:?}"
                );
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Reads the streams that have been woken. Returns how many results they had.
    pub fn poll_streams(&mut self) -> anyhow::Result<usize> {
        let (mut nth, mut count) = (0, 0);
        while let Some(asked) = self.asked.get_mut(nth) {
            let next = match &mut asked.source {
                Source::Stream(reader, true) => reader.poll(),
                _ => Poll::Pending,
            };
            let Poll::Ready(next) = next else {
                nth += 1;
                continue;
            };
            count += 1;
            if self.take_next(nth, next, false)? {
                self.asked.remove(nth);
            }
        }
        Ok(count)
    }

    pub fn read_all_streams(&mut self) {
        for asked in &mut self.asked {
            if let Source::Stream(_, is_read) = &mut asked.source {
                *is_read = true;
            }
        }
    }

    pub fn is_woken(&self) -> bool {
        self.asked
            .iter()
            .any(|it| matches!(&it.source, Source::Stream(reader, true) if reader.woken.get()))
    }

    /// The first thing that it has yet to be given, or that is out of date. Nothing is owed by a
    /// world whose store has stalled.
    pub fn first_lack(&self) -> Option<String> {
        let is_owed = |it: &&Asked| match it.is_gone {
            true => matches!(it.source, Source::Stream(..)),
            false => it.ledger.lock().health != Health::Stalled,
        };
        if let Some(asked) = self.asked.iter().find(is_owed) {
            return Some(format!(
                "a request still waits for {:?} of stage {}",
                asked.missing, asked.stage
            ));
        }
        for (id, state) in self.worlds.iter().filter(|it| it.1.health() != Health::Stalled) {
            let (mut wanted, mut watched) = (BTreeSet::new(), BTreeSet::new());
            for player in self.players.iter().filter(|it| it.world == *id && !state.is_closed) {
                let pos = player.viewer.pos();
                for &(stage, distance) in &player.views {
                    let layers = pos.y - distance as i32..=pos.y + distance as i32;
                    let area = Area::square(pos, distance).with_layers(layers);
                    for place in area
                        .positions()
                        .filter(|&it| self.shape.exists(it))
                        .map(|it| (stage, self.shape.project(stage, it)))
                    {
                        wanted.insert(place);
                        watched.extend(player.reports.then_some((place, player.viewer.id())));
                    }
                }
            }
            let mut entered = state
                .viewed
                .iter()
                .flat_map(|(place, it)| it.entered.iter().map(|id| (*place, *id)));
            let is_untold = |(place, id): &&(Place, ViewerId)| {
                let viewed = state.viewed.get(place).filter(|it| matches!(it.last, Some(Ok(_))));
                viewed.is_some_and(|it| !it.entered.contains(id))
            };
            let wrong = entered.find(|it| !watched.contains(it));
            if let Some((place, id)) = wrong.or(watched.iter().find(is_untold).copied()) {
                return Some(format!("{id:?} has yet to enter or exit {place:?}"));
            }
            if let Some((place, _)) =
                state.viewed.iter().find(|it| it.1.is_shown && !wanted.contains(it.0))
            {
                return Some(format!("{place:?} is in no view, and has not left"));
            }
            for place in wanted {
                let (last, latest) = (
                    state.viewed.get(&place).and_then(|it| it.last.as_ref()),
                    state.ledger().lock().reference.latest(place).0,
                );
                // While its store fails, a chunk may be missing, or lack an edit that waits.
                let is_right = last.is_some_and(|it| {
                    it.as_ref().ok() == latest.as_ref()
                        || it.as_ref().is_err_and(|it| self.is_by_kill(it))
                        || state.health() != Health::Sound
                });
                if last.is_some_and(Result::is_ok)
                    && state.health() == Health::Sound
                    && state.ledger().lock().gifts.is_unloaded(place)
                {
                    return Some(format!("{place:?} is in view, and was not given again"));
                }
                if !is_right {
                    return Some(format!(
                        "{place:?} is in view as {last:x?}, and should be {latest:x?}"
                    ));
                }
            }
        }
        None
    }
}
