//! One world's viewers, and the chunks that they see between them.
//!
//! A viewer's step costs time for the chunks that enter and leave its view, and for those in it that
//! have yet to be sent, however many other viewers are near.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use chunkboard_board::Band;
use chunkboard_stepper::ChunkPos;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::channel::event::Event;
use crate::channel::outbox::Receipt;
use crate::channel::recipient::{Epoch, Recipient};
use crate::channel::shared::Shared;
use crate::keeper::admission::{Admission, Refusal};
use crate::keeper::audience::Audience;
use crate::keeper::delivery::Delivery;
use crate::keeper::seer::Seer;
use crate::keeper::setbacks::Setbacks;
use crate::policy::cone::grown;
use crate::policy::urgency::{Anchor, Urgency, difference};
use crate::table::batch::{Answer, Owner, TargetId, Verdict};
use crate::table::demand::{Ask, Table};
use crate::types::ids::Place;
use crate::types::outlook::Outlook;
use crate::types::probe;

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    Admitted(TargetId),
    /// With whether it was a gift that the game could take from this view alone.
    Sent(Receipt, bool),
    /// See [`Setbacks`].
    Failed,
}

impl Progress {
    fn is_unsent(self) -> bool {
        matches!(self, Progress::Waiting | Progress::Admitted(_))
    }
}

struct Viewed {
    /// Who sees it, in order.
    viewers: SmallVec<[u64; 1]>,
    /// Until it is sent: how soon it is needed, and by whom.
    urgency: (Urgency, u64),
    progress: Progress,
    /// An id from before it came into view.
    since: u64,
    /// Whether the caller has had an earlier version, and so must hear when it leaves.
    is_shown: bool,
}

pub struct Views {
    shared: Arc<Shared>,
    pub recipient: Arc<Recipient>,
    viewers: FxHashMap<u64, Seer>,
    /// The latest outlook of each viewer that has changed since the last update; `None` if it has gone.
    changes: BTreeMap<u64, Option<Box<Outlook>>>,
    viewed: FxHashMap<Place, Viewed>,
    waiting: BTreeSet<(Urgency, Place)>,
    /// Viewed chunks not yet sent.
    unsent: usize,
    audience: Audience,
    setbacks: Setbacks,
    /// The band from which on it waits for the world's store to answer.
    parked_from: Option<Band>,
}

/// Calls `each` for at least the places that `outlook` has and `except` has not.
fn seen_only_by(outlook: &Outlook, except: &Outlook, mut each: impl FnMut(Place)) {
    for (nth, &(stage, area)) in outlook.areas.iter().enumerate() {
        let twin = except.areas.get(nth).filter(|it| it.0 == stage).map(|it| it.1);
        difference(area, twin, |pos| each((stage, pos)));
    }
}

impl Views {
    pub fn new(shared: Arc<Shared>, epoch: Arc<Epoch>) -> Self {
        Self {
            recipient: Recipient::new(epoch, None, 0, Band::Soon),
            viewers: FxHashMap::default(),
            changes: BTreeMap::new(),
            viewed: FxHashMap::default(),
            waiting: BTreeSet::new(),
            unsent: 0,
            audience: Audience::new(shared.clone()),
            setbacks: Setbacks::default(),
            parked_from: None,
            shared,
        }
    }

    /// Whether somebody is looking and has been sent everything.
    pub fn is_complete(&self) -> bool {
        self.unsent == 0 && !self.viewed.is_empty()
    }

    /// Whether any stage is viewed at a position.
    pub fn sees(&self, pos: ChunkPos) -> bool {
        !self.viewed.is_empty()
            && self.shared.pipeline().stage_ids().any(|it| self.viewed.contains_key(&(it, pos)))
    }

    /// Notes a viewer's change. Several between two [`update`](Self::update)s cost as one.
    pub fn look(&mut self, viewer: u64, outlook: Option<Box<Outlook>>) {
        self.changes.insert(viewer, outlook);
    }

