//! Running one program against a simulated pool.

use std::mem::discriminant;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{anyhow, bail, ensure};
use chunkboard::simulated::{self, Driver};
use chunkboard::{
    Area, Band, ChunkPos, DrainBudget, Edit, Error, Event, Pool, Stage, StageError, StageId, View,
    World, WorldId,
};
use fastrand::Rng;

use crate::simulate::game::{Game, Player, Source, WorldState};
use crate::simulate::machine::{self, Fault, Machine, Scheduler};
use crate::simulate::program::{EditKind, End, Op, Program};
use crate::simulate::reader::Reader;
use crate::simulate::reference::{EditRecord, Place, first};
use crate::simulate::shape::{Handle, LOW_HALF};
use crate::simulate::store::{FakeStore, Health, SharedLedger, StoreShape};
use crate::tiny::mix;

/// With faults over, this long without a result is a hang.
const PATIENCE: Duration = Duration::from_secs(20);

/// What a program that passed has done.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Summary {
    pub digest: u64,
    pub results: u64,
    pub tasks: u64,
    pub kills: u64,
    pub evictions: u64,
}

struct Run {
    game: Game,
    pool: Pool,
    rng: Rng,
    is_paused: bool,
    kills: u64,
    /// At a third, a task would fail.
    crashes: u64,
}

pub fn run(program: &Program) -> anyhow::Result<Summary> {
    let mut done = 0;
    let result = catch_unwind(AssertUnwindSafe(|| {
        let mut run = Run::start(program)?;
        let result = program.ops.iter().try_for_each(|op| run.perform(op).map(|()| done += 1));
        result.inspect_err(|_| machine::stop())?;
        run.end(program.end)
    }));
    machine::stop();
    let result = result.unwrap_or_else(|panic| match panic.downcast::<Fault>() {
        Ok(fault) => Err(anyhow!(fault.0)),
        Err(panic) => Err(anyhow!("it panicked: {}", chunkboard_worker::panic_message(&*panic))),
    });
    let at = program.ops.get(done).map_or(program.end.into(), <&str>::from);
    result.map_err(|error| error.context(format!("in {at}, after {done} operations")))
}

/// An edit whose code checks the old output, and notes the new one.
fn rewrite<T: ?Sized + Send + Sync + 'static>(
    stage: Stage<T>,
    (ledger, number, kind): (SharedLedger, usize, EditKind),
    read: fn(&T) -> u64,
    make: fn(u64) -> Box<T>,
) -> Edit {
    let place = ledger.lock().reference.edits[number].place;
    let edit = Edit::rewrite(stage, place.1, move |old| {
        let (mut ledger, old) = (ledger.lock(), read(old));
        let state = ledger.reference.effective() & first(number);
        let expected = ledger.reference.evaluate(place, state).0;
        if expected != Some(old) {
            ledger.violation.get_or_insert(format!(
                "edit {number} of {place:?} got {old:x}, and not {expected:x?}"
            ));
        }
        let new = match kind {
            EditKind::Failing => return Err(StageError::new("by design")),
            EditKind::Panicking => resume_unwind(Box::new("by design")),
            EditKind::Local => old ^ mix(old, number as u64) >> 32 & LOW_HALF,
            _ => mix(old, number as u64),
        };
        ledger.reference.edits[number].output = Some(new);
        Ok(make(new))
    });
    if kind == EditKind::Local { edit.affecting([(0, 0)]) } else { edit }
}

fn set_health(ledger: &SharedLedger, health: Health) {
    ledger.lock().health = health;
    machine::with(Machine::end_stalls);
}

fn end_stall(ledger: &SharedLedger) {
    if ledger.lock().health == Health::Stalled {
        set_health(ledger, Health::Sound);
    }
}

