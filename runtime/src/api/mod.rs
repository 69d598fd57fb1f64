//! The handles that callers hold.

pub mod caller;
pub mod closing;
pub mod handle;
pub mod horizon;
pub mod pool;
pub mod purity;
#[cfg(feature = "simulator")]
pub mod simulated;
pub mod stream;
pub mod ticket;
pub mod viewer;
pub mod world;
pub mod world_builder;
