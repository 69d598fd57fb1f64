//! Having worlds' edits and saves move on, and taking back the results that edits have outdated.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::channel::outbox::{Closed, Item};
use crate::keeper::admission::Admission;
use crate::keeper::turn::Keeper;
use crate::policy::sizing::{Room, max_charge};
use crate::storage::world::{Conditions, Consequences};
use crate::types::ids::{EpochId, Place, WorldId};
use crate::types::probe;

/// The most chunks that one world's storage asks for at a time for edits, and again for saves.
const STORAGE_BATCH: usize = 64;

impl Keeper {
    pub(super) fn step_storage(&mut self) {
        let mut changed = FxHashMap::default();
        let mut stepped = Vec::new();
        for (epoch, world) in self.admission.stores.take_due() {
            let mut consequences = self.step_world(epoch, world);
            if !consequences.changed.is_empty() {
                changed.insert(epoch, std::mem::take(&mut consequences.changed));
            }
            stepped.push((epoch, consequences));
        }
        if !changed.is_empty() {
            self.recall_outdated(&changed);
        }
        for (epoch, Consequences { unblocked, let_down, commands, .. }) in stepped {
            for (id, area, failure) in let_down {
                self.requests.let_down(
                    &self.admission.table,
                    &mut self.delivery,
                    id,
                    area,
                    failure,
                );
            }
            unblocked.into_iter().for_each(|id| self.requests.resume(id));
            commands.into_iter().for_each(|command| self.obey(command, true));
            if let Some(world) = self.admission.stores.take_closed(epoch) {
                self.endings.done.push((epoch, world.epoch.origin));
                self.unsaved =
                    self.unsaved.take().or_else(|| world.unsaved().filter(|_| self.is_stopping));
                self.shared.guard("a value's destructor", || drop(world));
            }
        }
    }

    fn step_world(&mut self, epoch: EpochId, world: WorldId) -> Consequences {
        let Admission { table, stores, .. } = &mut self.admission;
        let largest = table.tasks.graph().stages().iter().map(max_charge).max().unwrap_or(0);
        let conditions = Conditions {
            now: self.now,
            is_held_back: self.full_board.is_full() || self.pace.holds_back(),
            most: table
                .tasks
                .sizing
                .eighth(Room { slots: 2, bytes: 2 * largest })
                .min(STORAGE_BATCH),
            saved_size: stores.saved_stage(epoch).map_or(0, |stage| table.tasks.typical(stage)),
        };
        let views = self.views.get(world).filter(|views| views.recipient.epoch.id == epoch);
        let consequences =
            stores.step(epoch, conditions, |pos| views.is_some_and(|views| views.sees(pos)));
        consequences.changed.iter().for_each(|&place| table.supersede_place(epoch, place));
        if views.is_some() && !consequences.changed.is_empty() {
            self.views.change(world, |views| {
                consequences.changed.iter().for_each(|&place| views.restart(table, place))
            });
        }
        consequences
    }

    fn recall_outdated(&mut self, changed: &FxHashMap<EpochId, FxHashSet<Place>>) {
        self.deliver();
        let is_outdated = |item: &Item| {
            let is_spared = matches!(item, Item::Failed(..)) && probe::planted("stale-failure");
            item.result().is_some_and(|(to, place)| {
                to.ticket.is_some()
                    && changed.get(&to.epoch.id).is_some_and(|all| all.contains(&place))
            }) && !is_spared
        };
        for (item, mailbox) in self.delivery.recall(is_outdated) {
            let is_storage = mailbox.as_ref().is_some_and(|mailbox| mailbox.is_storage);
            match (item.result(), mailbox) {
                (Some((to, place)), mailbox) if is_storage || !self.is_stopping => {
                    // A failure may have been that of an edit which it waited for, and must wait for again.
                    let after_edits = match matches!(item, Item::Failed(..)) && !is_storage {
                        true => self.admission.stores.latest_edit(to.epoch.id),
                        false => 0,
                    };
                    self.requests.ask_again(to, place, mailbox, (is_storage, after_edits));
                }
                (_, mailbox) => {
                    mailbox.iter().for_each(|it| self.delivery.close(it, Closed::Stopped))
                }
            }
        }
    }
}
