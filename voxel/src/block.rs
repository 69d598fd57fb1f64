//! Block states.

use std::fmt;
use std::str::FromStr;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::registry::{self, Kind, Property, REGISTRY};
use crate::{NameError, plain_name};

/// The number of states in Java Edition 1.21.1.
const FIRST_STATES: u16 = 26_684;

/// A block state of any [`Release`](crate::Release). Its id is that of Java Edition 1.21.1; newer
/// states follow those, and keep their ids too.
///
/// ```
/// let log: chunkboard_voxel::Block = "minecraft:oak_log[axis=x]".parse()?;
/// assert_eq!((log.name(), log.property("axis"), log.id()), ("oak_log", Some("x"), 130));
/// # Ok::<(), chunkboard_voxel::NameError>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Block(u16);

#[allow(missing_docs)]
impl Block {
    pub const AIR: Block = Block(0);
    pub const STONE: Block = Block(1);
    pub const GRASS_BLOCK: Block = Block(9);
    pub const DIRT: Block = Block(10);
    pub const COBBLESTONE: Block = Block(14);
    pub const BEDROCK: Block = Block(79);
    pub const WATER: Block = Block(80);
    pub const LAVA: Block = Block(96);
    pub const SAND: Block = Block(112);
}

impl Block {
    /// The state of Java Edition 1.21.1 with this id.
    pub fn from_id(id: u16) -> Option<Self> {
        (id < FIRST_STATES).then_some(Self(id))
    }

    /// The state whose [`id`](Self::id) this is, of whichever release.
    pub fn from_any_id(id: u16) -> Option<Self> {
        (id < REGISTRY.states).then_some(Self(id))
    }

    /// A stand-in for a block that no release has, in a world that is only being read. It is opaque,
    /// and its name is `unknown`.
    pub const fn foreign(number: u16) -> Self {
        // The table has room to grow up to this id.
        let id = number | 1 << 15;
        Self(if id < 0xa000 { id | 1 << 14 } else { id })
    }

    /// The default state of the block of exactly this name, without `minecraft:`.
    pub fn named(name: &str) -> Option<Self> {
        let name = if name == "iron_chain" { "chain" } else { name };
        let kind = &REGISTRY.kinds[*REGISTRY.by_name.get(name)?];
        Some(Self(kind.first + kind.default))
    }

    /// Its id.
    #[inline]
    pub const fn id(self) -> u16 {
        self.0
    }

