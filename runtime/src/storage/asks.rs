//! The requests that storage makes for the chunks that it edits and saves.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use chunkboard_board::Band;

use crate::channel::chunk::AnyChunk;
use crate::channel::command::{AcceptedEdit, Command, Request};
use crate::channel::outbox::{Item, Outbox};
use crate::channel::recipient::{Epoch, Recipient};
use crate::channel::shared::Shared;
use crate::types::error::Failure;
use crate::types::ids::{Place, TicketId};

pub enum Purpose {
    Edit(Vec<AcceptedEdit>),
    Save,
}

pub struct Asks {
    /// The world's epoch again, but it does not end with the world.
    epoch: Arc<Epoch>,
    mailbox: Arc<Outbox>,
    open: BTreeMap<TicketId, (Arc<Recipient>, Place, Purpose)>,
    /// For the keeper to obey.
    pub commands: Vec<Command>,
    /// Since when a request has been open and none answered.
    pub waiting_since: Option<Duration>,
}

impl Asks {
    pub fn new(world: &Epoch) -> Self {
        let epoch = Epoch::new(world.lender.clone(), world.world, world.id, world.origin);
        let (mailbox, open, commands) = Default::default();
        Self { epoch, mailbox, open, commands, waiting_since: None }
    }

    pub fn has_mailbox(&self, mailbox: &Arc<Outbox>) -> bool {
        Arc::ptr_eq(&self.mailbox, mailbox)
    }

    pub fn first_place(&self) -> Option<Place> {
        self.open.values().next().map(|open| open.1)
    }

    pub fn has_answers(&self) -> bool {
        !self.open.is_empty() && self.mailbox.len() > 0
    }

    pub fn ask(
        &mut self,
        shared: &Shared,
        place: Place,
        purpose: Purpose,
        (band, now): (Band, Duration),
    ) {
        let (id, mailbox) = (TicketId(shared.new_id()), Some(self.mailbox.clone()));
        let recipient = Recipient::new(self.epoch.clone(), Some(id), 1, band);
        self.open.insert(id, (recipient.clone(), place, purpose));
        let (stage, area) = (place.0, place.1.into());
        self.commands.push(Command::Request(Request { id, recipient, stage, area, mailbox }));
        self.waiting_since.get_or_insert(now);
    }

    /// Makes the requests immediate for which `is_urgent` holds.
    pub fn raise(&mut self, is_urgent: impl Fn(Place, &Purpose) -> bool) {
        for (&id, (recipient, place, purpose)) in &self.open {
            if recipient.band() != Band::Immediate && is_urgent(*place, purpose) {
                recipient.set_band(Band::Immediate);
                self.commands.push(Command::SetBand(id));
            }
        }
    }

    pub fn next_answer(
        &mut self,
        now: Duration,
    ) -> Option<(Place, Purpose, Result<AnyChunk, Failure>)> {
        let (recipient, result) = match self.mailbox.pop(None).ok()?? {
            Item::Ready(chunk) => (chunk.recipient.clone(), Ok(chunk)),
            Item::Failed(recipient, _, failure) => (recipient, Err(failure)),
            _ => unreachable!("its requests get only results, and none is cancelled"),
        };
        let (_, place, purpose) = self.open.remove(&recipient.ticket?)?;
        self.waiting_since = (!self.open.is_empty()).then_some(now);
        Some((place, purpose, result))
    }

    /// Ends the epoch, and so every request.
    pub fn end(&self) {
        self.epoch.end();
    }
}
