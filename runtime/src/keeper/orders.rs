//! Requests, from their arrival until their last chunk is handed over.

use std::collections::BTreeSet;
use std::ops::Bound;

use chunkboard_board::{Band, Lane};
use chunkboard_stepper::exec::{Graph, Reach};
use chunkboard_stepper::{ChunkPos, StageId};
use rustc_hash::FxHashMap;

use super::admission::{Gate, Refusal};
use super::index::Key;
use super::post::Post;
use super::scan::Scan;
use super::tasks::{Answer, Owner, Row, Tasks, WantId};
use crate::TicketId;
use crate::hub::Request;
use crate::outbox::Closed;

/// Requests up to this size go before larger ones, which may take hours.
const SMALL: u64 = 1024;

/// An order's place in its band.
type Turn = (bool, TicketId);

struct Order {
    request: Request,
    chunks: u64,
    scan: Scan,
    /// Positions that were admitted and withdrawn.
    again: Vec<ChunkPos>,
    wants: Vec<WantId>,
    answered: u64,
}

impl Order {
    fn turn(&self) -> Turn {
        (self.chunks > SMALL, self.request.id)
    }

    /// Immediate requests are the most urgent of all; others come after their band's views.
    fn lane(&self) -> Lane {
        let band = self.request.band;
        Lane::new(band, if band == Band::Soon { u32::MAX } else { 1 })
    }

    /// How many more chunks may be started before the reader of a mailbox takes some.
    fn allowance(&self, tasks: &Tasks) -> u64 {
        if self.request.mailbox.is_none() {
            return u64::MAX;
        }
        let total = tasks.sizing.total;
        let fitting =
            total.bytes.checked_div(tasks.typical(self.request.stage)).unwrap_or(usize::MAX);
        let taken = self.chunks.saturating_sub(self.request.source.remaining());
        let untaken = self.wants.len() as u64 + self.answered.saturating_sub(taken);
        ((fitting.min(total.slots) / 4).max(1) as u64).saturating_sub(untaken)
    }

    /// Admits as much as the gate allows. Returns whether all is admitted.
    fn admit(&mut self, tasks: &mut Tasks, gate: &mut Gate) -> Result<bool, Refusal> {
        let Request { id, stage, band, .. } = self.request;
        let (epoch, lane) = (&self.request.source.epoch, self.lane());
        if self.request.after_edits > epoch.edits_applied.get() {
            return Ok(false);
        }
        if self.chunks > 1 {
            self.scan.measure(tasks, self.chunks);
        }
        let mut allowance = usize::try_from(self.allowance(tasks)).unwrap_or(usize::MAX);
        while allowance > 0
            && let Some(pos) = self.again.last().copied().or(self.scan.peek())
        {
            gate.check(tasks, stage, band)?;
            let (first, before) = (Key { realm: epoch.realm, stage, pos }, self.wants.len());
            let retried = self.again.pop().is_some();
            let (columns, layers) = if retried { (0, 1) } else { self.scan.row() };
            let most = allowance.min(gate.longest_row());
            let row = tasks.plannable(Row { first, columns, layers }, most, band);
            let wants = &mut self.wants;
            match row {
                Some(row) => tasks.plan(row, epoch.seed, lane, |tasks, slot| {
                    wants.push(tasks.want_slot(slot, lane, Owner::Order(id, wants.len())));
                }),
                None => wants.push(tasks.want(first, epoch.seed, lane, Owner::Order(id, before))),
            }
            if !retried {
                self.scan.advance(tasks, row.map(|row| row.columns));
            }
            allowance -= self.wants.len() - before;
            gate.count(tasks, band, self.wants.len() - before);
        }
        Ok(self.again.is_empty() && self.scan.peek().is_none())
    }

    #[inline]
    fn remove_want(&mut self, tasks: &mut Tasks, place: usize) {
        self.wants.swap_remove(place);
        if let Some(&moved) = self.wants.get(place) {
            tasks.set_owner(moved, Owner::Order(self.request.id, place));
        }
    }
}

pub(super) struct Orders {
    orders: FxHashMap<TicketId, Order>,
    /// By band, those with chunks yet to be admitted.
    waiting: [BTreeSet<Turn>; 3],
    /// By stage.
    cones: Vec<Vec<Reach>>,
}

