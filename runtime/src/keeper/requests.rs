//! Requests, from their arrival until their last chunk is handed over.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::sync::Arc;

use chunkboard_board::{Band, Lane};
use chunkboard_stepper::{Area, ChunkPos};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::channel::command::Request;
use crate::channel::outbox::{Closed, Outbox};
use crate::channel::recipient::Recipient;
use crate::keeper::admission::{Admission, Refusal};
use crate::keeper::delivery::Delivery;
use crate::policy::scan::Scan;
use crate::policy::sizing::Room;
use crate::storage::edits::Haste;
use crate::table::batch::{Answer, Owner, TargetId, Verdict};
use crate::table::demand::{Ask, Table};
use crate::types::ids::{Place, TicketId};
use crate::types::probe;

/// Requests up to this size go before larger ones, which may take hours.
const SMALL: u64 = 1024;

/// Within a band, these go in this order, and each kind by its ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Small,
    Storage,
    Large,
}

pub struct Open {
    pub request: Request,
    pub class: Class,
    pub band: Band,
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
    /// By band, those with chunks yet to be admitted, unless they wait for an edit.
    waiting: [BTreeSet<(Class, TicketId)>; 3],
    /// The requests for single chunks that are being admitted together.
    row: Vec<TicketId>,
}

impl Open {
    /// Immediate requests are the most urgent of all; others come after their band's views.
    fn lane(&self) -> Lane {
        match self.band {
            Band::Immediate if self.class != Class::Storage => Lane::new(Band::Immediate, 1),
            band => Lane::last_of(band),
        }
    }

    fn turn(&self) -> (Class, TicketId) {
        (self.class, self.request.id)
    }

    pub fn is_all_admitted(&self) -> bool {
        self.singles.is_empty() && self.scan.as_ref().is_none_or(|scan| scan.is_over())
    }

    fn ask(&self, area: Area) -> Ask {
        let (epoch, stage) = (&self.request.recipient.epoch, self.request.stage);
        Ask {
            epoch: epoch.id,
            origin: epoch.origin,
            stage,
            area,
            lane: self.lane(),
            is_transient: false,
        }
    }

    fn waits_for_edit(&self, admission: &mut Admission, area: Area) -> bool {
        let haste = if self.band == Band::Immediate { Haste::Awaited } else { Haste::Noticed };
        let (Request { id, stage, recipient, .. }, worlds) =
            (&self.request, &mut admission.stores.worlds);
        self.after_edits > 0
            && worlds
                .get_mut(&recipient.epoch.id)
                .is_some_and(|it| it.edits.holds_up((*stage, area), self.after_edits, (*id, haste)))
    }

    /// Admits the next rows of its area. Returns false if it has to wait for an edit.
    fn admit_scan(&mut self, admission: &mut Admission) -> Result<bool, Refusal> {
        let (&Request { id, stage, .. }, lane) = (&self.request, self.lane());
        let Some(scan) = &mut self.scan else { return Ok(true) };
        let (tasks, cones) = (&admission.table.tasks, &admission.table.cones);
        scan.measure(cones.of(stage), tasks.sizing.total, |stage| tasks.typical(stage));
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
            let (ask, targets) = (Ask { is_transient, ..self.ask(part) }, &mut self.targets);
            let part = match admission.admit(
                ask,
                (id.0, spare),
                |_| Owner::Request(id),
                |_, it| targets.push(it),
            ) {
                Err(Refusal::Full) if untaken > 0 && self.on_board > 0 => {
                    return Err(Refusal::Enough);
                }
                result => result?,
            };
            self.on_board += part.count() as usize;
            self.scan.iter_mut().for_each(|scan| scan.advance(part));
        }
        Ok(true)
    }
}

impl Requests {
    pub fn has_waiting(&self) -> bool {
        self.waiting.iter().any(|band| !band.is_empty())
    }

    pub fn add(&mut self, request: Request, is_storage: bool, after_edits: u64) {
        let (area, band) = (request.area, request.recipient.band());
        let scan = (area.min() != area.max()).then(|| Box::new(Scan::new(area)));
        let class = match &scan {
            _ if is_storage => Class::Storage,
            Some(scan) if scan.chunks > SMALL => Class::Large,
            _ => Class::Small,
        };
        let singles = scan.is_none().then_some(area.min()).into_iter().collect();
        let open = Open {
            request,
            class,
            band,
            after_edits,
            singles,
            scan,
            targets: SmallVec::new(),
            on_board: 0,
        };
        self.waiting[band as usize].insert(open.turn());
        self.open.insert(open.request.id, open);
    }

