//! The table: admitting batches, and following their tasks to the end.
//!
//! Every kind of request comes in through [`Table::survey`] and [`Table::admit`]. Whatever then
//! happens to a target (a new lane, a cancellation, an edit, a failure) only outdates its batch;
//! [`Table::tidy`] surveys what is left of that anew, and lets go of the rest. Two rules make this
//! safe, and the audit checks both:
//!
//! 1. Whoever holds an unfinished task holds its inputs.
//! 2. The inputs of an unfinished task in the index are in the index. So hiding a task hides the
//!    unfinished tasks above it, and their targets are admitted again.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::Arc;

use chunkboard_board::{Band, Cancel, Fault, Lane, SlotId, State};
use chunkboard_stepper::exec::{Access, SharedValue};
use chunkboard_stepper::{ChunkPos, StageId, StageOutput};
use chunkboard_worker::Supplied;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::channel::recipient::Epoch;
use crate::channel::shared::Shared;
use crate::policy::cone::Cones;
use crate::policy::sizing::{Room, Sizing};
use crate::table::batch::{Answer, Batch, BatchId, Batches, Owner, TargetId, Verdict};
use crate::table::survey::Survey;
use crate::table::tasks::{Node, TaskState, Tasks};
use crate::types::error::{Cause, Failure};
use crate::types::ids::{EpochId, Key, Origin, Place};
use crate::types::probe;

/// A task fails at its third fault, or its hundredth kill from outside, which says little about it.
const STRIKES: [u8; 2] = [3, 100];

/// Neighbouring chunks, to be admitted together.
#[derive(Clone, Copy)]
pub struct Ask<'a> {
    pub epoch: EpochId,
    pub origin: Origin,
    pub stage: StageId,
    /// At least one. The survey takes time and memory for the whole box around them.
    pub chunks: &'a [ChunkPos],
    pub lane: Lane,
    /// Ids had reached this when the last of them was asked for.
    pub since: u64,
    /// The room that must be left beside them.
    pub spare: Room,
    /// Whether these are rows of a scan whose outputs are not to be cached beyond its need.
    pub is_transient: bool,
    /// Whether the survey has found that they need a load.
    pub is_behind_load: bool,
    /// Whether outputs are to be made anew though they have packed copies.
    pub ignores_packed: bool,
}

impl<'a> Ask<'a> {
    pub fn new(
        epoch: &Epoch,
        (stage, chunks): (StageId, &'a [ChunkPos]),
        lane: Lane,
        since: u64,
    ) -> Self {
        Self {
            epoch: epoch.id,
            origin: epoch.origin,
            stage,
            chunks,
            lane,
            since,
            spare: Room::default(),
            is_transient: false,
            is_behind_load: false,
            ignores_packed: false,
        }
    }
}

/// An output that is being packed. It holds a pin on both tasks.
#[derive(Clone, Copy)]
pub struct Packing {
    pub source: SlotId,
    pub packed: SlotId,
}

impl Packing {
    /// Before all other background work, which may be waiting for the room.
    pub fn lane() -> Lane {
        Lane::new(Band::Soon, 0)
    }
}

pub struct Table {
    pub tasks: Tasks,
    pub cones: Arc<Cones>,
    pub batches: Batches,
    pub(super) survey: Survey,
    /// Whether any stage's outputs can be packed, and those that are being.
    pub(super) can_pack: bool,
    pub(super) packings: Vec<Packing>,
    /// Hosted tasks whose inputs may be finished, and the id of the job of each that has been started.
    pub to_host: Vec<SlotId>,
    pub hosting: FxHashMap<SlotId, u64>,
    /// Tasks that were running when their last batch went, each list with their inputs.
    pub orphans: Vec<Vec<SlotId>>,
    /// Unfinished tasks that have lost the batch which gave them this lane.
    unsure: Vec<(SlotId, Lane)>,
    pub answers: VecDeque<Answer>,
    /// The lane of the tasks yet to be announced, and those tasks by stage.
    unannounced: (Lane, Vec<Vec<SlotId>>),
    /// By task, its faults and its kills from outside.
    strikes: FxHashMap<Key, [u8; 2]>,
    /// Tasks seen to finish, ever.
    pub finished: u64,
    /// The time of the keeper's turn, as the board stamps it, and the claim order's stretch.
    pub now: u32,
    pub stretch: usize,
}

impl Table {
    pub fn new(shared: Arc<Shared>, sizing: Sizing) -> Self {
        let graph = shared.pipeline().graph();
        let cones = Arc::new(Cones::new(graph));
        let can_pack =
            graph.stages().iter().any(|stage| shared.site().setup.packed_stride(stage) > 0);
        Self {
            can_pack,
            packings: Vec::new(),
            to_host: Vec::new(),
            hosting: FxHashMap::default(),
            unannounced: (Lane::LAST, vec![Vec::new(); graph.stages().len()]),
            tasks: Tasks::new(shared, sizing, cones.clone()),
            cones,
            batches: Batches::default(),
            survey: Survey::default(),
            orphans: Vec::new(),
            unsure: Vec::new(),
            answers: VecDeque::new(),
            strikes: FxHashMap::default(),
            finished: 0,
            now: 0,
            stretch: 1,
        }
    }

