//! Sets of positions, whose order decides what some features draw for which block.

use rustc_hash::FxHashSet;

use crate::Pos;

/// The order in which features go through a set of positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SetOrder {
    /// That of Java's `HashSet`, as in the game.
    #[default]
    Hashed,
    /// That in which they were added, as in the altered game that made the published hashes.
    Inserted,
}

#[derive(Clone, Debug)]
pub struct PosSet {
    order: SetOrder,
    members: FxHashSet<Pos>,
    in_turn: Vec<Pos>,
}

impl PosSet {
    pub fn new(order: SetOrder) -> Self {
        Self { order, members: FxHashSet::default(), in_turn: Vec::new() }
    }

    /// Whether it is new.
    pub fn insert(&mut self, at: Pos) -> bool {
        let is_new = self.members.insert(at);
        self.in_turn.extend(is_new.then_some(at));
        is_new
    }

    pub fn contains(&self, at: Pos) -> bool {
        self.members.contains(&at)
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// Its members, in its order.
    pub fn to_vec(&self) -> Vec<Pos> {
        let mut all = self.in_turn.clone();
        if self.order == SetOrder::Hashed {
            let buckets = (all.len() * 4).div_ceil(3).next_power_of_two().max(16);
            all.sort_by_key(|at| spread_hash(*at) as usize % buckets);
        }
        all
    }
}

fn spread_hash(at: Pos) -> u32 {
    let hash = at.z.wrapping_mul(31).wrapping_add(at.y).wrapping_mul(31).wrapping_add(at.x) as u32;
    hash ^ hash >> 16
}