/// An edit that puts `word` in a place.
fn replacement(handle: Handle, pos: ChunkPos, word: u64) -> Edit {
    match handle {
        Handle::Word(stage) => Edit::replace(stage, pos, Box::new(word)),
        Handle::Words(stage) => Edit::replace(stage, pos, Box::new([word])),
        _ => unreachable!("only editable stages are edited"),
    }
}

impl Run {
    fn start(program: &Program) -> anyhow::Result<Self> {
        let (pipeline, handles) = program.shape.build()?;
        let builder = Pool::builder(pipeline)
            .workers(program.workers)
            .priority(program.priority)
            .grouping(program.grouping);
        let builder = builder.deadlines(Duration::MAX, Duration::from_millis(100));
        let Err(Error::BudgetTooSmall { needed, .. }) =
            simulated::start(&builder.clone().memory(0), Scheduler)
        else {
            bail!("a budget of nothing was accepted");
        };
        let (pool, parts) =
            simulated::start(&builder.memory(needed * program.sixteenths / 16), Scheduler)?;
        let mut rng = Rng::with_seed(!program.seed);
        Machine::install(parts, rng.fork());
        let game = Game::new(Arc::new(program.shape.clone()), handles);
        Ok(Self { game, pool, rng, is_paused: false, kills: 0, crashes: 0 })
    }

    fn world(&self, nth: usize) -> Option<World> {
        let open: Vec<_> = self.game.worlds.values().filter_map(|it| it.world.as_ref()).collect();
        Some(open[nth.checked_rem(open.len())?].clone())
    }

    fn state(&mut self, world: WorldId) -> &mut WorldState {
        self.game.worlds.get_mut(&world).expect("it was opened")
    }

    fn perform(&mut self, op: &Op) -> anyhow::Result<()> {
        let (asked, players) = (self.game.asked.len(), self.game.players.len());
        let views = |views: &[(usize, u32)]| {
            views.iter().map(|it| View::new(StageId::new(it.0), it.1)).collect::<Vec<_>>()
        };
        match *op {
            Op::Open(ref store) => self.open(store.clone())?,
            Op::SetBand(nth, band) if asked > 0 => {
                let asked = &mut self.game.asked[nth % asked];
                asked.was_always_paused &= band != Band::Immediate;
                match &asked.source {
                    Source::Ticket(ticket) => ticket.set_band(band),
                    Source::Stream(reader, _) => reader.set_band(band),
                }
            }
            Op::Cancel(nth) if asked > 0 => drop(self.game.asked.remove(nth % asked)),
            Op::Move(nth, pos) if players > 0 => {
                self.game.players[nth % players].viewer.move_to(pos)
            }
            Op::SetViews(nth, ref new) if players > 0 => {
                let player = &mut self.game.players[nth % players];
                player.viewer.set_views(views(new))?;
                player.views.clone_from(new);
            }
            Op::ReportChunks(nth) if players > 0 => {
                let player = &mut self.game.players[nth % players];
                player.viewer.report_chunks();
                player.reports = true;
            }
            Op::Steer(nth, speed) if players > 0 => {
                self.game.players[nth % players].viewer.set_velocity([speed, 0.0, 1.0])
            }
            Op::Rank(nth, panics) if players > 0 => {
                self.game.may_panic |= panics;
                let ranking = move |_, at: ChunkPos| {
                    if panics { resume_unwind(Box::new("a ranking")) } else { at.x as f32 }
                };
                self.game.players[nth % players].viewer.set_ranking(ranking);
            }
            Op::DropViewer(nth) if players > 0 => drop(self.game.players.remove(nth % players)),
            Op::Drain(most, keeps) => {
                self.game.may_have_hoarded |= keeps;
                self.game.drain(&self.pool, most, keeps)?;
            }
            Op::DropChunks => self.game.drop_chunks()?,
            Op::Pause(paused) => self.pause(paused),
            Op::LimitRate(rate) => self.pool.limit_rate(rate)?,
            Op::SlowStores(time) => machine::with(|it| it.job_time = time),
            Op::Kill(nth, is_crash) => {
                (self.kills, self.crashes) = (self.kills + 1, self.crashes + u64::from(is_crash));
                self.game.has_killed |=
                    machine::with(|it| it.kill(nth, is_crash && self.crashes < 3));
            }
            Op::Starve(nth, time) => machine::with(|it| it.starve(nth, time)),
            Op::Run(time) => self.run_for(time)?,
            Op::Settle => self.settle()?,
            Op::Endure => self.endure()?,
            Op::StepAside(nth, pos) if players > 0 => {
                let home = self.game.players[nth % players].viewer.pos();
                for pos in [pos, home] {
                    self.game.players[nth % players].viewer.move_to(pos);
                    self.run_for(Duration::from_micros(300))?;
                }
            }
            Op::Reset(nth)
            | Op::Close(nth, _)
            | Op::DropWorld(nth)
            | Op::Request(nth, ..)
            | Op::Singles(nth, ..)
            | Op::Stream(nth, ..)
            | Op::UnreadStream(nth, ..)
            | Op::Get(nth, ..)
            | Op::Viewer(nth, ..)
            | Op::Edit(nth, _)
            | Op::Save(nth)
            | Op::SaveInStorm(nth, ..)
            | Op::StartSave(nth)
            | Op::Forget(nth, _)
            | Op::GameSaves(nth, _)
            | Op::SetHealth(nth, _) => {
                self.world(nth).map_or(Ok(()), |world| self.perform_on(world, op))?;
            }
            _ => {}
        }
        self.game.poll_streams()?;
        self.check_ledgers()
    }

