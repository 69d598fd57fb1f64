//! What grows on the floors, walls and ceilings of caves.

mod film;
mod floats;
mod large_dripstone;
mod multiface_growth;
mod sculk_patch;
mod speleothem;
mod speleothem_cluster;
mod spikes;

use crate::reader::Kinds;

pub(super) const KINDS: Kinds = &[
    ("large_dripstone", large_dripstone::read),
    ("multiface_growth", multiface_growth::read),
    ("sculk_patch", sculk_patch::read),
    ("speleothem", speleothem::read),
    ("speleothem_cluster", speleothem_cluster::read),
];
