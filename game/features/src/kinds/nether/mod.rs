//! The Nether's basalt, glowstone, fungi and vines.

mod basalt_columns;
mod basalt_pillar;
mod delta_feature;
mod glowstone_blob;
mod huge_fungus;
mod nether_forest_vegetation;
mod netherrack_replace_blobs;
mod off_limits;
mod strand;
mod touching;
mod twisting_vines;
mod weeping_vines;

use crate::reader::Kinds;

pub(super) const KINDS: Kinds = &[
    ("basalt_columns", basalt_columns::read),
    ("basalt_pillar", basalt_pillar::read),
    ("delta_feature", delta_feature::read),
    ("glowstone_blob", glowstone_blob::read),
    ("huge_fungus", huge_fungus::read),
    ("nether_forest_vegetation", nether_forest_vegetation::read),
    ("netherrack_replace_blobs", netherrack_replace_blobs::read),
    ("twisting_vines", twisting_vines::read),
    ("weeping_vines", weeping_vines::read),
];
