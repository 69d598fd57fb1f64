//! One world's viewers, and the chunks that they see between them.
//!
//! A viewer's step costs time for the chunks that enter and leave its view, and for those in it that
//! have yet to be sent, however many other viewers are near.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chunkboard_board::Band;
use chunkboard_stepper::{Area, ChunkPos, StageId};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::channel::event::Event;
use crate::channel::outbox::Receipt;
use crate::channel::recipient::{Epoch, Recipient};
use crate::channel::shared::Shared;
use crate::keeper::admission::{Admission, Refusal};
use crate::keeper::audience::Audience;
use crate::keeper::delivery::Delivery;
use crate::policy::cone::grown;
use crate::policy::scan::fitting_columns;
use crate::policy::urgency::{Urgency, difference};
use crate::table::batch::{Answer, Owner, TargetId, Verdict};
use crate::table::demand::{Ask, Table};
use crate::types::ids::Place;
use crate::types::outlook::Outlook;
use crate::types::probe;

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    Admitted(TargetId),
    /// With whether it was sent as a chunk, and not as a failure.
    Sent(Receipt, bool),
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

#[derive(Default)]
struct Seer {
    outlook: Outlook,
    /// What it sees that has not been sent, and some that has.
    unsent: FxHashSet<Place>,
    /// Whether the cache is too small for its view to come in rings.
    in_rows: bool,
}

