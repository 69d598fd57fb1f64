//! The properties of leaves, looked up once for every state.

use std::sync::LazyLock;

use crate::prelude::*;

/// The distance from a log at which leaves decay.
pub const FAR: u8 = 7;

pub static LEAVES: LazyLock<Leaves> = LazyLock::new(Leaves::new);

struct Leaf {
    is_persistent: bool,
    distance: u8,
    /// The same state with each distance from 1.
    by_distance: [Block; FAR as usize],
}

pub struct Leaves {
    /// By id, a place in `all`, or one beyond it.
    places: Vec<u16>,
    all: Vec<Leaf>,
}

impl Leaves {
    fn new() -> Self {
        let mut leaves = Self { places: Vec::new(), all: Vec::new() };
        for state in (0..=u16::MAX).map_while(Block::from_any_id) {
            let Some(is_persistent) = state.value("persistent") else {
                leaves.places.push(u16::MAX);
                continue;
            };
            leaves.places.push(leaves.all.len() as u16);
            leaves.all.push(Leaf {
                is_persistent,
                distance: state.value("distance").unwrap_or(FAR),
                by_distance: std::array::from_fn(|nth| state.having("distance", nth as u8 + 1)),
            });
        }
        leaves
    }

    #[inline]
    fn get(&self, state: Block) -> Option<&Leaf> {
        self.all.get(usize::from(*self.places.get(usize::from(state.id()))?))
    }

    #[inline]
    pub fn is_persistent(&self, state: Block) -> bool {
        self.get(state).is_some_and(|leaf| leaf.is_persistent)
    }

    /// `None` for what is no leaf.
    #[inline]
    pub fn distance(&self, state: Block) -> Option<u8> {
        self.get(state).map(|leaf| leaf.distance)
    }

    /// With a distance from 1 to [`FAR`]. What is no leaf stays as it is.
    #[inline]
    pub fn with_distance(&self, state: Block, distance: u8) -> Block {
        self.get(state).map_or(state, |leaf| leaf.by_distance[usize::from(distance - 1)])
    }
}

/// With `waterlogged` set, if it has that.
#[inline]
pub fn waterlogged(state: Block, is_wet: bool) -> Block {
    if state.has_fluid() == is_wet { state } else { state.having("waterlogged", is_wet) }
}
