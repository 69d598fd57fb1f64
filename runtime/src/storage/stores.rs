//! Every world's storage. Only the worlds to which something has happened are looked at.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use chunkboard_board::{Band, SlotId};
use chunkboard_stepper::{Area, ChunkPos, StageId, StageOutput, Store};
use chunkboard_worker::Supplied;
use rustc_hash::FxHashMap;

use crate::channel::recipient::Epoch;
use crate::channel::shared::Shared;
use crate::channel::store_cell::StoreCell;
use crate::policy::sizing::{Room, Sizing};
use crate::storage::edits::Haste;
use crate::storage::job::{Outcome, Work};
use crate::storage::loads::Loads;
use crate::storage::misses::Misses;
use crate::storage::threads::Threads;
use crate::storage::world::{Conditions, Consequences, WorldStorage};
use crate::table::demand::{Ask, Table};
use crate::types::ids::{EpochId, TicketId, WorldId};
use crate::types::probe;

/// Slow stores get no more loads while this fraction of the board waits for stores.
const SLOW_SHARE: usize = 4;
/// The longest that one of them then rests.
const LONGEST_REST: Duration = Duration::from_secs(1);

fn slow_share(table: &Table) -> Room {
    let total = table.tasks.sizing.total;
    Room { slots: total.slots / SLOW_SHARE, bytes: total.bytes / SLOW_SHARE }
}

/// A world for which more loads may be admitted.
pub struct Opening {
    pub epoch: EpochId,
    pub world: WorldId,
    /// How many, by band.
    pub loads: [usize; 3],
}

pub struct Stores {
    shared: Arc<Shared>,
    /// For the epochs that have a store or an edit.
    worlds: FxHashMap<EpochId, WorldStorage>,
    pub threads: Threads,
    pub misses: Misses,
    loaders: usize,
    /// The time of the keeper's turn.
    now: Duration,
    /// The worlds that must take a step, now or later.
    stirred: BTreeSet<EpochId>,
    timers: BTreeSet<(Duration, EpochId)>,
    /// Those that may have loads to start, and those for which work may be waiting to be admitted.
    to_load: BTreeSet<EpochId>,
    to_open: BTreeSet<EpochId>,
    /// The slow ones that wait for their turn at the board.
    resting: BTreeSet<(Duration, EpochId)>,
    /// Those that were [starving](WorldStorage::is_starving) at their last step.
    starving: BTreeSet<(WorldId, EpochId)>,
}

impl Stores {
    pub fn new(shared: Arc<Shared>, sizing: &Sizing, loaders: usize, has_threads: bool) -> Self {
        Self {
            worlds: FxHashMap::default(),
            threads: Threads::new(shared.clone(), loaders, has_threads),
            misses: Misses::new(sizing, shared.budget, shared.pipeline().graph().stages().len()),
            loaders,
            now: Duration::ZERO,
            stirred: BTreeSet::new(),
            timers: BTreeSet::new(),
            to_load: BTreeSet::new(),
            to_open: BTreeSet::new(),
            resting: BTreeSet::new(),
            starving: BTreeSet::new(),
            shared,
        }
    }

    pub fn len(&self) -> usize {
        self.worlds.len()
    }

    pub fn open(
        &mut self,
        table: &Table,
        epoch: &Arc<Epoch>,
        store: Option<Arc<StoreCell>>,
    ) -> &mut WorldStorage {
        self.stirred.insert(epoch.id);
        self.worlds.entry(epoch.id).or_insert_with(|| {
            let loads = Loads::new(epoch.id, self.loaders);
            WorldStorage::new(self.shared.clone(), &table.cones, epoch.clone(), store, loads)
        })
    }

    /// A world's storage, which will take a step for whatever is done to it.
    pub fn stir(&mut self, epoch: EpochId) -> Option<&mut WorldStorage> {
        self.worlds.get_mut(&epoch).inspect(|_| _ = self.stirred.insert(epoch))
    }

    pub fn stir_all(&mut self) -> impl Iterator<Item = &mut WorldStorage> {
        self.stirred.extend(self.worlds.keys());
        self.worlds.values_mut()
    }

    /// Starts a job for a world that has not closed.
    pub fn submit(&mut self, epoch: EpochId, band: Band, work: impl FnOnce(&Arc<Epoch>) -> Work) {
        let world =
            self.worlds.get_mut(&epoch).expect("a closed world has no tasks that are wanted");
        let work = work(&world.epoch);
        world.submit(&mut self.threads, work, band == Band::Immediate);
    }

