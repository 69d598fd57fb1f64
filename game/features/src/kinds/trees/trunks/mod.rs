//! Trunk placers.

mod bending;
mod cherry;
mod dark_oak;
mod fancy;
mod forking;
mod giant;
mod mega_jungle;
mod placer;
mod straight;
mod upwards_branching;

use placer::TrunkPlacer;

use crate::prelude::*;

const TYPES: &str = "straight_trunk_placer forking_trunk_placer giant_trunk_placer \
    mega_jungle_trunk_placer dark_oak_trunk_placer fancy_trunk_placer bending_trunk_placer \
    upwards_branching_trunk_placer cherry_trunk_placer";

/// A placer, and the settings that all have.
pub struct Trunk {
    pub placer: Box<dyn TrunkPlacer>,
    base_height: i32,
    /// The most that each of two draws adds.
    extra_heights: [i32; 2],
}

pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Trunk> {
    let placer: Box<dyn TrunkPlacer> = match at.kind()? {
        "straight_trunk_placer" => Box::new(straight::Straight),
        "forking_trunk_placer" => Box::new(forking::Forking),
        "giant_trunk_placer" => Box::new(giant::Giant),
        "mega_jungle_trunk_placer" => Box::new(mega_jungle::MegaJungle),
        "dark_oak_trunk_placer" => Box::new(dark_oak::DarkOak::read(reader, at)?),
        "fancy_trunk_placer" => Box::new(fancy::Fancy),
        "bending_trunk_placer" => Box::new(bending::Bending::read(at)?),
        "upwards_branching_trunk_placer" => {
            Box::new(upwards_branching::UpwardsBranching::read(reader, at)?)
        }
        "cherry_trunk_placer" => Box::new(cherry::Cherry::read(at)?),
        _ => return Err(at.unknown_kind("trunk placer", TYPES)),
    };
    let extra = |key| at.get(key)?.int_in(0..=24);
    Ok(Trunk {
        placer,
        base_height: at.get("base_height")?.int_in(0..=32)?,
        extra_heights: [extra("height_rand_a")?, extra("height_rand_b")?],
    })
}

impl Trunk {
    pub fn height(&self, random: &mut Random) -> i32 {
        let [first, second] = self.extra_heights;
        self.base_height + random.between(0, first) + random.between(0, second)
    }

    pub fn tallest(&self) -> i32 {
        self.base_height + self.extra_heights.iter().sum::<i32>()
    }
}
