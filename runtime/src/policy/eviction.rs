//! The order in which cached outputs are dropped.
//!
//! The one unused for longest goes first, unless a task that would read it has yet to be made. It is
//! then *spared*: it moves to a second list, and goes only when the first is nearly empty. That keeps
//! a view's margin, which the next step needs, and drops its interior, which nothing reads again.

use chunkboard_board::SlotId;

/// The first list keeps this fraction of the cache, for chunks that are simply asked for again.
const LEAST_UNSPARED: usize = 16;

/// Two lists through the slots. Entries 0 and 1 are their heads, and entry `n + 2` is slot `n`.
pub struct EvictionOrder {
    links: Vec<Link>,
    lens: [usize; 2],
}

#[derive(Clone, Copy, Default)]
struct Link {
    older: u32,
    newer: u32,
    is_spared: bool,
}

impl Default for EvictionOrder {
    fn default() -> Self {
        let head = |at| Link { older: at, newer: at, is_spared: at == 1 };
        Self { links: vec![head(0), head(1)], lens: [0; 2] }
    }
}

impl EvictionOrder {
    pub fn len(&self) -> usize {
        self.lens[0] + self.lens[1]
    }

    /// Makes room for the slots below `end`.
    pub fn grow(&mut self, end: usize) {
        self.links.resize(end + 2, Link::default());
    }

    /// The slot must be absent.
    #[inline]
    pub fn push(&mut self, slot: SlotId, is_spared: bool) {
        let (head, entry) = (usize::from(is_spared), slot.index() as u32 + 2);
        let newest = std::mem::replace(&mut self.links[head].older, entry);
        self.links[newest as usize].newer = entry;
        self.links[entry as usize] = Link { older: newest, newer: head as u32, is_spared };
        self.lens[head] += 1;
    }

    /// The slot must be present.
    #[inline]
    pub fn remove(&mut self, slot: SlotId) {
        let Link { older, newer, is_spared } = self.links[slot.index() + 2];
        self.links[older as usize].newer = newer;
        self.links[newer as usize].older = older;
        self.lens[usize::from(is_spared)] -= 1;
    }

    /// The one to go next, and whether it had been spared. It asks about an output at most once each time that it was pushed.
    pub fn next(
        &mut self,
        mut deserves_sparing: impl FnMut(SlotId) -> bool,
    ) -> Option<(SlotId, bool)> {
        while self.lens[0] > self.len() / LEAST_UNSPARED {
            let slot = self.oldest(0)?;
            if !deserves_sparing(slot) {
                return Some((slot, false));
            }
            self.remove(slot);
            self.push(slot, true);
        }
        Some((self.oldest(1)?, true))
    }

    fn oldest(&self, head: usize) -> Option<SlotId> {
        self.links[head].newer.checked_sub(2).map(|index| SlotId::new(index as usize))
    }
}
