//! What one world's outputs must be, by plain recursion. It shares no code with the runtime.
//!
//! A *state* is a set of edits, as a bit mask. Edits that are not in each other's cones may take
//! effect in either order, so a result is right if some state explains it: one that has every edit
//! made before its request, and every edit that an earlier result has shown.

use std::sync::Arc;

use chunkboard::{ChunkPos, Sight};
use rustc_hash::FxHashMap;

use crate::simulate::shape::{Kind, Shape, absorb, addend, own};

pub type Place = (usize, ChunkPos);
/// An output, or `None` for a failure.
pub type Output = Option<u64>;

/// With more edits than this that a result may or may not have, it is checked at the end only.
const MOST_OPEN: u32 = 6;

pub struct EditRecord {
    pub place: Place,
    /// Whether it promises to affect no neighbour.
    pub is_local: bool,
    /// What it made. A rewrite has this once its code has run.
    pub output: Option<u64>,
}

/// Which outputs a store had before the run, and of which stages.
#[derive(Clone, Debug, Default)]
pub struct Stock {
    pub stages: Vec<usize>,
    /// One place in so many; none if 0.
    pub one_in: u64,
}

pub struct Reference {
    shape: Arc<Shape>,
    seed: i64,
    stock: Stock,
    /// What the game has saved by itself.
    game_saved: FxHashMap<Place, u64>,
    pub edits: Vec<EditRecord>,
    /// By place and state: the output, and the edits that have changed it.
    memo: FxHashMap<(Place, u64), (Output, u64)>,
}

fn bits(mask: u64) -> impl DoubleEndedIterator<Item = usize> {
    (0..64 - mask.leading_zeros() as usize).filter(move |bit| mask >> bit & 1 == 1)
}

/// The state with the first so many edits.
pub fn first(edits: usize) -> u64 {
    !u64::MAX.unbounded_shl(edits as u32)
}

impl Reference {
    pub fn new(shape: Arc<Shape>, seed: i64, stock: Stock) -> Self {
        Self {
            shape,
            seed,
            stock,
            game_saved: FxHashMap::default(),
            edits: Vec::new(),
            memo: FxHashMap::default(),
        }
    }

    /// What the store has that did not come through the pool.
    pub fn stocked(&self, place @ (stage, pos): Place) -> Option<u64> {
        let word = absorb(own(!self.seed, stage, pos), pos, None);
        let is_stocked =
            self.stock.stages.contains(&stage) && word.checked_rem(self.stock.one_in) == Some(0);
        self.game_saved.get(&place).copied().or(is_stocked.then_some(word))
    }

    pub fn save_by_game(&mut self, place: Place, word: u64) {
        self.game_saved.insert(place, word);
        self.memo.clear();
    }

    /// The edits that have an output.
    pub fn effective(&self) -> u64 {
        self.edits.iter().rev().fold(0, |mask, edit| mask << 1 | u64::from(edit.output.is_some()))
    }

    /// An output in a state, and which of the state's edits have changed it.
    pub fn evaluate(&mut self, place @ (stage, pos): Place, state: u64) -> (Output, u64) {
        if let Some(&known) = self.memo.get(&(place, state)) {
            return known;
        }
        let (shape, mut changes, mut inputs) = (self.shape.clone(), 0, Vec::new());
        let info = &shape.stages[stage];
        for &(input, radius) in &info.reads {
            for (offset, at) in
                radius.offsets().map(|it| (it, shape.project(input, pos.offset(it))))
            {
                let rank = |pos| Sight::One.rank(radius, pos);
                let is_read = shape.exists(at) && (input != stage || rank(at) < rank(pos));
                let result = is_read.then(|| self.evaluate((input, at), state));
                let spares = |&edit: &usize| {
                    self.edits[edit].is_local
                        && self.edits[edit].place == (input, at)
                        && offset != ChunkPos::default()
                };
                changes |= bits(result.map_or(0, |it| it.1))
                    .filter(|it| !spares(it))
                    .fold(0, |mask, it| mask | 1 << it);
                inputs.push((input, offset, result.map(|it| it.0)));
            }
        }
        let mut own_edits = bits(state).filter(|&edit| self.edits[edit].place == place).peekable();
        let result = match (own_edits.peek().copied(), self.stocked(place)) {
            (Some(earliest), _) => {
                let own = own_edits.fold(0u64, |mask, edit| mask | 1 << edit);
                (self.edits[own.ilog2() as usize].output, changes & first(earliest) | own)
            }
            (None, Some(stored)) if changes == 0 => (Some(stored), 0),
            _ => (self.compute(place, &inputs), changes),
        };
        self.memo.insert((place, state), result);
        result
    }

    /// Each input is its stage, its offset, and its output unless it is not read.
    fn compute(&self, (stage, pos): Place, inputs: &[(usize, ChunkPos, Option<Output>)]) -> Output {
        let (info, start) = (&self.shape.stages[stage], own(self.seed, stage, pos));
        if inputs.iter().any(|it| it.2 == Some(None)) {
            return None;
        }
        let words =
            |of: usize| inputs.iter().filter(move |it| it.0 == of).map(|it| (it.1, it.2.flatten()));
        // The base at an offset, after the runs of `writes` that are among the inputs.
        let written = |writes: usize, at: ChunkPos, base: u64| {
            let reach = self.shape.stages[writes].reads[0].1;
            words(writes).fold(base, |sum, (from, hash)| {
                let offset = ChunkPos::new(at.x - from.x, at.z - from.z);
                let touches = offset.x.abs() <= reach.x.into() && offset.z.abs() <= reach.z.into();
                sum.wrapping_add(hash.filter(|_| touches).map_or(0, |hash| addend(hash, offset)))
            })
        };
        let hash = match info.kind {
            Kind::Writes => words(stage - 1).fold(start, |hash, (at, base)| {
                absorb(hash, at, base.map(|it| written(stage, at, it)))
            }),
            Kind::Gift => inputs[0].2??,
            Kind::Ordered(_) | Kind::Patched(_) => {
                written(stage - 1, ChunkPos::default(), inputs[0].2??)
            }
            _ => inputs.iter().fold(start, |hash, it| absorb(hash, it.1, it.2.flatten())),
        };
        Some(hash).filter(|hash| info.fails.is_none_or(|it| !hash.is_multiple_of(it.0)))
    }

    /// The output once every edit is in force.
    pub fn latest(&mut self, place: Place) -> (Output, u64) {
        self.evaluate(place, self.effective())
    }

    /// The edits that every state has which holds `floor` and gives `output`; `None` if none does.
    pub fn explain(&mut self, place: Place, output: Output, floor: u64) -> Option<u64> {
        let (floor, mut open) = (floor & self.effective(), 0);
        for edit in bits(self.effective() & !floor) {
            // A local edit changes no neighbour, but shields it from the edits beneath.
            open |=
                self.evaluate(place, 1 << edit).1 | u64::from(self.edits[edit].is_local) << edit;
        }
        if open.count_ones() > MOST_OPEN {
            return Some(floor);
        }
        let subsets = std::iter::successors(Some(open), |&it| (it != 0).then(|| (it - 1) & open));
        let explaining = subsets.filter(|subset| self.evaluate(place, floor | subset).0 == output);
        explaining.reduce(|a, b| a & b).map(|shown| floor | shown)
    }
}
