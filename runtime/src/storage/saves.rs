//! Which chunks must be saved, and who waits for that.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use chunkboard_stepper::ChunkPos;
use rustc_hash::FxHashSet;

use crate::channel::outbox::Outbox;
use crate::types::error::Failure;
use crate::types::ids::order;
use crate::types::probe;

/// How long a chunk whose save failed is left alone, unless somebody asks.
pub const RETRY: Duration = Duration::from_secs(5);

struct Dirty {
    /// The version at which it last changed.
    version: u64,
    /// From when it may be queued; `None` while it is queued or being saved.
    rests_until: Option<Duration>,
}

/// One call to save or close.
pub struct Barrier {
    pub mailbox: Option<Arc<Outbox>>,
    /// It starts once the edits up to this number are in force.
    pub after_edits: u64,
    /// From then on, the version that it needs and the positions not yet tried at that.
    started: Option<(u64, FxHashSet<ChunkPos>)>,
    pub failure: Option<Failure>,
}

#[derive(Default)]
pub struct Saves {
    /// By `z`, `x` and `y`, so that neighbours in a row are asked for together.
    dirty: BTreeMap<[i32; 3], Dirty>,
    queue: VecDeque<ChunkPos>,
    /// Rises with each change to the world, and each barrier.
    pub version: u64,
    pub barriers: Vec<Barrier>,
    /// Whether any chunk has become dirty since all were last queued.
    has_fresh: bool,
}

fn position(&[z, x, y]: &[i32; 3]) -> ChunkPos {
    ChunkPos::xyz(x, y, z)
}

impl Saves {
    pub fn is_clean(&self) -> bool {
        self.dirty.is_empty()
    }

    pub fn mark(&mut self, changed: impl Iterator<Item = ChunkPos>) {
        self.version += 1;
        for pos in changed {
            let fresh = Dirty { version: 0, rests_until: Some(Duration::ZERO) };
            self.dirty.entry(order(pos)).or_insert(fresh).version = self.version;
            self.has_fresh = true;
        }
    }

    /// Queues the chunks that are not resting at `now`, and for which `is_due` holds.
    pub fn queue_where(&mut self, now: Duration, is_due: impl Fn(ChunkPos) -> bool) {
        for (at, dirty) in &mut self.dirty {
            if dirty.rests_until.take_if(|until| *until <= now && is_due(position(at))).is_some() {
                self.queue.push_back(position(at));
            }
        }
    }

    /// Queues all that are not resting, when the queue has run dry.
    pub fn queue_fresh(&mut self, now: Duration) {
        if self.queue.is_empty() && std::mem::take(&mut self.has_fresh) {
            self.queue_where(now, |_| true);
        }
    }

    pub fn next(&mut self) -> Option<ChunkPos> {
        self.queue.pop_front()
    }

    pub fn add_barrier(&mut self, mailbox: Option<Arc<Outbox>>, after_edits: u64) {
        self.barriers.push(Barrier { mailbox, after_edits, started: None, failure: None });
    }

    /// Starts the barriers whose edits are in force, and returns those that have tried every chunk.
    pub fn pass_barriers(&mut self, has_done: impl Fn(u64) -> bool) -> Vec<Barrier> {
        let is_due = |it: &Barrier| it.started.is_none() && has_done(it.after_edits);
        if self.barriers.iter().any(is_due) {
            self.version += 1;
            self.queue_where(Duration::MAX, |_| true);
            for barrier in self.barriers.iter_mut().filter(|it| is_due(it)) {
                barrier.started = Some((self.version, self.dirty.keys().map(position).collect()));
            }
        }
        self.barriers
            .extract_if(.., |it| it.started.as_ref().is_some_and(|it| it.1.is_empty()))
            .collect()
    }

    /// Notes how saving a chunk as it was at `version` went. Returns whether it is now clean.
    pub fn conclude(
        &mut self,
        pos: ChunkPos,
        version: u64,
        failure: Option<&Failure>,
        now: Duration,
    ) -> bool {
        let dirty = self.dirty.get_mut(&order(pos)).expect("only dirty chunks are saved");
        let (is_clean, mut is_awaited) = (failure.is_none() && dirty.version <= version, false);
        for barrier in &mut self.barriers {
            let Some((needed, left)) = &mut barrier.started else { continue };
            if !is_clean && version < *needed {
                is_awaited |= left.contains(&pos);
            } else if left.remove(&pos) && barrier.failure.is_none() {
                barrier.failure = failure.cloned();
            }
        }
        if is_clean {
            self.dirty.remove(&order(pos));
        } else if is_awaited {
            probe::reached("a chunk changed while it was being saved");
            self.queue.push_back(pos);
        } else {
            dirty.rests_until = Some(if failure.is_some() { now + RETRY } else { now });
            self.has_fresh = true;
        }
        is_clean
    }
}
