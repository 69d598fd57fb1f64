//! What callers ask of the keeper.

use std::sync::Arc;

use chunkboard_stepper::exec::{Change, Moment};
use chunkboard_stepper::{Area, ChunkPos, StageId};

use crate::channel::outbox::Outbox;
use crate::channel::recipient::{Epoch, Recipient};
use crate::channel::store_cell::StoreCell;
use crate::types::accounts::Charge;
use crate::types::ids::{EpochId, Place, TicketId, WorldId};
use crate::types::outlook::Outlook;

pub struct Request {
    pub id: TicketId,
    pub recipient: Arc<Recipient>,
    pub stage: StageId,
    pub area: Area,
    /// Where results go, if not to the pool's drain.
    pub mailbox: Option<Arc<Outbox>>,
}

/// An edit that a world has accepted.
pub struct AcceptedEdit {
    pub place: Place,
    pub change: Change,
    /// The offsets of the readers that must be redone; `None` for all.
    pub affects: Option<Vec<ChunkPos>>,
    /// It counts against the budget until it is dropped.
    pub _charge: Charge,
}

pub enum Command {
    Request(Request),
    /// The request's recipient has another band.
    SetBand(TicketId),
    Cancel(TicketId),
    /// Opens a world, or resets it.
    Open(Arc<Epoch>, Option<Arc<StoreCell>>),
    /// Closes a world, which has these first and latest epochs. The mailbox, here and below, is told
    /// when that is done.
    Close(WorldId, [EpochId; 2], Option<Arc<Outbox>>),
    /// Asks to be told when every earlier command has had its effect.
    Ping(Arc<Outbox>),
    Save(EpochId, Option<Arc<Outbox>>),
    /// Asks to be told when unsaved edits have shrunk, or cannot.
    AwaitRoom(EpochId, Arc<Outbox>),
    Edit(Arc<Epoch>, Vec<AcceptedEdit>),
    /// With whether the outputs that other stages read are kept.
    Forget(Arc<Epoch>, Area, Moment, bool),
    /// Places, changes or removes a viewer.
    Look(WorldId, u64, Option<Box<Outlook>>),
    Pause(bool),
    LimitRate(Option<f64>),
}

impl Command {
    /// Where somebody may be waiting for its answer.
    pub fn mailbox(&self) -> Option<&Arc<Outbox>> {
        match self {
            Command::Request(Request { mailbox, .. })
            | Command::Close(.., mailbox)
            | Command::Save(_, mailbox) => mailbox.as_ref(),
            Command::AwaitRoom(_, mailbox) | Command::Ping(mailbox) => Some(mailbox),
            _ => None,
        }
    }
}
