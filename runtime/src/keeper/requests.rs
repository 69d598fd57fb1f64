//! Requests, from their arrival until their last chunk is handed over.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry::Occupied;
use std::sync::Arc;

use chunkboard_board::{Band, Lane};
use chunkboard_stepper::{Area, ChunkPos};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::channel::command::Request;
use crate::channel::outbox::{Closed, Outbox};
use crate::channel::recipient::Recipient;
use crate::keeper::admission::{Admission, Refusal};
use crate::keeper::delivery::{Delivery, FAILURES};
use crate::keeper::queue::{Class, Entry, Plot, Queue, Turn};
use crate::policy::scan::Scan;
use crate::policy::sizing::Room;
use crate::storage::edits::Haste;
use crate::storage::stores::Opening;
use crate::table::batch::{Answer, Owner, TargetId, Verdict};
use crate::table::demand::{Ask, Table};
use crate::types::error::Failure;
use crate::types::ids::{EpochId, Place, TicketId, WorldId};
use crate::types::probe;

/// Requests up to this size go before larger ones, which may take hours.
const SMALL: u64 = 1024;

pub struct Open {
    pub request: Request,
    pub class: Class,
    pub band: Band,
    pub epoch: EpochId,
    /// Whether it is for one chunk and can never be for more, so that it may join a neighbour.
    is_lone: bool,
    /// The edits that it must see are those up to this number.
    after_edits: u64,
    /// The chunks yet to be admitted: single ones, then the rest of an area.
    singles: SmallVec<[ChunkPos; 1]>,
    scan: Option<Box<Scan>>,
    /// Its targets, some of which may have ended, and how many have not been answered.
    targets: SmallVec<[TargetId; 1]>,
    on_board: usize,
}

#[derive(Default)]
pub struct Requests {
    open: FxHashMap<TicketId, Open>,
    /// Those with chunks yet to be admitted, unless they wait for an edit or are parked.
    waiting: Queue,
    /// Those that wait for their world's store to answer.
    parked: BTreeSet<(EpochId, Band, Turn)>,
    /// How many are storage's own, and the worlds whose storage has had answers.
    pub of_storage: usize,
    pub storage_answered: Vec<EpochId>,
}

impl Open {
    fn new(request: Request, is_storage: bool, after_edits: u64) -> Self {
        let (area, band) = (request.area, request.recipient.band());
        let scan = (area.min() != area.max()).then(|| Box::new(Scan::new(area)));
        let class = match &scan {
            _ if is_storage => Class::Storage,
            Some(scan) if scan.chunks > SMALL => Class::Large,
            _ => Class::Small,
        };
        Self {
            epoch: request.recipient.epoch.id,
            is_lone: scan.is_none(),
            request,
            class,
            band,
            after_edits,
            singles: scan.is_none().then_some(area.min()).into_iter().collect(),
            scan,
            targets: SmallVec::new(),
            on_board: 0,
        }
    }

    /// Immediate requests are the most urgent of all; others come after their band's views.
    fn lane(&self) -> Lane {
        match self.band {
            Band::Immediate if self.class != Class::Storage => Lane::new(Band::Immediate, 1),
            band => Lane::last_of(band),
        }
    }

    fn entry(&self) -> Entry {
        let Request { id, stage, area, .. } = self.request;
        let plot = self.is_lone.then(|| Plot::of(self.epoch, stage, area.min()));
        Entry { band: self.band, class: self.class, id, plot }
    }

    fn parking(&self) -> (EpochId, Band, Turn) {
        (self.epoch, self.band, (self.class, self.request.id))
    }

    /// Whether so many of its world's failures wait in the drain that it should add no more.
    fn waits_for_drain(&self, budget: usize) -> bool {
        let failures = &self.request.recipient.epoch.accounts.undrained_failures;
        self.request.mailbox.is_none()
            && failures.exceeds_share(budget / FAILURES)
            && !probe::planted("failures-pile-up")
    }

    pub fn is_all_admitted(&self) -> bool {
        self.singles.is_empty() && self.scan.as_ref().is_none_or(|scan| scan.is_over())
    }

