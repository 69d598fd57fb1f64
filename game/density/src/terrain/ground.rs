//! What surface rules know of a chunk's columns.

use super::plane::Plane;

pub(super) const NO_WATER: i16 = i16::MIN;

/// What is known of each column, z slowest.
pub(super) struct Ground {
    pub depths: [i32; 256],
    pub near_surface: [i32; 256],
    pub lowest_near_surface: i32,
    pub steep: Plane,
}

/// As in [`Spot`](super::rule_point::Spot), for a layer.
pub(super) struct Depths<'a> {
    pub above: &'a [i16; 256],
    pub below: &'a [i16; 256],
    pub water: &'a [i16; 256],
}
