//! Providers: numbers that a pack gives outright, or leaves to chance.

mod floats;
mod heights;
mod span;

pub use floats::Floats;
pub use heights::Heights;
pub use span::{Span, YS};
