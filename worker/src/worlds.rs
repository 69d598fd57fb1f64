//! Which worlds are open, and the values that this process has built for them.
//!
//! Worlds with the same seed and context count as one. The pool's process knows when the last of
//! those closes. It writes that into a ring on the board, from which worker processes learn of it.

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::fence;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use chunkboard_stepper::exec::WorldValues;

use crate::Site;
use crate::context::{self, ContextError, Contexts};

/// The ring is the number of endings so far, then the last so many, two words each. A process that
/// has missed more builds all its values anew.
const ENDINGS: u64 = 4000;
/// What the contexts and the ring take of the board: whole pages on any system.
pub(crate) const AREA: usize = context::AREA + (64 << 10);

/// What a world's tasks are made from, beside their positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    /// Its seed.
    pub seed: i64,
    /// The number of its context on the board.
    pub context: u16,
}

/// What only the pool's process has.
struct Open {
    contexts: Contexts,
    worlds: HashMap<Origin, usize>,
}

#[derive(Default)]
struct Built {
    values: HashMap<Origin, Arc<WorldValues>>,
    /// How many endings it has been rid of.
    endings: u64,
}

pub(crate) struct Worlds {
    open: Mutex<Open>,
    built: Mutex<Built>,
}

/// The values that one worker has used, so that most of its tasks take no lock.
#[derive(Default)]
pub(crate) struct Recent {
    values: HashMap<Origin, Weak<WorldValues>>,
    endings: u64,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Default for Worlds {
    fn default() -> Self {
        let open = Open { contexts: Contexts::new(), worlds: HashMap::new() };
        Self { open: Mutex::new(open), built: Mutex::default() }
    }
}

impl Open {
    fn count(&mut self, origin: Origin) {
        self.contexts.retain(origin.context);
        *self.worlds.entry(origin).or_default() += 1;
    }
}

impl Site {
    /// Where the extents start.
    pub fn extents(&self) -> usize {
        self.board.layout().extents() + AREA
    }

    /// Counts a world as open, with its context on the board. Only the pool's own process may.
    ///
    /// # Errors
    /// With the limit that the context would pass.
    pub fn open_world(&self, seed: i64, context: &[u8]) -> Result<Origin, ContextError> {
        let mut open = lock(&self.worlds.open);
        let origin = Origin { seed, context: open.contexts.add(self, context)? };
        open.count(origin);
        Ok(origin)
    }

    /// The same for a world whose context is empty, or that of one which is still open.
    pub fn open_world_like(&self, origin: Origin) {
        lock(&self.worlds.open).count(origin);
    }

    /// How many worlds count as open.
    pub fn open_worlds(&self) -> usize {
        lock(&self.worlds.open).worlds.values().sum()
    }

    /// For the keeper, once none of a world's tasks can run. It drops values, and so may panic.
    pub fn close_world(&self, origin: Origin) {
        let mut open = lock(&self.worlds.open);
        let count = open.worlds.get_mut(&origin).expect("it was opened");
        *count -= 1;
        if *count == 0 {
            open.worlds.remove(&origin);
            let endings = self.ring_word(0).load(Relaxed);
            let at = 1 + 2 * (endings % ENDINGS);
            // Pairs with the fence in `drop_ended`: who sees the new words sees the count before them.
            fence(Release);
            self.ring_word(at).store(origin.seed as u64, Relaxed);
            self.ring_word(at + 1).store(origin.context.into(), Relaxed);
            self.ring_word(0).store(endings.wrapping_add(1), Release); // Pairs with `endings`.
        }
        open.contexts.release(origin.context);
        drop(open);
        self.drop_ended();
    }

    /// For the keeper, when the pool has stopped.
    pub fn drop_world_values(&self) {
        let values = std::mem::take(&mut lock(&self.worlds.built).values);
        drop(values);
    }

    fn ring_word(&self, nth: u64) -> &AtomicU64 {
        let at = self.board.layout().extents() + context::AREA + 8 * nth as usize;
        self.board.memory().commit(at + 8).unwrap_or_else(|error| panic!("{error}"));
        self.board.memory().word(at)
    }

    /// A world ends before its context's number is used again, so whoever has claimed a task with
    /// that number sees the ending here.
    fn endings(&self) -> u64 {
        self.ring_word(0).load(Acquire)
    }

    /// Drops the values of the worlds that have ended.
    fn drop_ended(&self) {
        let mut built = lock(&self.worlds.built);
        let (first, end) = (built.endings, self.endings());
        let mut ended = Vec::new();
        for nth in (first..end).take(ENDINGS as usize) {
            let at = 1 + 2 * (nth % ENDINGS);
            let seed = self.ring_word(at).load(Relaxed) as i64;
            let context = self.ring_word(at + 1).load(Relaxed) as u16;
            ended.extend(built.values.remove(&Origin { seed, context }));
        }
        fence(Acquire);
        let was_overwritten = self.endings().wrapping_sub(first) >= ENDINGS;
        if was_overwritten {
            ended.extend(built.values.drain().map(|(_, values)| values));
        }
        built.endings = end;
        drop(built);
    }

    /// What this process has built for the world of a task that is running.
    pub(crate) fn world_values(&self, origin: Origin, recent: &mut Recent) -> Arc<WorldValues> {
        let endings = self.endings();
        if std::mem::replace(&mut recent.endings, endings) != endings {
            recent.values.clear();
            self.drop_ended();
        }
        recent.values.get(&origin).and_then(Weak::upgrade).unwrap_or_else(|| {
            let values = lock(&self.worlds.built).values.entry(origin).or_default().clone();
            recent.values.insert(origin, Arc::downgrade(&values));
            values
        })
    }
}
