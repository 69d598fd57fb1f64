//! What every decorator can do, and what it gets to see of a tree.

use std::cell::OnceCell;

use crate::kinds::trees::growth::{Written, in_set_order};
use crate::prelude::*;

pub trait Decorator: Send + Sync {
    fn place(&self, site: &mut Site<'_, '_>, tree: &Parts<'_>);

    fn footprint(&self, tree: Outline) -> Footprint;
}

/// Bounds on a tree's parts. Their work is no less than their number.
#[derive(Clone, Copy)]
pub struct Outline {
    /// Logs and roots.
    pub wood: Footprint,
    pub leaves: Footprint,
}

/// Where decorations go.
pub struct Site<'a, 'l> {
    pub level: &'a mut Level<'l>,
    pub random: &'a mut Random,
    pub decorations: Vec<Pos>,
}

impl Site<'_, '_> {
    pub fn set(&mut self, at: Pos, state: Block) {
        self.level.set_unmarked(at, state);
        self.decorations.push(at);
    }

    pub fn provide(&mut self, at: Pos, provider: &Provider) {
        let state = provider.state(self.level, self.random, at);
        self.set(at, state);
    }

    pub fn shuffled(&mut self, all: &[Pos]) -> Vec<Pos> {
        let mut all = all.to_vec();
        self.random.shuffle(&mut all);
        all
    }
}

/// A tree's blocks. Each list is from the bottom up, and within a layer in the order of its set.
pub struct Parts<'a> {
    written: &'a Written,
    pub logs: Vec<Pos>,
    leaves: OnceCell<Vec<Pos>>,
}

fn upwards(mut all: Vec<Pos>) -> Vec<Pos> {
    all.sort_by_key(|at| at.y);
    all
}

impl<'a> Parts<'a> {
    /// `written.logs` must be in the order of their set.
    pub fn new(written: &'a Written) -> Self {
        Self { written, logs: upwards(written.logs.clone()), leaves: OnceCell::new() }
    }

    pub fn leaves(&self, level: &Level<'_>) -> &[Pos] {
        self.leaves.get_or_init(|| upwards(in_set_order(level, &self.written.leaves)))
    }

    pub fn lowest_leaf_y(&self) -> Option<i32> {
        self.written.leaves.iter().map(|at| at.y).min()
    }

    /// The lowest roots, or the lowest logs if it has none. If they are level it is both, logs first.
    pub fn base(&self, level: &Level<'_>) -> Vec<Pos> {
        let roots = upwards(in_set_order(level, &self.written.roots));
        let Some(lowest) = roots.first().or(self.logs.first()) else { return Vec::new() };
        let is_lowest = |at: &&Pos| at.y == lowest.y;
        self.logs
            .iter()
            .take_while(is_lowest)
            .chain(roots.iter().take_while(is_lowest))
            .copied()
            .collect()
    }
}

/// The sides on which vines are tried, in turn, each with the vine that clings from there.
pub fn vines() -> [(Direction, Block); 4] {
    [
        (Direction::West, block!("vine[east=true]")),
        (Direction::East, block!("vine[west=true]")),
        (Direction::North, block!("vine[south=true]")),
        (Direction::South, block!("vine[north=true]")),
    ]
}