    /// The room that admitting `ask` would pin.
    pub fn survey(&mut self, ask: &Ask, is_supplied: impl FnMut(Place) -> bool) -> Room {
        let cone = self.cones.of(ask.stage);
        self.survey.ignores_packed = ask.ignores_packed;
        self.survey.run(&mut self.tasks, (ask.epoch, cone), ask.chunks, is_supplied);
        self.survey.room
    }

    /// Whether what has just been surveyed waits for a load that is on the board.
    pub fn has_found_load(&self) -> bool {
        self.survey.found.iter().any(|slot| self.tasks.nodes[slot.index()].is_load())
    }

    /// Finds addresses for what has just been surveyed.
    pub fn provide(&mut self) -> bool {
        self.tasks.provide(&self.survey.counts, &self.survey.found)
    }

    /// Admits what has just been surveyed, which must fit and be provided for. It gives the `nth`
    /// chunk to its `owner`, and tells `admitted` of its target. Follow with
    /// [`announce`](Self::announce).
    pub fn admit(
        &mut self,
        ask: &Ask,
        owner: impl Fn(usize) -> Owner,
        mut admitted: impl FnMut(usize, TargetId),
    ) {
        if self.unannounced.0 != ask.lane {
            self.announce();
            self.unannounced.0 = ask.lane;
        }
        let batch = self.hold_found(ask.lane);
        let slots = &mut self.batches.get(batch).tasks;
        let (mut failed, mut given) = (Vec::new(), Vec::new());
        for &slot in slots.iter() {
            let node = self.tasks.node(slot);
            node.is_transient &= ask.is_transient;
            failed.extend((node.state == TaskState::Failed).then_some(slot));
        }
        let cone = self.cones.of(ask.stage);
        for (number, level) in cone.levels.iter().enumerate().rev() {
            self.tasks.is_asked_for[level.reach.stage.index()] = true;
            let (first, world, when) = (slots.len(), (ask.epoch, ask.origin), (ask.lane, self.now));
            self.survey.create(&mut self.tasks, (number, level), world, when, slots);
            let to_announce = &mut self.unannounced.1[level.reach.stage.index()];
            for &slot in &slots[first..] {
                let Node { state, key, .. } = self.tasks.nodes[slot.index()];
                if ask.is_behind_load {
                    self.tasks.put_behind_load(slot);
                }
                match state {
                    TaskState::Reserved if self.tasks.is_given(key) => given.push(slot),
                    TaskState::Reserved => self.tasks.load_news.push(slot),
                    _ if self.tasks.graph()[key.stage].is_hosted => self.to_host.push(slot),
                    _ => to_announce.push(slot),
                }
            }
        }
        if ask.is_transient {
            let (end, last_readers) = (ask.chunks[ask.chunks.len() - 1], &cone.last_readers);
            for &slot in slots.iter() {
                let node = self.tasks.node(slot);
                let last = last_readers[node.key.stage.index()];
                node.is_transient |=
                    node.key.pos.x + last.x <= end.x && node.key.pos.z + last.z <= end.z;
            }
        }
        for slot in given {
            probe::reached("a gift has been taken before");
            let empty = StageOutput::taken_gift(ask.stage).value().expect("a gift is a value");
            self.tasks.supply(slot, Supplied::Value(empty), 0, self.now);
            self.tasks.end(slot, TaskState::Done, 0);
        }
        for (nth, &pos) in ask.chunks.iter().enumerate() {
            let slot = self.survey.slot(pos);
            admitted(nth, self.batches.add(batch, slot, owner(nth)));
        }
        for nth in 0..self.batches.get(batch).targets.len() {
            let target = self.batches.get(batch).targets[nth];
            match self.batches.targets.get(target).map(|it| it.slot) {
                Some(slot) if self.tasks.node(slot).state == TaskState::Done => {
                    self.answer_done(slot)
                }
                Some(slot) => self.watch(slot, ask.lane),
                None => {}
            }
        }
        for slot in failed {
            probe::reached("a cone holds a failed task");
            self.abandon_above(slot, &Verdict::Failed(self.tasks.failures[&slot].clone()));
        }
    }

