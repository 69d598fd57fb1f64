//! What each stage computes.

pub(crate) mod aquifer;
pub(crate) mod bend;
pub(crate) mod biomes;
pub(crate) mod carve;
pub(crate) mod cells;
pub(crate) mod fill;
mod ground;
mod landmarks;
mod marks;
pub(crate) mod nearest;
mod plane;
mod rule_layers;
mod rule_point;
pub(crate) mod site;
pub(crate) mod spawn;
pub(crate) mod surface;
pub(crate) mod survey;
pub(crate) mod tunnels;
mod veins;
pub(crate) mod zoom;
