//! Ready queues: for each lane a bitmap of slots under a tree of summary words, and one root word
//! with a bit per lane.
//!
//! Every word holds 32 bits and a version. Setting a bit bumps the version, even if the bit was
//! set. A searcher that finds nothing beneath a bit clears it by compare-and-exchange against the
//! word that it read *before* looking beneath, so it can never hide an announcement that came in
//! between, not even for a moment. Nothing is ever reserved, so a death wedges nothing.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use crate::{Board, Lane, Memory, SlotId, State, Status};

const VERSION: u64 = 1 << 32;

/// A set bit, and the whole word as it was when the bit was seen.
#[derive(Clone, Copy)]
struct Sighting {
    at: usize,
    word: u64,
    bit: u32,
}

/// Bits of one leaf word whose tasks a worker has claimed, and will clear all at once.
#[derive(Default)]
pub(crate) struct Claimed {
    at: usize,
    /// The word before the first of those claims.
    word: u64,
    bits: u32,
}

impl<M: Memory> Board<M> {
    /// Queues a Ready task and wakes a worker for it.
    pub(crate) fn announce(&self, slot: SlotId, lane: Lane) {
        let (leaf, bit) = self.split(slot.index());
        self.enqueue(lane, leaf, 1 << bit);
        self.memory.fence_after_exchange(); // Pairs with the fence in `park`.
        self.wake_one(lane.band());
    }

    /// The word above entry `index` of a level, and the entry's bit in it.
    #[inline]
    pub(crate) fn split(&self, index: usize) -> (usize, u32) {
        let fan = self.layout.shape.fan_bits;
        (index >> fan, index as u32 & ((1 << fan) - 1))
    }

    /// Queues Ready tasks, those in a row that share a leaf word at once. It wakes nobody.
    pub(crate) fn enqueue_all(&self, tasks: impl Iterator<Item = (SlotId, Lane)>) {
        let (mut leaf, mut bits) = ((Lane::LAST, 0), 0);
        for (slot, lane) in tasks {
            let (word, bit) = self.split(slot.index());
            if bits != 0 && leaf != (lane, word) {
                self.enqueue(leaf.0, leaf.1, std::mem::take(&mut bits));
            }
            (leaf, bits) = ((lane, word), bits | 1 << bit);
        }
        if bits != 0 {
            self.enqueue(leaf.0, leaf.1, bits);
        }
    }

    /// Sets `bits` in one leaf word, then the summaries above it.
    fn enqueue(&self, lane: Lane, mut word: usize, mut bits: u32) {
        for level in 0..self.layout.levels.len() {
            self.set_bits(self.layout.queue(lane, level, word), bits);
            let (above, bit) = self.split(word);
            (word, bits) = (above, 1 << bit);
        }
        self.set_bits(self.layout.root, lane.bit());
    }

    #[inline]
    fn set_bits(&self, at: usize, bits: u32) {
        let mut seen = self.memory.load(at, Relaxed);
        // AcqRel: pairs with `read`, so whoever sees this version sees what lies beneath it.
        while let Err(found) = self.memory.compare_exchange(
            at,
            seen,
            (seen | u64::from(bits)).wrapping_add(VERSION),
            AcqRel,
        ) {
            seen = found;
        }
    }

    /// Clears the bit of a task that the caller has claimed. Nobody else can announce it meanwhile,
    /// so no version is needed.
    #[inline]
    pub(crate) fn dequeue(&self, slot: SlotId, lane: Lane) {
        let (leaf, bit) = self.split(slot.index());
        self.memory.fetch_and(self.layout.leaf(lane, leaf), !(1 << bit), AcqRel);
    }

    /// Notes the bit of a task that the caller will try to claim next. Should that fail, it
    /// must drop `claimed` without clearing anything.
    #[inline]
    pub(crate) fn note_claim(&self, claimed: &mut Claimed, slot: SlotId, lane: Lane) {
        let (leaf, bit) = self.split(slot.index());
        let at = self.layout.leaf(lane, leaf);
        if claimed.at != at {
            self.dequeue_all(claimed);
            *claimed = Claimed { at, word: self.read(at), bits: 0 };
        }
        claimed.bits |= 1 << bit;
    }

    /// Clears those bits, unless their word has had an announcement: that may be of one of their
    /// slots. They are then left stale.
    #[inline]
    pub(crate) fn dequeue_all(&self, claimed: &mut Claimed) {
        let Claimed { at, word, bits } = std::mem::take(claimed);
        let mut seen = word;
        while bits != 0
            && seen / VERSION == word / VERSION
            && let Err(found) =
                self.memory.compare_exchange(at, seen, seen & !u64::from(bits), AcqRel)
        {
            seen = found;
        }
    }

    #[inline]
    fn read(&self, at: usize) -> u64 {
        self.memory.load(at, Acquire) // Pairs with `set_bits`.
    }

    /// The lanes that may hold a task. A bit can be stale, but none is missing.
    #[inline]
    pub(crate) fn busy_lanes(&self) -> u32 {
        self.read(self.layout.root) as u32
    }

    /// A ready task in the most urgent of `lanes` that has one: the first from slot `from` on,
    /// wrapping around. Clears the stale bits that it meets.
    #[inline]
    pub(crate) fn search(&self, lanes: u32, from: usize) -> Option<(SlotId, Status)> {
        loop {
            let word = self.read(self.layout.root);
            if word as u32 & lanes == 0 {
                return None;
            }
            let bit = (word as u32 & lanes).trailing_zeros();
            match self.search_lane(Sighting { at: self.layout.root, word, bit }, from) {
                Ok(found) => return Some(found),
                Err(Sighting { at, word, bit }) => {
                    let _ = self.memory.compare_exchange(at, word, word & !(1 << bit), AcqRel);
                }
            }
        }
    }

    /// A ready task in the lane that `root` points to, or else a bit with nothing beneath it.
    #[inline]
    fn search_lane(&self, root: Sighting, from: usize) -> Result<(SlotId, Status), Sighting> {
        let lane = Lane::from_index(root.bit);
        let fan = self.layout.shape.fan_bits;
        let depth = self.layout.levels.len();

        // Climb until a word has a bit at or past `from`; above the top, start from the root.
        let (mut seen, mut level, mut index) = (root, depth, 0);
        let (mut word_index, bit) = self.split(from);
        let mut later = u32::MAX << bit;
        for climbed in 0..depth {
            let at = self.layout.queue(lane, climbed, word_index);
            let word = self.read(at);
            if word as u32 & later != 0 {
                seen = Sighting { at, word, bit: (word as u32 & later).trailing_zeros() };
                (level, index) = (climbed, word_index << fan | seen.bit as usize);
                break;
            }
            let (above, bit) = self.split(word_index);
            (word_index, later) = (above, (u32::MAX - 1) << bit);
        }

        for level in (0..level).rev() {
            let at = self.layout.queue(lane, level, index);
            let word = self.read(at);
            if word as u32 == 0 {
                return Err(seen);
            }
            seen = Sighting { at, word, bit: word.trailing_zeros() };
            index = index << fan | seen.bit as usize;
        }

        let slot = SlotId::new(index);
        let status = self.status(slot);
        if status.is(State::Ready) && status.lane() == lane {
            Ok((slot, status))
        } else {
            Err(seen)
        }
    }
}
