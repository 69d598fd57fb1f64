//! The word on which the keeper rests.
//!
//! While work is outstanding the keeper naps, so neither workers nor callers need a system call to
//! be noticed soon. They ring only when somebody is waiting.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::time::Duration;

use crate::{Board, Memory};

const AWAKE: u32 = 0;
/// Awake, and there is news that can wait while it coasts, or for one nap.
const MENTIONED: u32 = 1;
const NOTED: u32 = 2;
/// There is news that cannot wait.
const RUNG: u32 = 3;
const NAPPING: u32 = 4;
const COASTING: u32 = 5;
const DOZING: u32 = 6;
const SLEEPING: u32 = 7;

/// How the keeper rests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    /// For so short a time that [`note`](Board::note) lets it be.
    Nap(Duration),
    /// For so short a time that [`mention`](Board::mention) lets it be.
    Coast(Duration),
    /// Until this timeout, or any news.
    Doze(Duration),
    /// Until a caller has news. No task may be outstanding.
    Sleep,
}

impl<M: Memory> Board<M> {
    /// Rests, unless there is news. With news that can wait, it rests for at most `nap`.
    pub fn rest(&self, rest: Rest, nap: Duration) {
        let at = self.layout.bell;
        let mut seen = AWAKE;
        while seen != RUNG {
            let (state, timeout) = match rest {
                Rest::Nap(time) => (NAPPING, Some(time)),
                Rest::Coast(time) if seen != NOTED => (COASTING, Some(time)),
                Rest::Doze(time) if seen == AWAKE => (DOZING, Some(time)),
                Rest::Sleep if seen == AWAKE => (SLEEPING, None),
                _ => (NAPPING, Some(nap)),
            };
            match self.memory.compare_exchange32(at, seen, state, AcqRel) {
                Ok(()) => {
                    self.memory.wait(at, state, timeout);
                    break;
                }
                Err(found) => seen = found,
            }
        }
        self.memory.swap32(at, AWAKE, AcqRel);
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
    pub fn note(&self) {
        self.signal(|state| match state {
            AWAKE | MENTIONED => Some(NOTED),
            COASTING | DOZING | SLEEPING => Some(RUNG),
            _ => None,
        });
    }

    /// The same, but it also lets the keeper coast.
    #[inline]
    pub fn mention(&self) {
        self.signal(|state| match state {
            AWAKE => Some(MENTIONED),
            DOZING | SLEEPING => Some(RUNG),
            _ => None,
        });
    }

    /// A worker's ring. It leaves a sleeping keeper alone: were the worker to die before its system
    /// call, the bell would look rung for ever. Every other rest ends by itself.
    pub(crate) fn ring_as_worker(&self) {
        self.signal(|state| (state != SLEEPING && state != RUNG).then_some(RUNG));
    }

    #[inline]
    fn signal(&self, change: impl Fn(u32) -> Option<u32>) {
        let at = self.layout.bell;
        self.memory.fence(); // Pairs with the fence in `rest`.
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