    /// A batch that holds what the survey found, none of it in a less urgent lane than `lane`.
    fn hold_found(&mut self, lane: Lane) -> BatchId {
        // Inputs first, so that workers find them in the new lane.
        for &slot in self.survey.found.iter().rev() {
            let node = self.tasks.pin(slot);
            let is_raised = node.is_unfinished() && lane < node.lane;
            if std::mem::take(&mut node.is_unwanted) {
                self.tasks.board().set_unwanted(slot, false);
            }
            if is_raised {
                self.tasks.note_lane(slot, lane);
                self.tasks.board().set_lane(slot, lane.ranked(), self.now);
                self.to_host.extend(self.hosting.contains_key(&slot).then_some(slot));
            }
        }
        let batch = self.batches.open(lane);
        std::mem::swap(&mut self.batches.get(batch).tasks, &mut self.survey.found);
        batch
    }

    /// Has workers start on what was admitted. In a bulk lane they go a stage at a time, so that
    /// few tasks are claimed before their inputs are published.
    pub fn announce(&mut self) {
        let (lane, by_stage) = &mut self.unannounced;
        for stage in self.tasks.graph().order() {
            let slots = &mut by_stage[stage.index()];
            if !slots.is_empty() {
                self.tasks.board().announce_all(*lane, slots, self.stretch);
                slots.clear();
            }
        }
    }

    /// Somebody waits for an immediate chunk, so its end should not wait for the keeper's next turn.
    fn watch(&mut self, slot: SlotId, lane: Lane) {
        if lane.band() == Band::Immediate
            && self.tasks.in_state(slot, TaskState::Generating).is_some()
            && self.tasks.board().watch(slot).is(State::Done)
        {
            self.examine(slot);
        }
    }

    /// Raises or lowers a target, unless it has ended.
    pub fn set_lane(&mut self, id: TargetId, lane: Lane) {
        if let Some(target) = self.batches.targets.get_mut(id).filter(|it| it.lane != lane) {
            target.lane = lane;
            let (slot, batch) = (target.slot, target.batch);
            self.batches.outdate(batch);
            self.watch(slot, lane);
        }
    }

    /// Drops a target, unless it has ended.
    pub fn withdraw(&mut self, id: TargetId) {
        self.batches.remove(id, true);
    }

