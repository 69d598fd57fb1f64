//! The handle to a request.

use std::fmt;
use std::sync::Arc;

use chunkboard_board::Band;

use crate::World;
use crate::hub::{Command, Source};

/// Tells requests apart. Later requests have greater ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TicketId(pub(crate) u64);

/// A request's life, and its world's with it.
pub(crate) struct Lease {
    pub id: TicketId,
    pub source: Arc<Source>,
    pub _world: World,
}

impl Lease {
    pub fn set_band(&self, band: Band) {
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