    /// The number of a world's latest edit.
    pub fn latest_edit(&self, epoch: EpochId) -> u64 {
        self.worlds.get(&epoch).map_or(0, |world| world.edits.latest)
    }

    /// See [`Edits::holds_up`](crate::storage::edits::Edits::holds_up).
    pub fn holds_up(
        &mut self,
        epoch: EpochId,
        chunks: (StageId, Area),
        after: u64,
        request: (TicketId, Haste),
    ) -> bool {
        let Some(world) = self.worlds.get_mut(&epoch) else { return false };
        let is_held_up = world.edits.holds_up(chunks, after, request);
        self.stirred.extend(world.edits.is_hastened.then_some(epoch));
        is_held_up
    }

    /// When the next turn has work here, without news.
    pub fn next_due(&self, table: &Table) -> Option<Duration> {
        let opens = |epoch| self.worlds.get(epoch).is_some_and(|world| world.loads.calls == 0);
        if !self.stirred.is_empty() || self.to_open.iter().any(opens) || self.ends_a_rest(table) {
            return Some(self.now);
        }
        self.timers.first().into_iter().chain(self.resting.first()).map(|&(due, _)| due).min()
    }

    /// Whether a world rests while slow stores have less than their share of the board.
    pub fn rests_in_vain(&self, table: &Table) -> bool {
        !self.resting.is_empty() && table.tasks.behind.room().within(slow_share(table))
    }

    /// By their times alone, many worlds would come to wake together. A few would fit, and the board
    /// would be idle for most of the others' next rest.
    fn ends_a_rest(&self, table: &Table) -> bool {
        self.rests_in_vain(table) && !probe::planted("slow-stores-rest-beside-room")
    }

    /// The worlds that must take a [step](Self::step) in this turn.
    pub fn take_due(&mut self) -> Vec<(EpochId, WorldId)> {
        let due = self.timers.iter().take_while(|&&(due, _)| due <= self.now);
        self.stirred.extend(due.map(|&(_, epoch)| epoch));
        let stirred = std::mem::take(&mut self.stirred).into_iter();
        stirred.filter_map(|epoch| Some((epoch, self.worlds.get(&epoch)?.epoch.world))).collect()
    }

    pub fn step(
        &mut self,
        epoch: EpochId,
        conditions: Conditions,
        is_viewed: impl Fn(ChunkPos) -> bool,
    ) -> Consequences {
        let world = self.worlds.get_mut(&epoch).expect("it was due");
        if let Some(due) = world.due {
            self.timers.remove(&(due, epoch));
        }
        let id = world.epoch.world;
        world.yields = self.starving.range((id, EpochId(0))..(id, epoch)).next().is_some();
        let consequences = world.step(&mut self.threads, conditions, is_viewed);
        match world.is_starving(conditions.now) {
            true => self.starving.insert((id, epoch)),
            false => self.starving.remove(&(id, epoch)),
        };
        self.timers.extend(world.due.map(|due| (due, epoch)));
        consequences.changed.iter().for_each(|&place| self.misses.remove(epoch, place));
        consequences
    }

    /// Takes out a world's storage, if that has closed.
    pub fn take_closed(&mut self, epoch: EpochId) -> Option<WorldStorage> {
        self.worlds.get(&epoch).filter(|world| world.is_closed())?;
        self.threads.remove(epoch);
        self.worlds.remove(&epoch)
    }

    pub fn saved_stage(&self, epoch: EpochId) -> Option<StageId> {
        self.worlds.get(&epoch)?.saved_stage()
    }

    /// The room that admitting `ask` would pin, given what stores and edits will supply. Notes in it
    /// whether it needs a load.
    #[inline]
    pub fn survey(&self, table: &mut Table, ask: &mut Ask) -> Room {
        let Some(world) = self.worlds.get(&ask.epoch) else { return table.survey(ask, |_| false) };
        let store = world.store.as_ref().and_then(|cell| cell.get());
        let mut needs_load = false;
        let room = table.survey(ask, |place @ (stage, pos)| {
            if world.versions.edited(place).is_some() {
                return true;
            }
            // After a panic, loading will say what the store has.
            let has = |store: &Arc<dyn Store>| {
                self.shared.guard("a store's has()", || store.has(stage, pos)).unwrap_or(true)
            };
            let is_stored = !self.misses.has(ask.epoch, place, ask.since)
                && world.versions.is_stored(place, || store.as_ref().is_some_and(has));
            needs_load |= is_stored;
            is_stored
        });
        ask.is_behind_load =
            needs_load || table.tasks.behind.of(ask.epoch).has_loads() && table.has_found_load();
        room
    }

