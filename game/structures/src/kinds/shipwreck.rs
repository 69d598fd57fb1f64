//! `shipwreck`: one template, on the sea floor or on a beach. It draws its rotation, then the template.
//!
//! The first chunk that places it settles its height. On a beach, that chunk draws how deep it is buried.

use std::sync::Arc;

use chunkboard_features::internal::template::BlockIgnore;
use chunkboard_features::internal::{self as features, Footprint};
use chunkboard_pack::random::Bits;
use chunkboard_pack::{At, Result};
use chunkboard_voxel::Rotation;
use chunkboard_voxel::nbt::Writer;

use crate::attempt::{Attempt, Heightmap};
use crate::piece::UNPLACED_Y;
use crate::placing::Placing;
use crate::plan::{Outcome, Plan};
use crate::random::Draws;
use crate::reader::Reader;
use crate::tags::Tags;
use crate::template::{Stamp, Template};
use crate::{Bounds, Piece, footprint, piece};

const PIVOT: [i32; 2] = [4, 15];
/// A wreck that is wider or taller than this gets its height at once. None of the game's is.
const SMALL: i32 = 32;

pub(crate) struct Settings {
    is_beached: bool,
    templates: Vec<Arc<Template>>,
}

struct Part {
    stamp: Stamp,
    is_beached: bool,
    has_its_height: bool,
}

/// Those that are whole, or those that are degraded, lying in one of these ways.
fn names(ways: &[&str], ending: &str) -> Vec<String> {
    let parts = ["full", "fronthalf", "backhalf"];
    let others = ways.iter().flat_map(|way| parts.map(|part| format!("{way}_{part}")));
    let all = std::iter::once("with_mast".into()).chain(others);
    all.map(|name| format!("shipwreck/{name}{ending}")).collect()
}

fn is_large(template: &Template) -> bool {
    let [width, height, _] = template.size();
    width > SMALL || height > SMALL
}

impl Settings {
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let is_beached = at.get("is_beached")?.flag()?;
        let ways = ["upsidedown", "sideways", "rightsideup"];
        let (whole, degraded) =
            if is_beached { (&ways[1..], &ways[2..]) } else { (&ways[..], &ways[..]) };
        let names = [names(whole, ""), names(degraded, "_degraded")].concat();
        Ok(Self { is_beached, templates: names.iter().map(|it| reader.template(it, at)).collect() })
    }

    /// Any chunk that it meets may have to measure the ground.
    pub fn footprint(&self) -> Footprint {
        let mut reads = 0;
        for template in self.templates.iter().filter(|template| !is_large(template)) {
            for rotation in Rotation::ALL {
                let wreck =
                    Stamp { pivot: PIVOT, ..Stamp::new(template, [0; 3], rotation) }.bounds();
                for axis in [0, 2] {
                    let backwards = wreck.max[axis] & !15;
                    let forwards = template.size()[axis] - 1 - (wreck.min[axis] | 15);
                    reads = reads.max(backwards).max(forwards);
                }
            }
        }
        footprint::of_clipped().or(Footprint::new(0, reads, 0))
    }

    pub fn attempt(&self, attempt: &mut Attempt<'_>) -> Option<Outcome> {
        let heightmap = if self.is_beached { Heightmap::Surface } else { Heightmap::Floor };
        let anchor = attempt.center_anchor(heightmap)?;
        let rotation = attempt.random.rotation();
        let template = &self.templates[attempt.random.index(self.templates.len())];
        let position = attempt.at([0, UNPLACED_Y, 0]);
        let mut stamp = Stamp { pivot: PIVOT, ..Stamp::new(template, position, rotation) };
        let bounds = stamp.bounds();
        let has_its_height = is_large(template);
        if has_its_height {
            stamp.position[1] = self.height_of_a_large_one(attempt, bounds, template.size()[1]);
        }
        let part = Part { stamp, is_beached: self.is_beached, has_its_height };
        let piece = Piece::new(bounds, part);
        Some(Outcome { anchor, plan: Plan::Pieces(vec![piece]) })
    }

    fn height_of_a_large_one(&self, attempt: &mut Attempt<'_>, bounds: Bounds, height: i32) -> i32 {
        let ([x, _, z], [width, _, depth]) = (bounds.min, bounds.size());
        if self.is_beached {
            // The game has its width where its z belongs, and the other way round.
            let elsewhere = Bounds::between([x, 0, width], [x + z, 0, width + depth]);
            return attempt.lowest_corner(elsewhere) - height / 2 - attempt.random.below(3);
        }
        let corners = Bounds::between([x, 0, z], [x + width, 0, z + depth]).corners();
        corners.map(|it| attempt.top(Heightmap::Surface, it)).into_iter().sum::<i32>() / 4
    }
}

impl Part {
    /// As in the game, the ground is measured where the wreck would lie if it were not turned.
    fn settle(&self, placing: &mut Placing<'_, '_>) -> i32 {
        let map = match self.is_beached {
            true => features::Heightmap::WorldSurfaceWg,
            false => features::Heightmap::OceanFloorWg,
        };
        let [west, _, north] = self.stamp.position;
        let [width, height, depth] = self.stamp.template.size();
        let columns = (west..west + width.max(1))
            .flat_map(|x| (north..north + depth.max(1)).map(move |z| [x, z]));
        let heights = columns.map(|[x, z]| placing.level.height(map, x, z));
        match self.is_beached {
            true => heights.fold(i32::MAX, i32::min) - height / 2 - placing.random.below(3),
            false => heights.sum::<i32>() / (width.max(1) * depth.max(1)),
        }
    }
}

impl piece::Part for Part {
    fn id(&self) -> &'static str {
        "minecraft:shipwreck"
    }

    fn write(&self, out: &mut Writer) {
        self.stamp.write(out).rotation("Rot", self.stamp.rotation);
        out.flag("isBeached", self.is_beached).flag("height_adjusted", self.has_its_height);
    }

    fn place(&self, placing: &mut Placing<'_, '_>) {
        let mut stamp = self.stamp.clone();
        if !self.has_its_height {
            let settled = placing.level.recall(placing.key);
            stamp.position[1] = settled.map_or_else(|| self.settle(placing), |y| y as i32);
            // Each chunk passes it on, since a pack's wreck may be longer than a memory carries.
            placing.level.remember(placing.key, stamp.position[1].into());
        }
        stamp.place(
            placing,
            &[&BlockIgnore::StructureBlocksAndAir],
            false,
            |placing, marker, at| {
                let table = match marker {
                    "map_chest" => "shipwreck_map",
                    "supply_chest" => "shipwreck_supply",
                    "treasure_chest" => "shipwreck_treasure",
                    _ => return,
                };
                placing.give_loot(at.below(), table);
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn all_chunks_bury_it_equally_deep() {
        let bed = Bed::new(json!({"type": "shipwreck", "is_beached": true}), "bricks", "map_chest");
        for run in bed.runs() {
            let deck = run.places("bricks");
            assert_eq!(deck.len() as i32, SIZE[0] * SIZE[2]);
            assert!(deck.iter().all(|at| at.y == deck[0].y && (61..=63).contains(&at.y)));
            assert_eq!(run.tagged("LootTable", "minecraft:chests/shipwreck_map"), 1);
        }
    }
}
