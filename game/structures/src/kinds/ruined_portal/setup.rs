//! One of the ways in which a ruined portal may lie, and the height that this gives it.

use chunkboard_pack::random::Bits;
use chunkboard_pack::{At, Result};

use crate::Bounds;
use crate::attempt::{Attempt, Heightmap};
use crate::name::one_of;
use crate::random::Draws;

/// It is not lowered nearer than this to the bottom of the world.
const ABOVE_BOTTOM: i32 = 15;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Placement {
    OnLand,
    PartlyBuried,
    OnOceanFloor,
    InMountain,
    Underground,
    InNether,
}

/// In the order of the enum.
pub(super) const PLACEMENTS: [(&str, Placement); 6] = [
    ("on_land_surface", Placement::OnLand),
    ("partly_buried", Placement::PartlyBuried),
    ("on_ocean_floor", Placement::OnOceanFloor),
    ("in_mountain", Placement::InMountain),
    ("underground", Placement::Underground),
    ("in_nether", Placement::InNether),
];

#[derive(Clone, Copy)]
pub(super) struct Setup {
    pub placement: Placement,
    pub air_pocket_chance: f32,
    pub mossiness: f32,
    pub is_overgrown: bool,
    pub has_vines: bool,
    pub can_be_cold: bool,
    pub is_blackstone: bool,
    pub weight: f32,
}

impl Setup {
    pub fn read(at: At<'_>) -> Result<Self> {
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
    pub fn first_height(
        &self,
        attempt: &mut Attempt<'_>,
        bounds: Bounds,
        has_air_pocket: bool,
    ) -> i32 {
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

    pub fn lowered(&self, attempt: &mut Attempt<'_>, bounds: Bounds, from: i32) -> i32 {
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
