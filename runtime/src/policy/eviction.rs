//! The order in which cached outputs are dropped.
//!
//! The one unused for longest goes first, unless a task that would read it has yet to be made. It is
//! then *spared*: it moves to another list, and goes only when the first is nearly empty. That keeps
//! a view's margin, which the next step needs, and drops its interior, which nothing reads again.

use chunkboard_board::SlotId;

/// The first list keeps this fraction of the cache, for chunks that are simply asked for again.
const LEAST_UNSPARED: usize = 16;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum List {
    /// Not judged since it was last used.
    #[default]
    Fresh,
    /// Spared, and worth packing.
    Bulky,
    Spared,
}

const LISTS: usize = 3;

/// Lists through the slots. The first entries are their heads, and the slots follow.
pub struct EvictionOrder {
    links: Vec<Link>,
    lens: [usize; LISTS],
}

#[derive(Clone, Copy, Default)]
struct Link {
    older: u32,
    newer: u32,
    list: List,
}

impl Default for EvictionOrder {
    fn default() -> Self {
        let head = |list| Link { older: list as u32, newer: list as u32, list };
        Self { links: [List::Fresh, List::Bulky, List::Spared].map(head).into(), lens: [0; LISTS] }
    }
}

impl EvictionOrder {
    pub fn len(&self) -> usize {
        self.lens.iter().sum()
    }

    /// Makes room for the slots below `end`.
    pub fn grow(&mut self, end: usize) {
        self.links.resize(end + LISTS, Link::default());
    }

    /// The slot must be absent.
    #[inline]
    pub fn push(&mut self, slot: SlotId, list: List) {
        let (head, entry) = (list as usize, (slot.index() + LISTS) as u32);
        let newest = std::mem::replace(&mut self.links[head].older, entry);
        self.links[newest as usize].newer = entry;
        self.links[entry as usize] = Link { older: newest, newer: head as u32, list };
        self.lens[head] += 1;
    }

    /// The slot must be present.
    #[inline]
    pub fn remove(&mut self, slot: SlotId) {
        let Link { older, newer, list } = self.links[slot.index() + LISTS];
        self.links[older as usize].newer = newer;
        self.links[newer as usize].older = older;
        self.lens[list as usize] -= 1;
    }

    /// The slot must be present.
    pub fn move_to(&mut self, slot: SlotId, list: List) {
        self.remove(slot);
        self.push(slot, list);
    }

    /// The next to be judged, unless the first list is down to its share.
    pub fn next_fresh(&self) -> Option<SlotId> {
        self.oldest(List::Fresh).filter(|_| self.lens[0] > self.len() / LEAST_UNSPARED)
    }

    pub fn oldest(&self, list: List) -> Option<SlotId> {
        (self.links[list as usize].newer as usize).checked_sub(LISTS).map(SlotId::new)
    }
}
