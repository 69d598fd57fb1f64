//! Telling the caller which viewers have which chunks, for the viewers that ask for it.
//!
//! An `Entered` is queued behind its chunk's `Ready`, and is taken back before that is. So the
//! caller always has the chunk by the time that it hears of a viewer.

use std::sync::Arc;

use chunkboard_board::Band;
use rustc_hash::FxHashMap;

use crate::channel::event::Event;
use crate::channel::outbox::{Item, Receipt};
use crate::channel::recipient::Recipient;
use crate::channel::shared::Shared;
use crate::types::ids::{Place, ViewerId};

pub struct Audience {
    shared: Arc<Shared>,
    /// Each `Entered` that has been queued, until its `Exited`.
    entered: FxHashMap<(u64, Place), Receipt>,
}

impl Audience {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self { shared, entered: FxHashMap::default() }
    }

    /// Says, unless it has, that a viewer sees the chunk which was queued with `ready`.
    pub fn enter(&mut self, to: &Arc<Recipient>, (viewer, place): (u64, Place), ready: Receipt) {
        let band = if ready.is_immediate() { Band::Immediate } else { Band::Soon };
        self.entered.entry((viewer, place)).or_insert_with(|| {
            self.shared.outbox.push(Some(band), Item::Entered(to.clone(), ViewerId(viewer), place))
        });
    }

    /// Moves that to the immediate band. Its chunk must be there, or have been taken.
    pub fn hasten(&mut self, viewer: u64, place: Place) {
        self.entered.entry((viewer, place)).and_modify(|it| self.shared.outbox.hasten(it));
    }

    /// Takes back what the caller has not heard about these viewers of a chunk.
    pub fn recall(&mut self, viewers: &[u64], place: Place) {
        if self.entered.is_empty() {
            return;
        }
        for &viewer in viewers {
            let receipt = self.entered.get(&(viewer, place));
            if receipt.is_some_and(|it| self.shared.outbox.recall(*it).is_some()) {
                self.entered.remove(&(viewer, place));
            }
        }
    }

    /// Says that a viewer no longer sees a chunk, if the caller has heard that it does.
    pub fn exit(&mut self, to: &Recipient, viewer: u64, place @ (stage, pos): Place) {
        let outbox = &self.shared.outbox;
        if let Some(receipt) = self.entered.remove(&(viewer, place))
            && outbox.recall(receipt).is_none()
            && !outbox.was_discarded(to.epoch.id, receipt)
        {
            let (world, viewer) = (to.epoch.world, ViewerId(viewer));
            self.shared.tell(Event::Exited { world, viewer, stage, pos });
        }
    }
}