    /// Has every soon and idle target admitted again, which frees the room that they hold.
    pub fn displace_background(&mut self) {
        let targets = self.batches.targets.iter().filter(|it| it.1.lane.band() != Band::Immediate);
        for id in targets.map(|it| it.0).collect::<Vec<_>>() {
            probe::reached("immediate work displaces background work");
            self.answer(id, Verdict::Again);
        }
        self.cancel_packings();
    }

    /// Brings pins and lanes in line with the targets, and cancels the tasks that none needs.
    pub fn tidy(&mut self) {
        while let Some((lane, mut batch)) = self.batches.take_outdated() {
            if batch.open > 0 {
                self.regroup(&mut batch);
            }
            self.release(&mut batch.tasks, lane);
            self.batches.recycle(batch);
        }
        for mut tasks in std::mem::take(&mut self.orphans) {
            self.release(&mut tasks, Lane::LAST);
        }
        self.recompute_lanes();
    }

    /// Gives an outdated batch's open targets new batches, one for each lane.
    fn regroup(&mut self, old: &mut Batch) {
        probe::reached("a batch is regrouped");
        let targets = &self.batches.targets;
        let open = old.targets.iter().filter_map(|&id| Some((id, targets.get(id)?)));
        let mut open: Vec<_> =
            open.map(|(id, it)| (it.lane, id, self.tasks.nodes[it.slot.index()].key)).collect();
        open.sort_by_key(|it| it.0);
        for group in open.chunk_by(|a, b| a.0 == b.0) {
            let ((lane, _, key), chunks) =
                (group[0], Vec::from_iter(group.iter().map(|it| it.2.pos)));
            let cone = self.cones.of(key.stage);
            self.survey.run(&mut self.tasks, (key.epoch, cone), &chunks, |_| false);
            assert!(self.survey.is_complete(), "an unfinished task has lost an input");
            let batch = self.hold_found(lane);
            group.iter().for_each(|it| self.batches.assign(it.1, batch));
            (self.batches.get(batch).age, self.batches.get(batch).unfinished) =
                (old.age, old.unfinished);
        }
    }

    /// Unpins what a batch held in `lane`, but for tasks that are running and their inputs.
    fn release(&mut self, slots: &mut [SlotId], lane: Lane) {
        let is_last = |tasks: &Tasks, slot: SlotId| {
            let node = &tasks.nodes[slot.index()];
            node.is_unfinished() && node.pins == 1
        };
        if slots.iter().any(|&slot| is_last(&self.tasks, slot)) {
            return self.cancel_unheld(slots, lane);
        }
        slots.iter().for_each(|&slot| self.let_go(slot, lane));
    }

    #[inline(always)]
    fn let_go(&mut self, slot: SlotId, lane: Lane) {
        let node = self.tasks.node(slot);
        if node.is_unfinished() && node.lane == lane {
            self.unsure.push((slot, lane));
        }
        self.tasks.unpin(slot);
        self.tasks.drop_if_replaced(slot);
    }

    /// Cancels from the top down, so that a task that is too late for it keeps all its inputs.
    #[cold]
    fn cancel_unheld(&mut self, slots: &mut [SlotId], lane: Lane) {
        let graph = self.tasks.graph();
        slots.sort_by_cached_key(|slot| {
            let key = self.tasks.nodes[slot.index()].key;
            (Reverse(graph.precedence(key.place())), key.is_packed())
        });
        let (mut kept, mut read) = (Vec::new(), FxHashSet::default());
        for &mut slot in slots {
            let node = *self.tasks.node(slot);
            let stays = read.contains(&node.key.place())
                || node.is_unfinished() && node.pins == 1 && !self.cancel(slot);
            if !stays {
                self.let_go(slot, lane);
                continue;
            }
            kept.push(slot);
            if node.is_unfinished() && node.lane == lane && lane != Lane::LAST {
                probe::reached("a running task is orphaned");
                self.unsure.push((slot, lane));
            }
            if node.state == TaskState::Generating && node.is_unpacked {
                read.insert(node.key.place());
            } else if node.state == TaskState::Generating {
                read.extend(self.tasks.graph().inputs_of(node.key.place()));
            }
        }
        self.orphans.extend((!kept.is_empty()).then_some(kept));
    }

