//! Foliage placers.

mod acacia;
mod blob;
mod bush;
mod cherry;
mod dark_oak;
mod fancy;
mod jungle;
mod mega_pine;
mod pine;
mod placer;
mod random_spread;
mod spruce;

use placer::{Crown, CrownSize, FoliagePlacer, Widest};

use super::growth::{Anchor, Growth};
use crate::prelude::*;

const TYPES: &str = "blob_foliage_placer bush_foliage_placer fancy_foliage_placer \
    jungle_foliage_placer spruce_foliage_placer pine_foliage_placer \
    mega_pine_foliage_placer acacia_foliage_placer dark_oak_foliage_placer \
    random_spread_foliage_placer cherry_foliage_placer";

/// A placer, and the settings that all have.
pub struct Foliage {
    placer: Box<dyn FoliagePlacer>,
    radius: Ints,
    offset: Ints,
}

pub fn read(at: At<'_>) -> Result<Foliage> {
    let placer: Box<dyn FoliagePlacer> = match at.kind()? {
        "blob_foliage_placer" => Box::new(blob::Blob::read(at)?),
        "bush_foliage_placer" => Box::new(bush::Bush::read(at)?),
        "fancy_foliage_placer" => Box::new(fancy::Fancy::read(at)?),
        "jungle_foliage_placer" => Box::new(jungle::Jungle::read(at)?),
        "spruce_foliage_placer" => Box::new(spruce::Spruce::read(at)?),
        "pine_foliage_placer" => Box::new(pine::Pine::read(at)?),
        "mega_pine_foliage_placer" => Box::new(mega_pine::MegaPine::read(at)?),
        "acacia_foliage_placer" => Box::new(acacia::Acacia),
        "dark_oak_foliage_placer" => Box::new(dark_oak::DarkOak),
        "random_spread_foliage_placer" => Box::new(random_spread::RandomSpread::read(at)?),
        "cherry_foliage_placer" => Box::new(cherry::Cherry::read(at)?),
        _ => return Err(at.unknown_kind("foliage placer", TYPES)),
    };
    Ok(Foliage {
        placer,
        radius: Ints::read_in(at.get("radius")?, 0..=16)?,
        offset: Ints::read_in(at.get("offset")?, 0..=16)?,
    })
}

impl Foliage {
    pub fn size(&self, random: &mut Random, tree_height: i32) -> CrownSize {
        let height = self.placer.height(random, tree_height);
        let radius =
            self.radius.draw(random) + self.placer.extra_radius(random, tree_height - height);
        CrownSize { height, radius }
    }

    /// Each crown first draws its offset.
    pub fn place(&self, growth: &mut Growth<'_, '_>, anchor: Anchor, size: CrownSize) {
        let offset = self.offset.draw(growth.random);
        self.placer
            .place(growth, Crown { anchor, height: size.height, radius: size.radius, offset });
    }

    /// Of one crown, around its anchor.
    pub fn footprint(&self, tree_height: i32) -> Footprint {
        self.placer.footprint(Widest {
            radius: self.radius.most(),
            offset: self.offset.least(),
            tree_height,
        })
    }
}
