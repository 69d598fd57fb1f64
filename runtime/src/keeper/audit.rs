//! Recounting what the pool keeps, on the board and beside it, between two turns.

use rustc_hash::FxHashMap;

use crate::channel::outbox::Item;
use crate::channel::shared::MOST_REPORTS;
use crate::keeper::delivery::FAILURES;
use crate::keeper::turn::Keeper;

impl Keeper {
    /// With `trusts_board`, also checks the board against the keeper's records.
    pub fn audit(&mut self, trusts_board: bool) -> Result<(), String> {
        let table = &mut self.admission.table;
        crate::table::audit::audit(table, self.delivery.chunks_out, trusts_board)?;
        self.audit_drain()?;
        self.requests.records()?;
        let stores = &self.admission.stores;
        if stores.misses.bytes() > stores.misses.most_bytes() {
            return Err(format!("notes of misses take {} bytes", stores.misses.bytes()));
        }
        match stores.threads.worlds() <= stores.len() {
            true => Ok(()),
            false => Err("storage's threads remember a world that has closed".into()),
        }
    }

    /// Chunks in the drain are pinned on the board. Everything else in it must be counted, and bounded.
    fn audit_drain(&self) -> Result<(), String> {
        let mut failures = FxHashMap::<_, Vec<usize>>::default();
        let mut reports = 0;
        self.shared.outbox.recall_all(|item| {
            match item {
                Item::Failed(to, _, failure, _) if to.ticket.is_some() => {
                    failures.entry(to.ticket).or_default().push(failure.size())
                }
                Item::Report(..) => reports += 1,
                _ => {}
            }
            false
        });
        let tallies = &self.shared.tallies;
        let bytes: usize = failures.values().flatten().sum();
        if bytes != tallies.undrained_failures.get() {
            return Err(format!("{bytes} bytes of failures are counted otherwise"));
        }
        if reports != tallies.undrained_reports.get() || reports > MOST_REPORTS {
            return Err(format!("{reports} reports wait in the drain"));
        }
        // Those that were on the board when a ticket reached its share come on top.
        let on_board = 2 * self.admission.table.tasks.sizing.total.slots + 1;
        let is_over = |sizes: &&Vec<usize>| {
            sizes.iter().skip(on_board).sum::<usize>() > self.shared.budget / FAILURES
        };
        match failures.values().find(is_over) {
            Some(sizes) => Err(format!("{} failures of one ticket wait in the drain", sizes.len())),
            None => Ok(()),
        }
    }

    /// What is kept beside the board, by kind. With every world closed and drained, there is nothing.
    pub fn beside(&self) -> Vec<(&'static str, usize)> {
        let tallies = &self.shared.tallies;
        let stores = &self.admission.stores;
        let mut all = vec![
            ("bytes of unsaved edits", tallies.unsaved_edits.get()),
            ("bytes of kept edits", tallies.kept_edits.get()),
            ("mappings of edits", tallies.edit_mappings.get()),
            ("bytes being saved", tallies.saving.get()),
            ("bytes of failures", tallies.undrained_failures.get()),
            ("bytes of misses", stores.misses.bytes()),
            ("events", self.shared.outbox.len()),
            ("requests", self.requests.records().unwrap_or(usize::MAX)),
            ("worlds' storage", stores.len()),
            ("worlds' views", self.views.ids().len()),
            ("worlds' gifts", self.admission.table.tasks.given.len()),
            ("worlds' contexts and values", self.shared.site().open_worlds()),
            ("cached outputs", self.admission.table.tasks.cache.len()),
        ];
        all.retain(|&(_, amount)| amount > 0);
        all
    }
}
