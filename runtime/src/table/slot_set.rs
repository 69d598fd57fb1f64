//! A set of slots.

use chunkboard_board::SlotId;

use crate::policy::frame::ones;

#[derive(Default)]
pub struct SlotSet {
    words: Vec<u64>,
    len: usize,
}

impl SlotSet {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Makes room for the slots below `end`.
    pub fn grow(&mut self, end: usize) {
        self.words.resize(end.div_ceil(64).max(self.words.len()), 0);
    }

    /// The slot must be absent, and have room.
    #[inline]
    pub fn insert(&mut self, slot: SlotId) {
        self.words[slot.index() / 64] |= 1 << (slot.index() % 64);
        self.len += 1;
    }

    /// The slot must be present.
    #[inline]
    pub fn remove(&mut self, slot: SlotId) {
        self.words[slot.index() / 64] &= !(1 << (slot.index() % 64));
        self.len -= 1;
    }

    /// Moves the first `count` slots from `from` on, wrapping around, to `taken`. It must have them.
    #[inline]
    pub fn take_from(&mut self, from: usize, mut count: usize, taken: &mut Vec<SlotId>) {
        self.len -= count;
        let (mut index, mut mask) = (from / 64, u64::MAX << (from % 64));
        while count > 0 {
            match self.words.get_mut(index) {
                None => index = 0,
                Some(word) => {
                    for bit in ones(*word & mask).take(count) {
                        taken.push(SlotId::new(64 * index + bit));
                        *word &= !(1 << bit);
                        count -= 1;
                    }
                    index += 1;
                }
            }
            mask = u64::MAX;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = SlotId> {
        let words = self.words.iter().enumerate();
        words.flat_map(|(index, &word)| ones(word).map(move |bit| SlotId::new(64 * index + bit)))
    }
}
