//! How a template's blocks take up the water that was there before, or is beside them.

use std::sync::LazyLock;

use chunkboard_voxel::property::WATERLOGGED;
use chunkboard_voxel::{Block, Direction};
use rustc_hash::FxHashSet;

use crate::state::State;
use crate::{Level, Pos};

/// Water goes at least one block further in each.
const MAX_SWEEPS: usize = 1024;
const SIDES: [Direction; 5] =
    [Direction::Up, Direction::North, Direction::East, Direction::South, Direction::West];

/// By id, whether a state has `waterlogged`.
static IS_CONTAINER: LazyLock<Box<[bool]>> = LazyLock::new(|| {
    let states = (0..=u16::MAX).map(Block::from_any_id);
    states.map(|state| state.is_some_and(|state| state.get(WATERLOGGED).is_some())).collect()
});

fn is_container(state: Block) -> bool {
    IS_CONTAINER[usize::from(state.id())]
}

fn has_source(state: Block) -> bool {
    state.has_fluid() && state.fluid().is_some_and(|fluid| fluid.is_source)
}

#[derive(Default)]
pub(super) struct Liquids {
    /// The template's own sources, which wet nothing.
    sources: Vec<Pos>,
    /// Blocks that could hold water, and were put where there was no source.
    dry: Vec<Pos>,
}

impl Liquids {
    /// For a state that is about to be written. Returns whether it is to take up the water there.
    #[inline]
    pub fn note(&mut self, level: &Level<'_>, at: Pos, state: Block) -> bool {
        if has_source(state) {
            self.sources.push(at);
            return false;
        }
        if !is_container(state) {
            return false;
        }
        let before = level.get(at);
        if !has_source(before) {
            self.dry.push(at);
        }
        before.has_water_source()
    }

    /// It puts out candles and campfires. A double slab has no room.
    pub fn waterlog(level: &mut Level<'_>, at: Pos, state: Block) {
        if state.get(WATERLOGGED) == Some(false) && state.property("type") != Some("double") {
            level.set(at, state.having("waterlogged", true).having("lit", false));
            level.tick_fluid(at, Block::WATER);
        }
    }

    /// Each dry block takes the first source beside or above it, and may then wet others. If that
    /// source is lava, it stays dry for good.
    pub fn seep(mut self, level: &mut Level<'_>) {
        if self.dry.is_empty() {
            return;
        }
        let own: FxHashSet<Pos> = self.sources.into_iter().collect();
        for _ in 0..MAX_SWEEPS {
            let count = self.dry.len();
            self.dry.retain(|&at| {
                let state = level.get(at);
                let beside = || {
                    let mut places = SIDES.iter().map(|side| at.beside(*side));
                    let found =
                        places.find(|place| has_source(level.get(*place)) && !own.contains(place));
                    found.map(|place| level.get(place))
                };
                let source = has_source(state).then_some(state).or_else(beside);
                let Some(source) = source.filter(|_| is_container(state)) else { return true };
                if source.has_water() {
                    Self::waterlog(level, at, state);
                }
                false
            });
            if self.dry.len() == count {
                break;
            }
        }
    }
}