    fn ask<'a>(&self, chunks: &'a [ChunkPos]) -> Ask<'a> {
        let Request { id, stage, recipient, .. } = &self.request;
        Ask::new(&recipient.epoch, (*stage, chunks), self.lane(), id.0)
    }

    fn waits_for_edit(&self, admission: &mut Admission, area: Area) -> bool {
        let haste = if self.band == Band::Immediate { Haste::Awaited } else { Haste::Noticed };
        let Request { id, stage, .. } = self.request;
        self.after_edits > 0
            && admission.stores.holds_up(self.epoch, (stage, area), self.after_edits, (id, haste))
    }

    /// Admits the next rows of its area. Returns false if it has to wait for an edit.
    fn admit_scan(&mut self, admission: &mut Admission) -> Result<bool, Refusal> {
        let (&Request { id, stage, .. }, lane) = (&self.request, self.lane());
        if self.scan.is_some() && self.waits_for_drain(admission.table.tasks.shared.budget) {
            probe::reached("an area waits for its failures to be drained");
            return Ok(true);
        }
        let Some(scan) = &mut self.scan else { return Ok(true) };
        let (tasks, cones) = (&admission.table.tasks, &admission.table.cones);
        let (typical, has_finished) = (|it| tasks.typical(it), |it| tasks.space.has_finished(it));
        scan.measure(cones.of(stage), tasks.sizing.total, typical, has_finished);
        // The reader of a mailbox is kept ahead of by a quarter of the board.
        let ahead = match self.request.mailbox {
            Some(_) => 2 * tasks.sizing.eighth(Room { slots: 1, bytes: tasks.typical(stage) }),
            None => usize::MAX,
        };
        self.targets.retain(|id| admission.table.batches.targets.contains_key(*id));
        while let Some(scan) = self.scan.as_ref().filter(|scan| !scan.is_over()) {
            let untaken = scan.untaken(self.request.recipient.remaining());
            let most = admission.quota(stage, lane)?.min(ahead.saturating_sub(untaken));
            let Some(part) = scan.peek(most) else { break };
            if self.waits_for_edit(admission, part) {
                return Ok(false);
            }
            // Results that wait to be taken must not push the strip's margin out of the cache.
            let spare = if untaken > 0 { scan.margin } else { Room::default() };
            let is_transient = scan.is_transient && part.max().y == self.request.area.max().y;
            let chunks = Vec::from_iter(part.positions());
            let (ask, targets) =
                (Ask { is_transient, spare, ..self.ask(&chunks) }, &mut self.targets);
            let count = match admission.admit(ask, |_| Owner::Request(id), |_, it| targets.push(it))
            {
                Err(Refusal::Full) if untaken > 0 && self.on_board > 0 => {
                    return Err(Refusal::Enough);
                }
                result => result?,
            };
            self.on_board += count;
            let admitted = Area::between(chunks[0], chunks[count - 1]);
            let row = self.scan.as_mut().and_then(|it| it.advance(admitted));
            if let Some(row) = row.filter(|_| is_transient) {
                admission.table.drop_behind((self.epoch, stage), row);
            }
        }
        Ok(true)
    }
}

impl Requests {
    pub fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn add(&mut self, request: Request, is_storage: bool, after_edits: u64) {
        let open = Open::new(request, is_storage, after_edits);
        self.of_storage += usize::from(is_storage);
        self.waiting.insert(open.entry());
        self.open.insert(open.request.id, open);
    }

    /// Has a result that was taken back made and sent anew, though its request may have had its last.
    pub fn ask_again(
        &mut self,
        recipient: &Arc<Recipient>,
        (stage, pos): Place,
        mailbox: Option<Arc<Outbox>>,
        (is_storage, after_edits): (bool, u64),
    ) {
        let Some(id) = recipient.ticket.filter(|_| recipient.is_live()) else { return };
        probe::reached("an edit overtakes a result");
        match self.open.get_mut(&id) {
            Some(open) => {
                open.after_edits = open.after_edits.max(after_edits);
                open.singles.push(pos);
            }
            None => {
                let recipient = recipient.clone();
                let request = Request { id, recipient, stage, area: pos.into(), mailbox };
                self.of_storage += usize::from(is_storage);
                // It may have been for an area, of which more results are yet to be taken back.
                let open = Open::new(request, is_storage, after_edits);
                self.open.insert(id, Open { is_lone: false, ..open });
            }
        }
        self.resume(id);
    }

    /// Has a request looked at again.
    pub fn resume(&mut self, id: TicketId) {
        if let Some(open) = self.open.get(&id).filter(|it| !it.is_all_admitted()) {
            self.parked.remove(&open.parking());
            self.waiting.insert(open.entry());
        }
    }