    /// Returns false if a worker or a store is at work on it.
    fn cancel(&mut self, slot: SlotId) -> bool {
        let node = *self.tasks.node(slot);
        let len = match node.state {
            TaskState::Loading => return false,
            state
                if state == TaskState::Reserved || self.tasks.graph()[node.key.stage].is_hosted =>
            {
                self.hosting.remove(&slot);
                self.tasks.board().evict(slot);
                0
            }
            _ => match self.tasks.board().cancel(slot) {
                // A fault may have left anything anywhere in the extent.
                Cancel::Freed(status) if status.is(State::Faulted) => usize::MAX,
                Cancel::Freed(_) if node.is_unpacked => 0,
                Cancel::Freed(status) => status.length(),
                Cancel::TooLate(_) => {
                    self.tasks.board().set_unwanted(slot, true);
                    self.tasks.node(slot).is_unwanted = true;
                    self.examine(slot);
                    return !self.tasks.node(slot).is_unfinished();
                }
            },
        };
        self.hide(slot);
        self.end(slot, TaskState::Gone, len);
        true
    }

    /// Gives each task that has lost a batch the most urgent lane of those that still hold it.
    fn recompute_lanes(&mut self) {
        let (tasks, least) = (&mut self.tasks, Lane::last_of(Band::Idle));
        self.unsure.retain(|&(slot, _)| tasks.node(slot).is_unfinished());
        if self.unsure.is_empty() {
            return;
        }
        self.unsure.iter().for_each(|&(slot, _)| tasks.note_lane(slot, least));
        let batches = self.batches.all.values().map(|(lane, batch)| (*lane, &batch.tasks));
        for (lane, slots) in batches.chain(self.orphans.iter().map(|it| (Lane::LAST, it))) {
            for &slot in slots {
                if tasks.node(slot).is_unfinished() && lane < tasks.node(slot).lane {
                    tasks.note_lane(slot, lane);
                }
            }
        }
        for (slot, old) in self.unsure.drain(..) {
            let lane = tasks.node(slot).lane;
            if lane != old {
                tasks.board().set_lane(slot, lane.ranked(), self.now);
            }
        }
    }

    /// Looks at a slot whose task may have ended.
    #[inline]
    pub fn examine(&mut self, slot: SlotId) {
        let Some(&Node { key, is_unpacked, .. }) = self.tasks.in_state(slot, TaskState::Generating)
        else {
            return;
        };
        if key.is_packed() {
            return self.examine_packing(slot);
        }
        let (stage, tallies) = (&self.tasks.graph()[key.stage], &self.tasks.shared.tallies);
        let status = self.tasks.board().status(slot);
        match status.state() {
            // No worker has a say in it.
            _ if stage.is_hosted => {}
            State::Done if stage.allows(status.length()) => {
                if is_unpacked { &tallies.unpacked } else { &tallies.tasks[key.stage.index()] }
                    .add(1);
                self.finish(slot, status.length());
            }
            State::Faulted => match self.tasks.board().fault(slot) {
                Fault::Cancelled => {
                    probe::reached("a task stops at a checkpoint");
                    self.give_up(slot)
                }
                Fault::Error(message) => self.strike(slot, Cause::Error, message),
                Fault::Panic(it) => self.strike(slot, Cause::Panic, format!("it panicked: {it}")),
            },
            State::Done | State::Free => {
                probe::reached("a status word was overwritten");
                self.fail(slot, Cause::Crash, "a worker overwrote its record on the board".into());
            }
            State::Waiting | State::Ready | State::Running => {}
        }
    }

