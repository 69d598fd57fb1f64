//! The word on which the keeper waits.
//!
//! While work is outstanding the keeper naps, so neither workers nor callers need a system call to
//! be noticed soon. They ring only when somebody is waiting.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::time::Duration;

use crate::{Board, Memory};

const AWAKE: u32 = 0;
/// Awake, and there is news that can wait while it coasts, or for one nap.
const RUNG_LAZILY: u32 = 1;
const RUNG_SOON: u32 = 2;
/// There is news that cannot wait.
const RUNG: u32 = 3;
const NAPPING: u32 = 4;
const COASTING: u32 = 5;
const DOZING: u32 = 6;
const SLEEPING: u32 = 7;

/// How the keeper waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// For so short a time that [`ring_soon`](Board::ring_soon) lets it be.
    Nap(Duration),
    /// For so short a time that [`ring_lazily`](Board::ring_lazily) lets it be.
    Coast(Duration),
    /// Until this timeout, or any news.
    Doze(Duration),
    /// Until a caller has news. No task may be outstanding.
    Sleep,
}

/// A wait that has begun.
#[derive(Clone, Copy, Debug)]
pub struct Waiting {
    state: u32,
    /// When it ends by itself.
    pub timeout: Option<Duration>,
}

impl<M: Memory> Board<M> {
    /// Waits, unless there is news. With news that can wait, it waits for at most `nap`.
    pub fn wait_for_news(&self, wait: Wait, nap: Duration) {
        self.begin_wait(wait, nap).into_iter().for_each(|waiting| self.sleep(waiting));
        self.end_wait();
    }

    /// Sleeps until a ring or the timeout. It may return early.
    pub fn sleep(&self, waiting: Waiting) {
        self.memory.wait(self.layout.bell, waiting.state, waiting.timeout);
    }

    /// The start of a wait, for a caller that has its own way to sleep. `None` if there is news.
    pub fn begin_wait(&self, wait: Wait, nap: Duration) -> Option<Waiting> {
        let mut seen = AWAKE;
        while seen != RUNG {
            let (state, timeout) = match wait {
                Wait::Nap(time) => (NAPPING, Some(time)),
                Wait::Coast(time) if seen != RUNG_SOON => (COASTING, Some(time)),
                Wait::Doze(time) if seen == AWAKE => (DOZING, Some(time)),
                Wait::Sleep if seen == AWAKE => (SLEEPING, None),
                _ => (NAPPING, Some(nap)),
            };
            match self.memory.compare_exchange32(self.layout.bell, seen, state, AcqRel) {
                Ok(()) => return Some(Waiting { state, timeout }),
                Err(found) => seen = found,
            }
        }
        None
    }

    /// Whether a ring has ended a wait.
    pub fn was_rung(&self, waiting: Waiting) -> bool {
        self.memory.load32(self.layout.bell, Relaxed) != waiting.state
    }

    /// The end of a wait.
    pub fn end_wait(&self) {
        self.memory.swap32(self.layout.bell, AWAKE, AcqRel);
        self.memory.fence(); // Pairs with the fence in `signal`: the keeper now reads the news.
    }

    /// Gets the keeper's attention now. For the keeper's own process.
    pub fn ring(&self) {
        if self.memory.swap32(self.layout.bell, RUNG, AcqRel) >= NAPPING {
            self.memory.wake(self.layout.bell);
        }
    }

    /// Gets the keeper's attention within one nap. For the keeper's own process.
    #[inline]
    pub fn ring_soon(&self) {
        self.signal(|state| match state {
            AWAKE | RUNG_LAZILY => Some(RUNG_SOON),
            COASTING | DOZING | SLEEPING => Some(RUNG),
            _ => None,
        });
    }

    /// The same, but it also lets the keeper coast.
    #[inline]
    pub fn ring_lazily(&self) {
        self.signal(|state| match state {
            AWAKE => Some(RUNG_LAZILY),
            DOZING | SLEEPING => Some(RUNG),
            _ => None,
        });
    }

    /// A worker's ring. It leaves a sleeping keeper alone: were the worker to die before its system
    /// call, the bell would look rung for ever. Every other wait ends by itself.
    pub(crate) fn ring_as_worker(&self) {
        self.signal(|state| (state != SLEEPING && state != RUNG).then_some(RUNG));
    }

    #[inline]
    fn signal(&self, change: impl Fn(u32) -> Option<u32>) {
        let at = self.layout.bell;
        self.memory.fence(); // Pairs with the fence in `end_wait`.
        let mut seen = self.memory.load32(at, Relaxed);
        while let Some(new) = change(seen) {
            match self.memory.compare_exchange32(at, seen, new, AcqRel) {
                Ok(()) if seen >= NAPPING => return self.memory.wake(at),
                Ok(()) => return,
                Err(found) => seen = found,
            }
        }
    }
}
