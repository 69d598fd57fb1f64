//! The requests that storage makes for the chunks that it edits and saves.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use chunkboard_board::Band;
use rustc_hash::FxHashSet;

use crate::channel::chunk::AnyChunk;
use crate::channel::command::{AcceptedEdit, Command, Request};
use crate::channel::outbox::{Item, Outbox};
use crate::channel::recipient::{Epoch, Recipient};
use crate::channel::shared::Shared;
use crate::types::accounts::Charge;
use crate::types::error::Failure;
use crate::types::ids::{Place, TicketId};

/// A chunk to be saved is made anew for so many edits. Further ones may have to wait for it.
const MOST_OVERTAKEN: u8 = 2;

pub enum Purpose {
    Edit(Vec<AcceptedEdit>),
    /// With a charge for what its copy is likely to take.
    Save(Charge),
}

pub struct Asked {
    recipient: Arc<Recipient>,
    pub place: Place,
    pub purpose: Purpose,
    /// How often edits have changed the place since.
    overtaken: u8,
    pub since: Duration,
}

impl Asked {
    /// Whether it is to be saved, and edits keep changing it before it is made.
    pub fn is_starved_by_edits(&self) -> bool {
        matches!(self.purpose, Purpose::Save(_)) && self.overtaken >= MOST_OVERTAKEN
    }
}

pub struct Asks {
    /// The world's epoch again, but it does not end with the world.
    epoch: Arc<Epoch>,
    mailbox: Arc<Outbox>,
    open: BTreeMap<TicketId, Asked>,
    /// For the keeper to obey.
    pub commands: Vec<Command>,
    /// Since when a request has been open and none answered.
    pub waiting_since: Option<Duration>,
}

impl Asks {
    pub fn new(world: &Epoch) -> Self {
        Self {
            epoch: world.twin(),
            mailbox: Arc::new(Outbox::for_storage()),
            open: BTreeMap::new(),
            commands: Vec::new(),
            waiting_since: None,
        }
    }

    pub fn open(&self) -> impl Iterator<Item = &Asked> {
        self.open.values()
    }

    /// Notes the places that edits have changed.
    pub fn overtake(&mut self, changed: &FxHashSet<Place>) {
        for asked in self.open.values_mut().filter(|asked| changed.contains(&asked.place)) {
            asked.overtaken = asked.overtaken.saturating_add(1);
        }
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
        let asked =
            Asked { recipient: recipient.clone(), place, purpose, overtaken: 0, since: now };
        self.open.insert(id, asked);
        let (stage, area) = (place.0, place.1.into());
        self.commands.push(Command::Request(Request { id, recipient, stage, area, mailbox }));
        self.waiting_since.get_or_insert(now);
    }

    /// Makes the requests immediate for which `is_urgent` holds.
    pub fn raise(&mut self, is_urgent: impl Fn(&Asked) -> bool) {
        for (&id, asked) in &self.open {
            if asked.recipient.band() != Band::Immediate && is_urgent(asked) {
                asked.recipient.set_band(Band::Immediate);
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
            Item::Failed(recipient, _, failure, _) => (recipient, Err(failure)),
            _ => unreachable!("its requests get only results, and none is cancelled"),
        };
        let Asked { place, purpose, .. } = self.open.remove(&recipient.ticket?)?;
        self.waiting_since = (!self.open.is_empty()).then_some(now);
        Some((place, purpose, result))
    }

    /// Ends the epoch, and so every request.
    pub fn end(&mut self) {
        self.epoch.end();
        self.commands.extend(self.open.keys().copied().map(Command::Cancel));
        self.mailbox.recall_all(|_| true);
    }
}