    #[inline(always)]
    fn finish(&mut self, slot: SlotId, len: usize) {
        self.finished += 1;
        self.end(slot, TaskState::Done, len);
        if self.batches.targets_of(slot).next().is_some() {
            self.answer_done(slot);
        }
        let key = self.tasks.node(slot).key;
        for &[_, stage] in self.cones.hosted.iter().filter(|[input, _]| *input == key.stage) {
            self.to_host.extend(self.tasks.index.get(Key { stage, ..key }));
        }
    }

    /// The input of a hosted task that can be started now.
    pub fn input_to_host(&mut self, slot: SlotId) -> Option<SlotId> {
        let node = *self.tasks.in_state(slot, TaskState::Generating)?;
        let stage = &self.tasks.graph()[node.key.stage];
        let is_due = stage.is_hosted && node.is_indexed && !self.hosting.contains_key(&slot);
        let key = Key { stage: stage.inputs.first().filter(|_| is_due)?.stage, ..node.key };
        self.tasks
            .index
            .get(key)
            .filter(|&input| self.tasks.in_state(input, TaskState::Done).is_some())
    }

    /// Ends a hosted task with what its job has made. Gives that back if the task has been cancelled.
    pub fn end_hosted(
        &mut self,
        slot: SlotId,
        id: u64,
        result: Result<(SharedValue, usize), String>,
    ) -> Option<SharedValue> {
        if self.hosting.get(&slot) != Some(&id) {
            return result.ok().map(|(value, _)| value);
        }
        self.hosting.remove(&slot);
        match result {
            Ok((value, len)) => {
                self.tasks.supply(slot, Supplied::Value(value), len, self.now);
                self.tasks.shared.tallies.tasks[self.tasks.nodes[slot.index()].key.stage.index()]
                    .add(1);
                self.finish(slot, len);
            }
            Err(why) => self.fail(slot, Cause::Error, why),
        }
        None
    }

    #[inline(always)]
    fn end(&mut self, slot: SlotId, state: TaskState, len: usize) {
        self.tasks.end(slot, state, len);
        if !self.strikes.is_empty() && !self.tasks.node(slot).is_rescued {
            self.strikes.remove(&self.tasks.node(slot).key);
        }
        if self.cones.any_consumes {
            self.hide_consumed(slot);
        }
    }

    /// Answers the targets of a finished task. An unshared output goes to the most urgent alone.
    fn answer_done(&mut self, slot: SlotId) {
        let mut targets: SmallVec<[_; 4]> = self.batches.targets_of(slot).collect();
        targets.reverse();
        let stage = self.tasks.node(slot).key.stage;
        let is_unshared = self.tasks.graph()[stage].unshared;
        if is_unshared && !targets.is_empty() {
            targets.sort_by_key(|&id| self.batches.targets[id].lane);
            self.tasks.hide(slot);
        }
        for (nth, id) in targets.into_iter().enumerate() {
            if nth == 0 || !is_unshared {
                self.tasks.pin(slot);
                self.answer(id, Verdict::Ready(slot));
            } else if probe::planted("twin-forgotten") {
                self.withdraw(id);
            } else {
                probe::reached("a twin waits for a run of its own");
                self.answer(id, Verdict::Again);
            }
        }
    }

    #[inline]
    fn answer(&mut self, id: TargetId, verdict: Verdict) {
        let frees_work = !matches!(verdict, Verdict::Ready(_));
        let target = self.batches.remove(id, frees_work).expect("it was listed");
        let (place, band) = (self.tasks.node(target.slot).key.place(), target.lane.band());
        self.answers.push_back(Answer { target: id, owner: target.owner, place, band, verdict });
    }

