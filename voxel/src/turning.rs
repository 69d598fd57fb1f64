//! Turning and mirroring block states as the game does, quirks included. Nothing is allocated.
//!
//! [`Transform`](crate::Transform) gives what looks right instead: it also swaps the halves of a
//! mirrored chest, for instance.

use crate::property::{AXIS, FACING, ORIENTATION, ROTATION};
use crate::{Axis, Block, Direction, Mirror, Rotation};

impl Block {
    /// The state that the game places for it in a structure that is turned.
    pub fn turned(self, rotation: Rotation) -> Self {
        if rotation == Rotation::None {
            return self;
        }
        let quarters = rotation as u8;
        let block = self.redirected(|side| side.turned(rotation));
        let turned = match (self.get(AXIS), self.get(ROTATION)) {
            (Some(Axis::X), _) if quarters % 2 == 1 => block.set(AXIS, Axis::Z),
            (Some(Axis::Z), _) if quarters % 2 == 1 => block.set(AXIS, Axis::X),
            (_, Some(sixteenths)) => block.set(ROTATION, (sixteenths + 4 * quarters) % 16),
            _ => None,
        };
        turned.unwrap_or(block)
    }

    /// The state that the game places for it in a structure that is mirrored.
    pub fn mirrored(self, mirror: Mirror) -> Self {
        if mirror == Mirror::None || self.name().ends_with("anvil") {
            return self;
        }
        let block = self.redirected(|side| side.mirrored(mirror));
        let is_reversed = block.get(FACING) != self.get(FACING);
        let swaps_inner = is_reversed && mirror == Mirror::LeftRight;
        let mirrored = match (self.property("hinge").or(self.property("shape")), self.get(ROTATION))
        {
            (Some("left"), _) => block.with("hinge", "right"),
            (Some("right"), _) => block.with("hinge", "left"),
            (Some("outer_left"), _) if is_reversed => block.with("shape", "outer_right"),
            (Some("outer_right"), _) if is_reversed => block.with("shape", "outer_left"),
            (Some("inner_left"), _) if swaps_inner => block.with("shape", "inner_right"),
            (Some("inner_right"), _) if swaps_inner => block.with("shape", "inner_left"),
            (_, Some(sixteenths)) => {
                let twice_the_axis = if mirror == Mirror::LeftRight { 24 } else { 16 };
                block.set(ROTATION, (twice_the_axis - sixteenths) % 16)
            }
            _ => None,
        };
        mirrored.unwrap_or(block)
    }

    /// With every direction in its properties' names and values replaced.
    fn redirected(self, moved: impl Fn(Direction) -> Direction) -> Self {
        if matches!(self.name(), "fire" | "chorus_plant") {
            return self;
        }
        let word = |word: &'static str| Direction::named(word).map_or(word, |it| moved(it).name());
        self.properties().fold(self, |block, (name, value)| {
            let changed = match (name, value.split_once('_')) {
                ("facing", _) => block.with(name, word(value)),
                ("orientation", _) => {
                    self.get(ORIENTATION).and_then(|it| block.set(ORIENTATION, it.map(&moved)))
                }
                // A rail names its two ends in one fixed order.
                ("shape", Some((first, second))) => {
                    let (first, second) = (word(first), word(second));
                    let spellings = [Some((first, second)), Some((second, first))];
                    block.with_first(name, |it| spellings.contains(&it.split_once('_')))
                }
                ("north" | "east" | "south" | "west", _) => block.with(word(name), value),
                _ => None,
            };
            changed.unwrap_or(block)
        })
    }
}
