//! Obeying callers, and ending their worlds.

use std::sync::Arc;

use chunkboard_stepper::Area;
use chunkboard_stepper::exec::Moment;
use rustc_hash::FxHashSet;

use crate::channel::command::{AcceptedEdit, Command};
use crate::channel::outbox::{Closed, Outbox};
use crate::channel::recipient::Epoch;
use crate::channel::store_cell::StoreCell;
use crate::keeper::admission::Admission;
use crate::keeper::queue::Class;
use crate::keeper::requests::Open;
use crate::keeper::turn::Keeper;
use crate::keeper::views::Views;
use crate::types::ids::{EpochId, WorldId};
use crate::types::probe;

impl Keeper {
    /// `is_storage` says that the command comes from a world's storage.
    pub(super) fn obey(&mut self, command: Command, is_storage: bool) {
        let Admission { table, stores, .. } = &mut self.admission;
        match command {
            Command::Request(request) if request.recipient.is_live() => {
                let after_edits =
                    if is_storage { 0 } else { stores.latest_edit(request.recipient.epoch.id) };
                self.requests.add(request, is_storage, after_edits);
            }
            Command::Request(request) => {
                request.mailbox.iter().for_each(|it| self.delivery.close(it, Closed::WorldGone))
            }
            Command::SetBand(ticket) => self.requests.set_band(table, ticket),
            Command::Cancel(ticket) => {
                self.requests.cancel(table, &mut self.delivery, ticket, Closed::Stopped)
            }
            Command::Open(epoch, store) => self.open(epoch, store),
            Command::Close(world, epochs, mailbox) => self.close(world, epochs, mailbox),
            Command::Ping(mailbox) => self.pings.push(mailbox),
            Command::Look(world, viewer, outlook) => {
                self.views.change(world, |views| views.look(viewer, outlook));
            }
            Command::Edit(epoch, edits) => self.edit(&epoch, edits),
            Command::Forget(epoch, area, moment, keeps_margin) => {
                self.forget(&epoch, area, moment, keeps_margin)
            }
            Command::Save(epoch, mailbox) => match stores.stir(epoch) {
                Some(world) => world.save(mailbox),
                None => mailbox.iter().for_each(|it| it.conclude(Ok(()))),
            },
            Command::AwaitRoom(epoch, mailbox) => match stores.stir(epoch) {
                Some(world) => world.await_room(mailbox),
                None => mailbox.conclude(Ok(())),
            },
            Command::Pause(paused) => self.pace.paused = paused,
            Command::LimitRate(rate) => {
                self.admission.allowance = self.pace.limit_rate(rate, self.now)
            }
        }
    }

    fn open(&mut self, epoch: Arc<Epoch>, store: Option<Arc<StoreCell>>) {
        let Admission { table, stores, .. } = &mut self.admission;
        // Hosted tasks are jobs of their world's storage.
        if store.is_some() || !table.cones.hosted.is_empty() {
            stores.open(table, &epoch, store);
        }
        let world = epoch.world;
        match self.views.get(world).map(|views| views.recipient.epoch.clone()) {
            None => self.views.insert(world, Views::new(self.shared.clone(), epoch)),
            Some(old) => {
                self.views.change(world, |views| views.reset(table, Some(epoch)));
                self.end_epoch(&old);
            }
        }
    }

    fn edit(&mut self, epoch: &Arc<Epoch>, edits: Vec<AcceptedEdit>) {
        let Admission { table, stores, .. } = &mut self.admission;
        // A view that came with them decides whether they are in one.
        self.views.change(epoch.world, |views| views.update(table));
        let views = self.views.get(epoch.world).expect("a closed world takes no edits");
        let world = stores.open(table, epoch, None);
        for edit in edits {
            let is_viewed = views.sees(edit.place.1);
            world.accept(edit, is_viewed, self.now);
        }
    }