impl Orders {
    pub fn new(graph: &Graph) -> Self {
        let cones =
            (0..graph.stages().len()).map(|stage| graph.cone(StageId::new(stage))).collect();
        Self { orders: FxHashMap::default(), waiting: Default::default(), cones }
    }

    pub fn has_waiting(&self) -> bool {
        self.waiting.iter().any(|band| !band.is_empty())
    }

    pub fn add(&mut self, request: Request) {
        let scan = Scan::new(request.area, &self.cones[request.stage.index()], self.cones.len());
        let (chunks, again, wants) = (request.area.count(), Vec::new(), Vec::new());
        let order = Order { request, chunks, scan, again, wants, answered: 0 };
        self.waiting[order.request.band as usize].insert(order.turn());
        self.orders.insert(order.request.id, order);
    }

    pub fn set_band(&mut self, tasks: &mut Tasks, id: TicketId, band: Band) {
        let Some(order) = self.orders.get_mut(&id) else { return };
        if self.waiting[order.request.band as usize].remove(&order.turn()) {
            self.waiting[band as usize].insert(order.turn());
        }
        order.request.band = band;
        order.wants.iter().for_each(|&want| tasks.set_lane(want, order.lane()));
    }

    /// Ends an order early. A reader is told `why`.
    pub fn cancel(&mut self, tasks: &mut Tasks, id: TicketId, why: Closed) {
        let Some(mut order) = self.orders.remove(&id) else { return };
        self.waiting[order.request.band as usize].remove(&order.turn());
        order.wants.iter().rev().for_each(|&want| tasks.withdraw(want));
        order.scan.drop_holds(tasks);
        order.request.mailbox.inspect(|mailbox| mailbox.close(why));
    }

    /// Ends every order for which `ended` holds.
    pub fn cancel_all(&mut self, tasks: &mut Tasks, why: Closed, ended: impl Fn(&Request) -> bool) {
        let ids =
            self.orders.values().filter(|order| ended(&order.request)).map(|it| it.request.id);
        ids.collect::<Vec<_>>().into_iter().for_each(|id| self.cancel(tasks, id, why));
    }

    /// Tells every reader that the pool has stopped, without touching the board.
    pub fn close_mailboxes(&mut self) {
        let mailboxes = self.orders.drain().filter_map(|(_, order)| order.request.mailbox);
        mailboxes.for_each(|mailbox| mailbox.close(Closed::Stopped));
    }

    /// Admits the orders of one band, in turn, until the gate refuses.
    pub fn admit(&mut self, tasks: &mut Tasks, gate: &mut Gate, band: Band) -> Result<(), Refusal> {
        let (waiting, mut after) = (&mut self.waiting[band as usize], Bound::Unbounded);
        while let Some(&turn) = waiting.range((after, Bound::Unbounded)).next() {
            if self.orders.get_mut(&turn.1).expect("waiting orders exist").admit(tasks, gate)? {
                waiting.remove(&turn);
            }
            after = Bound::Excluded(turn);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn answer(
        &mut self,
        tasks: &mut Tasks,
        post: &mut Post,
        (id, place): (TicketId, usize),
        answer: Answer,
    ) {
        let order = self.orders.get_mut(&id).expect("an ended order withdraws its wants");
        order.remove_want(tasks, place);
        order.answered += 1;
        post.send(&order.request.source, order.request.mailbox.as_ref(), answer);
        if order.answered == order.chunks {
            self.orders.remove(&id);
        }
    }

    /// Notes that a want was withdrawn and must be admitted again.
    pub fn take_back(&mut self, tasks: &mut Tasks, (id, place): (TicketId, usize), pos: ChunkPos) {
        let order = self.orders.get_mut(&id).expect("an ended order withdraws its wants");
        order.remove_want(tasks, place);
        order.again.push(pos);
        self.waiting[order.request.band as usize].insert(order.turn());
    }

    /// Gives up what scans hold for later rows, at the price of generating some of it again.
    pub fn drop_holds(&mut self, tasks: &mut Tasks) {
        for (_, id) in self.waiting.iter().flatten() {
            self.orders.get_mut(id).expect("waiting orders exist").scan.drop_holds(tasks);
        }
    }
}
