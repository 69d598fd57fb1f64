//! One world's viewers, and the chunks that they see between them.

use std::collections::BTreeSet;
use std::sync::Arc;

use chunkboard_board::Band;
use chunkboard_stepper::{Area, ChunkPos, StageId};
use rustc_hash::FxHashMap;

use super::admission::{Gate, Refusal};
use super::index::Key;
use super::post::Post;
use super::tasks::{Answer, Owner, Tasks, WantId};
use crate::Event;
use crate::hub::{Source, lock};
use crate::outbox::{Item, Receipt};
use crate::viewer::{Outlook, Urgency};

type Place = (StageId, ChunkPos);

#[derive(Clone, Copy)]
enum Progress {
    Waiting,
    Admitted(WantId),
    Sent(Receipt),
}

struct Viewed {
    urgency: Urgency,
    progress: Progress,
    /// Whether the caller has had an earlier version, and so must hear when it leaves.
    shown: bool,
}

pub(super) struct Views {
    pub source: Arc<Source>,
    viewers: FxHashMap<u64, Outlook>,
    /// Where viewers were when their chunks were last ranked, for those that have changed since.
    moved: FxHashMap<u64, Vec<(StageId, Area)>>,
    viewed: FxHashMap<Place, Viewed>,
    waiting: BTreeSet<(Urgency, Place)>,
    /// Viewed chunks not yet sent.
    unsent: usize,
}

fn overlap(a: &Area, b: &Area) -> bool {
    a.min().x <= b.max().x
        && b.min().x <= a.max().x
        && a.min().z <= b.max().z
        && b.min().z <= a.max().z
}

impl Views {
    pub fn new(source: Arc<Source>) -> Self {
        let (viewers, moved, viewed, waiting) = Default::default();
        Self { source, viewers, moved, viewed, waiting, unsent: 0 }
    }

    /// Whether somebody is looking and has been sent everything.
    pub fn is_complete(&self) -> bool {
        self.unsent == 0 && !self.viewed.is_empty()
    }

    /// Notes a viewer's change. Several between two [`update`](Self::update)s cost as one.
    pub fn look(&mut self, viewer: u64, outlook: Option<Outlook>) {
        let old = match outlook {
            Some(outlook) => self.viewers.insert(viewer, outlook),
            None => self.viewers.remove(&viewer),
        };
        self.moved.entry(viewer).or_insert_with(|| old.map(|old| old.areas).unwrap_or_default());
    }

    /// Ranks again every chunk that a changed viewer saw or sees.
    pub fn update(&mut self, tasks: &mut Tasks, post: &mut Post) {
        let limit = self.source.hub.site.pipeline.limit();
        let viewers = std::mem::take(&mut self.viewers);
        if !self.moved.is_empty() {
            *lock(&self.source.epoch.viewed) =
                viewers.values().flat_map(|it| &it.areas).map(|it| it.1).collect();
        }
        for (viewer, old) in std::mem::take(&mut self.moved) {
            let new = viewers.get(&viewer).map_or(&[][..], |outlook| &outlook.areas);
            // New areas first: what they share with the old ones is then never without demand.
            for (index, &(stage, area)) in new.iter().chain(&old).enumerate() {
                let near = |it: &&Outlook| {
                    it.areas.iter().any(|seen| seen.0 == stage && overlap(&seen.1, &area))
                };
                let near: Vec<&Outlook> = viewers.values().filter(near).collect();
                let done = |pos| {
                    new.iter().take(index).any(|seen| seen.0 == stage && seen.1.contains(pos))
                };
                for pos in area.positions().filter(|&pos| limit.contains(pos) && !done(pos)) {
                    match near.iter().filter_map(|outlook| outlook.urgency(stage, pos)).min() {
                        Some(urgency) => self.rank(tasks, post, (stage, pos), urgency),
                        None => self.leave(tasks, post, (stage, pos)),
                    }
                }
            }
        }
        self.viewers = viewers;
    }