    /// How many chunks that need loads may be admitted together now. With none, the world gets an
    /// [`Opening`] when that may have changed.
    pub fn allowance(&mut self, table: &mut Table, ask: &Ask, window: usize) -> usize {
        let Some(world) = self.worlds.get(&ask.epoch) else { return usize::MAX };
        let (share, is_slow) = (slow_share(table), world.loads.pace.is_slow());
        let is_urgent = ask.lane.band() == Band::Immediate;
        if world.loads.rests_until.is_some() && !is_urgent {
            return 0;
        }
        if is_slow
            && !table.tasks.behind.room().within(if is_urgent { share + share } else { share })
        {
            self.rest(table, ask.epoch);
            return 0;
        }
        let allowance = world.loads.pace.allowance();
        let (waiting, band) = (table.tasks.behind.of(ask.epoch), ask.lane.band());
        let has_enough = waiting.has_loads() && waiting.tasks[band as usize] >= window;
        if has_enough || waiting.loads_up_to(band) >= allowance {
            self.await_opening(ask.epoch);
            return 0;
        }
        if is_slow {
            allowance.min(table.tasks.sizing.eighth(table.cones.of(ask.stage).per_chunk))
        } else {
            allowance
        }
    }

    /// Leaves the board to the others for as long as a slow world's own loads take, if they want it.
    fn rest(&mut self, table: &mut Table, epoch: EpochId) {
        probe::reached("a slow store waits for its turn at the board");
        self.displace_stalled(table, epoch);
        let Some(WorldStorage { loads, .. }) = self.worlds.get_mut(&epoch) else { return };
        let until =
            loads.rests_until.get_or_insert(self.now + (2 * loads.pace.delay).min(LONGEST_REST));
        self.resting.insert((*until, epoch));
    }

    /// Whether a world's store is slow, and has loads on the board to answer.
    pub fn is_slow_and_awaited(&self, table: &Table, epoch: EpochId) -> bool {
        let is_slow = self.worlds.get(&epoch).is_some_and(|world| world.loads.pace.is_slow());
        is_slow && table.tasks.behind.of(epoch).has_loads() || self.is_stalled(table, epoch, epoch)
    }

    /// Whether a world's loads on the board wait for a store that has been silent for too long.
    fn is_stalled(&self, table: &Table, epoch: EpochId, in_the_eyes_of: EpochId) -> bool {
        let pace = |epoch| self.worlds.get(&epoch).map(|world| &world.loads.pace);
        table.tasks.behind.of(epoch).has_loads()
            && self.worlds.get(&epoch).is_some_and(|world| {
                world.loads.calls > 0 && world.loads.pace.is_overdue(pace(in_the_eyes_of), self.now)
            })
    }

    /// Takes the tasks off the board that wait for stalled stores, since `refused` needs the room.
    pub fn displace_stalled(&mut self, table: &mut Table, refused: EpochId) {
        if table.tasks.behind.excused == [0; 3] || probe::planted("stalled-store-keeps-board") {
            return;
        }
        for epoch in self.threads.slow_callers() {
            if epoch != refused && self.is_stalled(table, epoch, refused) {
                probe::reached("a stalled store's tasks make way");
                self.worlds.entry(epoch).and_modify(|world| world.loads.give_up(table));
            }
        }
    }

    pub fn await_opening(&mut self, epoch: EpochId) {
        self.to_open.insert(epoch);
    }

    /// The worlds whose stores have answered, or have nothing to answer.
    pub fn take_openings(&mut self, table: &Table) -> Vec<Opening> {
        let due = self.resting.iter().take_while(|&&(until, _)| until <= self.now).count();
        for _ in 0..due.max(self.ends_a_rest(table).into()) {
            let Some((_, epoch)) = self.resting.pop_first() else { break };
            if let Some(WorldStorage { loads, .. }) = self.worlds.get_mut(&epoch) {
                loads.rests_until = None;
                loads.has_answered = true;
                self.to_open.insert(epoch);
            }
        }
        let opening = |epoch| {
            let world = self.worlds.get_mut(&epoch)?;
            let is_open = std::mem::take(&mut world.loads.has_answered) || world.loads.calls == 0;
            let (allowance, waiting) = (world.loads.pace.allowance(), table.tasks.behind.of(epoch));
            let loads = Band::ALL.map(|band| allowance.saturating_sub(waiting.loads_up_to(band)));
            (is_open && world.loads.rests_until.is_none()).then_some(Opening {
                epoch,
                world: world.epoch.world,
                loads,
            })
        };
        std::mem::take(&mut self.to_open).into_iter().filter_map(opening).collect()
    }

