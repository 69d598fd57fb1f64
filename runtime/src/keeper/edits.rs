//! What the keeper does on a clerk's word.

use std::sync::Arc;

use chunkboard_stepper::{ChunkPos, StageId};
use rustc_hash::FxHashSet;

use super::Keeper;
use super::index::Key;
use super::tasks::Ledger;
use crate::desk::{Edited, Word};
use crate::hub::Epoch;
use crate::outbox::Item;

impl Keeper {
    pub(super) fn heed(&mut self, realm: u32, word: Word) {
        match word {
            Word::Open(store) => {
                drop(self.tasks.ledgers.insert(realm, Ledger { store, ..Ledger::default() }))
            }
            Word::Edited(epoch, stage, edited, answer) => {
                drop(answer.send(self.enter(&epoch, stage, edited)))
            }
            Word::Applied(epoch, calls) => epoch.edits_applied.add(calls),
            Word::Saved(positions) => {
                let Some(ledger) = self.tasks.ledgers.get_mut(&realm) else { return };
                for stage in self.hub.site.pipeline.stage_ids() {
                    for key in positions.iter().map(|&pos| Key { realm, stage, pos }) {
                        ledger.stale.remove(&key);
                        ledger.absent.remove(&key);
                        if ledger.edited.contains_key(&key) && ledger.store_has(key) {
                            ledger.edited.remove(&key);
                        }
                    }
                }
            }
            Word::Tell(event) => drop(self.post.outbox.push(None, Item::Other(None, event))),
            Word::Close => {
                self.tasks.ledgers.remove(&realm);
                self.tasks.forget_realm(realm);
            }
        }
    }

    /// Puts edited outputs in force, and returns the positions whose saved stage they change.
    fn enter(&mut self, epoch: &Epoch, stage: StageId, edited: Vec<Edited>) -> Vec<ChunkPos> {
        let (realm, pipeline) = (epoch.realm, self.hub.site.pipeline.clone());
        let (graph, ledger) = (pipeline.graph(), self.tasks.ledgers.entry(realm).or_default());
        let (mut changed, mut open) = (FxHashSet::default(), Vec::new());
        for Edited { pos, output, affects } in edited {
            let key = Key { realm, stage, pos };
            ledger.edited.insert(key, Arc::new(output));
            changed.insert(key);
            open.push((key, affects));
        }
        // By geometry, not by edges: a result may be cached or stored long after its inputs have gone.
        while let Some((from, affects)) = open.pop() {
            for stage in pipeline.stage_ids() {
                for input in graph[stage].inputs.iter().filter(|it| it.stage == from.stage) {
                    for offset in input
                        .radius
                        .offsets()
                        .filter(|it| affects.as_ref().is_none_or(|all| all.contains(it)))
                    {
                        let key = Key { realm, stage, pos: from.pos.offset(offset) };
                        let reads =
                            graph.bounds().contains(key.pos) && input.reaches(key.pos, from.pos);
                        // Another edit stands, whatever happens beneath it.
                        if reads && !ledger.edited.contains_key(&key) && changed.insert(key) {
                            open.push((key, None));
                        }
                    }
                }
            }
        }
        let saved = ledger.store.as_ref().and_then(|store| store.saved_stage());
        if ledger.store.is_some() {
            ledger.stale.extend(&changed);
        }

        for want in self.tasks.supersede(&changed) {
            self.take_back(want);
        }
        if let Some(views) =
            self.worlds.get_mut(&epoch.world).filter(|it| it.source.epoch.realm == realm)
        {
            changed.iter().for_each(|key| {
                views.restart(&mut self.tasks, &mut self.post, (key.stage, key.pos))
            });
        }
        changed
            .iter()
            .filter(|key| Some(key.stage) == saved && pipeline.limit().contains(key.pos))
            .map(|key| key.pos)
            .collect()
    }
}