    /// Has as many of a world's parked requests looked at again as may now load. Returns whether
    /// any are left.
    pub fn unpark(&mut self, opening: &Opening) -> bool {
        let mut has_more = false;
        for band in Band::ALL {
            let first = (opening.epoch, band, (Class::Small, TicketId(0)));
            let last = (opening.epoch, band, (Class::Large, TicketId(u64::MAX)));
            let mut parked = self.parked.range(first..=last).map(|&(.., (_, id))| id);
            let ids: Vec<_> = parked.by_ref().take(opening.loads[band as usize]).collect();
            has_more |= parked.next().is_some();
            ids.into_iter().for_each(|id| self.resume(id));
        }
        has_more
    }

    pub fn world_of(&self, id: TicketId) -> Option<WorldId> {
        Some(self.open.get(&id)?.request.recipient.epoch.world)
    }

    pub fn is_parked(&self, id: TicketId) -> bool {
        self.open.get(&id).is_some_and(|open| self.parked.contains(&open.parking()))
    }

    /// Fails a chunk that waits for an edit which could not be loaded. If a part of an area does,
    /// each of its chunks is asked for alone, and so fails only if it needs that edit.
    pub fn let_down(
        &mut self,
        table: &Table,
        delivery: &mut Delivery,
        id: TicketId,
        area: Area,
        failure: Failure,
    ) {
        let Some(open) = self.open.get_mut(&id) else { return };
        if let Some(at) = open.singles.iter().position(|&pos| Area::from(pos) == area) {
            probe::reached("a request fails with the edit that it waits for");
            let place = (open.request.stage, open.singles.remove(at));
            let band = open.band;
            if open.is_all_admitted() {
                self.waiting.remove(open.entry());
                self.parked.remove(&open.parking());
            }
            self.send(table, delivery, id, (place, band), Verdict::Failed(failure));
        } else if let Some(scan) = &mut open.scan
            && let Some(part) = scan.peek(area.count() as usize)
            && (part == area || open.singles.is_empty())
        {
            scan.advance(part);
            // They are admitted from the end, and after those that were displaced meanwhile.
            open.singles.reverse();
            open.singles.extend(part.positions());
            open.singles.reverse();
        }
        self.resume(id);
    }

    /// How many requests it keeps a record of anywhere.
    #[cfg(feature = "simulator")]
    pub fn records(&self) -> Result<usize, String> {
        match self.parked.iter().all(|&(.., (_, id))| self.is_parked(id)) {
            true => Ok(self.open.len() + self.of_storage),
            false => Err("a request that has ended is parked".into()),
        }
    }

    pub fn set_band(&mut self, table: &mut Table, id: TicketId) {
        let Some(open) = self.open.get_mut(&id) else { return };
        self.waiting.remove(open.entry());
        self.parked.remove(&open.parking());
        open.band = open.request.recipient.band();
        open.targets.iter().for_each(|&target| table.set_lane(target, open.lane()));
        self.resume(id);
    }

    /// Ends a request early. A reader is told `why`.
    pub fn cancel(
        &mut self,
        table: &mut Table,
        delivery: &mut Delivery,
        id: TicketId,
        why: Closed,
    ) {
        delivery.has_litter = true;
        let Some(open) = self.open.remove(&id) else { return };
        self.waiting.remove(open.entry());
        self.parked.remove(&open.parking());
        self.of_storage -= usize::from(open.class == Class::Storage);
        open.targets.iter().for_each(|&target| table.withdraw(target));
        open.request.mailbox.inspect(|mailbox| delivery.close(mailbox, why));
    }

    /// The requests for which `matches` holds, oldest first.
    pub fn find(&self, matches: impl Fn(&Open) -> bool) -> Vec<TicketId> {
        let mut ids: Vec<_> =
            self.open.values().filter(|it| matches(it)).map(|it| it.request.id).collect();
        ids.sort_unstable();
        ids
    }

    /// Tells every reader why the keeper has ended, without touching the board.
    pub fn abandon(&mut self, delivery: &Delivery, why: &Closed) {
        let mailboxes = self.open.drain().filter_map(|(_, open)| open.request.mailbox);
        mailboxes.for_each(|mailbox| delivery.close(&mailbox, why.clone()));
    }

    /// Admits the requests of one band, in turn, until there is a refusal.
    pub fn admit_band(&mut self, admission: &mut Admission, band: Band) -> Result<(), Refusal> {
        let mut after = None;
        while let Some(turn) = self.waiting.next(band, after) {
            self.admit(admission, turn.1)?;
            after = Some(turn);
        }
        Ok(())
    }