    /// Its block's name in the first release that has it, without `minecraft:`.
    pub fn name(self) -> &'static str {
        self.kind().map_or("unknown", |kind| kind.name)
    }

    /// Its properties and their values.
    pub fn properties(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.kind().into_iter().flat_map(move |kind| {
            let offset = self.0 - kind.first;
            kind.properties
                .iter()
                .map(move |it| (it.name, it.values[usize::from(it.index(offset))]))
        })
    }

    /// The value of one property.
    pub fn property(self, name: &str) -> Option<&'static str> {
        self.properties().find(|it| it.0 == name).map(|it| it.1)
    }

    /// The same block with one property changed; `None` if it has no such property or value.
    pub fn with(self, property: &str, value: &str) -> Option<Self> {
        let kind = self.kind()?;
        let found = kind.properties.iter().find(|it| it.name == property)?;
        if let Some(new) = found.values.iter().position(|it| *it == value) {
            let old = found.index(self.0 - kind.first);
            return Some(Self(self.0 - old * found.stride + new as u16 * found.stride));
        }
        let has_value = |it: &Property| it.name == property && it.values.contains(&value);
        let other = REGISTRY
            .kinds
            .iter()
            .find(|it| it.name == kind.name && it.properties.iter().any(has_value))?;
        let mut pairs =
            self.properties().map(|it| if it.0 == property { (property, value) } else { it });
        pairs.try_fold(Self(other.first), |block, (name, value)| block.with(name, value))
    }

    /// The type of the block entity without which the game does not draw or run it, such as `chest`.
    #[inline]
    pub fn entity_type(self) -> Option<&'static str> {
        (self.traits() & registry::ENTITY != 0).then(|| self.kind().map(|it| it.entity))?
    }

    /// Whether it is one of the three kinds of air.
    #[inline]
    pub fn is_air(self) -> bool {
        self.traits() & registry::AIR != 0
    }

    /// Whether it is water or lava, or holds water.
    #[inline]
    pub fn has_fluid(self) -> bool {
        self.traits() & registry::FLUID != 0
    }

    /// Whether it has a collision box.
    #[inline]
    pub fn collides(self) -> bool {
        self.traits() & registry::COLLIDES != 0
    }

    /// Whether the game's heightmaps count it as ground. Signs do, and carpets and ladders do not.
    #[inline]
    pub fn blocks_motion(self) -> bool {
        self.traits() & registry::BLOCKS_MOTION != 0
    }

    /// Whether it is leaves.
    #[inline]
    pub fn is_leaves(self) -> bool {
        self.traits() & registry::LEAVES != 0
    }

    /// Whether no light enters it.
    #[inline]
    pub fn is_opaque(self) -> bool {
        self.traits() & registry::OPAQUE != 0
    }

    /// Whether it ends the full sky light that falls straight down, as water and leaves do.
    #[inline]
    pub fn shades(self) -> bool {
        self.traits() & registry::SHADE != 0
    }

    /// The light that it gives off, 0 to 15.
    #[inline]
    pub fn emission(self) -> u8 {
        (self.traits() >> registry::EMISSION_SHIFT) as u8
    }

    #[inline]
    pub(crate) fn traits(self) -> u16 {
        REGISTRY.traits[usize::from(self.0)]
    }

    fn kind(self) -> Option<&'static Kind> {
        REGISTRY.kind_of(self.0)
    }

    fn with_typed(self, pair: &str) -> Result<Self, NameError> {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        let (name, value) = (name.trim(), value.trim());
        self.with(name, value).ok_or_else(|| {
            let known = self.kind().map_or(&[][..], |kind| &kind.properties);
            match known.iter().find(|it| it.name == name) {
                Some(it) => {
                    NameError::unknown(&format!("{} {name}", self.name()), value, it.values.clone())
                }
                None => NameError::unknown(
                    &format!("{} property", self.name()),
                    name,
                    known.iter().map(|it| it.name),
                ),
            }
        })
    }
}

impl FromStr for Block {
    type Err = NameError;

    /// Reads a name with optional properties, in any letter case, or a state id.
    fn from_str(text: &str) -> Result<Self, NameError> {
        let text = plain_name(text);
        if let Ok(id) = text.parse::<i64>() {
            let last = FIRST_STATES - 1;
            return (u16::try_from(id).ok().and_then(Self::from_id)).ok_or_else(|| {
                NameError(format!("there is no block state {id}; ids run from 0 to {last}"))
            });
        }
        let (name, properties) = text.split_once('[').unwrap_or((&text, "]"));
        let known = REGISTRY.kinds.iter().map(|kind| kind.name);
        let block =
            Self::named(name.trim()).ok_or_else(|| NameError::unknown("block", name, known))?;
        let properties = properties.strip_suffix(']');
        let properties = properties
            .ok_or_else(|| NameError(format!("the properties of {name} lack their closing ]")))?;
        properties
            .split(',')
            .filter(|pair| !pair.trim().is_empty())
            .try_fold(block, Self::with_typed)
    }
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: Vec<_> =
            self.properties().map(|(name, value)| format!("{name}={value}")).collect();
        match pairs.is_empty() {
            true => f.write_str(self.name()),
            false => write!(f, "{}[{}]", self.name(), pairs.join(",")),
        }
    }
}

impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Block {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Block {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl de::Visitor<'_> for Visitor {
            type Value = Block;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a block's name or state id")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Block, E> {
                text.parse().map_err(E::custom)
            }

            fn visit_i64<E: de::Error>(self, id: i64) -> Result<Block, E> {
                self.visit_str(&id.to_string())
            }

            fn visit_u64<E: de::Error>(self, id: u64) -> Result<Block, E> {
                self.visit_str(&id.to_string())
            }
        }
        deserializer.deserialize_any(Visitor)
    }
}
