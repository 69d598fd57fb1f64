//! Handing results to callers, and taking back those that have not been taken.

use std::sync::{Arc, Weak};

use chunkboard_board::Band;

use crate::channel::chunk::AnyChunk;
use crate::channel::outbox::{Closed, Item, Outbox, Receipt};
use crate::channel::recipient::Recipient;
use crate::channel::shared::Shared;
use crate::table::batch::Verdict;
use crate::table::tasks::Tasks;
use crate::types::ids::Place;

/// Tickets for areas wait while failures in the drain take this fraction of the budget.
pub const FAILURES: usize = 64;

pub struct Delivery {
    pub shared: Arc<Shared>,
    /// Mailboxes that have been filled this turn.
    filled: Vec<Arc<Outbox>>,
    /// Mailboxes that may hold results, and how many did when they were last counted.
    mailboxes: (Vec<Weak<Outbox>>, usize),
    /// Chunks that are queued or in callers' hands.
    pub chunks_out: usize,
    /// Counts the results that have been sent, but for those of storage.
    pub to_callers: u64,
    /// Whether the drain may hold results that nobody wants any more.
    pub has_litter: bool,
}

impl Delivery {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self {
            shared,
            filled: Vec::new(),
            mailboxes: Default::default(),
            chunks_out: 0,
            to_callers: 0,
            has_litter: false,
        }
    }

    /// Queues a chunk or its failure.
    #[inline(always)]
    pub fn send(
        &mut self,
        tasks: &Tasks,
        (recipient, mailbox): (Arc<Recipient>, Option<&Arc<Outbox>>),
        (place, band): (Place, Band),
        verdict: Verdict,
    ) -> Receipt {
        let item = match verdict {
            Verdict::Ready(slot) => {
                self.chunks_out += 1;
                Item::Ready(AnyChunk::new(recipient, slot, tasks.extent(slot), place))
            }
            Verdict::Failed(failure) => {
                // Those of views and streams are bounded by the view's size and the reader's lead.
                let is_counted = mailbox.is_none() && recipient.ticket.is_some();
                let failures = &recipient.epoch.accounts.undrained_failures;
                let charge = is_counted.then(|| failures.charge(failure.size()));
                Item::Failed(recipient, place, failure, charge)
            }
            Verdict::Again => unreachable!("that is no result"),
        };
        if let Some(mailbox) =
            mailbox.filter(|it| self.filled.last().is_none_or(|last| !Arc::ptr_eq(last, it)))
        {
            self.filled.push(mailbox.clone());
        }
        mailbox.map_or(&self.shared.outbox, |it| it).push(Some(band), item)
    }

    /// Wakes the callers who have results, who so get them in batches.
    pub fn notify(&mut self) {
        for mailbox in self.filled.drain(..) {
            self.shared.guard("a waker", || mailbox.notify());
            self.mailboxes.0.push(Arc::downgrade(&mailbox));
        }
        self.shared.outbox.notify();
        if self.mailboxes.0.len() > 2 * self.mailboxes.1 + 64 {
            self.full_mailboxes();
        }
    }

    fn full_mailboxes(&mut self) -> Vec<Arc<Outbox>> {
        let mut seen = rustc_hash::FxHashSet::default();
        let alive = self.mailboxes.0.iter().filter_map(Weak::upgrade);
        let full: Vec<_> =
            alive.filter(|it| it.len() > 0 && seen.insert(Arc::as_ptr(it))).collect();
        self.mailboxes = (full.iter().map(Arc::downgrade).collect(), full.len());
        full
    }

    /// Takes back the results of requests for which `is_outdated` holds, each with its mailbox.
    pub fn recall(
        &mut self,
        is_outdated: impl Fn(&Item) -> bool,
    ) -> Vec<(Item, Option<Arc<Outbox>>)> {
        let mut recalled = Vec::from_iter(
            self.shared.outbox.recall_all(&is_outdated).into_iter().map(|it| (it, None)),
        );
        for mailbox in self.full_mailboxes() {
            let items = mailbox.recall_all(&is_outdated);
            recalled.extend(items.into_iter().map(|item| (item, Some(mailbox.clone()))));
        }
        recalled
    }

    /// Drops the results of ended requests, which their callers would otherwise do, or never.
    pub fn clear_litter(&mut self) {
        if std::mem::take(&mut self.has_litter) {
            self.recall(|item| {
                item.result().is_some_and(|it| it.0.ticket.is_some() && !it.0.is_live())
            });
        }
    }

    /// Drops what callers have not taken.
    pub fn give_up(&mut self) {
        self.shared.outbox.recall_all(|item| item.result().is_some());
        for mailbox in self.full_mailboxes().iter().filter(|it| !it.is_storage) {
            mailbox.recall_all(|_| true);
            self.close(mailbox, Closed::Stopped);
        }
    }

    pub fn close(&self, mailbox: &Outbox, why: Closed) {
        self.shared.guard("a waker", || mailbox.close(why));
    }
}
