//! Providers: numbers that a pack gives outright, or leaves to chance.

mod floats;
mod heights;
mod ints;
mod span;
mod weighted;

pub use floats::Floats;
pub use heights::Heights;
pub use ints::Ints;
pub use span::{Span, YS};
pub use weighted::Weighted;
