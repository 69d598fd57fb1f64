//! `igloo`: a dome, and half of the time a ladder down to a cellar.
//!
//! It draws its rotation, whether it has a cellar, and then how deep that lies. Each piece is
//! moved to the ground at the dome's door when it is placed.

use std::sync::Arc;

use chunkboard_features::internal::template::BlockIgnore;
use chunkboard_features::internal::{self as features, Block, Footprint, State, block};
use chunkboard_pack::At;
use chunkboard_pack::random::Bits;
use chunkboard_voxel::nbt::Writer;

use crate::attempt::{Attempt, Heightmap};
use crate::piece::UNPLACED_Y;
use crate::placing::Placing;
use crate::plan::{Outcome, Plan};
use crate::random::Draws;
use crate::reader::Reader;
use crate::tags::Tags;
use crate::template::{Stamp, Template};
use crate::{Piece, footprint, piece};

/// The height of one piece of the ladder.
const RUNG: i32 = 3;
/// The x and z of the shaft within each template. It is turned about that.
const DOME_PIVOT: [i32; 2] = [3, 5];
const LADDER_PIVOT: [i32; 2] = [1, 1];
const CELLAR_PIVOT: [i32; 2] = [3, 7];
/// How far from the shaft the door is.
const DOOR: i32 = 5;

pub(crate) struct Settings {
    dome: Arc<Template>,
    ladder: Arc<Template>,
    cellar: Arc<Template>,
}

impl Settings {
    pub fn read(reader: &mut Reader<'_>, at: At<'_>) -> Self {
        let [dome, ladder, cellar] =
            ["igloo/top", "igloo/middle", "igloo/bottom"].map(|it| reader.template(it, at));
        Self { dome, ladder, cellar }
    }

    /// The dome may write at the shaft, and all pieces look at the door.
    pub fn footprint(&self) -> Footprint {
        let to_shaft =
            footprint::span([&self.dome, &self.ladder, &self.cellar]).max(CELLAR_PIVOT[1]);
        Footprint::new(to_shaft, to_shaft + DOOR, 0)
    }

    pub fn attempt(&self, attempt: &mut Attempt<'_>) -> Option<Outcome> {
        let anchor = attempt.center_anchor(Heightmap::Surface)?;
        let rotation = attempt.random.rotation();
        let depth = (attempt.random.double() < 0.5).then(|| attempt.random.between(4, 11));
        let mut pieces = Vec::new();
        let mut add = |template, [x, below, z]: [i32; 3], pivot| {
            let position = attempt.at([x, UNPLACED_Y - below, z]);
            let stamp = Stamp { pivot, ..Stamp::new(template, position, rotation) };
            pieces.push(Piece::new(stamp.bounds(), Part(stamp)));
        };
        if let Some(depth) = depth {
            add(&self.cellar, [0, RUNG * (depth + 1), -2], CELLAR_PIVOT);
            (1..depth).for_each(|nth| add(&self.ladder, [2, RUNG * nth, 4], LADDER_PIVOT));
        }
        add(&self.dome, [0; 3], DOME_PIVOT);
        Some(Outcome { anchor, plan: Plan::Pieces(pieces) })
    }
}

struct Part(Stamp);

impl piece::Part for Part {
    fn id(&self) -> &'static str {
        "minecraft:iglu"
    }

    fn write(&self, out: &mut Writer) {
        self.0.write(out).rotation("Rot", self.0.rotation);
    }

    fn place(&self, placing: &mut Placing<'_, '_>) {
        let [x, z] = self.0.pivot;
        let door = self.0.locate([x, 0, z - DOOR]);
        let ground = placing.level.height(features::Heightmap::WorldSurfaceWg, door.x, door.z) - 1;
        let mut stamp = self.0.clone();
        stamp.position[1] += ground - UNPLACED_Y;
        stamp.place(placing, &[&BlockIgnore::StructureBlocks], true, |placing, marker, at| {
            if marker == "chest" {
                placing.level.set(at, Block::AIR);
                placing.give_loot(at.below(), "igloo_chest");
            }
        });

        // Without a cellar, snow takes the place of the trapdoor.
        if stamp.pivot == DOME_PIVOT {
            let trapdoor = stamp.locate([x, 0, z]);
            let below = placing.level.get(trapdoor.below());
            if !below.is_air() && !below.is(block!("ladder")) {
                placing.level.set(trapdoor, block!("snow_block"));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn the_dome_sits_in_the_ground_with_snow_for_a_trapdoor() {
        for run in Bed::new(json!({"type": "igloo"}), "bricks", "chest").runs() {
            assert_eq!(run.places("bricks").iter().map(|at| at.y).max(), Some(63));
            // With a cellar, the top rung's marker leaves air under the trapdoor.
            assert_eq!(run.places("snow_block").len(), usize::from(run.pieces.len() == 1));
            assert_eq!(run.tagged("LootTable", "minecraft:chests/igloo_chest"), run.pieces.len());
        }
    }
}
