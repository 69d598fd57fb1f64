//! The buildings that exist only as drawings in the game's code. We find where each starts and which
//! columns it may touch, and leave its pieces to the game.

use chunkboard_pack::{At, Result};
use chunkboard_voxel::Rotation;

use super::fortress;
use crate::attempt::{Attempt, Heightmap};
use crate::plan::{Outcome, Plan};
use crate::random::Draws;
use crate::reader::Reader;
use crate::world::Biomes;
use crate::{Bounds, Extent};

/// Every biome within so many blocks of a monument must be in this tag.
const MONUMENT_RADIUS: i32 = 29;
const MONUMENT_TAG: &str = "minecraft:required_ocean_monument_surrounding";

pub(crate) enum Drawn {
    DesertPyramid,
    Fortress,
    JungleTemple,
    Mansion,
    Monument(Biomes),
    Stronghold,
    SwampHut,
}

/// From the chunk's first column to another.
fn square(from: i32, to: i32) -> Bounds {
    Bounds::between([from, 0, from], [to, 0, to])
}

/// Of a building whose front is `width` blocks wide, and which draws its heading.
fn footprint(attempt: &mut Attempt<'_>, width: i32, depth: i32) -> Bounds {
    let far = match attempt.random.rotation() {
        Rotation::None | Rotation::Half => [width - 1, 0, depth - 1],
        Rotation::Clockwise | Rotation::Counterclockwise => [depth - 1, 0, width - 1],
    };
    Bounds::between([0; 3], far)
}

/// The anchor of a building whose corners must not lie under the sea.
fn on_dry_land(attempt: &mut Attempt<'_>, width: i32, depth: i32) -> Option<[i32; 3]> {
    let anchor = attempt.center_anchor(Heightmap::Surface)?;
    let ground = Bounds::between(attempt.at([0; 3]), attempt.at([width, 0, depth]));
    (attempt.lowest_corner(ground) >= attempt.world.sea_level).then_some(anchor)
}

fn in_open_sea(attempt: &mut Attempt<'_>, surroundings: &Biomes) -> Option<[i32; 3]> {
    let anchor = attempt.center_anchor(Heightmap::Floor)?;
    let [x, y, z] = attempt.at([9, attempt.world.sea_level, 9]);
    let quarts = |middle: i32| (middle - MONUMENT_RADIUS) >> 2..=(middle + MONUMENT_RADIUS) >> 2;
    let columns: Vec<_> = quarts(z).flat_map(|z| quarts(x).map(move |x| [4 * x, 4 * z])).collect();
    let biomes = attempt.probe.biomes(&columns, y - MONUMENT_RADIUS..=y + MONUMENT_RADIUS);
    biomes.into_iter().all(|biome| surroundings.has(biome)).then_some(anchor)
}

impl Drawn {
    pub fn monument(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        Ok(Self::Monument(reader.biomes_in_tag(MONUMENT_TAG, at)?))
    }

    pub fn attempt(&self, attempt: &mut Attempt<'_>) -> Option<Outcome> {
        let (anchor, columns, extent) = match self {
            Self::DesertPyramid => {
                (on_dry_land(attempt, 21, 21)?, square(0, 20), Extent::Footprint)
            }
            Self::JungleTemple => {
                (on_dry_land(attempt, 12, 15)?, footprint(attempt, 12, 15), Extent::Footprint)
            }
            Self::SwampHut => {
                let anchor = attempt.center_anchor(Heightmap::Surface)?;
                (anchor, footprint(attempt, 7, 9), Extent::Footprint)
            }
            Self::Monument(surroundings) => {
                (in_open_sea(attempt, surroundings)?, square(-29, 28), Extent::Footprint)
            }
            // A grid of up to 9×7 rooms of 8 blocks, with eaves and a porch.
            Self::Mansion => {
                let rotation = attempt.random.rotation();
                let [near, far] = [[-68, 0, -20], [12, 0, 44]].map(|it| rotation.apply(it));
                let columns = Bounds::between(near, far).moved([7, 0, 7]);
                (attempt.low_corner_anchor(rotation)?, columns, Extent::Bound)
            }
            Self::Fortress => {
                let anchor = attempt.allow(attempt.at([0, 64, 0]))?;
                (anchor, fortress::spread(&mut attempt.random), Extent::Footprint)
            }
            // Each piece opens within 112 blocks of the first one's corner.
            Self::Stronghold => {
                (attempt.allow(attempt.at([0; 3]))?, square(-125, 129), Extent::Bound)
            }
        };
        // Several of them put pillars down to the ground.
        let mut bounds = columns.moved(attempt.at([0; 3]));
        (bounds.min[1], bounds.max[1]) = (attempt.height().min_y(), attempt.height().max_y());
        Some(Outcome { anchor, plan: Plan::LeftToTheGame(bounds, extent) })
    }
}
