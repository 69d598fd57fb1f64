//! Finding the biome whose climate is nearest.
//!
//! Of several that are equally near, the game keeps the one that it found last time, or else takes
//! the first in its search tree. So that tree is built here too, for its order.

use std::collections::BTreeMap;

use crate::model::biomes::{BiomeId, Climate};

/// A node has up to this many children.
const FAN: usize = 6;
pub(super) const DEPTH: usize = 4;
/// With more kinds of depth than this, searching once for each is no gain.
const MAX_BANDS: usize = 64;

/// Whole ten-thousandths, which 32-bit floats hold exactly. The last two are 0.
pub(super) type Target = [f32; 8];
/// A place in the order of the game's tree.
pub(super) type Leaf = usize;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Bounds([Target; 2]);

impl Bounds {
    fn of(climate: &Climate) -> Self {
        Self(
            [0, 1].map(|end| {
                std::array::from_fn(|it| climate.get(it).map_or(0.0, |it| it[end] as f32))
            }),
        )
    }

    /// Squared.
    #[inline(always)]
    fn distance(&self, target: &Target) -> f64 {
        let mut squares = [0.0; 8];
        for (axis, square) in squares.iter_mut().enumerate() {
            *square = gap(target[axis], [self.0[0][axis], self.0[1][axis]]);
        }
        let [a, b, c, d, e, f, g, h] = squares;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}

/// The square of how far `value` is outside a range.
#[inline(always)]
pub(super) fn gap(value: f32, [least, most]: [f32; 2]) -> f64 {
    let larger = |a: f32, b: f32| if a > b { a } else { b };
    let gap = f64::from(larger(larger(value - most, least - value), 0.0));
    gap * gap
}

/// Nodes, each before its children.
#[derive(Default)]
pub(super) struct Tree {
    bounds: Vec<Bounds>,
    /// For each, where the nodes that are not under it begin, and its leaf if it is one.
    links: Vec<(u32, u32)>,
}

fn hull<T>(rows: &[(Climate, T)]) -> Climate {
    rows.iter().fold(rows[0].0, |all, (it, _)| {
        std::array::from_fn(|axis| [all[axis][0].min(it[axis][0]), all[axis][1].max(it[axis][1])])
    })
}

fn middles(climate: &Climate, first_axis: usize) -> [i32; 7] {
    std::array::from_fn(|nth| climate[(first_axis + nth) % 7].iter().sum::<i32>() / 2)
}

impl Tree {
    /// Splits along whichever axis leaves the smallest boxes.
    fn add(&mut self, rows: &mut [(Climate, usize)]) {
        let at = self.bounds.len();
        self.bounds.push(Bounds::of(&hull(rows)));
        self.links.push((0, rows[0].1 as u32));
        if rows.len() > FAN {
            let each = FAN.pow((rows.len() - 1).ilog(FAN));
            let size = |rows: &[(Climate, usize)]| {
                hull(rows).iter().map(|it| i64::from(it[1] - it[0])).sum::<i64>()
            };
            let mut sorted_size = |axis| {
                rows.sort_by_cached_key(|it| middles(&it.0, axis));
                rows.chunks(each).map(size).sum::<i64>()
            };
            let axis = (0..7).min_by_key(|it| sorted_size(*it)).unwrap_or(0);
            sorted_size(axis);
            let mut parts: Vec<_> = rows.chunks_mut(each).collect();
            parts.sort_by_cached_key(|it| middles(&hull(it), axis).map(i32::abs));
            parts.into_iter().for_each(|it| self.add(it));
        } else if rows.len() > 1 {
            rows.sort_by_key(|it| middles(&it.0, 0).map(i32::abs).iter().sum::<i32>());
            rows.chunks_mut(1).for_each(|it| self.add(it));
        }
        self.links[at].0 = self.bounds.len() as u32;
    }

    fn new(mut rows: Vec<(Climate, usize)>) -> Self {
        let mut tree = Self::default();
        tree.add(&mut rows);
        tree
    }

    fn leaves(&self) -> impl Iterator<Item = usize> {
        (0..self.links.len()).filter(|&at| self.links[at].0 as usize == at + 1)
    }

    /// The distance and node of the nearest leaf; of equals, the first in the game's order. `hint` is
    /// the node of some leaf, or 0.
    #[inline(always)]
    pub fn nearest(&self, target: &Target, hint: usize) -> (f64, Leaf, usize) {
        let is_leaf = |at: usize| self.links[at].0 as usize == at + 1;
        let mut best = (f64::MAX, 0, 0);
        if is_leaf(hint) {
            best = (self.bounds[hint].distance(target), self.links[hint].1 as Leaf, hint);
        }
        let mut at = 0;
        while let (Some(bounds), Some(&(after, leaf))) = (self.bounds.get(at), self.links.get(at)) {
            let distance = bounds.distance(target);
            if distance > best.0 {
                at = after as usize;
                continue;
            }
            if is_leaf(at) && (distance, leaf as Leaf) < (best.0, best.1) {
                best = (distance, leaf as Leaf, at);
            }
            at += 1;
        }
        best
    }
}

pub(crate) struct Index {
    pub(super) tree: Tree,
    leaves: Vec<(Bounds, BiomeId)>,
    /// For each range of depth, its leaves without that. Within a column only depth changes, so one
    /// search of each serves the whole column.
    pub(super) bands: Vec<([f32; 2], Tree)>,
}

impl Index {
    pub fn new(rows: &[(Climate, BiomeId)]) -> Self {
        let mut tree = Tree::new(rows.iter().map(|it| it.0).zip(0..).collect());
        let (mut leaves, mut bands) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for at in tree.leaves().collect::<Vec<_>>() {
            let (mut climate, biome) = rows[tree.links[at].1 as usize];
            tree.links[at].1 = leaves.len() as u32;
            bands
                .entry(std::mem::take(&mut climate[DEPTH]))
                .or_default()
                .push((climate, leaves.len()));
            leaves.push((tree.bounds[at], biome));
        }
        let few = (bands.len() <= MAX_BANDS).then_some(bands).into_iter().flatten();
        Self {
            tree,
            leaves,
            bands: few.map(|(depth, rows)| (depth.map(|it| it as f32), Tree::new(rows))).collect(),
        }
    }

    #[inline(always)]
    pub(super) fn distance(&self, leaf: Leaf, target: &Target) -> f64 {
        self.leaves[leaf].0.distance(target)
    }

    #[inline(always)]
    pub(super) fn biome(&self, leaf: Leaf) -> BiomeId {
        self.leaves[leaf].1
    }
}
