//! Properties of blocks, with the types of their values.
//!
//! ```
//! use chunkboard_voxel::{Block, Direction, property};
//!
//! let stairs: Block = "oak_stairs[facing=west]".parse()?;
//! assert_eq!(stairs.get(property::FACING), Some(Direction::West));
//! let wet = stairs.set(property::WATERLOGGED, true);
//! assert!(wet.is_some_and(Block::has_fluid));
//! assert_eq!(stairs.get(property::AGE), None);
//! # Ok::<(), chunkboard_voxel::NameError>(())
//! ```

use std::marker::PhantomData;

use crate::registry::REGISTRY;
use crate::{Axis, Block, Direction};

/// The name of a property whose values are `T`s.
#[derive(Clone, Copy, Debug)]
pub struct Property<T>(&'static str, PhantomData<T>);

impl<T: Value> Property<T> {
    /// The property of this name.
    pub const fn new(name: &'static str) -> Self {
        Self(name, PhantomData)
    }
}

/// Of crops, vines, fire and the like.
pub const AGE: Property<u8> = Property::new("age");
/// Of logs and other pillars.
pub const AXIS: Property<Axis> = Property::new("axis");
/// Of leaves from a log, and of scaffolding from its support.
pub const DISTANCE: Property<u8> = Property::new("distance");
/// Of whatever points one way.
pub const FACING: Property<Direction> = Property::new("facing");
/// Of fluids, cauldrons, composters and light blocks.
pub const LEVEL: Property<u8> = Property::new("level");
/// Of a jigsaw block or a crafter: its front, and then its top.
pub const ORIENTATION: Property<[Direction; 2]> = Property::new("orientation");
/// Of leaves that never decay.
pub const PERSISTENT: Property<bool> = Property::new("persistent");
/// Of signs, banners and heads, in sixteenths of a turn clockwise from south.
pub const ROTATION: Property<u8> = Property::new("rotation");
/// Of ground under snow.
pub const SNOWY: Property<bool> = Property::new("snowy");
/// Of a block that holds water.
pub const WATERLOGGED: Property<bool> = Property::new("waterlogged");

/// What a property can hold.
pub trait Value: Copy + PartialEq {
    /// From the text that a state has for it.
    fn read(text: &'static str) -> Option<Self>;
}

impl Value for bool {
    fn read(text: &'static str) -> Option<Self> {
        text.parse().ok()
    }
}

impl Value for u8 {
    fn read(text: &'static str) -> Option<Self> {
        text.parse().ok()
    }
}

impl Value for &'static str {
    fn read(text: &'static str) -> Option<Self> {
        Some(text)
    }
}

impl Value for Axis {
    fn read(text: &'static str) -> Option<Self> {
        match text {
            "x" => Some(Self::X),
            "y" => Some(Self::Y),
            "z" => Some(Self::Z),
            _ => None,
        }
    }
}

impl Value for Direction {
    fn read(text: &'static str) -> Option<Self> {
        Self::named(text)
    }
}

impl Value for [Direction; 2] {
    fn read(text: &'static str) -> Option<Self> {
        let (first, second) = text.split_once('_')?;
        Some([Direction::named(first)?, Direction::named(second)?])
    }
}

impl Block {
    /// The value of a property; `None` if it has none of that name and type.
    pub fn get<T: Value>(self, property: Property<T>) -> Option<T> {
        T::read(self.property(property.0)?)
    }

    /// The same block with one property changed; `None` if it has no such property or value.
    pub fn set<T: Value>(self, property: Property<T>, value: T) -> Option<Self> {
        self.with_first(property.0, |text| T::read(text) == Some(value))
    }

    /// With the first of a property's values that is `wanted`.
    pub(crate) fn with_first(
        self,
        property: &str,
        wanted: impl Fn(&'static str) -> bool,
    ) -> Option<Self> {
        self.property(property)?;
        let own = REGISTRY.kind_of(self.id())?;
        // A later release may have given the block more values, which a second kind has.
        let kinds =
            std::iter::once(own).chain(REGISTRY.kinds.iter().filter(|it| it.name == own.name));
        let properties = kinds.flat_map(|kind| &kind.properties);
        let mut values = properties.filter(|it| it.name == property).flat_map(|it| &it.values);
        self.with(property, values.find(|it| wanted(it))?)
    }
}