    pub fn update(&mut self, table: &mut Table) {
        let next = self.waiting.first().map(|first| self.viewed[&first.1].urgency.1);
        if let Some(viewer) =
            next.filter(|it| self.viewers.get_mut(it).is_some_and(|it| it.bend(table)))
        {
            probe::reached("a view changes between rings and rows");
            self.rank_view(table, viewer, None);
        }
        if self.changes.is_empty() {
            return;
        }
        self.unpark();
        // Entries first: what one viewer leaves and another enters is then never without demand.
        let (limit, since) = (self.shared.pipeline().limit(), self.shared.new_id());
        let mut moves = Vec::new();
        for (viewer, outlook) in std::mem::take(&mut self.changes) {
            let (stays, seer) = (outlook.is_some(), self.viewers.entry(viewer).or_default());
            let old =
                std::mem::replace(&mut seer.outlook, outlook.map(|it| *it).unwrap_or_default());
            let (nothing, mut entered) = (Outlook::default(), Vec::new());
            let mut unranked = Vec::new();
            let known = if seer.outlook.reports == old.reports { &old } else { &nothing };
            seen_only_by(&seer.outlook, known, |place| {
                if !limit.contains(place.1) {
                    return;
                }
                let viewed = self.viewed.entry(place).or_insert_with(|| {
                    self.unsent += 1;
                    let (viewers, urgency) = (SmallVec::new(), (Urgency::LEAST, viewer));
                    Viewed { viewers, urgency, progress: Progress::Waiting, since, is_shown: false }
                });
                if let Err(at) = viewed.viewers.binary_search(&viewer) {
                    viewed.viewers.insert(at, viewer);
                }
                match viewed.progress {
                    Progress::Sent(ready, _) if seer.outlook.reports => {
                        entered.push((place, ready))
                    }
                    Progress::Sent(..) | Progress::Failed => {}
                    Progress::Waiting | Progress::Admitted(_) => {
                        seer.unsent.insert(place);
                        unranked.push(place);
                    }
                }
            });
            let in_rings = Anchor::of(&seer.outlook, false);
            entered.sort_by_cached_key(|it| Urgency::of(&seer.outlook, in_rings, it.0.1, || None));
            for (place, ready) in entered {
                self.audience.enter(&self.recipient, (viewer, place), ready);
            }
            let some = seer.near(&old).map(|near| [near, unranked].concat());
            moves.push((viewer, old, stays, some));
        }
        for (viewer, old, stays, some) in moves {
            let mut left = Vec::new();
            let outlook = &self.viewers[&viewer].outlook;
            seen_only_by(&old, outlook, |place| {
                left.extend((!outlook.sees(place)).then_some(place))
            });
            left.into_iter().for_each(|place| self.leave(table, viewer, place));
            match stays {
                true => self.rank_view(table, viewer, some),
                false => drop(self.viewers.remove(&viewer)),
            }
            self.shared.guard("a ranking's destructor", || drop(old));
        }
    }

    fn urgency(&self, viewer: u64, (stage, pos): Place) -> (Urgency, u64) {
        let Seer { outlook, anchor, .. } = &self.viewers[&viewer];
        let ranked = || {
            self.shared
                .guard("a viewer's ranking", || Some(outlook.ranking.as_ref()?(outlook.pos, pos)))?
        };
        let is_flat = self.shared.pipeline().graph()[stage].layer.is_some();
        let beside = if is_flat { ChunkPos { y: outlook.pos.y, ..pos } } else { pos };
        (Urgency::of(outlook, *anchor, beside, ranked), viewer)
    }

    /// The same by whichever viewer needs it soonest.
    fn greatest_urgency(&self, place: Place) -> (Urgency, u64) {
        let all = self.viewed[&place].viewers.iter().map(|&viewer| self.urgency(viewer, place));
        all.min().expect("a viewed chunk has a viewer")
    }

    /// Ranks one chunk again for a viewer. Returns false unless that waits for it.
    fn rank_for(&mut self, table: &mut Table, viewer: u64, place: Place) -> bool {
        let is_awaited = |viewed: &&Viewed| {
            viewed.progress.is_unsent() && viewed.viewers.binary_search(&viewer).is_ok()
        };
        let Some((old, by)) = self.viewed.get(&place).filter(is_awaited).map(|it| it.urgency)
        else {
            return false;
        };
        let own = self.urgency(viewer, place);
        if own.0 <= old {
            self.rank(table, place, own);
        } else if by == viewer {
            self.rank(table, place, self.greatest_urgency(place));
        }
        true
    }

    /// Ranks again `some` or all of what a viewer waits for, and moves what is underfoot to the front
    /// of the drain.
    fn rank_view(&mut self, table: &mut Table, viewer: u64, some: Option<Vec<Place>>) {
        if let Some(places) = some {
            probe::reached("only the near part of a view is ranked again");
            places.into_iter().for_each(|place| _ = self.rank_for(table, viewer, place));
        } else {
            let seer = self.viewers.get_mut(&viewer).expect("it stays");
            seer.anchor = Anchor::of(&seer.outlook, seer.anchor.in_rows);
            let mut unsent = std::mem::take(&mut seer.unsent);
            unsent.retain(|&place| self.rank_for(table, viewer, place));
            unsent.shrink_to(2 * unsent.len());
            self.viewers.get_mut(&viewer).expect("it stays").unsent = unsent;
        }
        let seer = &self.viewers[&viewer];
        let underfoot = grown(seer.outlook.pos.into(), ChunkPos::xyz(1, 1, 1));
        for &(stage, _) in seer.outlook.areas.iter().filter(|_| self.recipient.is_live()) {
            for pos in self.shared.pipeline().graph().project(stage, underfoot).positions() {
                let viewed = self.viewed.get_mut(&(stage, pos));
                if let Some(Viewed { progress: Progress::Sent(receipt, _), .. }) = viewed {
                    self.shared.outbox.hasten(receipt);
                    self.audience.hasten(viewer, (stage, pos));
                }
            }
        }
    }

