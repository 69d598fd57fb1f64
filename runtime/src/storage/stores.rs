//! Every world's storage, and the loads of all of them, most urgent first.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use chunkboard_board::{Band, SlotId};
use chunkboard_stepper::{StageOutput, Store};

use crate::channel::outbox::Outbox;
use crate::channel::recipient::Epoch;
use crate::channel::shared::Shared;
use crate::channel::store_cell::StoreCell;
use crate::policy::sizing::Room;
use crate::storage::edits::Haste;
use crate::storage::job::{Job, Outcome, Work};
use crate::storage::threads::Threads;
use crate::storage::world::WorldStorage;
use crate::table::demand::{Ask, Table};
use crate::table::tasks::TaskState;
use crate::types::error::Cause;
use crate::types::ids::EpochId;
use crate::types::probe;

pub struct Stores {
    shared: Arc<Shared>,
    /// For the epochs that have a store or an edit.
    pub worlds: BTreeMap<EpochId, WorldStorage>,
    pub threads: Threads,
    /// Loads handed to the threads, and the most that are at a time, but for immediate ones.
    loading: usize,
    most_loading: usize,
}

impl Stores {
    pub fn new(shared: Arc<Shared>, loaders: usize, has_threads: bool) -> Self {
        let threads = Threads::new(shared.clone(), loaders, has_threads);
        Self {
            shared,
            worlds: BTreeMap::new(),
            threads,
            loading: 0,
            most_loading: 2 * loaders + 14,
        }
    }

    pub fn open(
        &mut self,
        table: &Table,
        epoch: &Arc<Epoch>,
        store: Option<Arc<StoreCell>>,
    ) -> &mut WorldStorage {
        let new = || WorldStorage::new(self.shared.clone(), &table.cones, epoch.clone(), store);
        self.worlds.entry(epoch.id).or_insert_with(new)
    }

    /// Whether a mailbox is storage's own.
    pub fn has_mailbox(&self, mailbox: &Arc<Outbox>) -> bool {
        self.worlds.values().any(|world| world.asks.has_mailbox(mailbox))
    }

    /// The room that admitting `ask` would pin, given what stores and edits will supply.
    #[inline]
    pub fn survey(&self, table: &mut Table, ask: &Ask) -> Room {
        let Some(world) = self.worlds.get(&ask.epoch) else { return table.survey(ask, |_| false) };
        let store = world.store.as_ref().and_then(|cell| cell.get());
        table.survey(ask, |place @ (stage, pos)| {
            // After a panic, loading will say what the store has.
            let has = |store: &Arc<dyn Store>| {
                self.shared.guard("a store's has()", || store.has(stage, pos)).unwrap_or(true)
            };
            world.versions.is_supplied(place, ask.since, || store.as_ref().is_some_and(has))
        })
    }

    /// Supplies the reserved tasks that edits have outputs for, and starts loading others.
    pub fn load(&mut self, table: &mut Table) {
        for slot in table.reserved() {
            let Some(&node) = table.tasks.in_state(slot, TaskState::Reserved) else { continue };
            let (key, is_urgent) = (node.key, node.lane.band() == Band::Immediate);
            let world = self.worlds.get(&key.epoch);
            if let Some(edited) = world.and_then(|it| it.versions.edited(key.place())) {
                table.supply(slot, &edited.output, edited.len);
            } else if let Some(store) = world.and_then(|it| it.store.clone())
                && self.loading < self.most_loading * if is_urgent { 2 } else { 1 }
            {
                table.tasks.node(slot).state = TaskState::Loading;
                self.loading += 1;
                let work = Work::Load(store, slot, key.place(), self.shared.new_id());
                self.threads.submit(Job { epoch: key.epoch, work }, is_urgent);
            }
        }
    }

    /// Has the jobs go first that have become urgent since they were handed out.
    pub fn hasten_jobs(&mut self, table: &Table) {
        if self.threads.outstanding > 0 {
            self.threads.hasten(|job| match job.work {
                Work::Load(_, slot, ..) => {
                    table.tasks.nodes[slot.index()].lane.band() == Band::Immediate
                }
                Work::Edit(place, ..) => self
                    .worlds
                    .get(&job.epoch)
                    .is_some_and(|it| it.edits.haste(place) == Haste::Awaited),
                Work::Save(..) | Work::LetGo(_) => false,
            });
        }
    }

    /// Takes in what jobs have done.
    pub fn take_outcomes(&mut self, table: &mut Table, now: Duration) {
        for (epoch, outcome) in self.threads.take_outcomes() {
            match (outcome, self.worlds.get_mut(&epoch)) {
                (Outcome::Loaded(slot, asked, result), _) => {
                    self.loaded(table, slot, asked, result)
                }
                (Outcome::Edited(place, edited, failures), Some(world)) => {
                    world.edited(place, edited, failures, now)
                }
                (Outcome::Saved(chunks, result), Some(world)) => world.saved(&chunks, result, now),
                (Outcome::LetGo, Some(world)) => world.has_let_go(),
                (_, None) => {}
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
        self.loading -= 1;
        let node = *table.tasks.node(slot);
        match result {
            Ok(Some((output, len))) => table.supply(slot, &output, len),
            Ok(None) => {
                // If it is hidden, an edit has come since, and the store may have that by now.
                probe::reached(if node.is_indexed {
                    "a load finds nothing"
                } else {
                    "a load that found nothing is overtaken"
                });
                if let Some(world) =
                    self.worlds.get_mut(&node.key.epoch).filter(|_| node.is_indexed)
                {
                    world.versions.note_absent(
                        node.key.place(),
                        asked,
                        4 * table.tasks.sizing.total.slots,
                    );
                }
                table.give_up(slot);
            }
            Err(why) => {
                table.fail(slot, Cause::Error, format!("it could not be loaded: {why}"));
                // A later request tries the store again.
                table.tasks.hide(slot);
            }
        }
    }
}
