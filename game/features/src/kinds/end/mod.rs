//! The End's islands, spikes, gateways and plants, and the platforms on which players arrive.

mod chorus_plant;
mod end_gateway;
mod end_island;
mod end_platform;
mod end_spike;
mod void_start_platform;

use crate::reader::Kinds;

pub(super) const KINDS: Kinds = &[
    ("chorus_plant", chorus_plant::read),
    ("end_gateway", end_gateway::read),
    ("end_island", end_island::read),
    ("end_platform", end_platform::read),
    ("end_spike", end_spike::read),
    ("void_start_platform", void_start_platform::read),
];
