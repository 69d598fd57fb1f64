//! The handle to a request.

use std::fmt;
use std::sync::Arc;

use chunkboard_board::Band;
use chunkboard_stepper::{Area, StageRef};

use crate::api::handle::WorldHandle;
use crate::channel::command::{Command, Request};
use crate::channel::outbox::Outbox;
use crate::channel::recipient::Recipient;
use crate::channel::sync::lock;
use crate::types::error::Error;
use crate::types::ids::TicketId;

/// A request's life, and its world's with it.
pub(crate) struct Lease {
    pub id: TicketId,
    pub recipient: Arc<Recipient>,
    pub world: Arc<WorldHandle>,
}

impl Lease {
    pub fn post(
        world: &Arc<WorldHandle>,
        (stage, area, band): (StageRef, Area, Band),
        mailbox: Option<Arc<Outbox>>,
    ) -> Result<Self, Error> {
        let stage = world.resolve(stage)?;
        let area = world.locate(stage, area)?;
        let (count, current) = (area.count(), lock(&world.current));
        if current.epoch.has_ended() {
            return Err(Error::WorldGone);
        }
        let id = TicketId(world.shared.new_id());
        let recipient = Recipient::new(current.epoch.clone(), Some(id), count, band);
        let request = Request { id, recipient: recipient.clone(), stage, area, mailbox };
        world.shared.send(Command::Request(request), band == Band::Immediate)?;
        Ok(Self { id, recipient, world: world.clone() })
    }

    pub fn set_band(&self, band: Band) {
        self.recipient.set_band(band);
        // A stopped pool has nothing left to reorder.
        let _ = self.world.shared.send(Command::SetBand(self.id), band == Band::Immediate);
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.recipient.remaining() > 0 {
            self.recipient.cancel();
            let _ = self.world.shared.send(Command::Cancel(self.id), false);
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

    /// How many chunks have yet to be drained; none once its world has been reset or closed, or
    /// [`Event::Broken`](crate::Event) has been drained.
    pub fn remaining(&self) -> u64 {
        let Lease { recipient, world, .. } = &*self.0;
        if recipient.is_live() && !world.shared.has_told_breakdown() {
            recipient.remaining()
        } else {
            0
        }
    }
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ticket({}, {} remaining)", self.0.id.0, self.remaining())
    }
}
