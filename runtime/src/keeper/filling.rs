//! Filling the board, most urgent work first, and carrying out the remedies for a
//! [full one](crate::policy::full_board).

use chunkboard_board::Band;

use crate::channel::chunk::AnyChunk;
use crate::channel::outbox::Closed;
use crate::channel::recipient::Recipient;
use crate::keeper::admission::{Admission, Refusal};
use crate::keeper::queue::Class;
use crate::keeper::requests::Open;
use crate::keeper::turn::Keeper;
use crate::policy::full_board::{Refused, Sight};
use crate::storage::job::Work;
use crate::table::tasks::Node;
use crate::types::probe;

impl Keeper {
    /// Admits what it can. Returns whether another turn has work at once.
    pub(super) fn admit(&mut self) -> bool {
        self.unpark();
        self.take_back_overdraft();
        let before = self.admission.admitted;
        let mut answers = 0;
        let mut is_full = false;
        for band in Band::ALL {
            is_full = self.admit_band(band) == Err(Refusal::Full) && !self.make_room(band);
            if is_full || band != Band::Soon {
                answers += self.launch();
            }
            // Less urgent work would take the room that this is waiting for.
            if is_full {
                break;
            }
            self.full_board.fitted(band);
        }
        let sight = match is_full {
            false => Sight::Room,
            true if self.admission.admitted > before || self.is_moving() => Sight::Moving,
            true => Sight::Still,
        };
        if self.full_board.lets_pass(sight, self.now) && self.let_blocked_pass() {
            answers += 1 + self.launch();
        }
        if self.admission.admitted > before {
            self.moved_at = self.now;
        }
        // Cached chunks are answered as they are admitted, and more may be waiting behind them.
        answers > 0 || !self.admission.table.to_host.is_empty()
    }

    /// Has requests and views looked at again whose stores have answered.
    fn unpark(&mut self) {
        let Admission { table, stores, .. } = &mut self.admission;
        for opening in stores.take_openings(table) {
            self.views.change(opening.world, |views| views.unpark());
            if self.requests.unpark(&opening) {
                stores.await_opening(opening.epoch);
            }
        }
    }

    /// Has background work admitted again, at the new estimates, if values have turned out so large
    /// that what is pinned is over the budget.
    fn take_back_overdraft(&mut self) {
        let tasks = &self.admission.table.tasks;
        if tasks.pinned.bytes > tasks.sizing.total.bytes
            && tasks.unfinished.len() > tasks.unfinished_in(Band::Immediate)
            && self.full_board.takes_back(self.delivery.to_callers)
        {
            self.admission.announce();
            let Admission { table, stores, .. } = &mut self.admission;
            stores.load(table);
            table.displace_background();
            self.deliver();
        }
    }

    /// Whether something that holds room will give it back by itself.
    fn is_moving(&self) -> bool {
        let Admission { table, stores, .. } = &self.admission;
        stores.threads.holding > 0
            || !table.orphans.is_empty()
            || table.tasks.unfinished_in(Band::Immediate) > 0
            || table.tasks.unfinished.len() > 0 && !self.pace.paused
    }

    /// Sets workers and stores to what was admitted, and delivers what needs neither.
    fn launch(&mut self) -> usize {
        self.admission.announce();
        self.admission.stores.load(&mut self.admission.table);
        self.start_hosted();
        self.admission.stores.threads.wake(self.now);
        self.deliver()
    }

