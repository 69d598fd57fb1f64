//! Kinds of settings that several parts of a tree have.

use crate::prelude::*;

pub fn chance(at: At<'_>, key: &str) -> Result<f32> {
    at.get(key)?.float_in(0.0..=1.0)
}

/// A list of at least one.
pub fn directions(list: At<'_>) -> Result<Vec<Direction>> {
    let all: Vec<_> = list.list()?.map(direction).collect::<Result<_>>()?;
    if all.is_empty() { Err(list.expected("at least one direction")) } else { Ok(all) }
}

/// A footprint whose blocks are chosen by a provider, which may look further.
pub fn provided(footprint: Footprint, provider: &Provider) -> Footprint {
    footprint.or(Footprint::new(0, footprint.writes.saturating_add(provider.reach()), 0))
}
