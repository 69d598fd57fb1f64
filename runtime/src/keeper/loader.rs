//! Loading from stores, on a thread of its own, most urgent first.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use chunkboard_board::SlotId;
use chunkboard_stepper::{StageOutput, Store};

use super::Keeper;
use super::index::Key;
use crate::desk::guarded;
use crate::hub::Hub;

/// Loads handed to the thread at once. An urgent one waits for at most this many.
const AHEAD: usize = 8;
/// The most outputs that a ledger remembers as absent.
const MAX_ABSENT: usize = 1 << 16;

type Job = (SlotId, Key, Arc<dyn Store>);
type Loaded = (SlotId, Result<Option<StageOutput>, String>);

#[derive(Default)]
pub(super) struct Loader {
    thread: Option<(Sender<Job>, Receiver<Loaded>, JoinHandle<()>)>,
    busy: usize,
}

impl Loader {
    fn start(&mut self, hub: &Arc<Hub>, job: Job) -> std::io::Result<()> {
        if self.thread.is_none() {
            let ((send_job, jobs), (send, results), hub) =
                (channel::<Job>(), channel(), hub.clone());
            let thread =
                std::thread::Builder::new().name("chunkboard-loader".into()).spawn(move || {
                    for (slot, key, store) in jobs {
                        let _ = send.send((slot, guarded(|| store.load(key.stage, key.pos))));
                        hub.site.board.ring();
                    }
                })?;
            self.thread = Some((send_job, results, thread));
        }
        self.busy += 1;
        self.thread.iter().zip([job]).for_each(|((jobs, ..), job)| drop(jobs.send(job)));
        Ok(())
    }
}

impl Drop for Loader {
    /// Waits, so that every store has been let go when the pool has stopped.
    fn drop(&mut self) {
        if let Some((jobs, _, thread)) = self.thread.take() {
            drop(jobs);
            let _ = thread.join();
        }
    }
}

impl Keeper {
    /// Supplies the reserved tasks that edits have outputs for, and starts loading others.
    pub(super) fn load(&mut self) {
        let mut reserved = std::mem::take(&mut self.tasks.reserved);
        reserved.sort_by_key(|&slot| self.tasks.lane(slot));
        reserved.retain(|&slot| {
            let key = self.tasks.key(slot);
            let ledger = self.tasks.ledgers.get(&key.realm);
            match (
                ledger.and_then(|it| it.edited.get(&key).cloned()),
                ledger.and_then(|it| it.store.clone()),
            ) {
                _ if !self.tasks.is_wanted(slot) => self.tasks.drop_reserved(slot),
                (Some(output), _) => self.tasks.supply(slot, output),
                (None, Some(_)) if self.loader.busy >= AHEAD => return true,
                (None, Some(store)) => {
                    if let Err(error) = self.loader.start(&self.hub, (slot, key, store)) {
                        self.tasks.refuse(slot, error.to_string());
                    }
                }
                (None, None) => self.tasks.refuse(slot, "its world has closed".into()),
            }
            false
        });
        self.tasks.reserved = reserved;
    }

    /// Takes in what has been loaded.
    pub(super) fn take_loads(&mut self) {
        while let Some((slot, result)) =
            self.loader.thread.as_ref().and_then(|it| it.1.try_recv().ok())
        {
            self.loader.busy -= 1;
            match result {
                Ok(Some(output)) => self.tasks.supply(slot, Arc::new(output)),
                Ok(None) => self.generate_instead(slot),
                Err(why) => self.tasks.refuse(slot, why),
            }
        }
    }

    /// Its cone was never admitted, and may not fit now, so whoever needs it asks again.
    fn generate_instead(&mut self, slot: SlotId) {
        let key = self.tasks.key(slot);
        if let Some(ledger) = self.tasks.ledgers.get_mut(&key.realm) {
            if ledger.absent.len() >= MAX_ABSENT {
                ledger.absent.clear();
            }
            ledger.absent.insert(key);
        }
        self.tasks.wants_above(slot).into_iter().for_each(|want| self.take_back(want));
        // A worker may hold a dependent by mistake for a moment; it is cancelled when put back.
        match self.tasks.is_wanted(slot) {
            true => self.tasks.reserved.push(slot),
            false => self.tasks.drop_reserved(slot),
        }
    }
}
