//! Plain data that every other module uses.

pub mod accounts;
pub mod error;
pub mod ids;
pub mod options;
pub mod outlook;
pub mod places;
pub mod probe;
pub mod stats;
pub mod tallies;
