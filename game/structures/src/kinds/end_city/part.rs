//! A piece of an End city, with its chests, its shulkers and the ship's elytra.

use chunkboard_features::internal::template::BlockIgnore;
use chunkboard_features::{Level, Pos};
use chunkboard_voxel::Direction;
use chunkboard_voxel::nbt::{Tag, Writer};

use crate::placing::Placing;
use crate::tags::Tags;
use crate::template::Stamp;
use crate::{piece, residents};

/// How far from the middle of its block an item frame hangs.
const TO_THE_WALL: f64 = 15.0 / 32.0;

pub(super) struct Part {
    pub name: &'static str,
    pub stamp: Stamp,
    /// That of the last section that accepted it. A piece with any but 0 may not be collided with.
    pub label: i32,
}

impl Part {
    /// Whether its air is written. That of the others would cut into the floor below.
    fn overwrites(&self) -> bool {
        !self.name.starts_with("second_") && !self.name.starts_with("third_floor")
    }

    fn furnish(&self, placing: &mut Placing<'_, '_>, marker: &str, at: Pos) {
        if marker.starts_with("Chest") && placing.has(at.below()) {
            placing.give_loot(at.below(), "end_city_treasure");
        } else if marker.starts_with("Sentry") {
            let mut shulker = residents::entity("shulker", at, residents::ON_THE_FLOOR);
            shulker.end();
            placing.level.add_entity(at, shulker.0);
        } else if marker.starts_with("Elytra") {
            hang_elytra(placing.level, at, Direction::South.turned(self.stamp.rotation));
        }
    }
}

fn hang_elytra(level: &mut Level<'_>, at: Pos, facing: Direction) {
    let within = facing.step().map(|step| 0.5 - TO_THE_WALL * f64::from(step));
    let mut frame = residents::entity("item_frame", at, within);
    frame.byte("Facing", facing as i8).entry(Tag::IntArray, "block_pos");
    for number in [3, at.x, at.y, at.z] {
        frame.raw(&number.to_be_bytes());
    }
    frame.compound("Item").string("id", "minecraft:elytra").int("count", 1).end().end();
    level.add_entity(at, frame.0);
}

impl piece::Part for Part {
    fn id(&self) -> &'static str {
        "minecraft:ecp"
    }

    fn depth(&self) -> i32 {
        self.label
    }

    fn write(&self, out: &mut Writer) {
        self.stamp.write_position(out).string("Template", self.name);
        out.rotation("Rot", self.stamp.rotation).flag("OW", self.overwrites());
    }

    fn place(&self, placing: &mut Placing<'_, '_>) {
        let ignored = match self.overwrites() {
            true => BlockIgnore::StructureBlocks,
            false => BlockIgnore::StructureBlocksAndAir,
        };
        self.stamp.place(placing, &[&ignored], false, |placing, marker, at| {
            self.furnish(placing, marker, at)
        });
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    #[test]
    fn each_marker_gets_its_resident() {
        for (marker, id) in [("Sentry", "minecraft:shulker"), ("Elytra", "minecraft:item_frame")] {
            for run in Bed::new(json!({"type": "end_city"}), "bricks", marker).runs() {
                let is_in_the_world = |bounds: &&crate::Bounds| bounds.max[1] <= 207;
                assert_eq!(run.tagged("id", id), run.pieces.iter().filter(is_in_the_world).count());
            }
        }
    }
}
