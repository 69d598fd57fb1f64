//! `ocean_ruin`: a small or a large ruin, and around a large one often a cluster of small ones.
//!
//! It draws its rotation, whether it is large, and its template. A large one then draws whether it has a
//! cluster, eight spots, how many of those to try, and for each the spot, a rotation and a template.
//! As in the game, each piece finds its height anew in each chunk.

use std::sync::Arc;

use chunkboard_features::internal::template::{
    BlockIgnore, BlockRot, Capped, Processor, Rule, Rules,
};
use chunkboard_features::internal::{
    self as features, Block, Blocks, Footprint, Level, Pos, State, block,
};
use chunkboard_pack::random::Bits;
use chunkboard_pack::{At, Result};
use chunkboard_voxel::Rotation;
use chunkboard_voxel::nbt::Writer;

use crate::attempt::{Attempt, Heightmap};
use crate::bounds::plus;
use crate::name::one_of;
use crate::piece::UNPLACED_Y;
use crate::placing::Placing;
use crate::plan::{Outcome, Plan};
use crate::random::Draws;
use crate::reader::Reader;
use crate::tags::Tags;
use crate::template::{Stamp, Template};
use crate::{Bounds, Piece, footprint, piece, residents};

/// For each spot of a cluster, its ranges of x and z from the large ruin's lowest corner.
const SPOTS: [[[i32; 2]; 2]; 8] = [
    [[-15, -8], [17, 23]],
    [[-15, -8], [1, 7]],
    [[-15, -8], [-12, -8]],
    [[1, 7], [17, 23]],
    [[1, 7], [-12, -10]],
    [[17, 23], [19, 24]],
    [[17, 23], [1, 7]],
    [[17, 23], [-12, -8]],
];

/// How many blocks of one piece hide something to brush free.
const FINDS: i32 = 5;

/// Templates at the same place, each with the share of its blocks that is kept.
type Ruin = Vec<(Arc<Template>, f32)>;

pub(crate) struct Settings {
    is_warm: bool,
    large_chance: f32,
    cluster_chance: f32,
    small: Vec<Ruin>,
    large: Vec<Ruin>,
    ice: Blocks,
}

struct Part {
    stamp: Stamp,
    integrity: f32,
    is_warm: bool,
    is_large: bool,
    /// It sinks through these.
    ice: Blocks,
}

impl Settings {
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let is_warm = one_of(at.get("biome_temp")?, &[("warm", true), ("cold", false)])?;
        let ice = reader.features.tag("ice", at)?;
        let mut ruin = |prefix: &str, number: i32, integrity: f32| -> Ruin {
            let layers: &[_] = match is_warm {
                true => &[("warm", integrity)],
                false => &[("brick", integrity), ("cracked", 0.7), ("mossy", 0.5)],
            };
            let name = |layer| format!("underwater_ruin/{prefix}{layer}_{number}");
            layers.iter().map(|(layer, kept)| (reader.template(&name(layer), at), *kept)).collect()
        };
        let large_numbers = if is_warm { [4, 5, 6, 7] } else { [1, 2, 3, 8] };
        Ok(Self {
            is_warm,
            large_chance: at.get("large_probability")?.float_in(0.0..=1.0)?,
            cluster_chance: at.get("cluster_probability")?.float_in(0.0..=1.0)?,
            small: (1..=8).map(|number| ruin("", number, 0.8)).collect(),
            large: large_numbers.map(|number| ruin("big_", number, 0.9)).into(),
            ice,
        })
    }

    /// A piece looks at the ground under all of itself.
    pub fn footprint(&self) -> Footprint {
        let layers = self.small.iter().chain(&self.large).flatten();
        let reads = footprint::span(layers.map(|(template, _)| template));
        footprint::of_clipped().or(Footprint::new(0, reads, 0))
    }

    pub fn attempt(&self, attempt: &mut Attempt<'_>) -> Option<Outcome> {
        let anchor = attempt.center_anchor(Heightmap::Floor)?;
        let position = attempt.at([0, UNPLACED_Y, 0]);
        let random = &mut attempt.random;
        let rotation = random.rotation();
        let is_large = random.float() <= self.large_chance;
        let mut pieces = self.ruin(random, position, rotation, is_large);
        if is_large && random.float() <= self.cluster_chance {
            let area = |at, rotation: Rotation, far| {
                Bounds::between([0; 3], rotation.apply(far)).moved(at)
            };
            let main = area(position, rotation, [15, 0, 15]);
            let spot = |[xs, zs]: [[i32; 2]; 2]| {
                plus(main.min, [random.between(xs[0], xs[1]), 0, random.between(zs[0], zs[1])])
            };
            let mut spots = SPOTS.map(spot).to_vec();
            for _ in 0..random.between(4, 8) {
                let spot = spots.remove(random.index(spots.len()));
                let rotation = random.rotation();
                if !area(spot, rotation, [5, 0, 6]).meets(main) {
                    pieces.extend(self.ruin(random, spot, rotation, false));
                }
            }
        }
        Some(Outcome { anchor, plan: Plan::Pieces(pieces) })
    }

    fn ruin(
        &self,
        random: &mut impl Bits,
        position: [i32; 3],
        rotation: Rotation,
        is_large: bool,
    ) -> Vec<Piece> {
        let ruins = if is_large { &self.large } else { &self.small };
        let piece = |(template, integrity): &(Arc<Template>, f32)| {
            let stamp = Stamp::new(template, position, rotation);
            let bounds = stamp.bounds();
            let part = Part {
                stamp,
                integrity: *integrity,
                is_warm: self.is_warm,
                is_large,
                ice: self.ice.clone(),
            };
            Piece::new(bounds, part)
        };
        ruins[random.index(ruins.len())].iter().map(piece).collect()
    }
}

