//! Handing results to callers.

use std::sync::Arc;

use crate::hub::Source;
use crate::outbox::{Item, Outbox, Receipt};
use crate::{AnyChunk, Event};

use super::tasks::Answer;

#[derive(Default)]
pub(crate) struct Post {
    /// The pool's drain.
    pub outbox: Arc<Outbox>,
    /// Mailboxes that have been filled this turn.
    filled: Vec<Arc<Outbox>>,
    /// Chunks that are queued or in callers' hands.
    pub(super) chunks_out: usize,
    /// Whether the drain may hold results that nobody wants any more.
    pub(super) has_litter: bool,
}

impl Post {
    #[inline(always)]
    pub(super) fn send(
        &mut self,
        source: &Arc<Source>,
        mailbox: Option<&Arc<Outbox>>,
        answer: Answer,
    ) -> Receipt {
        let (stage, pos) = (answer.key.stage, answer.key.pos);
        let item = match answer.result {
            Ok(slot) => {
                self.chunks_out += 1;
                Item::Ready(AnyChunk::new(source.clone(), slot, stage, pos))
            }
            Err(failure) => {
                let (world, ticket) = (source.epoch.world, source.ticket);
                Item::Other(
                    Some(source.clone()),
                    Event::Failed { world, stage, pos, ticket, failure },
                )
            }
        };
        if let Some(mailbox) = mailbox
            && self.filled.last().is_none_or(|last| !Arc::ptr_eq(last, mailbox))
        {
            self.filled.push(mailbox.clone());
        }
        mailbox.unwrap_or(&self.outbox).push(Some(answer.band), item)
    }

    /// Wakes the callers who have results. Once a turn, so that they get them in batches.
    pub(super) fn notify(&mut self) {
        self.filled.drain(..).for_each(|mailbox| mailbox.notify());
        self.outbox.notify();
    }

    /// Drops undrained results of cancelled tickets, which a drain would otherwise do.
    pub(super) fn clear_litter(&mut self) {
        if std::mem::take(&mut self.has_litter) {
            self.outbox.recall_all(|item| item.source().is_some_and(|source| !source.is_live()));
        }
    }
}
