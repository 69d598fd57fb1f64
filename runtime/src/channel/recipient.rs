//! Whom a result is for, and how a delivered chunk finds its way back.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::sync::{Arc, Mutex};

use chunkboard_board::{Band, SlotId};
use chunkboard_worker::Site;
use crossbeam_utils::CachePadded;

use crate::channel::sync::lock;
use crate::types::accounts::Account;
use crate::types::ids::{EpochId, Origin, TicketId, WorldId};

/// The board that chunks are read from, and the slots of those that have been dropped.
pub struct Lender {
    pub site: Arc<Site>,
    returned: CachePadded<Mutex<Vec<SlotId>>>,
}

impl Lender {
    pub fn new(site: Arc<Site>) -> Self {
        Self { site, returned: Default::default() }
    }

    #[inline]
    pub fn give_back(&self, slot: SlotId) {
        let first = {
            let mut returned = lock(&self.returned);
            returned.push(slot);
            returned.len() == 1
        };
        if first {
            self.site.board.ring_lazily();
        }
    }

    pub fn take_returned(&self, slots: &mut Vec<SlotId>) {
        slots.append(&mut lock(&self.returned));
    }

    /// Makes room for the return of `chunks`, so that dropping one never allocates.
    pub fn expect(&self, chunks: usize) {
        let mut returned = lock(&self.returned);
        let more = chunks.saturating_sub(returned.len());
        returned.reserve(more);
    }
}

/// One seed's life in a world.
pub struct Epoch {
    pub lender: Arc<Lender>,
    pub world: WorldId,
    pub id: EpochId,
    pub origin: Origin,
    pub accounts: EpochAccounts,
    ended: AtomicBool,
}

/// An epoch's parts of the [pool's accounts](crate::types::tallies::Tallies).
#[derive(Clone)]
pub struct EpochAccounts {
    pub unsaved_edits: Account,
    pub saving: Account,
    pub undrained_failures: Account,
}

impl Epoch {
    pub fn new(
        lender: Arc<Lender>,
        world: WorldId,
        id: EpochId,
        origin: Origin,
        accounts: EpochAccounts,
    ) -> Arc<Self> {
        Arc::new(Self { lender, world, id, origin, accounts, ended: false.into() })
    }

    /// The same epoch again, with an end of its own.
    pub fn twin(&self) -> Arc<Self> {
        Self::new(self.lender.clone(), self.world, self.id, self.origin, self.accounts.clone())
    }

    pub fn end(&self) {
        self.ended.store(true, Release); // Pairs with `has_ended`.
    }

    #[inline]
    pub fn has_ended(&self) -> bool {
        self.ended.load(Acquire)
    }
}

/// One request, or all the views of one epoch.
pub struct Recipient {
    pub epoch: Arc<Epoch>,
    pub ticket: Option<TicketId>,
    /// Results that the caller has yet to take.
    remaining: AtomicU64,
    cancelled: AtomicBool,
    /// Relaxed: a command follows each change, under the inbox's lock.
    band: AtomicU8,
}

impl Recipient {
    pub fn new(epoch: Arc<Epoch>, ticket: Option<TicketId>, count: u64, band: Band) -> Arc<Self> {
        let (remaining, band) = (count.into(), (band as u8).into());
        Arc::new(Self { epoch, ticket, remaining, cancelled: false.into(), band })
    }

    /// Whether its results may still be delivered. Once false, it stays so.
    #[inline]
    pub fn is_live(&self) -> bool {
        !self.cancelled.load(Acquire) && !self.epoch.has_ended() // Pairs with `cancel`.
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Release);
    }

    pub fn band(&self) -> Band {
        Band::ALL[usize::from(self.band.load(Relaxed))]
    }

    pub fn set_band(&self, band: Band) {
        self.band.store(band as u8, Relaxed);
    }

    #[inline]
    pub fn remaining(&self) -> u64 {
        self.remaining.load(Acquire) // Pairs with `count_taken`.
    }

    #[inline]
    pub fn count_taken(&self) {
        if self.ticket.is_some() {
            self.remaining.fetch_sub(1, AcqRel);
        }
    }
}
