//! Short ways to name block states, test them and change them.

use std::sync::{Arc, LazyLock};

use chunkboard_pack::BlockSet;
use chunkboard_voxel::property::{Property, Value};
use chunkboard_voxel::{Block, Direction, Support};

/// The state that a text such as `"snow[layers=2]"` names. It is looked up once.
#[doc(hidden)]
#[macro_export]
macro_rules! block {
    ($text:literal) => {{
        static STATE: std::sync::LazyLock<$crate::internal::Block> =
            std::sync::LazyLock::new(|| $text.parse().expect("the game has it"));
        *STATE
    }};
}

/// Some blocks, each in all its states.
pub type Blocks = Arc<BlockSet>;

/// By id, the default state of the same block.
static DEFAULTS: LazyLock<Box<[Block; 1 << 16]>> = LazyLock::new(|| {
    let default = |id| Block::from_any_id(id).and_then(|state| Block::named(state.name()));
    let all: Vec<_> = (0..=u16::MAX).map(|id| default(id).unwrap_or(Block::STONE)).collect();
    all.try_into().expect("it has that length")
});

/// More methods for a [`Block`]. Those that name a property search for it, so the loops that run
/// most should look their states up beforehand.
pub trait State: Copy {
    /// The default state of its block.
    fn default_state(self) -> Block;

    /// Whether the two are states of one block.
    #[inline]
    fn is(self, other: Block) -> bool {
        self.default_state() == other.default_state()
    }

    /// Whether it is or holds water, still or flowing.
    fn has_water(self) -> bool;

    /// Whether it is or holds still water.
    fn has_water_source(self) -> bool;

    /// Whether it is lava, still or flowing.
    fn has_lava(self) -> bool;

    /// Whether all of one side can hold something up.
    fn has_full_face(self, side: Direction) -> bool;

    /// The value of a property, if it has that.
    fn value<T: Value>(self, property: &'static str) -> Option<T>;

    /// Whether it has a property, and that is true.
    fn flag(self, property: &'static str) -> bool {
        self.value(property) == Some(true)
    }

    /// With a property changed. It stays as it is if it has no such property or value.
    fn having<T: Value>(self, property: &'static str, value: T) -> Block;
}

impl State for Block {
    #[inline]
    fn default_state(self) -> Block {
        DEFAULTS[usize::from(self.id())]
    }

    #[inline]
    fn has_water(self) -> bool {
        self.fluid().is_some_and(|fluid| !fluid.is_lava)
    }

    #[inline]
    fn has_water_source(self) -> bool {
        self.fluid().is_some_and(|fluid| !fluid.is_lava && fluid.is_source)
    }

    #[inline]
    fn has_lava(self) -> bool {
        self.fluid().is_some_and(|fluid| fluid.is_lava)
    }

    #[inline]
    fn has_full_face(self, side: Direction) -> bool {
        self.is_sturdy(side, Support::Full)
    }

    fn value<T: Value>(self, property: &'static str) -> Option<T> {
        self.get(Property::new(property))
    }

    fn having<T: Value>(self, property: &'static str, value: T) -> Block {
        self.set(Property::new(property), value).unwrap_or(self)
    }
}
