//! The generators and the means of violence that the stress runs and the process tests share.

pub mod bulky;
pub mod chaos;
pub mod counts;
pub mod features;
pub mod patches;
pub mod recipe;
pub mod simulate;
pub mod sums;
pub mod tiny;
