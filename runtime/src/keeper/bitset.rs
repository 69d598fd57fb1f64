//! A set of slots.

use chunkboard_board::SlotId;

#[derive(Default)]
pub(super) struct SlotSet {
    words: Vec<u64>,
    len: usize,
}

impl SlotSet {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The slot must be absent.
    #[inline]
    pub fn insert(&mut self, slot: SlotId) {
        if slot.index() / 64 >= self.words.len() {
            self.words.resize(slot.index() / 64 + 1, 0);
        }
        self.words[slot.index() / 64] |= 1 << (slot.index() % 64);
        self.len += 1;
    }

    /// The slot must be present.
    #[inline]
    pub fn remove(&mut self, slot: SlotId) {
        self.words[slot.index() / 64] &= !(1 << (slot.index() % 64));
        self.len -= 1;
    }

    /// The first slot from `from` on, wrapping around.
    #[inline]
    pub fn next_from(&self, from: usize) -> Option<SlotId> {
        if self.len == 0 {
            return None;
        }
        let (mut index, mut mask) = (from / 64, u64::MAX << (from % 64));
        loop {
            match self.words.get(index).map(|word| word & mask) {
                None => index = 0,
                Some(0) => index += 1,
                Some(word) => {
                    return Some(SlotId::new(64 * index + word.trailing_zeros() as usize));
                }
            }
            mask = u64::MAX;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = SlotId> {
        self.words.iter().enumerate().flat_map(|(index, &word)| {
            let rest = |word: &u64| Some(word & (word - 1)).filter(|&rest| rest != 0);
            std::iter::successors(Some(word).filter(|&word| word != 0), rest)
                .map(move |word| SlotId::new(64 * index + word.trailing_zeros() as usize))
        })
    }
}
