//! `ruined_portal`: one template, lowered until the ground holds three of its corners.
//!
//! It draws its setup, whether it has an air pocket, whether it is a giant, its template, its rotation,
//! its mirror, and the height to begin at.

use std::sync::Arc;

use chunkboard_pack::random::{Bits, Legacy};
use chunkboard_pack::{At, Result};
use chunkboard_voxel::Mirror;
use chunkboard_voxel::nbt::Writer;

use crate::attempt::{Attempt, Heightmap};
use crate::name::one_of;
use crate::plan::{Outcome, Plan};
use crate::random::Draws;
use crate::reader::Reader;
use crate::tags::Tags;
use crate::template::{Stamp, Template};
use crate::{Bounds, Piece, piece};

const GIANT_CHANCE: f32 = 0.05;
/// It is not lowered nearer than this to the bottom of the world.
const ABOVE_BOTTOM: i32 = 15;
/// Below this temperature its lava has cooled.
const COLD: f32 = 0.15;

#[derive(Clone, Copy, PartialEq)]
enum Placement {
    OnLand,
    PartlyBuried,
    OnOceanFloor,
    InMountain,
    Underground,
    InNether,
}

/// In the order of the enum.
const PLACEMENTS: [(&str, Placement); 6] = [
    ("on_land_surface", Placement::OnLand),
    ("partly_buried", Placement::PartlyBuried),
    ("on_ocean_floor", Placement::OnOceanFloor),
    ("in_mountain", Placement::InMountain),
    ("underground", Placement::Underground),
    ("in_nether", Placement::InNether),
];

#[derive(Clone, Copy)]
struct Setup {
    placement: Placement,
    air_pocket_chance: f32,
    mossiness: f32,
    is_overgrown: bool,
    has_vines: bool,
    can_be_cold: bool,
    is_blackstone: bool,
    weight: f32,
}

pub(crate) struct Settings {
    setups: Vec<Setup>,
    usual: Vec<Arc<Template>>,
    giants: Vec<Arc<Template>>,
}

struct Part {
    stamp: Stamp,
    setup: Setup,
    has_air_pocket: bool,
    is_cold: bool,
}

impl Setup {
    fn read(at: At<'_>) -> Result<Self> {
        Ok(Self {
            placement: one_of(at.get("placement")?, &PLACEMENTS)?,
            air_pocket_chance: at.get("air_pocket_probability")?.float_in(0.0..=1.0)?,
            mossiness: at.get("mossiness")?.float_in(0.0..=1.0)?,
            is_overgrown: at.get("overgrown")?.flag()?,
            has_vines: at.get("vines")?.flag()?,
            can_be_cold: at.get("can_be_cold")?.flag()?,
            is_blackstone: at.get("replace_with_blackstone")?.flag()?,
            weight: match at.get("weight")? {
                weight if weight.float()? > 0.0 => weight.float()?,
                weight => return Err(weight.expected("a number above 0")),
            },
        })
    }

    fn heightmap(&self) -> Heightmap {
        if self.placement == Placement::OnOceanFloor {
            Heightmap::Floor
        } else {
            Heightmap::Surface
        }
    }

    /// The y from which a portal with this box is lowered.
    fn first_height(&self, attempt: &mut Attempt<'_>, bounds: Bounds, has_air_pocket: bool) -> i32 {
        let ([x, _, z], height) = (bounds.center(), bounds.size()[1]);
        let top = |attempt: &mut Attempt<'_>| attempt.top(self.heightmap(), [x, z]);
        let buried = |attempt: &mut Attempt<'_>, lowest: i32| match top(attempt) - height {
            highest if lowest < highest => attempt.random.between(lowest, highest),
            highest => highest,
        };
        match self.placement {
            Placement::OnLand | Placement::OnOceanFloor => top(attempt),
            Placement::PartlyBuried => top(attempt) - height + attempt.random.between(2, 8),
            Placement::InMountain => buried(attempt, 70),
            Placement::Underground => buried(attempt, attempt.height().min_y() + ABOVE_BOTTOM),
            Placement::InNether if has_air_pocket => attempt.random.between(32, 100),
            Placement::InNether => match attempt.random.float() < 0.5 {
                true => attempt.random.between(27, 29),
                false => attempt.random.between(29, 100),
            },
        }
    }

    fn lowered(&self, attempt: &mut Attempt<'_>, bounds: Bounds, from: i32) -> i32 {
        const AT_ONCE: i32 = 32;
        let (lowest, mut top) = (attempt.height().min_y() + ABOVE_BOTTOM, from);
        while top > lowest {
            let bottom = (top + 1 - AT_ONCE).max(lowest + 1);
            let corners = bounds.corners().map(|corner| attempt.probe.column(corner, bottom..=top));
            let is_held = |y: &i32| {
                let blocks = corners.iter().map(|column| column[(y - bottom) as usize]);
                blocks.filter(|block| self.heightmap().counts(*block)).count() >= 3
            };
            if let Some(y) = (bottom..=top).rev().find(is_held) {
                return y;
            }
            top = bottom - 1;
        }
        top
    }
}

