//! The handle to a request.

use std::fmt;
use std::sync::Arc;

use chunkboard_board::Band;

use chunkboard_stepper::{Area, StageId};

use crate::hub::{Command, Epoch, Hub, Request, Source, lock};
use crate::outbox::Outbox;
use crate::{Error, World};

/// Tells requests apart. Later requests have greater ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TicketId(pub(crate) u64);

impl TicketId {
    /// As a number, which is never 0.
    pub const fn get(self) -> u64 {
        self.0
    }
}

/// A request's life, and its world's with it.
pub(crate) struct Lease {
    pub id: TicketId,
    pub source: Arc<Source>,
    pub _world: Option<World>,
}

impl Lease {
    /// Posts a request, which waits until its epoch has had `after_edits`.
    pub fn post(
        (hub, epoch, after_edits): (&Arc<Hub>, Arc<Epoch>, u64),
        (stage, area, band): (StageId, Area, Band),
        mailbox: Option<Arc<Outbox>>,
    ) -> Result<Self, Error> {
        let id = TicketId(hub.new_id());
        let source = Source::new(hub.clone(), epoch, Some(id), area.count());
        *lock(&source.band) = band;
        let request =
            Request { id, source: source.clone(), stage, area, band, mailbox, after_edits };
        hub.send(Command::Request(request), band == Band::Immediate)?;
        Ok(Self { id, source, _world: None })
    }

    pub fn set_band(&self, band: Band) {
        *lock(&self.source.band) = band;
        // A stopped pool has nothing left to reorder.
        let _ = self.source.hub.send(Command::SetBand(self.id, band), band == Band::Immediate);
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.source.remaining() > 0 {
            self.source.cancel();
            let _ = self.source.hub.send(Command::Cancel(self.id), false);
        }
    }
}

/// A request whose chunks arrive through [`Pool::drain`](crate::Pool::drain), each once.
///
/// Clones share it. When the last is dropped, nothing more is delivered for it, and the work that
/// nobody else wants is cancelled.
#[derive(Clone)]
#[must_use = "dropping a ticket cancels its request"]
pub struct Ticket(pub(crate) Arc<Lease>);

impl Ticket {
    /// The id that its chunks carry.
    pub fn id(&self) -> TicketId {
        self.0.id
    }

    /// Raises or lowers the request, and with it everything that it depends on. What other
    /// requests also need keeps the most urgent of their bands.
    pub fn set_band(&self, band: Band) {
        self.0.set_band(band);
    }

    /// How many chunks have yet to be drained; none once its world has been reset.
    pub fn remaining(&self) -> u64 {
        if self.0.source.is_live() { self.0.source.remaining() } else { 0 }
    }
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ticket({}, {} remaining)", self.0.id.0, self.remaining())
    }
}
