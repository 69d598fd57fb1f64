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
//! | keep features that write in place | [`StageBuilder::ordered`] |
//! | do without threads | [`Transport::Caller`] and [`Pool::run_for`] |
//! | find a stage that is not pure | [`PurityCheck`] |
//! | survive crashes in stages | [`Transport::Processes`] and [`worker_main`] |

mod cgroup;
mod chunk;
mod clerk;
mod desk;
mod error;
mod event;
mod governor;
mod horizon;
mod hub;
mod keeper;
mod local;
mod options;
mod outbox;
mod pool;
mod purity;
mod sizing;
mod stats;
mod stream;
mod ticket;
mod tiling;
mod trace;
mod viewer;
mod world;

pub use chunk::{AnyChunk, Chunk};
pub use chunkboard_board::Band;
pub use chunkboard_stepper::*;
pub use chunkboard_worker::worker_main;
pub use error::{Cause, Error, Failure};
pub use event::{DrainBudget, Event};
pub use horizon::{Horizon, TileChange};
pub use options::{PoolBuilder, Priority, Transport};
pub use pool::Pool;
pub use purity::{Impurity, PurityCheck};
pub use stats::{BandStats, BoardStats, Histogram, Settings, StageStats, Stats, WorkerStats};
pub use stream::{Pending, Stream};
pub use ticket::{Ticket, TicketId};
pub use tiling::Tile;
pub use viewer::{View, Viewer};
pub use world::{World, WorldId};
