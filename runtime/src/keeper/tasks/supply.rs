//! Tasks whose outputs come from a store or an edit, and tasks that an edit has overtaken.
#![allow(unsafe_code)]

use std::sync::Arc;

use chunkboard_board::{Lane, SlotId};
use chunkboard_stepper::{StageOutput, Store};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Key, Life, Tasks, WantId};
use crate::Cause;
use crate::desk::guarded;

/// Where one realm's outputs come from, if not from their stages.
#[derive(Default)]
pub(crate) struct Ledger {
    pub store: Option<Arc<dyn Store>>,
    /// Edited outputs that the store does not have.
    pub edited: FxHashMap<Key, Arc<StageOutput>>,
    /// Outputs that the store has in an older version.
    pub stale: FxHashSet<Key>,
    /// Outputs that it turned out not to have.
    pub absent: FxHashSet<Key>,
}

impl Ledger {
    pub fn supplies(&self, key: Key) -> bool {
        self.edited.contains_key(&key)
            || !self.stale.contains(&key) && !self.absent.contains(&key) && self.store_has(key)
    }

    /// After a panic, loading will say what is wrong.
    pub fn store_has(&self, key: Key) -> bool {
        self.store
            .as_ref()
            .is_some_and(|store| guarded(|| Ok(store.has(key.stage, key.pos))).unwrap_or(true))
    }
}

impl Tasks {
    pub fn lane(&self, slot: SlotId) -> Lane {
        self.nodes[slot.index()].lane
    }

    /// Whether anything waits for an unfinished task.
    pub fn is_wanted(&self, slot: SlotId) -> bool {
        self.wants_of(slot).next().is_some() || self.dependents(slot).next().is_some()
    }

    /// Publishes a reserved task's output. A value is left with the board alone, unless it is also
    /// an unsaved edit.
    pub fn supply(&mut self, slot: SlotId, output: Arc<StageOutput>) {
        let stage = self.key(slot).stage;
        let len = match output.check(&self.site.pipeline, stage) {
            Ok(len) => len,
            Err(error) => return self.refuse(slot, error.to_string()),
        };
        // SAFETY: this is the keeper, and only reserved tasks are supplied.
        unsafe { self.site.put(slot, stage.index(), &output) };
        drop(output);
        self.board().supply(slot, len, self.now);
        self.hub.tallies.loads.add(1);
        self.keep(slot, len);
    }

    /// Fails a reserved task. A later request tries the store again.
    pub fn refuse(&mut self, slot: SlotId, why: String) {
        self.above(slot).into_iter().for_each(|slot| self.forget(slot));
        self.strike(slot, Cause::Error, format!("it could not be loaded: {why}"));
    }

    /// Ends a reserved task that nothing waits for.
    pub fn drop_reserved(&mut self, slot: SlotId) {
        self.forget(slot);
        self.board().evict(slot);
        self.abandon(slot, Life::Gone);
    }

    /// Hides the tasks at `keys` from new requests and marks their outputs as out of date. Returns
    /// the wants that wait for one.
    pub fn supersede(&mut self, keys: &FxHashSet<Key>) -> Vec<WantId> {
        let mut slots: Vec<_> = keys.iter().filter_map(|&key| self.index.get(key)).collect();
        if self.site.pipeline.graph().stages().iter().any(|it| it.unshared) {
            let hidden = self.nodes.iter().enumerate().filter(|(_, it)| {
                it.entry.is_none() && it.life != Life::Gone && keys.contains(&it.key)
            });
            slots.extend(hidden.map(|it| SlotId::new(it.0)));
        }
        let mut wants = Vec::new();
        for slot in slots {
            wants.extend(self.wants_of(slot));
            self.node(slot).superseded = true;
            self.hub.set_superseded(slot, true);
            self.forget(slot);
        }
        wants
    }
}