    fn rank(&mut self, table: &mut Table, place: Place, urgency: (Urgency, u64)) {
        let viewed = self.viewed.get_mut(&place).expect("it is viewed");
        let (old, _) = std::mem::replace(&mut viewed.urgency, urgency);
        match viewed.progress {
            Progress::Waiting => {
                self.waiting.remove(&(old, place));
                self.waiting.insert((urgency.0, place));
            }
            Progress::Admitted(target) => table.set_lane(target, urgency.0.lane),
            Progress::Sent(..) | Progress::Failed => {}
        }
    }

    fn leave(&mut self, table: &mut Table, viewer: u64, place: Place) {
        let Some(viewed) = self.viewed.get_mut(&place) else { return };
        let Ok(at) = viewed.viewers.binary_search(&viewer) else { return };
        viewed.viewers.remove(at);
        self.audience.exit(&self.recipient, viewer, place);
        if viewed.viewers.is_empty() {
            self.recall(table, place);
            self.hide(place);
            self.viewed.remove(&place);
            self.unsent -= 1;
        } else if viewed.urgency.1 == viewer && viewed.progress.is_unsent() {
            self.rank(table, place, self.greatest_urgency(place));
        }
    }

    /// Drops what is on its way of a viewed chunk, and leaves it unsent and in no queue.
    fn recall(&mut self, table: &mut Table, place: Place) {
        let viewed = self.viewed.get_mut(&place).expect("it is viewed");
        self.audience.recall(&viewed.viewers, place);
        self.setbacks.remove(place).map(|failure| self.shared.outbox.recall(failure));
        match std::mem::replace(&mut viewed.progress, Progress::Waiting) {
            Progress::Waiting => _ = self.waiting.remove(&(viewed.urgency.0, place)),
            Progress::Admitted(target) => table.withdraw(target),
            Progress::Failed => self.unsent += 1,
            Progress::Sent(receipt, _) => {
                let outbox = &self.shared.outbox;
                let was_taken = outbox.recall(receipt).is_none();
                let was_seen = !outbox.was_discarded(self.recipient.epoch.id, receipt);
                viewed.is_shown |= was_taken && (was_seen || probe::planted("left-unseen"));
                self.unsent += 1;
            }
        }
    }

    /// Tells the caller that a chunk has left, if it has had it.
    fn hide(&mut self, place @ (stage, pos): Place) {
        if self.viewed.get_mut(&place).is_some_and(|viewed| std::mem::take(&mut viewed.is_shown)) {
            // Ahead of every band, so that it cannot arrive after the chunk's return.
            self.shared.tell(Event::Left { world: self.recipient.epoch.world, stage, pos });
        }
    }

    /// Has a chunk made and sent anew, if it is viewed.
    pub fn restart(&mut self, table: &mut Table, place: Place) {
        if !self.viewed.contains_key(&place) {
            return;
        }
        self.recall(table, place);
        self.enqueue(table, place);
    }

    fn enqueue(&mut self, table: &mut Table, place: Place) {
        for viewer in &self.viewed[&place].viewers {
            self.viewers.get_mut(viewer).map(|seer| seer.unsent.insert(place));
        }
        self.rank(table, place, self.greatest_urgency(place));
    }

    /// The same for a gift that the game has unloaded. If it has taken that from this very view, it
    /// knows that the chunk has not left, and gets nothing.
    pub fn give_again(&mut self, table: &mut Table, place: Place) {
        if let Some(Viewed { progress: Progress::Sent(receipt, is_sole), .. }) =
            self.viewed.get(&place)
            && (!is_sole || self.shared.outbox.holds(*receipt))
            && !probe::planted("forget-leaves-hole")
        {
            probe::reached("a gift that came back before it was forgotten is given again");
            self.restart(table, place);
        }
    }

    /// Notes that a request has been sent a gift too, so that the game may take it from there.
    pub fn share(&mut self, place: Place) {
        if let Some(Viewed { progress: Progress::Sent(_, is_sole), .. }) =
            self.viewed.get_mut(&place)
        {
            *is_sole = false;
        }
    }

