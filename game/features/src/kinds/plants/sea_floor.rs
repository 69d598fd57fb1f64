//! Where sea pickles and seagrass grow.

use crate::prelude::*;

/// How far from the origin that can be.
pub const SPREAD: i32 = 7;

/// The block above the floor of a column near the origin, by two draws for x and two for z.
pub fn near(level: &Level<'_>, random: &mut Random, origin: Pos) -> Pos {
    let x = origin.x + random.between(0, SPREAD) - random.between(0, SPREAD);
    let z = origin.z + random.between(0, SPREAD) - random.between(0, SPREAD);
    Pos::new(x, level.height(Heightmap::OceanFloor, x, z), z)
}
