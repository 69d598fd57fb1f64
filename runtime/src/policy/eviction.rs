//! The order in which cached outputs are dropped: the one unused for longest goes first.

use chunkboard_board::SlotId;

/// A list through the slots. Entry 0 is its head, and entry `n + 1` is slot `n`.
pub struct EvictionOrder {
    links: Vec<Link>,
    len: usize,
}

#[derive(Clone, Copy, Default)]
struct Link {
    older: u32,
    newer: u32,
}

impl Default for EvictionOrder {
    fn default() -> Self {
        Self { links: vec![Link::default()], len: 0 }
    }
}

impl EvictionOrder {
    pub fn len(&self) -> usize {
        self.len
    }

    /// Makes room for the slots below `end`.
    pub fn grow(&mut self, end: usize) {
        self.links.resize(end + 1, Link::default());
    }

    /// The slot must be absent.
    #[inline]
    pub fn push(&mut self, slot: SlotId) {
        let entry = slot.index() as u32 + 1;
        let newest = std::mem::replace(&mut self.links[0].older, entry);
        self.links[newest as usize].newer = entry;
        self.links[entry as usize] = Link { older: newest, newer: 0 };
        self.len += 1;
    }

    /// The slot must be present.
    #[inline]
    pub fn remove(&mut self, slot: SlotId) {
        let Link { older, newer } = self.links[slot.index() + 1];
        self.links[older as usize].newer = newer;
        self.links[newer as usize].older = older;
        self.len -= 1;
    }

    /// The one to go next.
    pub fn first(&self) -> Option<SlotId> {
        self.links[0].newer.checked_sub(1).map(|index| SlotId::new(index as usize))
    }
}
