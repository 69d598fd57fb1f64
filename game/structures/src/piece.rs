//! The pieces that structures consist of.

use chunkboard_voxel::Direction;
use chunkboard_voxel::nbt::{Tag, Writer};

use crate::Bounds;
use crate::placing::Placing;
use crate::tags::{self, Tags};

/// Where the game keeps a piece until it is placed and learns its height.
pub(crate) const UNPLACED_Y: i32 = 90;

/// One part of a structure, such as a house, a street or a corridor.
pub struct Piece {
    pub(crate) bounds: Bounds,
    pub(crate) part: Box<dyn Part>,
}

/// Where a jigsaw piece meets another. Each of the two has one.
pub(crate) struct Junction {
    /// The other piece's jigsaw, at the level of the ground.
    pub at: [i32; 3],
    /// How far above this piece the other lies, if both are rigid.
    pub rise: i32,
    pub is_other_rigid: bool,
}

/// What a kind of structure knows of a piece beside its box.
pub(crate) trait Part: Send + Sync {
    /// The type under which the game saves it.
    fn id(&self) -> &'static str;

    /// The tags that only its type has.
    fn write(&self, out: &mut Writer);

    /// Puts its share into one chunk.
    fn place(&self, placing: &mut Placing<'_, '_>);

    /// The game gives every piece that it makes from a template this one, however that is turned.
    fn heading(&self) -> Option<Direction> {
        Some(Direction::North)
    }

    /// A number that its kind keeps while it lays out, and that the game saves.
    fn depth(&self) -> i32 {
        0
    }

    /// How far above its lowest layer the ground is meant to be; `None` if it follows the ground.
    fn ground_delta(&self) -> Option<i32> {
        Some(0)
    }

    fn junctions(&self) -> &[Junction] {
        &[]
    }
}

impl Piece {
    pub(crate) fn new(bounds: Bounds, part: impl Part + 'static) -> Self {
        Self { bounds, part: Box::new(part) }
    }

    /// Its box. Shipwrecks, ocean ruins, igloos and buried treasure get their height only when they are
    /// placed; until then the game has them at about y = 90.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The type under which the game saves it, such as `minecraft:jigsaw`.
    pub fn id(&self) -> &'static str {
        self.part.id()
    }

    /// The payload of its compound.
    pub(crate) fn write(&self, out: &mut Writer) {
        out.string("id", self.id()).entry(Tag::IntArray, "BB").bounds(self.bounds);
        out.int("O", tags::heading(self.part.heading())).int("GD", self.part.depth());
        self.part.write(out);
        out.end();
    }
}

impl std::fmt::Debug for Piece {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} in {:?}", self.id(), self.bounds)
    }
}