impl Settings {
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let list = at.get("setups")?;
        let setups = list.list()?.map(Setup::read).collect::<Result<Vec<_>>>()?;
        if setups.is_empty() {
            return Err(list.expected("at least one setup"));
        }
        let mut templates = |name: &str, count: usize| {
            let names = (1..=count).map(|number| format!("ruined_portal/{name}_{number}"));
            names.map(|it| reader.template(&it, at)).collect()
        };
        Ok(Self { setups, usual: templates("portal", 10), giants: templates("giant_portal", 3) })
    }

    fn draw_setup(&self, random: &mut Legacy) -> Setup {
        let last = self.setups[self.setups.len() - 1];
        if self.setups.len() == 1 {
            return last;
        }
        let total = self.setups.iter().fold(0.0, |sum, it| sum + it.weight);
        let mut left = random.float();
        let found = self.setups.iter().find(|setup| {
            left -= setup.weight / total;
            left < 0.0
        });
        found.copied().unwrap_or(last)
    }

    pub fn attempt(&self, attempt: &mut Attempt<'_>) -> Option<Outcome> {
        let position @ [x, _, z] = attempt.at([0; 3]);
        let random = &mut attempt.random;
        let setup = self.draw_setup(random);
        let chance = setup.air_pocket_chance;
        let has_air_pocket = chance == 1.0 || chance != 0.0 && random.float() < chance;
        let templates = if random.float() < GIANT_CHANCE { &self.giants } else { &self.usual };
        let template = &templates[random.index(templates.len())];
        let mut stamp = Stamp::new(template, position, random.rotation());
        stamp.mirror = if random.float() < 0.5 { Mirror::None } else { Mirror::FrontBack };
        let [width, height, depth] = template.size();
        stamp.pivot = [width / 2, depth / 2];

        // Every y that the rules below can come to.
        let world = attempt.height();
        attempt.may_allow(
            [x, z],
            (world.min_y() - height - 3).min(27)..=(world.max_y() + 8).max(100),
        )?;
        let from = setup.first_height(attempt, stamp.bounds(), has_air_pocket);
        stamp.position[1] = setup.lowered(attempt, stamp.bounds(), from);
        let anchor = attempt.allow(stamp.position)?;
        let is_cold = setup.can_be_cold && attempt.probe.temperature(anchor) < COLD;
        let bounds = stamp.bounds();
        let part = Part { stamp, setup, has_air_pocket, is_cold };
        Some(Outcome { anchor, plan: Plan::Pieces(vec![Piece::new(bounds, part)]) })
    }
}

impl piece::Part for Part {
    fn id(&self) -> &'static str {
        "minecraft:rupo"
    }

    fn write(&self, out: &mut Writer) {
        let Self { stamp, setup, .. } = self;
        stamp.write(out).rotation("Rotation", stamp.rotation);
        out.string("Mirror", if stamp.mirror == Mirror::None { "NONE" } else { "FRONT_BACK" });
        out.string("VerticalPlacement", PLACEMENTS[setup.placement as usize].0);
        out.compound("Properties").float("mossiness", setup.mossiness).flag("cold", self.is_cold);
        out.flag("air_pocket", self.has_air_pocket).flag("overgrown", setup.is_overgrown);
        out.flag("vines", setup.has_vines)
            .flag("replace_with_blackstone", setup.is_blackstone)
            .end();
    }
}