    /// Starts the hosted tasks whose inputs are finished, and hastens those that have been raised.
    /// Each job holds its input as a caller would.
    fn start_hosted(&mut self) {
        let Admission { table, stores, .. } = &mut self.admission;
        for slot in std::mem::take(&mut table.to_host) {
            let Node { key, lane, .. } = *table.tasks.node(slot);
            if let Some(&job) = table.hosting.get(&slot).filter(|_| lane.band() == Band::Immediate)
            {
                let is_its = |work: &Work| matches!(*work, Work::Host(_, id, ..) if id == job);
                stores.threads.hasten(key.epoch, is_its);
            }
            let Some(input) = table.input_to_host(slot) else { continue };
            probe::reached("a hosted task is started");
            let id = self.shared.new_id();
            table.hosting.insert(slot, id);
            let place = table.tasks.pin(input).key.place();
            self.delivery.chunks_out += 1;
            stores.submit(key.epoch, lane.band(), |epoch| {
                let recipient = Recipient::new(epoch.clone(), None, 0, lane.band());
                Work::Host(
                    slot,
                    id,
                    key.stage,
                    AnyChunk::new(recipient, input, table.tasks.extent(input), place),
                )
            });
        }
    }

    fn admit_band(&mut self, band: Band) -> Result<(), Refusal> {
        if band != Band::Immediate {
            self.views.admit_band(&mut self.admission, band)?;
            return self.requests.admit_band(&mut self.admission, band);
        }
        // Somebody is blocked on an immediate request, so those go before views.
        let requests = self.requests.admit_band(&mut self.admission, band);
        if requests != Err(Refusal::Full) {
            self.views.admit_band(&mut self.admission, band)?;
        }
        requests
    }

    /// Makes room on a full board, where waiting would not. Returns whether that was enough.
    fn make_room(&mut self, band: Band) -> bool {
        // Whatever is cancelled here must have been announced, or be known to storage.
        self.admission.announce();
        let Admission { table, stores, refused, .. } = &mut self.admission;
        let before = (table.tasks.pinned, table.tasks.space.lent);
        stores.load(table);
        stores.displace_stalled(table, *refused);
        table.tidy();
        if table.tasks.unfinished.len() == 0 {
            // Edits that are in view may stay unsaved for long, and must not keep all work out.
            table.tasks.lend(0);
        }
        self.delivery.clear_litter();
        if self.is_stopping && !probe::planted("stop-keeps-undrained") {
            probe::reached("a stop gives up undrained results");
            self.delivery.give_up();
        }
        if self.full_board.displaces(band, table.tasks.unfinished_in(band)) {
            // The reserve is taken, by work that was lowered or by a budget of barely one cone.
            table.displace_background();
        }
        self.deliver();
        let tasks = &self.admission.table.tasks;
        (tasks.pinned, tasks.space.lent) != before && self.admit_band(band) != Err(Refusal::Full)
    }

    /// Lets those who block past a request that does not fit, and in the end tells them that they
    /// do not fit either. Returns whether any has passed.
    fn let_blocked_pass(&mut self) -> bool {
        let before = self.admission.admitted;
        let is_held_back = self.pace.stops_background();
        let blocks = |open: &Open| {
            let is_awaited = open.request.mailbox.as_ref().is_some_and(|it| it.is_awaited());
            (is_awaited || open.class == Class::Storage)
                && (open.band == Band::Immediate || !is_held_back)
        };
        let mut blocked = self.requests.find(blocks);
        blocked.retain(|&id| !self.requests.is_parked(id));
        let mut gives_up = None;
        for &request in &blocked {
            let is_full = self.requests.admit(&mut self.admission, request) == Err(Refusal::Full);
            if gives_up.is_none() && is_full && self.admission.admitted == before {
                let pinned = self.admission.table.tasks.pinned;
                let refused = Refused { request, results: self.delivery.to_callers, pinned };
                gives_up = Some(self.full_board.gives_up(refused, self.now));
            }
        }
        if gives_up == Some(true) {
            probe::reached("the budget is held");
            self.cancel_where(&Closed::BudgetHeld, |open| {
                let is_refused = open.class != Class::Storage && !open.is_all_admitted();
                is_refused && blocked.binary_search(&open.request.id).is_ok()
            });
            self.admission.stores.stir_all().for_each(|world| world.report_no_room());
        }
        let has_passed = self.admission.admitted > before;
        if has_passed {
            probe::reached("a blocked request passes one that does not fit");
            self.full_board.passed();
        }
        has_passed
    }
}
