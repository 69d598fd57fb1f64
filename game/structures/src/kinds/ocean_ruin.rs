//! `ocean_ruin`: a small or a large ruin, and around a large one often a cluster of small ones.
//!
//! It draws its rotation, whether it is large, and its template. A large one then draws whether it has a
//! cluster, eight spots, how many of those to try, and for each the spot, a rotation and a template.

use std::sync::Arc;

use chunkboard_pack::random::Bits;
use chunkboard_pack::{At, Result};
use chunkboard_voxel::Rotation;
use chunkboard_voxel::nbt::Writer;

use crate::attempt::{Attempt, Heightmap};
use crate::bounds::plus;
use crate::name::one_of;
use crate::piece::UNPLACED_Y;
use crate::plan::{Outcome, Plan};
use crate::random::Draws;
use crate::reader::Reader;
use crate::tags::Tags;
use crate::template::{Stamp, Template};
use crate::{Bounds, Piece, piece};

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

/// Templates at the same place, each with the share of its blocks that is kept.
type Ruin = Vec<(Arc<Template>, f32)>;

pub(crate) struct Settings {
    is_warm: bool,
    large_chance: f32,
    cluster_chance: f32,
    small: Vec<Ruin>,
    large: Vec<Ruin>,
}

struct Part {
    stamp: Stamp,
    integrity: f32,
    is_warm: bool,
    is_large: bool,
}

impl Settings {
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Result<Self> {
        let is_warm = one_of(at.get("biome_temp")?, &[("warm", true), ("cold", false)])?;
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
        })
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
            let part = Part { stamp, integrity: *integrity, is_warm: self.is_warm, is_large };
            Piece::new(bounds, part)
        };
        ruins[random.index(ruins.len())].iter().map(piece).collect()
    }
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
}