    fn perform_on(&mut self, world: World, op: &Op) -> anyhow::Result<()> {
        let (id, ledger) = (world.id(), self.game.worlds[&world.id()].ledger().clone());
        let blocks =
            matches!(op, Op::Get(..) | Op::Save(_) | Op::SaveInStorm(..) | Op::Close(_, true));
        let stored = self.game.worlds[&id].ledgers[0].clone();
        if blocks {
            end_stall(if let Op::Get(..) = op { &ledger } else { &stored });
        }
        match *op {
            Op::Reset(_) => {
                let seed = self.rng.i64(..);
                world.reset(seed ^ self.state(id).context);
                let ledger = SharedLedger::new(self.game.shape.clone(), seed, None);
                self.state(id).ledgers.push(ledger);
                self.end_epoch(id);
            }
            Op::Close(_, waits) => {
                let (closing, state) = (world.close(), self.state(id));
                (state.world, state.is_closed) = (None, true);
                self.end_epoch(id);
                if waits && self.check_save(id, &stored, closing.wait())? {
                    let stored = stored.lock();
                    ensure!(
                        stored.store.is_none() || stored.is_store_dropped,
                        "a closed world keeps its store"
                    );
                }
            }
            Op::DropWorld(_) => self.state(id).world = None,
            Op::Request(_, stage, area, band) => {
                let ticket = world.request(StageId::new(stage), area, band)?;
                self.game.ask(id, (stage, area, band), Source::Ticket(ticket), self.is_paused);
                self.game.may_have_hoarded = true;
            }
            Op::Singles(nth, stage, ref chunks, band) => {
                for &pos in chunks {
                    self.perform_on(world.clone(), &Op::Request(nth, stage, pos.into(), band))?;
                }
            }
            Op::Stream(_, stage, area, band) | Op::UnreadStream(_, stage, area, band) => {
                let source = Source::Stream(
                    Reader::new(&world, self.game.handles[stage], area, band)?,
                    matches!(op, Op::Stream(..)),
                );
                self.game.ask(id, (stage, area, band), source, self.is_paused);
                self.game.may_have_hoarded = true;
            }
            Op::Get(_, stage, pos, keeps) => self.get(&world, (stage, pos), keeps)?,
            Op::Viewer(_, pos, ref views) => {
                let viewer = world
                    .viewer(pos, views.iter().map(|it| View::new(StageId::new(it.0), it.1)))?;
                self.game.players.push(Player {
                    viewer,
                    world: id,
                    views: views.clone(),
                    reports: false,
                });
                self.game.may_have_hoarded = true;
            }
            Op::Edit(_, ref edits) => {
                let edits: Vec<_> = edits
                    .iter()
                    .filter_map(|&(stage, pos, kind)| {
                        self.edit(&ledger, (stage, self.game.shape.project(stage, pos)), kind)
                    })
                    .collect();
                world.edit(edits)?;
            }
            Op::Save(_) => _ = self.check_save(id, &stored, world.save())?,
            Op::SaveInStorm(_, stage, pos) => self.save_in_storm(&world, (stage, pos))?,
            Op::StartSave(_) => world.start_save(),
            Op::Forget(_, area) => {
                let all_layers = area.with_layers(0..=self.game.shape.layers);
                ledger.lock().gifts.lose_track(all_layers);
                world.forget(area);
            }
            Op::GameSaves(_, pos) => {
                let stage = self.game.shape.stages.len() - 1;
                let is_its_own =
                    |it: &StoreShape| it.saved.is_none() && it.stock.stages.contains(&stage);
                if self.game.shape.stages[stage].is_unshared
                    && ledger.lock().store.as_ref().is_some_and(is_its_own)
                {
                    self.game.players.retain(|it| it.world != id);
                    self.settle()?;
                    self.get(&world, (stage, pos), false)?;
                    ledger.lock().reference.save_by_game(
                        (stage, self.game.shape.project(stage, pos)),
                        self.rng.u64(..),
                    );
                    self.get(&world, (stage, pos), false)?;
                }
            }
            Op::SetHealth(_, health) => {
                self.game.may_panic |= health == Health::Confused;
                if ledger.lock().store.is_some() {
                    set_health(&ledger, health);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn open(&mut self, store: Option<StoreShape>) -> anyhow::Result<()> {
        let (seed, has_store) = (self.rng.i64(..), store.is_some());
        let ledger = SharedLedger::new(self.game.shape.clone(), seed, store);
        let context = (seed % 3) << 40;
        let mut world = self.pool.world_builder(seed ^ context);
        if context != 0 {
            world = world.context(context.to_le_bytes());
        }
        if has_store {
            world = world
                .store(FakeStore { ledger: ledger.clone(), handles: self.game.handles.clone() });
        }
        let world = world.open()?;
        let (id, viewed) = (world.id(), Default::default());
        let state = WorldState {
            world: Some(world),
            is_closed: false,
            context,
            ledgers: vec![ledger],
            viewed,
            failed_edits: 0,
        };
        self.game.worlds.insert(id, state);
        Ok(())
    }

    fn end_epoch(&mut self, world: WorldId) {
        self.state(world).forget_results();
        self.game.asked.iter_mut().filter(|it| it.world == world).for_each(|it| it.is_gone = true);
    }

    fn pause(&mut self, paused: bool) {
        if paused {
            self.pool.pause()
        } else {
            self.pool.resume()
        }
        self.is_paused = paused;
        self.game.asked.iter_mut().for_each(|it| it.was_always_paused &= paused);
    }

    fn get(&mut self, world: &World, (stage, pos): Place, keeps: bool) -> anyhow::Result<()> {
        let (area, band) = (Area::from(pos), Band::Immediate);
        let mut reader = Reader::new(world, self.game.handles[stage], area, band)?;
        let next = reader.block();
        self.game.ask(world.id(), (stage, area, band), Source::Stream(reader, false), false);
        self.game.take_next(self.game.asked.len() - 1, next, keeps)?;
        self.game.may_have_hoarded |= keeps;
        self.game.asked.pop();
        Ok(())
    }

    fn edit(&mut self, ledger: &SharedLedger, place: Place, kind: EditKind) -> Option<Edit> {
        let (word, number) =
            (self.rng.u64(..), Some(ledger.lock().reference.edits.len()).filter(|&it| it < 64)?);
        let output = (kind == EditKind::Replace).then_some(word);
        ledger.lock().reference.edits.push(EditRecord {
            place,
            is_local: kind == EditKind::Local,
            output,
        });
        let edit = (ledger.clone(), number, kind);
        Some(match (self.game.handles[place.0], kind) {
            (handle, EditKind::Replace) => replacement(handle, place.1, word),
            (Handle::Word(stage), _) => rewrite(stage, edit, |it| *it, Box::new),
            (Handle::Words(stage), _) => {
                rewrite(stage, edit, |it| it.first().copied().unwrap_or(0), |it| Box::new([it]))
            }
            _ => unreachable!("only editable stages are edited"),
        })
    }

    /// The storm repeats one edit, which the reference need not know of again.
    fn save_in_storm(&mut self, world: &World, (stage, pos): Place) -> anyhow::Result<()> {
        let ledger = self.game.worlds[&world.id()].ledger().clone();
        let pos = self.game.shape.project(stage, pos);
        let Some(first) = self.edit(&ledger, (stage, pos), EditKind::Replace) else {
            return Ok(());
        };
        world.edit([first])?;
        let word = ledger.lock().reference.edits.last().and_then(|it| it.output).unwrap_or(0);
        let handle = self.game.handles[stage];
        let editor = world.clone();
        let again = move || drop(editor.edit_without_waiting([replacement(handle, pos, word)]));
        let saved = machine::during_storm(again, || world.save());
        self.check_save(world.id(), &ledger, saved).map(drop)
    }

    /// Checks what a save or a close returned, and says whether it succeeded.
    fn check_save(
        &self,
        world: WorldId,
        ledger: &SharedLedger,
        result: Result<(), Error>,
    ) -> anyhow::Result<bool> {
        match result {
            Ok(()) => {
                let mut ledger = ledger.lock();
                let edits = ledger.reference.edits.len();
                ledger
                    .check_saved(edits, false)
                    .map(|()| true)
                    .map_err(|why| anyhow!("after a save, {why}"))
            }
            Err(Error::Unsaved(failure)) => {
                self.game.check_unsaved(Some(world), &failure).map(|()| false)
            }
            Err(other) => Err(other.into()),
        }
    }

    fn check_ledgers(&self) -> anyhow::Result<()> {
        self.ledgers()
            .find_map(|it| it.lock().violation.take())
            .map_or(Ok(()), |why| Err(anyhow!(why)))
    }

    /// Lets time pass, reading streams as they are woken.
    fn run_for(&mut self, time: Duration) -> anyhow::Result<()> {
        let deadline = machine::now() + time;
        while Scheduler.drive(&|| self.game.is_woken(), Some(deadline)) {
            self.game.poll_streams()?;
        }
        Ok(())
    }

    /// Ends every fault, takes every result, and demands that every request ends.
    fn settle(&mut self) -> anyhow::Result<()> {
        self.ledgers().for_each(|it| set_health(it, Health::Sound));
        self.await_all()
    }

    /// The same while stores stay in trouble. Every world that can must also end a save.
    fn endure(&mut self) -> anyhow::Result<()> {
        self.await_all()?;
        let unstalled = self.game.worlds.values().filter(|it| it.health() != Health::Stalled);
        for world in unstalled.filter_map(|it| it.world.clone()).collect::<Vec<_>>() {
            self.perform_on(world, &Op::Save(0))?;
        }
        Ok(())
    }

    fn ledgers(&self) -> impl Iterator<Item = &SharedLedger> {
        self.game.worlds.values().flat_map(|it| &it.ledgers)
    }

    fn await_all(&mut self) -> anyhow::Result<()> {
        self.pause(false);
        self.pool.limit_rate(None)?;
        machine::with(|it| it.job_time = it.job_time.min(Duration::from_micros(300)));
        self.game.drop_chunks()?;
        self.game.read_all_streams();
        let mut quiet = Duration::from_millis(3);
        loop {
            let deadline = machine::now() + quiet;
            while self.game.drain(&self.pool, usize::MAX, false)? + self.game.poll_streams()? > 0
                || Scheduler
                    .drive(&|| self.pool.backlog() > 0 || self.game.is_woken(), Some(deadline))
            {
            }
            match self.game.first_lack().or_else(|| self.first_open_edit()) {
                None => return Ok(()),
                Some(lack) if quiet > PATIENCE => bail!("{lack}; {:?}", self.pool.stats().board),
                Some(_) => quiet *= 2,
            }
        }
    }

    /// A world that is still open, and has an edit that has neither run nor been reported.
    fn first_open_edit(&self) -> Option<String> {
        self.game.worlds.iter().find_map(|(id, state)| {
            let is_owed = |it: &&SharedLedger| {
                let ledger = it.lock();
                let is_kept = state.world.is_some() && state.ledgers.len() == 1;
                ledger.health == Health::Sound && (ledger.saved_stage().is_some() || is_kept)
            };
            let not_run = |it: &SharedLedger| {
                it.lock().reference.edits.iter().filter(|it| it.output.is_none()).count()
            };
            let owed: usize = state.ledgers.iter().filter(is_owed).map(not_run).sum();
            (owed > state.failed_edits).then(|| {
                format!(
                    "{id:?} has {owed} edits that did nothing, and has reported {}",
                    state.failed_edits
                )
            })
        })
    }

    fn end(mut self, end: End) -> anyhow::Result<Summary> {
        let result = match end {
            End::SettleThenShutDown => self.settle().and_then(|()| self.check_no_leak()),
            End::ShutDownAbruptly => Ok(()),
            End::BreakDown => self.break_down(),
            End::Scribble => self.scribble(),
        };
        result.inspect_err(|_| machine::stop())?;
        self.ledgers().for_each(end_stall);
        let Self { mut game, pool, kills, .. } = self;
        // Nobody can drain any more, so only chunks that are held may keep edits from being saved.
        game.may_have_hoarded = !game.held.is_empty();
        let (is_broken, stats) = (game.ended.is_some(), pool.stats());
        let allows_failures = match pool.shutdown() {
            Err(Error::Broken(_)) if is_broken => None,
            Ok(_) | Err(_) if is_broken => bail!("a shutdown says nothing of a breakdown"),
            Ok(_) => Some(false),
            Err(Error::Panicked(_)) if game.may_panic => Some(false),
            Err(Error::Unsaved(failure)) => {
                game.check_unsaved(None, &failure)?;
                let is_sound = game
                    .worlds
                    .values()
                    .flat_map(|it| &it.ledgers)
                    .all(|it| it.lock().health == Health::Sound);
                (is_sound
                    && !game.may_have_hoarded
                    && !game.has_killed
                    && !game.is_excused(&failure))
                .then_some(true)
            }
            Err(other) => return Err(other.into()),
        };
        for ledger in game.worlds.values().flat_map(|it| &it.ledgers).filter(|_| !is_broken) {
            let mut ledger = ledger.lock();
            ensure!(ledger.store.is_none() || ledger.is_store_dropped, "a store outlives its pool");
            ledger.violation.take().map_or(Ok(()), |why| Err(anyhow!(why)))?;
            let edits = ledger.reference.edits.len();
            allows_failures
                .map_or(Ok(()), |it| ledger.check_saved(edits, it))
                .map_err(|why| anyhow!("after the shutdown, {why}"))?;
        }
        if !matches!(end, End::Scribble) {
            game.ended = game.ended.or(Some(discriminant(&Error::Stopped)));
            game.may_have_hoarded = true;
            game.asked.retain(|it| matches!(it.source, Source::Stream(..)));
            game.read_all_streams();
            game.poll_streams()?;
            ensure!(game.asked.is_empty(), "a stream outlives its pool, and is told nothing");
            game.drop_chunks()?;
        }
        Ok(Summary {
            digest: game.digest,
            results: game.results,
            tasks: stats.tasks(),
            kills,
            evictions: stats.evictions,
        })
    }

    /// With nothing asked for and nothing left to save, nothing may be pinned.
    fn check_no_leak(&mut self) -> anyhow::Result<()> {
        self.game.players.clear();
        self.settle()?;
        for wait in (1..400).map(Duration::from_millis) {
            let board = self.pool.stats().board;
            if board.pinned_slots == 0 {
                return self.check_nothing_is_kept();
            }
            self.run_for(wait)?;
            self.game.drain(&self.pool, usize::MAX, false)?;
        }
        bail!("slots stay pinned: {:?}", self.pool.stats().board)
    }

    /// Half of the programs then close every world, after which the pool may keep nothing at all.
    /// The others leave theirs to the shutdown.
    fn check_nothing_is_kept(&mut self) -> anyhow::Result<()> {
        if self.rng.bool() {
            return Ok(());
        }
        self.game.asked.clear();
        self.game.worlds.values_mut().for_each(|state| state.world = None);
        let mut kept = Vec::new();
        for wait in (0..14).map(|nth| Duration::from_millis(1 << nth)) {
            self.run_for(wait)?;
            self.game.drain(&self.pool, usize::MAX, false)?;
            kept = machine::with(|machine| machine.parts.beside());
            // A chunk that fails by design cannot be saved, and its world is kept for that.
            if kept.is_empty() || self.game.has_failed_save {
                return Ok(());
            }
        }
        bail!("with every world closed, the pool keeps {kept:?}")
    }

    fn break_down(&mut self) -> anyhow::Result<()> {
        machine::with(|it| {
            it.expects_breakdown = true;
            it.parts.break_down();
        });
        self.game.ended = Some(discriminant(&Error::Broken(String::new())));
        Scheduler.drive(&|| false, Some(machine::now() + Duration::from_millis(1)));
        let mut is_told = false;
        self.pool
            .drain(DrainBudget::UNLIMITED, |event| is_told = matches!(event, Event::Broken { .. }));
        ensure!(is_told && self.pool.wait(Duration::ZERO), "a drain is not told of a breakdown");
        let is_open = |it: &crate::simulate::game::Asked| matches!(&it.source, Source::Ticket(it) if it.remaining() > 0);
        ensure!(!self.game.asked.iter().any(is_open), "a ticket outlives a breakdown");
        let refused = self.world(0).is_none_or(|it| matches!(it.edit([]), Err(Error::Broken(_))));
        ensure!(refused, "an edit is accepted after a breakdown");
        Ok(())
    }

    /// Outputs may then be anything. The keeper must live, pass its audits, and hand out chunks of
    /// a size that their stages can have.
    fn scribble(&mut self) -> anyhow::Result<()> {
        for _ in 0..3 {
            machine::with(|it| it.scribble(60));
            Scheduler.drive(&|| false, Some(machine::now() + Duration::from_millis(26)));
            let (graph, mut chunks) = (self.pool.pipeline().graph(), Vec::new());
            self.pool.drain(DrainBudget::UNLIMITED, |event| {
                chunks.extend(if let Event::Ready(it) = event { Some(it) } else { None })
            });
            for chunk in chunks.iter().chain(self.game.held.iter().map(|it| &it.0)) {
                ensure!(
                    chunk.bytes().is_some_and(|it| graph[chunk.stage()].allows(it.len())),
                    "{chunk:?} has an impossible size"
                );
            }
            self.game.asked.pop();
        }
        self.game.asked.clear();
        self.break_down()
    }
}