    /// Admits what it can of one request, and parks it if the rest must wait for its store.
    pub fn admit(&mut self, admission: &mut Admission, id: TicketId) -> Result<(), Refusal> {
        let result = self.admit_or_refuse(admission, id);
        if result != Err(Refusal::Store) {
            return result;
        }
        let open = &self.open[&id];
        self.waiting.remove(open.entry());
        self.parked.insert(open.parking());
        Ok(())
    }

    fn admit_or_refuse(&mut self, admission: &mut Admission, id: TicketId) -> Result<(), Refusal> {
        let mut can_go_on = true;
        while can_go_on && !self.open[&id].singles.is_empty() {
            can_go_on = self.admit_singles(admission, id)?;
        }
        let open = self.open.get_mut(&id).expect("it is open");
        if !can_go_on || !open.admit_scan(admission)? || open.is_all_admitted() {
            self.waiting.remove(open.entry());
        }
        Ok(())
    }

    /// Admits one of a request's single chunks. Neighbours that were asked for soon after it come
    /// along, and share the work of a batch. Returns false if it has to wait for an edit.
    fn admit_singles(&mut self, admission: &mut Admission, id: TicketId) -> Result<bool, Refusal> {
        let open = &self.open[&id];
        let (first, stage) = (open.singles[open.singles.len() - 1], open.request.stage);
        let most = admission.quota(stage, open.lane())?;
        if open.waits_for_edit(admission, first.into()) {
            return Ok(false);
        }
        let horizon = admission.horizon(stage, open.band, most);
        // A small batch keeps to one row, so that its first result comes soon.
        let rows = (most / Plot::WIDTH) as u32;
        let (mut ids, mut chunks) = (vec![id], vec![first]);
        for next in self.waiting.near(open.entry()) {
            let passed = next.0 - id.0 - ids.len() as u64;
            if ids.len() == most || passed > horizon {
                break;
            }
            let next = &self.open[&next];
            let pos = next.request.area.min();
            if pos.z.abs_diff(first.z) <= rows && !next.waits_for_edit(admission, pos.into()) {
                probe::reached("a request comes along with its neighbour");
                ids.push(next.request.id);
                chunks.push(pos);
            }
        }
        let ask = Ask { since: ids[ids.len() - 1].0, ..open.ask(&chunks) };
        admission.admit(
            ask,
            |nth| Owner::Request(ids[nth]),
            |nth, target| {
                let open = self.open.get_mut(&ids[nth]).expect("it is open");
                open.singles.pop();
                open.targets.push(target);
                open.on_board += 1;
                if nth > 0 {
                    self.waiting.remove(open.entry());
                }
            },
        )?;
        Ok(true)
    }

    /// Returns the verdict if nobody wants it any more.
    #[inline(always)]
    pub fn answer(
        &mut self,
        table: &Table,
        delivery: &mut Delivery,
        id: TicketId,
        answer: Answer,
    ) -> Option<Verdict> {
        let Some(open) = self.open.get_mut(&id) else { return Some(answer.verdict) };
        open.on_board -= 1;
        if let Verdict::Again = answer.verdict {
            open.singles.push(answer.place.1);
            open.targets.retain(|target| *target != answer.target);
            self.resume(id);
        } else {
            self.send(table, delivery, id, (answer.place, answer.band), answer.verdict);
        }
        None
    }

    /// Sends one of a request's results, and ends the request with its last.
    #[inline(always)]
    fn send(
        &mut self,
        table: &Table,
        delivery: &mut Delivery,
        id: TicketId,
        result: (Place, Band),
        verdict: Verdict,
    ) {
        let Occupied(entry) = self.open.entry(id) else { unreachable!("it is open") };
        let open = entry.get();
        let is_storage = open.class == Class::Storage;
        delivery.to_callers += u64::from(!is_storage);
        self.storage_answered.extend(is_storage.then_some(open.epoch));
        if open.on_board == 0 && open.is_all_admitted() {
            self.of_storage -= usize::from(is_storage);
            let Request { recipient, mailbox, .. } = entry.remove().request;
            delivery.send(&table.tasks, (recipient, mailbox.as_ref()), result, verdict);
        } else {
            let to = (open.request.recipient.clone(), open.request.mailbox.as_ref());
            delivery.send(&table.tasks, to, result, verdict);
        }
    }
}
