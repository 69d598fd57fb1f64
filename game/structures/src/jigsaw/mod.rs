//! `jigsaw`: structures that are assembled from pools of templates, such as villages.
//!
//! A template has *jigsaws*, blocks that each name a pool. Assembly starts with one piece, and at each
//! of its jigsaws attaches something from that pool which fits; then the same for the new pieces.

mod alias;
mod assembly;
mod beginning;
mod element;
mod part;
mod pool;
mod single;

use chunkboard_pack::provider::Heights;
use chunkboard_pack::random::Legacy;
use chunkboard_pack::{At, Result};
use chunkboard_voxel::Rotation;

use self::alias::Aliases;
pub(crate) use self::assembly::assemble;
pub(crate) use self::beginning::Beginning;
use self::beginning::Rules;
use self::element::Element;
use self::pool::PoolId;
pub(crate) use self::pool::{FOLDER as POOLS, Pools, PoolsReader};
use self::single::ignores_waterlogging;
use crate::Bounds;
use crate::attempt::{Attempt, Heightmap};
use crate::bounds::minus;
use crate::name::Name;
use crate::random::Draws;
use crate::reader::Reader;
use crate::world::BEND_REACH;

/// The game's own limits.
const MAX_DEPTH: i32 = 20;
const MAX_DISTANCE: i32 = 128;
const MAX_HEIGHT: i32 = 4064;

pub(crate) struct Settings {
    rules: Rules,
    start_pool: PoolId,
    /// An alias may stand for it.
    start_pool_name: Option<Name>,
    start_jigsaw: Option<Name>,
    start_height: Heights,
    heightmap: Option<Heightmap>,
    /// How far from the anchor pieces may lie: sideways, and up or down.
    distance: [i32; 2],
    /// How far they keep from the bottom and the top of the world.
    padding: Option<[i32; 2]>,
    aliases: Aliases,
}

fn distance(at: At<'_>, adapts: bool) -> Result<[i32; 2]> {
    let most = MAX_DISTANCE - if adapts { BEND_REACH } else { 0 };
    if !at.is_object() {
        return Ok([at.int_in(1..=most)?; 2]);
    }
    let vertical = at.maybe("vertical").map_or(Ok(MAX_HEIGHT), |it| it.int_in(1..=MAX_HEIGHT))?;
    Ok([at.get("horizontal")?.int_in(1..=most)?, vertical])
}

fn padding(at: At<'_>) -> Result<[i32; 2]> {
    let side = |key| at.maybe(key).and_then(|it| it.int().ok()).unwrap_or(0);
    let sides = match at.is_object() {
        true => [side("bottom"), side("top")],
        false => [at.int_in(0..=i32::MAX)?; 2],
    };
    // More leaves no room in any world.
    Ok(sides.map(|it| it.clamp(0, 4 * MAX_HEIGHT)))
}

impl Settings {
    pub fn read(
        reader: &mut Reader<'_>,
        pools: &mut PoolsReader,
        at: At<'_>,
        adapts: bool,
    ) -> Result<Self> {
        let start_pool = at.get("start_pool")?;
        let rules = Rules {
            depth: at.get("size")?.int_in(0..=MAX_DEPTH)?,
            keeps_headroom: at.get("use_expansion_hack")?.flag()?,
            ignores_waterlogging: at
                .maybe("liquid_settings")
                .map_or(Ok(false), ignores_waterlogging)?,
        };
        Ok(Self {
            rules,
            start_pool: pools.refer(reader, start_pool)?,
            start_pool_name: start_pool.as_text().map(Name::new),
            start_jigsaw: at.maybe("start_jigsaw_name").map(Name::read).transpose()?,
            start_height: Heights::read(reader.world.anchors, at.get("start_height")?)?,
            heightmap: at.maybe("project_start_to_heightmap").map(Heightmap::read).transpose()?,
            distance: distance(at.get("max_distance_from_center")?, adapts)?,
            padding: at.maybe("dimension_padding").map(padding).transpose()?,
            aliases: Aliases::read(reader, pools, at.maybe("pool_aliases"))?,
        })
    }

    /// Draws the height, the rotation and the first piece, and then the order of that piece's jigsaws if
    /// one of them is to be the anchor. Returns the anchor too.
    pub fn attempt(
        &self,
        attempt: &mut Attempt<'_>,
        pools: &Pools,
    ) -> Option<([i32; 3], Beginning)> {
        if self.rules.depth == 0 {
            return None;
        }
        let height = self.start_height.draw(&mut attempt.random);
        let origin = attempt.at([0, height, 0]);
        let aliases = self.aliases.resolve(&mut attempt.seed.of_block(origin));
        let rotation = attempt.random.rotation();
        let alias = self.start_pool_name.as_ref().and_then(|it| pools.named(aliases.target(it)));
        let element = alias.unwrap_or(&pools[self.start_pool]).draw(&mut attempt.random)?;
        let offset = self.anchor_within(element, origin, rotation, &mut attempt.random)?;
        let mut position = minus(origin, offset);
        let mut bounds = element.bounds(rotation)?.moved(position);

        let [x, z] = [0, 2].map(|axis| (bounds.min[axis] + bounds.max[axis]) / 2);
        let (lowest, highest) = (attempt.height().min_y(), attempt.height().max_y());
        let ground = match self.heightmap {
            Some(heightmap) => {
                let rise = height + offset[1];
                attempt.may_allow([x, z], lowest + rise..=highest + 1 + rise)?;
                height + attempt.free(heightmap, [x, z])
            }
            None => position[1],
        };
        let lift = ground - 1 - bounds.min[1];
        position[1] += lift;
        bounds = bounds.moved([0, lift, 0]);
        let [below, above] = self.padding.unwrap_or_default();
        let (floor, ceiling) = (lowest + below, highest - above);
        if self.padding.is_some() && (bounds.min[1] < floor || bounds.max[1] > ceiling) {
            return None;
        }
        let anchor = attempt.allow([x, ground + offset[1], z])?;
        let beginning = Beginning {
            rules: self.rules,
            element: element.clone(),
            position,
            rotation,
            bounds,
            room: self.room(anchor, floor, ceiling),
            aliases,
            random: attempt.random.clone(),
        };
        Some((anchor, beginning))
    }

    fn anchor_within(
        &self,
        element: &Element,
        position: [i32; 3],
        rotation: Rotation,
        random: &mut Legacy,
    ) -> Option<[i32; 3]> {
        let Some(name) = &self.start_jigsaw else { return Some([0; 3]) };
        let mut jigsaws = Vec::new();
        element::list(element.jigsaws(position), random, &mut jigsaws);
        jigsaws.iter().find(|it| it.name == *name).map(|it| rotation.apply(it.at))
    }

    fn room(&self, [x, y, z]: [i32; 3], floor: i32, ceiling: i32) -> Bounds {
        let [sideways, upright] = self.distance;
        let (mut bottom, mut top) = ((y - upright).max(floor), (y + upright).min(ceiling));
        if bottom > top + 1 {
            // The game sorts the two faces of the box.
            (bottom, top) = (top + 1, bottom - 1);
        }
        Bounds { min: [x - sideways, bottom, z - sideways], max: [x + sideways, top, z + sideways] }
    }
}