impl Seer {
    /// Decides that anew, by what outputs have been seen to take. Returns whether it has changed.
    fn bend(&mut self, table: &Table) -> bool {
        let is_too_long = |&(stage, area): &(StageId, Area)| {
            let (cone, tasks, size) =
                (table.cones.of(stage), &table.tasks, area.max().x - area.min().x);
            let layers = area.max().y.abs_diff(area.min().y) as usize + 1;
            let column = cone.margin_per_column(layers, |it| tasks.typical(it));
            // Its last ring, which must be a little shorter to go back to rings.
            let ring = (size + cone.margin.x) as usize * if self.in_rows { 4 } else { 3 };
            ring > fitting_columns(column, tasks.sizing.total)
        };
        let in_rows = self.outlook.areas.iter().any(is_too_long);
        std::mem::replace(&mut self.in_rows, in_rows) != in_rows
    }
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
        let (viewers, changes, viewed, waiting) = Default::default();
        let recipient = Recipient::new(epoch, None, 0, Band::Soon);
        let audience = Audience::new(shared.clone());
        Self { shared, recipient, viewers, changes, viewed, waiting, unsent: 0, audience }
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
            self.rank_view(table, viewer);
        }
        if self.changes.is_empty() {
            return;
        }
        // Entries first: what one viewer leaves and another enters is then never without demand.
        let (limit, since) = (self.shared.pipeline().limit(), self.shared.new_id());
        let mut moves = Vec::new();
        for (viewer, outlook) in std::mem::take(&mut self.changes) {
            let (stays, seer) = (outlook.is_some(), self.viewers.entry(viewer).or_default());
            let old =
                std::mem::replace(&mut seer.outlook, outlook.map(|it| *it).unwrap_or_default());
            let (nothing, mut entered) = (Outlook::default(), Vec::new());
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
                    Progress::Sent(ready, true) if seer.outlook.reports => {
                        entered.push((place, ready))
                    }
                    Progress::Sent(..) => {}
                    _ => _ = seer.unsent.insert(place),
                }
            });
            entered.sort_by_cached_key(|it| Urgency::of((&seer.outlook, false), it.0.1, || None));
            for (place, ready) in entered {
                self.audience.enter(&self.recipient, (viewer, place), ready);
            }
            moves.push((viewer, old, stays));
        }
        for (viewer, old, stays) in moves {
            let mut left = Vec::new();
            let outlook = &self.viewers[&viewer].outlook;
            seen_only_by(&old, outlook, |place| {
                left.extend((!outlook.sees(place)).then_some(place))
            });
            left.into_iter().for_each(|place| self.leave(table, viewer, place));
            match stays {
                true => self.rank_view(table, viewer),
                false => drop(self.viewers.remove(&viewer)),
            }
            self.shared.guard("a ranking's destructor", || drop(old));
        }
    }

    fn urgency(&self, viewer: u64, (stage, pos): Place) -> (Urgency, u64) {
        let Seer { outlook, in_rows, .. } = &self.viewers[&viewer];
        let ranked = || {
            self.shared
                .guard("a viewer's ranking", || Some(outlook.ranking.as_ref()?(outlook.pos, pos)))?
        };
        let is_flat = self.shared.pipeline().graph()[stage].layer.is_some();
        let beside = if is_flat { ChunkPos { y: outlook.pos.y, ..pos } } else { pos };
        (Urgency::of((outlook, *in_rows), beside, ranked), viewer)
    }

    /// The same by whichever viewer needs it soonest.
    fn greatest_urgency(&self, place: Place) -> (Urgency, u64) {
        let all = self.viewed[&place].viewers.iter().map(|&viewer| self.urgency(viewer, place));
        all.min().expect("a viewed chunk has a viewer")
    }

    /// Ranks again what a viewer waits for, and moves what is underfoot to the front of the drain.
    fn rank_view(&mut self, table: &mut Table, viewer: u64) {
        let mut unsent = self
            .viewers
            .get_mut(&viewer)
            .map(|it| std::mem::take(&mut it.unsent))
            .unwrap_or_default();
        unsent.retain(|&place| {
            let is_unsent = |it: &&Viewed| {
                !matches!(it.progress, Progress::Sent(..))
                    && it.viewers.binary_search(&viewer).is_ok()
            };
            let Some((old, by)) = self.viewed.get(&place).filter(is_unsent).map(|it| it.urgency)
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
        });
        unsent.shrink_to(2 * unsent.len());
        let seer = self.viewers.get_mut(&viewer).expect("it stays");
        seer.unsent = unsent;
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
            Progress::Sent(..) => {}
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
        } else if viewed.urgency.1 == viewer && !matches!(viewed.progress, Progress::Sent(..)) {
            self.rank(table, place, self.greatest_urgency(place));
        }
    }

    /// Drops what is on its way of a viewed chunk, and leaves it unsent and in no queue.
    fn recall(&mut self, table: &mut Table, place: Place) {
        let viewed = self.viewed.get_mut(&place).expect("it is viewed");
        self.audience.recall(&viewed.viewers, place);
        match std::mem::replace(&mut viewed.progress, Progress::Waiting) {
            Progress::Waiting => _ = self.waiting.remove(&(viewed.urgency.0, place)),
            Progress::Admitted(target) => table.withdraw(target),
            Progress::Sent(receipt, was_chunk) => {
                let outbox = &self.shared.outbox;
                let was_taken = outbox.recall(receipt).is_none();
                let was_seen = was_chunk && !outbox.was_discarded(self.recipient.epoch.id, receipt);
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
        for viewer in &self.viewed[&place].viewers {
            self.viewers.get_mut(viewer).map(|seer| seer.unsent.insert(place));
        }
        self.rank(table, place, self.greatest_urgency(place));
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
        if let Some(epoch) = epoch {
            self.recipient = Recipient::new(epoch, None, 0, Band::Soon);
        }
    }

    /// The urgency of the first chunk yet to be admitted.
    pub fn next_urgency(&self) -> Option<Urgency> {
        self.waiting.first().map(|first| first.0)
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
        admission.admit(
            ask,
            |_| Owner::View(epoch.world),
            |_, it| *progress = Progress::Admitted(it),
        )?;
        self.waiting.pop_first();
        Ok(())
    }

    /// Returns the verdict if nobody wants it any more.
    pub fn answer(
        &mut self,
        table: &Table,
        delivery: &mut Delivery,
        answer: Answer,
    ) -> Option<Verdict> {
        let Answer { place, band, verdict, target, .. } = answer;
        let Some(viewed) =
            self.viewed.get_mut(&place).filter(|it| it.progress == Progress::Admitted(target))
        else {
            return Some(verdict);
        };
        viewed.progress = if let Verdict::Again = verdict {
            self.waiting.insert((viewed.urgency.0, place));
            Progress::Waiting
        } else {
            let is_chunk = matches!(verdict, Verdict::Ready(_));
            self.unsent -= 1;
            delivery.to_callers += 1;
            let ready =
                delivery.send(&table.tasks, (self.recipient.clone(), None), (place, band), verdict);
            for &viewer in
                viewed.viewers.iter().filter(|it| is_chunk && self.viewers[it].outlook.reports)
            {
                self.audience.enter(&self.recipient, (viewer, place), ready);
            }
            Progress::Sent(ready, is_chunk)
        };
        None
    }
}