    /// Retries or fails a task whose claim ended without a result.
    pub fn strike(&mut self, slot: SlotId, cause: Cause, message: String) {
        let node = *self.tasks.node(slot);
        if node.key.is_packed() || node.is_unpacked {
            let stage = &self.tasks.graph()[node.key.stage].name;
            tracing::warn!(stage, pos = %node.key.pos, "an output could not be packed or unpacked: {message}");
            return match node.is_unpacked {
                true => self.abandon_unpacking(slot, cause != Cause::Killed),
                false => self.abandon_packing(slot, usize::MAX),
            };
        }
        self.tasks.space.touch(node.key.stage, node.holding, usize::MAX);
        let kind = usize::from(cause == Cause::Killed);
        let strikes = &mut self.strikes.entry(node.key).or_default()[kind];
        *strikes = strikes.saturating_add(1);
        let stage = &self.tasks.graph()[node.key.stage];
        let lost_input = stage.inputs.iter().any(|it| it.access == Access::Consumed);
        if cause == Cause::Error || lost_input || *strikes >= STRIKES[kind] {
            return self.fail(slot, cause, message);
        }
        probe::reached("a task is retried");
        tracing::debug!(stage = stage.name, pos = %node.key.pos, "a task is retried: {message}");
        self.tasks.shared.tallies.reruns.add(1);
        // First in its band: it has waited its turn once, and others may be waiting for it.
        self.tasks.board().requeue(slot, Lane::new(node.lane.band(), 0), self.now);
    }

    /// Fails a task on which nobody is at work, and all that waits for it. It stays cached, so that
    /// its neighbours do not each crash a worker on it again.
    pub fn fail(&mut self, slot: SlotId, cause: Cause, message: String) {
        let key = self.tasks.node(slot).key;
        self.fail_with(
            slot,
            Failure::new(&self.tasks.graph()[key.stage].name, key.pos, cause, message),
        );
    }

    /// Fails a task that its store could not load. It is not cached: a later request tries again.
    pub fn fail_load(&mut self, slot: SlotId, why: &str) {
        let key = self.tasks.node(slot).key;
        self.fail_with(slot, Failure::of_load(&self.tasks.graph()[key.stage].name, key.pos, why));
        self.tasks.hide(slot);
    }

    fn fail_with(&mut self, slot: SlotId, failure: Failure) {
        tracing::warn!("{failure}");
        self.tasks.shared.tallies.failures.add(1);
        self.tasks.board().evict(slot);
        self.end(slot, TaskState::Failed, usize::MAX);
        self.tasks.failures.insert(slot, failure.clone());
        self.abandon_above(slot, &Verdict::Failed(failure));
    }

    /// Hides a task and the unfinished ones above it, whose targets are admitted again.
    pub fn supersede(&mut self, slot: SlotId) {
        self.abandon_above(slot, &Verdict::Again);
        self.hide(slot);
    }

    /// The same for a task whose worker gets no CPU. The one that takes its place keeps its strikes.
    pub fn rescue(&mut self, slot: SlotId) {
        self.tasks.node(slot).is_rescued = true;
        self.supersede(slot);
    }

    /// The same for whatever task is at a place.
    pub fn supersede_place(&mut self, epoch: EpochId, (stage, pos): Place) {
        self.tasks.given.entry(epoch).and_modify(|it| it.set((stage, pos), false));
        for copy in self
            .cones
            .all_copies(stage)
            .filter(|&copy| copy != Key::PACKED || !probe::planted("packed-copy-outlives-edit"))
        {
            if let Some(slot) = self.tasks.index.get(Key { epoch, stage, copy, pos }) {
                self.supersede(slot);
            }
        }
    }

