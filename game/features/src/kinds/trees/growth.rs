//! A tree while its placers run: where logs and leaves may go, and where they went.

use super::leaves::{LEAVES, Leaves, waterlogged};
use crate::pos_set::PosSet;
use crate::prelude::*;

/// What one kind of tree is made of, and what gives way to it.
pub struct Materials {
    pub trunk: Provider,
    pub foliage: Provider,
    pub soil: Provider,
    replaceable: Blocks,
    logs: Blocks,
    /// What else gives way to its logs.
    can_grow_through: Option<Blocks>,
    leaves: &'static Leaves,
}

impl Materials {
    pub fn read(
        reader: &mut Reader<'_>,
        at: At<'_>,
        can_grow_through: Option<Blocks>,
    ) -> Result<Self> {
        Ok(Self {
            trunk: Provider::read(reader, at.get("trunk_provider")?)?,
            foliage: Provider::read(reader, at.get("foliage_provider")?)?,
            soil: Provider::read(reader, at.get("below_trunk_provider")?)?,
            replaceable: reader.tag("replaceable_by_trees", at)?,
            logs: reader.tag("logs", at)?,
            can_grow_through,
            leaves: &LEAVES,
        })
    }

    #[inline]
    pub fn is_replaceable(&self, block: Block) -> bool {
        block.is_air() || self.replaceable.contains(block)
    }

    #[inline]
    fn takes_log(&self, block: Block) -> bool {
        self.is_replaceable(block)
            || self.can_grow_through.as_ref().is_some_and(|set| set.contains(block))
    }

    /// Whether it is no obstacle to a trunk.
    #[inline]
    pub fn is_clear(&self, block: Block) -> bool {
        self.takes_log(block) || self.logs.contains(block)
    }
}

/// Where a tree wrote, in turn and with repeats. The game keeps sets. Most trees need the order of none
/// but the logs', so a set is made only when it is asked for.
#[derive(Default)]
pub struct Written {
    /// With the soil that was changed.
    pub logs: Vec<Pos>,
    pub leaves: Vec<Pos>,
    pub roots: Vec<Pos>,
}

pub struct Growth<'a, 'l> {
    pub level: &'a mut Level<'l>,
    pub random: &'a mut Random,
    pub materials: &'a Materials,
    pub written: Written,
    /// The first `leaves_in_set` of the written leaves.
    leaf_set: PosSet,
    leaves_in_set: usize,
}

impl<'a, 'l> Growth<'a, 'l> {
    pub fn new(level: &'a mut Level<'l>, random: &'a mut Random, materials: &'a Materials) -> Self {
        let written = Written {
            logs: Vec::with_capacity(32),
            leaves: Vec::with_capacity(128),
            roots: Vec::new(),
        };
        Self { leaf_set: level.pos_set(), leaves_in_set: 0, level, random, materials, written }
    }

    /// Draws one of the four level directions.
    pub fn heading(&mut self) -> Direction {
        self.random.pick(&Direction::COMPASS)
    }

    /// Under a trunk whose lowest log is at `base`.
    pub fn soil_under(&mut self, base: Pos) {
        let at = base.below();
        if let Some(state) = self.materials.soil.optional_state(self.level, self.random, at) {
            self.level.set_unmarked(at, state);
            self.written.logs.push(at);
        }
    }

    /// The same for a trunk of 2×2.
    pub fn wide_soil_under(&mut self, base: Pos) {
        for [x, z] in [[0, 0], [1, 0], [0, 1], [1, 1]] {
            self.soil_under(base.offset(x, 0, z));
        }
    }

    /// Whether there was room for it. Only then does its provider draw.
    pub fn log(&mut self, at: Pos) -> bool {
        self.turned_log(at, |state| state)
    }

    pub fn log_along(&mut self, at: Pos, axis: Axis) -> bool {
        self.turned_log(at, |state| state.having("axis", axis))
    }

    fn turned_log(&mut self, at: Pos, turn: impl FnOnce(Block) -> Block) -> bool {
        if !self.materials.takes_log(self.level.get(at)) {
            return false;
        }
        let state = self.materials.trunk.state(self.level, self.random, at);
        self.level.set_unmarked(at, turn(state));
        self.written.logs.push(at);
        true
    }

    /// Whether there was room for it. Only then does its provider draw.
    pub fn leaf(&mut self, at: Pos) -> bool {
        let old = self.level.get(at);
        if !self.materials.is_replaceable(old) || self.materials.leaves.is_persistent(old) {
            return false;
        }
        let state = self.materials.foliage.state(self.level, self.random, at);
        self.level.set_unmarked(at, waterlogged(state, old.has_fluid() && old.has_water_source()));
        self.written.leaves.push(at);
        true
    }

    /// Whether this tree has put a leaf there.
    pub fn has_leaf(&mut self, at: Pos) -> bool {
        self.leaf_set.extend(self.written.leaves[self.leaves_in_set..].iter().copied());
        self.leaves_in_set = self.written.leaves.len();
        self.leaf_set.contains(at)
    }

    pub fn root(&mut self, at: Pos, provider: &Provider) {
        let state = provider.state(self.level, self.random, at);
        let is_wet = self.level.get(at).has_water();
        self.level.set_unmarked(at, waterlogged(state, is_wet));
        self.written.roots.push(at);
    }
}

/// Each of some positions once, in the order of the game's set.
pub fn in_set_order(level: &Level<'_>, written: &[Pos]) -> Vec<Pos> {
    let mut set = level.pos_set();
    set.extend(written.iter().copied());
    set.to_vec()
}

/// Where a trunk carries a crown.
#[derive(Clone, Copy)]
pub struct Anchor {
    pub at: Pos,
    /// Most foliage placers add it to their radius.
    pub bonus: i32,
    /// Whether the trunk is 2×2 here.
    pub is_wide: bool,
}

impl Anchor {
    pub fn narrow(at: Pos) -> Self {
        Self { at, bonus: 0, is_wide: false }
    }

    pub fn wide(at: Pos) -> Self {
        Self { at, bonus: 0, is_wide: true }
    }
}