    /// Has a result that was taken back made and sent anew, though its request may have had its last.
    pub fn ask_again(
        &mut self,
        recipient: &Arc<Recipient>,
        (stage, pos): Place,
        mailbox: Option<Arc<Outbox>>,
        is_storage: bool,
    ) {
        let Some(id) = recipient.ticket.filter(|_| recipient.is_live()) else { return };
        probe::reached("an edit overtakes a result");
        match self.open.get_mut(&id) {
            Some(open) => open.singles.push(pos),
            None => self.add(
                Request { id, recipient: recipient.clone(), stage, area: pos.into(), mailbox },
                is_storage,
                0,
            ),
        }
        self.resume(id);
    }

    /// Has a request looked at again.
    pub fn resume(&mut self, id: TicketId) {
        if let Some(open) = self.open.get(&id).filter(|it| !it.is_all_admitted()) {
            self.waiting[open.band as usize].insert(open.turn());
        }
    }

    pub fn set_band(&mut self, table: &mut Table, id: TicketId) {
        let Some(open) = self.open.get_mut(&id) else { return };
        self.waiting[open.band as usize].remove(&open.turn());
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
        self.waiting[open.band as usize].remove(&open.turn());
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
        let mut after = Bound::Unbounded;
        while let Some(&turn) = self.waiting[band as usize].range((after, Bound::Unbounded)).next()
        {
            self.admit(admission, turn.1)?;
            after = Bound::Excluded(turn);
        }
        Ok(())
    }

    /// Admits what it can of one request.
    pub fn admit(&mut self, admission: &mut Admission, id: TicketId) -> Result<(), Refusal> {
        let mut can_go_on = true;
        while can_go_on && !self.open[&id].singles.is_empty() {
            can_go_on = self.admit_singles(admission, id)?;
        }
        let open = self.open.get_mut(&id).expect("it is open");
        if !can_go_on || !open.admit_scan(admission)? || open.is_all_admitted() {
            self.waiting[open.band as usize].remove(&open.turn());
        }
        Ok(())
    }

    /// Admits one of a request's single chunks, and with it those of the next requests for as long
    /// as they carry on eastwards. Returns false if it has to wait for an edit.
    fn admit_singles(&mut self, admission: &mut Admission, id: TicketId) -> Result<bool, Refusal> {
        let open = &self.open[&id];
        let first = open.singles[open.singles.len() - 1];
        let (most, ask) =
            (admission.quota(open.request.stage, open.lane())?, open.ask(first.into()));
        if open.waits_for_edit(admission, ask.area) {
            return Ok(false);
        }
        let later = (Bound::Excluded(open.turn()), Bound::Unbounded);
        let behind = self.waiting[open.band as usize]
            .range(later)
            .take(most - 1)
            .map(|turn| &self.open[&turn.1]);
        let carries_on = |(next, east): &(&Open, i32)| {
            let (theirs, pos) = (next.ask(ask.area), first.offset((*east, 0)));
            next.singles[..] == [pos]
                && next.scan.is_none()
                && (theirs.epoch, theirs.stage, theirs.lane) == (ask.epoch, ask.stage, ask.lane)
                && !next.waits_for_edit(admission, pos.into())
        };
        self.row.clear();
        self.row.push(id);
        self.row.extend(behind.zip(1..).take_while(carries_on).map(|(next, _)| next.request.id));

        let area = Area::between(first, first.offset((self.row.len() as i32 - 1, 0)));
        let is_storage = open.class == Class::Storage;
        let latest = self.row.iter().max().map_or(0, |id| id.0);
        let (row, requests, waiting) = (&self.row, &mut self.open, &mut self.waiting);
        let owner = |pos: ChunkPos| row[(pos.x - first.x) as usize];
        let part = admission.admit(
            Ask { area, ..ask },
            (latest, Room::default()),
            |pos| Owner::Request(owner(pos)),
            |pos, target| {
                let open = requests.get_mut(&owner(pos)).expect("it is open");
                open.singles.pop();
                open.targets.push(target);
                open.on_board += 1;
                if pos != first {
                    waiting[open.band as usize].remove(&open.turn());
                }
            },
        )?;
        admission.for_storage += if is_storage { part.count() } else { 0 };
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
            return None;
        }
        let Request { recipient, mailbox, .. } = &open.request;
        delivery.send(
            &table.tasks,
            (recipient, mailbox.as_ref()),
            (answer.place, answer.band),
            answer.verdict,
        );
        if open.on_board == 0 && open.is_all_admitted() {
            self.open.remove(&id);
        }
        None
    }
}
