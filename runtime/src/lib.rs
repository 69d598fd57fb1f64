//! An executor for chunk generation: the same bytes whatever the worker count, order, priorities or
//! crashes, and almost nothing on the game thread.
//!
//! Declare a [`Pipeline`] of stages, start a [`Pool`], and ask a [`World`] for chunks:
//!
//! ```
#![doc = include_str!("../examples/hills.rs")]
//! ```
//!
//! | to | use |
//! |---|---|
//! | block for one chunk | [`World::get`] |
//! | await one chunk, or wait with a timeout | [`World::fetch`] |
//! | iterate over an area of any size | [`World::stream`] |
//! | follow players | [`World::viewer`], then [`Pool::drain`] each tick |
//! | show terrain at several levels of detail | [`Horizon`] |
//! | preload in the background | [`World::request`], then [`Pool::drain`] each tick |
//! | load, change and save chunks | [`Store`], [`World::edit`] |
//! | keep features that write in place | [`StageBuilder::patched`], [`StageBuilder::ordered`] |
//! | do without threads | [`Transport::Caller`] and [`Pool::run_for`] |
//! | find a stage that is not pure | [`PurityCheck`] |
//! | survive crashes in stages | [`Transport::Processes`] and [`worker_main`] |

// Each of these imports only those above it.
mod types;

mod channel;

mod policy;

mod table;

mod storage;

mod keeper;

mod api;

pub use api::closing::Closing;
pub use api::horizon::{Horizon, TileChange};
pub use api::pool::Pool;
pub use api::purity::{Impurity, PurityCheck};
#[cfg(feature = "simulator")]
#[doc(hidden)]
pub use api::simulated;
pub use api::stream::{Pending, Stream};
pub use api::ticket::Ticket;
pub use api::viewer::{View, Viewer};
pub use api::world::World;
pub use api::world_builder::WorldBuilder;
pub use channel::chunk::{AnyChunk, Chunk};
pub use channel::event::{DrainBudget, Event};
pub use chunkboard_board::Band;
pub use chunkboard_stepper::*;
pub use chunkboard_worker::worker_main;
#[doc(hidden)]
pub use chunkboard_worker::{Guest, Invitation, join_as_guest, panic_message};
pub use policy::tiling::Tile;
pub use types::error::{Cause, Error, Failure};
pub use types::ids::{TicketId, ViewerId, WorldId};
pub use types::options::{PoolBuilder, Priority, Transport};
pub use types::stats::{
    BandStats, BoardStats, Histogram, Settings, StageStats, Stats, WorkerStats,
};