    /// Supplies the reserved tasks that edits have outputs for, and starts loading others.
    pub fn load(&mut self, table: &mut Table) {
        for slot in table.tasks.load_news.drain(..) {
            let epoch = table.tasks.nodes[slot.index()].key.epoch;
            self.worlds.entry(epoch).and_modify(|world| world.loads.reserve(slot));
            self.to_load.insert(epoch);
        }
        while let Some(epoch) = self.to_load.pop_first() {
            self.load_for(table, epoch);
        }
    }

    fn load_for(&mut self, table: &mut Table, epoch: EpochId) {
        let Some(world) = self.worlds.get_mut(&epoch) else { return };
        for slot in world.loads.reserved(table) {
            let node = *table.tasks.node(slot);
            if let Some(edited) = world.versions.edited(node.key.place()) {
                let bytes = || Supplied::Bytes(edited.output.payload().bytes().unwrap_or_default());
                table.supply(
                    slot,
                    edited.output.value().map_or_else(bytes, Supplied::Value),
                    edited.len,
                );
            } else if world.is_active()
                && world.loads.may_call(node.lane.band())
                && let Some(store) = world.store.clone()
            {
                let id = self.shared.new_id();
                world.loads.call(table, slot, id, self.now);
                let work = Work::Load(store, slot, node.key.place(), id);
                world.submit(&mut self.threads, work, node.lane.band() == Band::Immediate);
            }
        }
        if table.tasks.behind.of(epoch).loads_up_to(Band::Immediate) > 0 {
            self.threads.hasten(epoch, |work| {
                matches!(*work, Work::Load(_, slot, _, id) if world.loads.awaits(slot, id)
                    && table.tasks.nodes[slot.index()].lane.band() == Band::Immediate)
            });
        }
    }

    /// Starts a turn: takes in what jobs have done.
    pub fn take_outcomes(&mut self, table: &mut Table, now: Duration) {
        self.now = now;
        for (epoch, outcome) in self.threads.take_outcomes() {
            let world = self.worlds.get_mut(&epoch).expect("a world closes after its last job");
            world.jobs -= 1;
            if !matches!(outcome, Outcome::Loaded(..) | Outcome::Hosted(..)) || !world.is_active() {
                self.stirred.insert(epoch);
            }
            match outcome {
                Outcome::Loaded(slot, id, result) => {
                    self.to_load.insert(epoch);
                    self.to_open.insert(epoch);
                    match world.loads.answered(slot, id, now) {
                        true => self.loaded(table, slot, id, result),
                        false => drop(self.shared.guard("a value's destructor", || drop(result))),
                    }
                }
                Outcome::Edited(place, edited, failures) => {
                    world.edited(place, edited, failures, now)
                }
                Outcome::Saved(chunks, result) => {
                    for stage in self.shared.pipeline().stage_ids().filter(|_| result.is_ok()) {
                        chunks.iter().for_each(|&(pos, _)| self.misses.remove(epoch, (stage, pos)));
                    }
                    world.saved(&chunks, result, now);
                }
                Outcome::Hosted(slot, id, result) => {
                    let unwanted = table.end_hosted(slot, id, result);
                    self.shared.guard("a value's destructor", || drop(unwanted));
                }
                Outcome::LetGo => world.has_let_go(),
            }
        }
    }

    fn loaded(
        &mut self,
        table: &mut Table,
        slot: SlotId,
        asked: u64,
        result: Result<Option<(StageOutput, usize)>, String>,
    ) {
        let node = *table.tasks.node(slot);
        match result {
            // A worker may consume a value as soon as it is published, so nothing here keeps a share.
            Ok(Some((output, len))) => match output.into_value() {
                Ok(value) => table.supply(slot, Supplied::Value(value), len),
                Err(plain) => {
                    let bytes = plain.payload().bytes().unwrap_or_default();
                    table.supply(slot, Supplied::Bytes(bytes), len);
                }
            },
            // If it is hidden, an edit has come since, and the store may have that by now.
            Ok(None) if !node.is_indexed => {
                probe::reached("a load that found nothing is overtaken");
                table.give_up(slot);
            }
            Ok(None) => {
                probe::reached("a load finds nothing");
                self.misses.note(
                    node.key.epoch,
                    node.key.place(),
                    asked,
                    table.tasks.unfinished.len(),
                );
                table.give_up(slot);
            }
            Err(why) => table.fail_load(slot, &why),
        }
    }
}