    fn forget(&mut self, epoch: &Epoch, area: Area, moment: Moment, keeps_margin: bool) {
        let Admission { table, stores, .. } = &mut self.admission;
        let pipeline = self.shared.pipeline();
        for stage in pipeline.stage_ids() {
            stores.misses.remove_area(epoch.id, stage, pipeline.graph().project(stage, area));
        }
        let unloaded = table.forget(epoch.id, area, moment, keeps_margin);
        self.views.change(epoch.world, |views| {
            if views.recipient.epoch.id == epoch.id {
                unloaded.into_iter().for_each(|place| views.give_again(table, place));
            }
        });
    }

    pub(super) fn cancel_where(&mut self, why: &Closed, matches: impl Fn(&Open) -> bool) {
        for id in self.requests.find(matches) {
            self.requests.cancel(&mut self.admission.table, &mut self.delivery, id, why.clone());
        }
        self.delivery.has_litter = true;
    }

    /// Removes a world's viewers, and returns its epoch unless it has been closed before.
    fn remove_views(&mut self, world: WorldId) -> Option<Arc<Epoch>> {
        let mut views = self.views.remove(world)?;
        views.reset(&mut self.admission.table, None);
        let epoch = views.recipient.epoch.clone();
        self.shared.guard("a ranking's destructor", || drop(views));
        Some(epoch)
    }

    fn close(&mut self, world: WorldId, epochs: [EpochId; 2], mailbox: Option<Arc<Outbox>>) {
        if let Some(epoch) = self.remove_views(world) {
            self.end_epoch(&epoch);
        }
        let Some(mailbox) = mailbox else { return };
        // Only its first epoch can have a store, and that may still be saving after a reset.
        for epoch in epochs {
            if let Some(storage) = self.admission.stores.stir(epoch) {
                return storage.close(Some(mailbox), false);
            }
        }
        self.pings.push(mailbox);
    }

    /// Ends an epoch's requests. Its tasks stay for as long as its edits need them.
    fn end_epoch(&mut self, epoch: &Epoch) {
        self.endings.closed.insert(epoch.id);
        match self.admission.stores.stir(epoch.id) {
            Some(storage) => storage.close(None, false),
            None => self.endings.done.push((epoch.id, epoch.origin)),
        }
    }

    pub(super) fn cancel_closed(&mut self) {
        if !self.endings.closed.is_empty() {
            let closed = std::mem::take(&mut self.endings.closed);
            self.cancel_where(&Closed::WorldGone, |open| {
                open.class != Class::Storage && closed.contains(&open.epoch)
            });
        }
    }

    /// Frees what is left of the epochs that have ended.
    pub(super) fn retire(&mut self) {
        if !self.endings.done.is_empty() {
            // Their tasks are then cancelled, or orphans.
            self.deliver();
            let epochs: FxHashSet<_> = self.endings.done.iter().map(|&(epoch, _)| epoch).collect();
            self.admission.table.hide_epochs(&epochs);
            self.admission.stores.misses.remove_epochs(&epochs);
            self.endings.hidden.append(&mut self.endings.done);
        }
        if !self.endings.hidden.is_empty() {
            let running = self.admission.table.orphaned_epochs();
            for (_, origin) in self.endings.hidden.extract_if(.., |it| !running.contains(&it.0)) {
                if !probe::planted("context-outlives-world") {
                    self.shared
                        .guard("a value's destructor", || self.shared.site().close_world(origin));
                }
            }
        }
        for mailbox in self.pings.drain(..) {
            self.shared.guard("a waker", || mailbox.conclude(Ok(())));
        }
    }

    /// Gives up everything but the edits, which then have the board to themselves.
    pub(super) fn stop(&mut self) {
        self.cancel_where(&Closed::Stopped, |open| open.class != Class::Storage);
        for world in self.views.ids() {
            self.remove_views(world);
        }
        self.admission.stores.stir_all().for_each(|world| world.close(None, true));
        self.pace.paused = false;
        self.admission.allowance = self.pace.limit_rate(None, self.now);
        self.full_board.loosen();
    }
}
