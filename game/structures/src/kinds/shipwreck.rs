//! `shipwreck`: one template, on the sea floor or on a beach. It draws its rotation, then the template.

use std::sync::Arc;

use chunkboard_pack::random::Bits;
use chunkboard_pack::{At, Result};
use chunkboard_voxel::nbt::Writer;

use crate::attempt::{Attempt, Heightmap};
use crate::piece::UNPLACED_Y;
use crate::plan::{Outcome, Plan};
use crate::random::Draws;
use crate::reader::Reader;
use crate::tags::Tags;
use crate::template::{Stamp, Template};
use crate::{Bounds, Piece, piece};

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

impl Settings {
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let is_beached = at.get("is_beached")?.flag()?;
        let ways = ["upsidedown", "sideways", "rightsideup"];
        let (whole, degraded) =
            if is_beached { (&ways[1..], &ways[2..]) } else { (&ways[..], &ways[..]) };
        let names = [names(whole, ""), names(degraded, "_degraded")].concat();
        Ok(Self { is_beached, templates: names.iter().map(|it| reader.template(it, at)).collect() })
    }

    pub fn attempt(&self, attempt: &mut Attempt<'_>) -> Option<Outcome> {
        let heightmap = if self.is_beached { Heightmap::Surface } else { Heightmap::Floor };
        let anchor = attempt.center_anchor(heightmap)?;
        let rotation = attempt.random.rotation();
        let template = &self.templates[attempt.random.index(self.templates.len())];
        let position = attempt.at([0, UNPLACED_Y, 0]);
        let mut stamp = Stamp { pivot: PIVOT, ..Stamp::new(template, position, rotation) };
        let (bounds, [width, height, _]) = (stamp.bounds(), template.size());
        let has_its_height = width > SMALL || height > SMALL;
        if has_its_height {
            stamp.position[1] = self.height_of_a_large_one(attempt, bounds, height);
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

impl piece::Part for Part {
    fn id(&self) -> &'static str {
        "minecraft:shipwreck"
    }

    fn write(&self, out: &mut Writer) {
        self.stamp.write(out).rotation("Rot", self.stamp.rotation);
        out.flag("isBeached", self.is_beached).flag("height_adjusted", self.has_its_height);
    }
}