    /// Hides the unfinished tasks above one in the index, and ends their targets and its own.
    fn abandon_above(&mut self, slot: SlotId, verdict: &Verdict) {
        let cones = self.cones.clone();
        let mut open = Vec::from_iter(self.tasks.node(slot).is_indexed.then_some(slot));
        while let Some(slot) = open.pop() {
            for id in self.batches.targets_of(slot).collect::<Vec<_>>() {
                self.answer(id, verdict.clone());
            }
            for reader in cones.reading_tasks(self.tasks.node(slot).key) {
                let reader = self.tasks.index.get(reader);
                if let Some(reader) = reader.filter(|&it| {
                    self.tasks.in_state(it, TaskState::Generating).is_some_and(|it| !it.is_unpacked)
                }) {
                    self.hide(reader);
                    open.push(reader);
                }
            }
        }
    }

    fn hide(&mut self, slot: SlotId) {
        if self.cones.any_consumes && self.tasks.node(slot).is_unfinished() {
            self.hide_consumed(slot);
        }
        self.tasks.hide(slot);
    }

    /// Hides the input that a task in the index may have taken, which no other must find.
    fn hide_consumed(&mut self, slot: SlotId) {
        let node = *self.tasks.node(slot);
        let first = self.tasks.graph()[node.key.stage].inputs.first();
        if let Some(stage) = first.filter(|it| it.access == Access::Consumed).map(|it| it.stage)
            && node.is_indexed
            && let Some(input) = self.tasks.index.get(Key { stage, ..node.key })
        {
            self.hide(input);
        }
    }

    /// Publishes an output from a store or an edit.
    pub fn supply(&mut self, slot: SlotId, output: Supplied<'_>, len: usize) {
        self.tasks.supply(slot, output, len, self.now);
        self.tasks.shared.tallies.loads.add(1);
        self.finish(slot, len);
    }

    /// Ends a task that has stopped at a checkpoint, or one that its store has not or is too slow with.
    /// Its cone may not be on the board, or fit there now, so whoever needs it asks again.
    pub fn give_up(&mut self, slot: SlotId) {
        self.supersede(slot);
        self.tasks.board().evict(slot);
        let was_running = self.tasks.node(slot).state == TaskState::Generating;
        self.end(slot, TaskState::Gone, if was_running { usize::MAX } else { 0 });
    }

    /// Forgets some epochs, for which nothing will be asked again.
    pub fn hide_epochs(&mut self, epochs: &FxHashSet<EpochId>) {
        self.tasks.hide_epochs(epochs);
        self.strikes.retain(|key, _| !epochs.contains(&key.epoch));
    }

    /// The epochs of the tasks that workers may be running though nobody wants them.
    pub fn orphaned_epochs(&self) -> FxHashSet<EpochId> {
        let orphans = self.orphans.iter().flatten();
        let running = orphans.filter_map(|&slot| self.tasks.in_state(slot, TaskState::Generating));
        running.map(|node| node.key.epoch).collect()
    }

    /// Does whatever stopped workers left undone, and finds every task that has ended.
    pub fn sweep(&mut self) {
        let mut ended = Vec::new();
        self.tasks.board().sweep(self.tasks.unfinished.iter(), self.now, &mut ended);
        ended.into_iter().for_each(|slot| self.examine(slot));
    }

    /// Has batches that are taking long let go of what they are done with. Their tasks also leave
    /// the bulk lane, where a stopped worker's stretch could keep them waiting behind later ones.
    pub fn age_batches(&mut self) {
        for id in self.batches.all.keys().collect::<Vec<_>>() {
            let (lane, batch) = &mut self.batches.all[id];
            let unfinished =
                batch.tasks.iter().filter(|it| self.tasks.nodes[it.index()].is_unfinished());
            let before = std::mem::replace(&mut batch.unfinished, unfinished.count());
            batch.age = batch.age.saturating_add(1);
            if batch.age == 2 && lane.is_bulk() {
                let open = batch.targets.clone();
                for id in open {
                    if let Some(lane) = self.batches.targets.get(id).map(|it| it.lane.ranked()) {
                        self.set_lane(id, lane);
                    }
                }
            } else if batch.age == 2 || batch.age > 2 && batch.unfinished != before {
                self.batches.outdate(id);
            }
        }
    }
}