    fn rank(&mut self, tasks: &mut Tasks, post: &mut Post, place: Place, urgency: Urgency) {
        let viewed = self.viewed.entry(place).or_insert_with(|| {
            self.unsent += 1;
            Viewed { urgency: Urgency::LEAST, progress: Progress::Waiting, shown: false }
        });
        let old = std::mem::replace(&mut viewed.urgency, urgency);
        match viewed.progress {
            _ if old == urgency => {}
            Progress::Waiting => {
                self.waiting.remove(&(old, place));
                self.waiting.insert((urgency, place));
            }
            Progress::Admitted(want) => tasks.set_lane(want, urgency.lane),
            Progress::Sent(receipt) => {
                if urgency.lane.band() == Band::Immediate
                    && !receipt.is_immediate()
                    && let Some(item) = post.outbox.recall(receipt)
                {
                    viewed.progress = Progress::Sent(post.outbox.push(Some(Band::Immediate), item));
                }
            }
        }
    }

    fn leave(&mut self, tasks: &mut Tasks, post: &mut Post, place: Place) {
        self.restart(tasks, post, place);
        let Some(viewed) = self.viewed.remove(&place) else { return };
        self.waiting.remove(&(viewed.urgency, place));
        self.unsent -= 1;
        if viewed.shown {
            // Ahead of every band, so that it cannot arrive after the chunk's return.
            let left = Event::Left { world: self.source.epoch.world, stage: place.0, pos: place.1 };
            post.outbox.push(None, Item::Other(None, left));
        }
    }

    /// Has a viewed chunk made and sent anew. What was on its way is dropped.
    pub fn restart(&mut self, tasks: &mut Tasks, post: &mut Post, place: Place) {
        let Some(viewed) = self.viewed.get_mut(&place) else { return };
        match std::mem::replace(&mut viewed.progress, Progress::Waiting) {
            Progress::Waiting => {}
            Progress::Admitted(want) => tasks.withdraw(want),
            Progress::Sent(receipt) => {
                viewed.shown |= post.outbox.recall(receipt).is_none();
                self.unsent += 1;
            }
        }
        self.waiting.insert((viewed.urgency, place));
    }

    /// Has every chunk leave, and come again from `source` if viewers remain.
    pub fn reset(&mut self, tasks: &mut Tasks, post: &mut Post, source: Arc<Source>) {
        for place in self.viewed.keys().copied().collect::<Vec<_>>() {
            self.leave(tasks, post, place);
        }
        self.moved = self.viewers.keys().map(|&viewer| (viewer, Vec::new())).collect();
        self.source = source;
    }

    /// The urgency of the first chunk yet to be admitted.
    pub fn next_urgency(&self) -> Option<Urgency> {
        self.waiting.first().map(|first| first.0)
    }

    /// Admits that chunk.
    pub fn admit_next(&mut self, tasks: &mut Tasks, gate: &mut Gate) -> Result<(), Refusal> {
        let Some(&(Urgency { lane, .. }, (stage, pos))) = self.waiting.first() else {
            return Ok(());
        };
        gate.check(tasks, stage, lane.band())?;
        self.waiting.pop_first();
        let epoch = &self.source.epoch;
        let key = Key { realm: epoch.realm, stage, pos };
        let want = tasks.want(key, epoch.seed, lane, Owner::View(epoch.world));
        self.viewed.get_mut(&(stage, pos)).expect("it was waiting").progress =
            Progress::Admitted(want);
        gate.count(tasks, lane.band(), 1);
        Ok(())
    }

    pub fn answer(&mut self, post: &mut Post, answer: Answer) {
        let viewed = self.viewed.get_mut(&(answer.key.stage, answer.key.pos));
        let viewed = viewed.expect("a chunk that leaves withdraws its want");
        viewed.progress = Progress::Sent(post.send(&self.source, None, answer));
        self.unsent -= 1;
    }
}
