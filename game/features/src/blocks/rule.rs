//! What one block state needs, and how it answers a change beside it.

use chunkboard_voxel::{Direction, Support};

use super::tag::Tag;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rule {
    pub need: Need,
    pub reaction: Reaction,
    pub water_tick: WaterTick,
}

/// What a state needs to survive. A direction leads from it to what holds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Need {
    #[default]
    Nothing,
    Tagged(Direction, Tag),
    Sturdy(Direction, Support),
    Solid(Direction),
    /// Anything but air below.
    Floor,
    /// The middle of the block above, unless that is unstable.
    Ceiling,
    /// The lower half of the same block below.
    LowerHalf,
    BigDripleaf,
    BubbleColumn,
    Cactus,
    CactusFlower,
    ChorusFlower,
    ChorusPlant,
    Crop,
    DirtPath,
    DripleafStem,
    Farmland,
    Fire,
    Frogspawn,
    HangingMoss,
    /// Something to cling to on each of these sides.
    Lichen(Sides),
    LilyPad,
    Mushroom,
    PistonHead(Direction),
    PressurePlate,
    Seagrass,
    SeaPickle,
    SmallDripleaf,
    Snow,
    Speleothem(Direction),
    SporeBlossom,
    Stalk(Stalk),
    SugarCane,
    TallSeagrass,
    UpperMossCarpet,
    Vine(Sides),
    Wire,
}

/// How a state answers a change beside it. To *break* is to become air.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reaction {
    #[default]
    Nothing,
    /// After a change on one of these sides, if it does not survive.
    Breaks(Sides),
    /// The same, but it stays until it is ticked.
    BreaksLater(Sides),
    /// It asks for a tick, whatever has changed.
    Ticks,
    AttachedStem,
    Bamboo,
    BambooSapling,
    /// With the side of its other part.
    Bed(Direction),
    Bell,
    BigDripleaf,
    BubbleColumn,
    Campfire,
    Chest,
    ChorusPlant,
    ConcretePowder,
    /// Living coral, with the side that holds it, if one must.
    Coral(Sides),
    /// With the side of its other half.
    Door(Direction),
    Fence,
    Fire,
    /// With the way it faces.
    Gate(Direction),
    HangingMoss,
    Leaves {
        is_beside_log: bool,
    },
    Lichen(Sides),
    Liquid,
    MossCarpet,
    MushroomBlock,
    Observer,
    Pane,
    PotentSulfur,
    Repeater,
    Snowy(bool),
    /// With the way its tip points.
    Speleothem(Direction),
    /// With the way they face.
    Stairs(Direction),
    StalkBody(Stalk),
    StalkHead(Stalk),
    /// With the side of its other half.
    TallPlant(Direction),
    Tripwire,
    Vine(Sides),
    Wall,
    Wire,
}

/// When a change beside a state has the game move the water in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WaterTick {
    #[default]
    Never,
    Always,
    /// Unless it breaks or becomes another state.
    IfUnchanged,
}

/// A plant that grows in a line, with a head at the end of its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stalk {
    CaveVines,
    Kelp,
    TwistingVines,
    WeepingVines,
}

impl Stalk {
    pub fn growth(self) -> Direction {
        match self {
            Self::Kelp | Self::TwistingVines => Direction::Up,
            Self::CaveVines | Self::WeepingVines => Direction::Down,
        }
    }
}

/// Some of a block's six sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sides(u8);

impl Sides {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(0b11_1111);

    pub const fn only(side: Direction) -> Self {
        Self::NONE.and(side)
    }

    pub const fn and(self, side: Direction) -> Self {
        Self(self.0 | 1 << side as u8)
    }

    pub const fn without(self, side: Direction) -> Self {
        Self(self.0 & !(1 << side as u8))
    }

    #[inline]
    pub const fn has(self, side: Direction) -> bool {
        self.0 >> side as u8 & 1 == 1
    }

    pub fn iter(self) -> impl Iterator<Item = Direction> {
        Direction::ALL.into_iter().filter(move |side| self.has(*side))
    }

    /// Those of them that pass a test.
    pub fn filter(self, keeps: impl Fn(Direction) -> bool) -> Self {
        self.iter().filter(|side| keeps(*side)).fold(Self::NONE, Self::and)
    }
}
