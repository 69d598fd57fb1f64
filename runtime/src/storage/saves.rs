//! Which chunks must be saved, and who waits for that.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use chunkboard_stepper::ChunkPos;
use rustc_hash::FxHashSet;

use crate::channel::outbox::Outbox;
use crate::policy::retry::LONGEST_PAUSE;
use crate::storage::edits::Edits;
use crate::types::error::Failure;
use crate::types::ids::order;
use crate::types::probe;

/// How long a chunk whose save failed is left alone, unless somebody asks.
pub const RETRY: Duration = LONGEST_PAUSE;

struct Dirty {
    /// The version at which it last changed.
    version: u64,
    /// From when it may be queued; `None` while it is queued or being saved.
    rests_until: Option<Duration>,
}

/// Calls to save or close that are served together.
#[derive(Default)]
pub struct Barrier {
    pub mailboxes: Vec<Arc<Outbox>>,
    /// Whether any of them has no mailbox.
    pub is_unawaited: bool,
    /// It starts once the edits up to this number have been tried.
    after_edits: u64,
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
    /// The barrier that is being served, and one for all the calls that have come since.
    current: Option<Barrier>,
    next: Option<Barrier>,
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
        let barrier = self.next.get_or_insert_default();
        barrier.is_unawaited |= mailbox.is_none();
        barrier.mailboxes.extend(mailbox);
        barrier.after_edits = after_edits;
    }

    pub fn has_barrier(&self) -> bool {
        self.current.is_some() || self.next.is_some()
    }

    /// The number of the last edit that the barrier which is being served must save.
    pub fn last_edit(&self) -> Option<u64> {
        self.current.as_ref().map(|barrier| barrier.after_edits)
    }

    /// Whether a barrier waits for chunks to be saved.
    pub fn is_awaited(&self) -> bool {
        self.current.as_ref().is_some_and(|barrier| barrier.started.is_some())
    }

    /// Whether the next barrier's turn has come.
    pub fn has_barrier_to_begin(&self) -> bool {
        self.current.is_none() && self.next.is_some()
    }

    pub fn begin_barrier(&mut self, edits: &mut Edits) {
        if self.has_barrier_to_begin() {
            self.current = self.next.take();
            edits.try_again();
        }
    }

    /// Starts the barrier if its edits have been tried, and returns it once every chunk has been.
    pub fn pass_barrier(&mut self, edits: &Edits) -> Option<Barrier> {
        let mut barrier = self.current.take()?;
        if barrier.started.is_none() && edits.has_tried(barrier.after_edits) {
            self.version += 1;
            self.queue_where(Duration::MAX, |_| true);
            barrier.started = Some((self.version, self.dirty.keys().map(position).collect()));
            barrier.failure = edits.failure(barrier.after_edits);
        }
        self.current = Some(barrier);
        self.current
            .take_if(|barrier| barrier.started.as_ref().is_some_and(|(_, left)| left.is_empty()))
    }

    /// Takes out the oldest barrier, however far it has come.
    pub fn pop_barrier(&mut self) -> Option<Barrier> {
        self.current.take().or_else(|| self.next.take())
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
        if let Some(barrier) = &mut self.current
            && let Some((needed, left)) = &mut barrier.started
        {
            if !is_clean && version < *needed {
                is_awaited = left.contains(&pos);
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
