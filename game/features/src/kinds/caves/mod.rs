//! Features that hollow out the rock, or sit within it.

pub(super) mod gap;
mod geode;
mod lake;
mod monster_room;
mod spring_feature;
mod underwater_magma;

use crate::reader::Kinds;

pub(super) const KINDS: Kinds = &[
    ("geode", geode::read),
    ("lake", lake::read),
    ("monster_room", monster_room::read),
    ("spring_feature", spring_feature::read),
    ("underwater_magma", underwater_magma::read),
];