    pub fn next_retry(&self) -> Option<Duration> {
        self.setbacks.next_retry()
    }

    /// Has the chunks tried again whose loads failed long enough ago.
    pub fn retry(&mut self, table: &mut Table, now: Duration) {
        while let Some(place) = self.setbacks.pop_due(now) {
            probe::reached("a viewed chunk is tried again");
            self.viewed.get_mut(&place).expect("it is viewed").progress = Progress::Waiting;
            self.unsent += 1;
            self.enqueue(table, place);
        }
    }

    /// Has it look again whether its store lets it admit more.
    pub fn unpark(&mut self) {
        self.parked_from = None;
    }

    /// Has every chunk leave, and come again from `epoch`. Without one, the viewers go too.
    pub fn reset(&mut self, table: &mut Table, epoch: Option<Arc<Epoch>>) {
        for place in self.viewed.keys().copied().collect::<Vec<_>>() {
            for &viewer in &self.viewed[&place].viewers {
                self.audience.exit(&self.recipient, viewer, place);
            }
            if epoch.is_some() {
                self.restart(table, place)
            } else {
                self.recall(table, place)
            }
            self.hide(place);
        }
        self.shared.outbox.forget(self.recipient.epoch.id);
        self.unpark();
        if let Some(epoch) = epoch {
            self.recipient = Recipient::new(epoch, None, 0, Band::Soon);
        }
    }

    /// The urgency of the first chunk yet to be admitted, unless that waits for the store.
    pub fn next_urgency(&self) -> Option<Urgency> {
        let first = self.waiting.first()?.0;
        self.parked_from.is_none_or(|band| first.lane.band() < band).then_some(first)
    }

    /// Admits that chunk.
    pub fn admit_next(&mut self, admission: &mut Admission) -> Result<(), Refusal> {
        let Some(&(Urgency { lane, .. }, (stage, pos))) = self.waiting.first() else {
            return Ok(());
        };
        admission.quota(stage, lane)?;
        let (epoch, viewed) =
            (&self.recipient.epoch, self.viewed.get_mut(&(stage, pos)).expect("it waits"));
        let chunks = [pos];
        let (ask, progress) =
            (Ask::new(epoch, (stage, &chunks), lane, viewed.since), &mut viewed.progress);
        let owner = |_| Owner::View(epoch.world);
        match admission.admit(ask, owner, |_, target| *progress = Progress::Admitted(target)) {
            Ok(_) => {
                self.waiting.pop_first();
                // A view that keeps failing must not use up a capped rate.
                if lane.band() != Band::Immediate && self.setbacks.has((stage, pos)) {
                    admission.allowance += 1.0;
                }
            }
            Err(Refusal::Store) => self.parked_from = Some(lane.band()),
            Err(refusal) => return Err(refusal),
        }
        Ok(())
    }

    /// Returns the verdict if nobody wants it any more.
    pub fn answer(
        &mut self,
        table: &Table,
        delivery: &mut Delivery,
        answer: Answer,
        now: Duration,
    ) -> Option<Verdict> {
        let Answer { place, band, verdict, target, .. } = answer;
        let Some(viewed) =
            self.viewed.get_mut(&place).filter(|it| it.progress == Progress::Admitted(target))
        else {
            return Some(verdict);
        };
        if let Verdict::Again = verdict {
            self.waiting.insert((viewed.urgency.0, place));
            viewed.progress = Progress::Waiting;
            return None;
        }
        self.unsent -= 1;
        let is_retried = matches!(&verdict, Verdict::Failed(failure) if failure.is_load());
        if !(is_retried && self.setbacks.has(place)) {
            self.setbacks.remove(place).map(|failure| self.shared.outbox.recall(failure));
            let slot = if let Verdict::Ready(slot) = verdict { Some(slot) } else { None };
            // Before it is sent: the game may take it at once.
            let is_sole = slot.is_some_and(|slot| table.tasks.is_unseen_gift(slot));
            delivery.to_callers += 1;
            let receipt =
                delivery.send(&table.tasks, (self.recipient.clone(), None), (place, band), verdict);
            if slot.is_some() {
                for &viewer in viewed.viewers.iter().filter(|it| self.viewers[it].outlook.reports) {
                    self.audience.enter(&self.recipient, (viewer, place), receipt);
                }
                viewed.progress = Progress::Sent(receipt, is_sole);
                return None;
            }
            self.setbacks.add(place, receipt);
        }
        viewed.progress = Progress::Failed;
        if is_retried && !probe::planted("failed-load-leaves-hole") {
            self.setbacks.retry_later(place, now);
        }
        None
    }
}