impl Part {
    /// That of the sea floor at its first corner, unless much of it would then hang over a hollow.
    fn height(&self, level: &Level<'_>, bounds: Bounds) -> i32 {
        let [x, _, z] = self.stamp.position;
        let usual = level.height(features::Heightmap::OceanFloorWg, x, z);
        let is_open =
            |block: Block| block.is_air() || block.has_water() || self.ice.contains(block);
        let mut lowest = 512;
        let mut hollows = 0;
        for mut at in
            Pos::from(bounds.min).at_y(usual - 1).between(Pos::from(bounds.max).at_y(usual - 1))
        {
            while at.y > level.min_y() + 1 && is_open(level.get(at)) {
                at = at.below();
            }
            lowest = at.y.min(lowest);
            hollows += i32::from(at.y < usual - 3);
        }
        if lowest < usual - 3 && hollows > bounds.size()[0] - 3 { lowest + 1 } else { usual }
    }

    fn finds(&self) -> Capped {
        let rule = match self.is_warm {
            true => Rule::new(block!("sand"), block!("suspicious_sand"))
                .with_loot("minecraft:archaeology/ocean_ruin_warm"),
            false => Rule::new(block!("gravel"), block!("suspicious_gravel"))
                .with_loot("minecraft:archaeology/ocean_ruin_cold"),
        };
        Capped::new(Rules(vec![rule]), FINDS)
    }

    fn place_chest(&self, placing: &mut Placing<'_, '_>, at: Pos) {
        let is_in_water = placing.level.get(at).has_water();
        placing.level.set(at, block!("chest").having("waterlogged", is_in_water));
        placing.give_loot(
            at,
            if self.is_large { "underwater_ruin_big" } else { "underwater_ruin_small" },
        );
    }
}

fn place_drowned(level: &mut Level<'_>, at: Pos) {
    let mut drowned = residents::entity("drowned", at, residents::ON_THE_FLOOR);
    drowned.flag("PersistenceRequired", true).end();
    level.add_entity(at, drowned.0);
    level.set(at, if at.y > level.world().sea_level { Block::AIR } else { block!("water") });
}

impl piece::Part for Part {
    fn id(&self) -> &'static str {
        "minecraft:orp"
    }

    fn write(&self, out: &mut Writer) {
        self.stamp
            .write(out)
            .rotation("Rot", self.stamp.rotation)
            .float("Integrity", self.integrity);
        out.string("BiomeType", if self.is_warm { "WARM" } else { "COLD" });
        out.flag("IsLarge", self.is_large);
    }

    fn place(&self, placing: &mut Placing<'_, '_>) {
        let mut stamp = self.stamp.clone();
        stamp.position[1] = self.height(placing.level, placing.bounds);
        let processors: [&dyn Processor; 3] =
            [&BlockRot::new(self.integrity), &BlockIgnore::StructureBlocksAndAir, &self.finds()];
        stamp.place(placing, &processors, false, |placing, marker, at| match marker {
            "chest" => self.place_chest(placing, at),
            "drowned" => place_drowned(placing.level, at),
            _ => {}
        });
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn it_lies_on_the_floor_with_five_finds_and_its_drowned() {
        let keys = json!({"type": "ocean_ruin", "biome_temp": "warm", "large_probability": 0, "cluster_probability": 0});
        for run in Bed::new(keys, "sand", "drowned").runs() {
            assert!(run.places("sand").iter().all(|at| at.y == 64));
            assert_eq!(run.tagged("LootTable", "minecraft:archaeology/ocean_ruin_warm"), 5);
            assert_eq!(run.tagged("id", "minecraft:drowned"), 1);
        }
    }
}
