//! Requests, from their arrival until their last chunk is handed over.

use std::collections::BTreeSet;
use std::ops::Bound;

use chunkboard_board::Band;
use chunkboard_stepper::ChunkPos;
use rustc_hash::FxHashMap;

use super::admission::{Gate, Refusal};
use super::index::Key;
use super::order::{Order, Turn};
use super::post::Post;
use super::tasks::{Answer, Owner, Row, Tasks};
use crate::TicketId;
use crate::hub::Request;
use crate::outbox::Closed;

/// The most requests for single chunks that are looked at together.
const LONGEST_RUN: usize = 48;

#[derive(Default)]
pub(super) struct Orders {
    orders: FxHashMap<TicketId, Order>,
    /// By band, those with chunks yet to be admitted.
    waiting: [BTreeSet<Turn>; 3],
    run: Vec<Turn>,
}

impl Orders {
    pub fn has_waiting(&self) -> bool {
        self.waiting.iter().any(|band| !band.is_empty())
    }

    pub fn add(&mut self, tasks: &Tasks, request: Request) {
        let order = Order::new(request, tasks);
        self.waiting[order.request.band as usize].insert(order.turn());
        self.orders.insert(order.request.id, order);
    }

    pub fn set_band(&mut self, tasks: &mut Tasks, id: TicketId, band: Band) {
        let Some(order) = self.orders.get_mut(&id) else { return };
        if self.waiting[order.request.band as usize].remove(&order.turn()) {
            self.waiting[band as usize].insert(order.turn());
        }
        order.request.band = band;
        order.wants().iter().for_each(|&want| tasks.set_lane(want, order.request.lane()));
    }

    /// Ends an order early. A reader is told `why`.
    pub fn cancel(&mut self, tasks: &mut Tasks, id: TicketId, why: Closed) {
        let Some(mut order) = self.orders.remove(&id) else { return };
        self.waiting[order.request.band as usize].remove(&order.turn());
        order.wants().iter().rev().for_each(|&want| tasks.withdraw(want));
        order.drop_holds(tasks);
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
        let mut after = Bound::Unbounded;
        while let Some(&turn) = self.waiting[band as usize].range((after, Bound::Unbounded)).next()
        {
            let order = self.orders.get_mut(&turn.1).expect("waiting orders exist");
            if let Some(first) = order.lone_chunk() {
                gate.check(tasks, first.stage, band)?;
                self.gather_run(band, turn, first, gate.longest_row().min(LONGEST_RUN));
                self.admit_run(tasks, gate, band, first)?;
            } else if order.admit_area(tasks, gate)? {
                self.waiting[band as usize].remove(&turn);
            }
            after = Bound::Excluded(turn);
        }
        Ok(())
    }

    /// Lists the order at `turn`, for `first`, and those behind it that carry on its row.
    fn gather_run(&mut self, band: Band, turn: Turn, first: Key, most: usize) {
        let behind = self.waiting[band as usize].range(turn..).take(most).skip(1);
        let carries_on = |(turn, east): &(&Turn, i32)| {
            self.orders[&turn.1].lone_chunk()
                == Some(Key { pos: first.pos.offset((*east, 0)), ..first })
        };
        self.run.clear();
        self.run.push(turn);
        self.run.extend(behind.zip(1..).take_while(carries_on).map(|(&turn, _)| turn));
    }

    /// Admits those orders, as rows where it can.
    fn admit_run(
        &mut self,
        tasks: &mut Tasks,
        gate: &mut Gate,
        band: Band,
        mut first: Key,
    ) -> Result<(), Refusal> {
        let request = &self.orders[&self.run[0].1].request;
        let (seed, lane, mut run) = (request.source.epoch.seed, request.lane(), self.run.iter());
        while run.len() > 0 {
            gate.check(tasks, first.stage, band)?;
            let row = Row { first, columns: run.len(), layers: 1 };
            let row = tasks.admit_row(row, gate.longest_row(), (seed, lane), |tasks, slot| {
                let turn = run.next().expect("a row is no longer than its run");
                let order = self.orders.get_mut(&turn.1).expect("waiting orders exist");
                order.admitted(tasks.want_slot(slot, lane, Owner::Order(turn.1, 0)));
                self.waiting[band as usize].remove(turn);
            });
            let chunks = row.map_or(1, Row::chunks);
            gate.count(tasks, band, chunks);
            first.pos.x += chunks as i32;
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
        let was_last = order.answer(tasks, place);
        post.send(&order.request.source, order.request.mailbox.as_ref(), answer);
        if was_last {
            self.orders.remove(&id);
        }
    }

    /// Notes that a want was withdrawn and must be admitted again.
    pub fn take_back(&mut self, tasks: &mut Tasks, (id, place): (TicketId, usize), pos: ChunkPos) {
        let order = self.orders.get_mut(&id).expect("an ended order withdraws its wants");
        order.take_back(tasks, place, pos);
        self.waiting[order.request.band as usize].insert(order.turn());
    }

    /// Gives up what scans hold for later rows, at the price of generating some of it again.
    pub fn drop_holds(&mut self, tasks: &mut Tasks) {
        for (_, id) in self.waiting.iter().flatten() {
            self.orders.get_mut(id).expect("waiting orders exist").drop_holds(tasks);
        }
    }
}
