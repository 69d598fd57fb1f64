//! The forms in which the game saves parts of pieces.

use chunkboard_features::internal::template::write_json;
use chunkboard_features::internal::write_loot;
use chunkboard_pack::At;
use chunkboard_voxel::nbt::{Tag, Writer};
use chunkboard_voxel::{Direction, Rotation};

use crate::Bounds;

pub(crate) trait Tags {
    fn flag(&mut self, name: &str, value: bool) -> &mut Self;
    fn float(&mut self, name: &str, value: f32) -> &mut Self;
    fn rotation(&mut self, name: &str, value: Rotation) -> &mut Self;
    /// Of a chest that the game fills from one of its `chests/` tables when it is first opened.
    fn loot(&mut self, table: &str, seed: i64) -> &mut Self;
    /// The payload of an array of six ints.
    fn bounds(&mut self, bounds: Bounds) -> &mut Self;
    /// A pack's JSON as an entry. The game reads any type of number where it expects one.
    fn json(&mut self, name: &str, at: At<'_>) -> &mut Self;
}

impl Tags for Writer {
    fn flag(&mut self, name: &str, value: bool) -> &mut Self {
        self.byte(name, value.into())
    }

    fn float(&mut self, name: &str, value: f32) -> &mut Self {
        self.entry(Tag::Float, name).raw(&value.to_be_bytes())
    }

    fn rotation(&mut self, name: &str, value: Rotation) -> &mut Self {
        let names = ["NONE", "CLOCKWISE_90", "CLOCKWISE_180", "COUNTERCLOCKWISE_90"];
        self.string(name, names[value as usize])
    }

    fn loot(&mut self, table: &str, seed: i64) -> &mut Self {
        write_loot(self, &format!("minecraft:chests/{table}"), seed);
        self
    }

    fn bounds(&mut self, Bounds { min, max }: Bounds) -> &mut Self {
        let numbers = [6].into_iter().chain(min).chain(max);
        numbers.fold(self, |out, number| out.raw(&number.to_be_bytes()))
    }

    fn json(&mut self, name: &str, at: At<'_>) -> &mut Self {
        write_json(self, name, at);
        self
    }
}

/// The number that stands for a piece's heading.
pub(crate) fn heading(direction: Option<Direction>) -> i32 {
    match direction {
        Some(Direction::South) => 0,
        Some(Direction::West) => 1,
        Some(Direction::North) => 2,
        Some(Direction::East) => 3,
        Some(Direction::Down | Direction::Up) | None => -1,
    }
}
