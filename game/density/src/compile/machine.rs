//! Computing a graph for a batch of points.
//!
//! A node is asked for with a mask of the lanes that need it. Arithmetic is done for all lanes, which
//! costs less than leaving some out; noises and splines only for those asked. Before a branch is
//! entered, ranges are worked out for each lane, from its y and its hoisted values.

use pulp::Arch;

use super::graph::{AXES, Graph, ON_PROBE, ON_XZ, ON_Y, PROBE};
use super::lanes::{Mask, each, fill, first, merge, span, those};
use super::op::{NodeId, Op};
use super::range::{self, Range};
use crate::math::{Binary, Unary, lerp, search_next, search_start};
use crate::noise::simplex::NearIslands;
use crate::noise::{LANES, Lanes, Noise};
use crate::seeded::Seeded;
use crate::tuning::{Optimisation, Tuning, vectorised};

/// Gives each variant a copy of `$body`, so that no loop has a branch in it.
macro_rules! specialised {
    ($op:ident: Unary => $body:expr) => {
        specialised!($op, $body, Unary::Abs, Unary::Square, Unary::Cube, Unary::ScaleNegative(a), Unary::Invert,
            Unary::Squeeze, Unary::Clamp(a, b), Unary::Plus(a), Unary::Times(a), Unary::Over(a), Unary::Snap)
    };
    ($op:ident: Binary => $body:expr) => {
        specialised!($op, $body, Binary::Add, Binary::Mul, Binary::Min, Binary::Max)
    };
    ($op:ident, $body:expr, $($kind:ident::$name:ident$(($($field:ident),*))?),*) => {
        match $op {
            $($kind::$name$(($($field),*))? => {
                let $op = $kind::$name$(($($field),*))?;
                $body
            })*
        }
    };
}

pub(crate) const TILE_COLUMNS: usize = 16;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Register(Lanes);

/// The memory that a run works in.
#[derive(Default)]
pub(crate) struct Machine {
    values: Vec<Register>,
    bounds: Vec<[Register; 2]>,
    /// The lanes of each node's values that are computed.
    done: Vec<Mask>,
    is_bounded: Vec<bool>,
}

pub(crate) struct Run<'a> {
    pub graph: &'a Graph,
    seeded: &'a Seeded,
    tuning: Tuning,
    arch: Option<Arch>,
    machine: &'a mut Machine,
    count: usize,
    /// Whether lanes get ranges of their own, or go by those of the whole graph.
    narrows: bool,
    /// Whether the lanes are layers of a tile's columns.
    is_tile: bool,
    islands: NearIslands,
}

impl<'a> Run<'a> {
    pub fn new(
        graph: &'a Graph,
        seeded: &'a Seeded,
        tuning: Tuning,
        machine: &'a mut Machine,
    ) -> Self {
        let nodes = graph.nodes.len();
        if machine.values.len() < nodes {
            machine.values.resize(nodes, Register([0.0; LANES]));
            machine.bounds.resize(nodes, [Register([0.0; LANES]); 2]);
        }
        machine.done.resize(nodes, 0);
        machine.is_bounded.clear();
        machine.is_bounded.resize(nodes, false);
        let (arch, islands) = (tuning.arch(), NearIslands::default());
        Self {
            graph,
            seeded,
            tuning,
            arch,
            machine,
            count: 0,
            narrows: false,
            is_tile: false,
            islands,
        }
    }

    /// Starts on `count` points. Every coordinate and input that is used must then be given.
    #[inline(always)]
    pub fn start(&mut self, count: usize) {
        (self.count, self.narrows, self.is_tile) = (count, false, false);
        self.machine.done.fill(0);
    }

    /// The same, for `layers` layers of a tile's columns.
    #[inline(always)]
    pub fn start_tile(&mut self, layers: usize) {
        self.start(TILE_COLUMNS * layers);
        self.is_tile = self.tuning.has(Optimisation::Hoisting);
    }

    /// Starts on `count` points, to be given ranges instead of values.
    pub fn start_ranges(&mut self, count: usize) {
        self.start(count);
        for (is_bounded, node) in self.machine.is_bounded.iter_mut().zip(&self.graph.nodes) {
            *is_bounded &= !node.narrows;
        }
    }

    #[inline(always)]
    pub fn given(&mut self, node: NodeId) -> &mut Lanes {
        self.machine.done[node] = Mask::MAX;
        &mut self.machine.values[node].0
    }

    #[inline(always)]
    pub fn give_ranges<T>(&mut self, node: NodeId, items: &[T], range: impl Fn(&T) -> Range) {
        if self.graph.nodes[node].narrows {
            let [low, high] = &mut self.machine.bounds[node];
            for (lane, item) in items[..items.len().min(LANES)].iter().enumerate() {
                [low.0[lane], high.0[lane]] = range(item);
            }
            self.machine.is_bounded[node] = true;
        }
    }

    /// Starts on `layers` layers of some columns, and computes what those share.
    pub fn start_columns(&mut self, columns: &[[i32; 2]], layers: usize) {
        let period = columns.len();
        self.start_ranges(period);
        for (axis, of) in [(AXES[0], 0), (AXES[2], 1)] {
            self.given(axis)
                .iter_mut()
                .zip(columns.iter().cycle())
                .for_each(|(lane, it)| *lane = it[of].into());
        }
        for &node in &self.graph.hoisted {
            self.compute(node, first(period));
            let lanes = self.given(node);
            (1..layers).for_each(|layer| lanes.copy_within(..period, layer * period));
        }
        (self.count, self.narrows) = (period * layers, true);
    }

    /// Gives each of those layers its y.
    pub fn move_to(&mut self, period: usize, ys: impl Iterator<Item = i32>) {
        self.forget(ON_Y);
        self.given(AXES[1])
            .chunks_exact_mut(period)
            .zip(ys)
            .for_each(|(lanes, y)| lanes.fill(y.into()));
    }

    fn forget(&mut self, depends: u8) {
        let Machine { done, is_bounded, .. } = self.machine;
        for ((node, done), is_bounded) in self.graph.nodes.iter().zip(done).zip(is_bounded) {
            if node.depends & depends != 0 {
                *done = 0;
                // A range holds for every y that a search may try.
                *is_bounded &= !node.narrows || depends == ON_PROBE;
            }
        }
    }

    /// Of which the lanes of `mask` are right.
    #[inline(always)]
    pub fn values(&mut self, node: NodeId, mask: Mask) -> &Lanes {
        self.compute(node, mask);
        &self.machine.values[node].0
    }

    /// The least and the most of each lane.
    #[inline(always)]
    pub fn ranges(&mut self, node: NodeId) -> [&Lanes; 2] {
        self.bound(node);
        let [low, high] = &self.machine.bounds[node];
        [&low.0, &high.0]
    }

    #[inline(always)]
    fn bound(&mut self, node: NodeId) {
        if !self.machine.is_bounded[node] {
            self.work_out_ranges(node);
        }
    }

    fn work_out_ranges(&mut self, id: NodeId) {
        let node = &self.graph.nodes[id];
        let is_exact = self.machine.done[id] == Mask::MAX;
        if node.narrows && !is_exact {
            match node.op {
                Op::Unary(_, a) | Op::Gradient(_, a) => self.bound(a),
                Op::Binary(_, a, b) => [a, b].into_iter().for_each(|it| self.bound(it)),
                Op::Choice { input, inside, outside, .. } => {
                    [input, inside, outside].into_iter().for_each(|it| self.bound(it))
                }
                _ => {}
            }
        }
        vectorised!(self.arch, self.combine_ranges(id, is_exact));
        self.machine.is_bounded[id] = true;
    }

    #[inline(always)]
    fn combine_ranges(&mut self, id: NodeId, is_exact: bool) {
        let (node, (before, rest)) = (&self.graph.nodes[id], self.machine.bounds.split_at_mut(id));
        let ([low, high], lanes) = (&mut rest[0], span(self.count));
        macro_rules! set {
            ($($operand:ident),* => $range:expr) => {{
                $(let $operand = &before[$operand];)*
                for lane in lanes {
                    $(let $operand = [$operand[0].0[lane], $operand[1].0[lane]];)*
                    [low.0[lane], high.0[lane]] = $range;
                }
            }};
        }
        match node.op {
            _ if !node.narrows => {
                (low.0, high.0) = ([node.range[0]; LANES], [node.range[1]; LANES])
            }
            _ if is_exact => (*low, *high) = (self.machine.values[id], self.machine.values[id]),
            Op::Unary(op, it) => specialised!(op: Unary => set!(it => range::unary(op, it))),
            Op::Binary(op, p, q) => {
                specialised!(op: Binary => set!(p, q => range::binary(op, p, q)))
            }
            Op::Gradient(gradient, y) => set!(y => range::gradient(gradient, y)),
            Op::Choice { input, range, inside, outside } => {
                set!(input, inside, outside => range::choice(input, range, inside, outside))
            }
            _ => set!(=> node.range),
        }
    }

    /// The lanes of `among` whose range of `node` passes `test`, beside their value of `other`.
    #[inline(always)]
    fn sure(
        &mut self,
        node: NodeId,
        other: NodeId,
        among: Mask,
        test: impl Fn(Range, f64) -> bool,
    ) -> Mask {
        let whole = &self.graph.nodes[node];
        if !self.tuning.has(Optimisation::Branches) {
            0
        } else if self.narrows && whole.narrows {
            self.bound(node);
            let ([low, high], other) = (&self.machine.bounds[node], &self.machine.values[other].0);
            those(among, |lane| test([low.0[lane], high.0[lane]], other[lane]))
        } else {
            let other = &self.machine.values[other].0;
            those(among, |lane| test(whole.range, other[lane]))
        }
    }

    #[inline(always)]
    fn compute(&mut self, node: NodeId, mask: Mask) {
        let needed = mask & !self.machine.done[node];
        if needed != 0 {
            self.compute_missing(node, needed);
        }
    }

    fn compute_missing(&mut self, node: NodeId, needed: Mask) {
        if self.is_tile && self.graph.nodes[node].depends == ON_XZ && needed >> TILE_COLUMNS != 0 {
            return self.compute_by_column(node, needed);
        }
        if let Op::Search { density, upper, lower, step } = self.graph.nodes[node].op {
            return self.search(node, needed, [density, upper], lower, step);
        }
        let split = vectorised!(self.arch, self.compute_operands(node, needed));
        self.finish(node, needed, split);
    }

    /// Computes a node that does not depend on y in a tile's lowest layer, and copies that upwards.
    #[inline(never)]
    fn compute_by_column(&mut self, node: NodeId, needed: Mask) {
        let layers = || (0..LANES).step_by(TILE_COLUMNS);
        let columns = layers().fold(0, |all, from| all | needed >> from) & first(TILE_COLUMNS);
        self.compute(node, columns);
        for from in layers() {
            self.machine.values[node].0.copy_within(..TILE_COLUMNS, from);
            self.machine.done[node] |= columns << from;
        }
    }

    /// Returns the two sets of lanes that take their value from one operand alone.
    #[inline(always)]
    fn compute_operands(&mut self, node: NodeId, needed: Mask) -> [Mask; 2] {
        let is_lazy = self.tuning.has(Optimisation::Branches);
        let skipped = |lanes: Mask| if is_lazy { lanes } else { 0 };
        match self.graph.nodes[node].op {
            Op::Unary(Unary::Clamp(least, most), a)
                if self.narrows && self.graph.nodes[a].narrows =>
            {
                let under = self.sure(a, a, needed, |range, _| range[1] < least);
                let over =
                    self.sure(a, a, needed, |range, _| (range[0] > most) & (range[0] >= least));
                self.compute(a, needed & !under & !over);
                return [under, over];
            }
            Op::Unary(_, a) | Op::Gradient(_, a) => self.compute(a, needed),
            Op::Binary(op, a, b) => {
                self.compute(a, needed);
                let alone = match op {
                    Binary::Add => 0,
                    Binary::Mul => self.sure(PROBE, a, needed, |_, a| a == 0.0),
                    Binary::Min => self.sure(b, a, needed, |b, a| a < b[0]),
                    Binary::Max => self.sure(b, a, needed, |b, a| a > b[1]),
                };
                self.compute(b, needed & !alone);
                return [if op == Binary::Mul { 0 } else { alone }, 0];
            }
            Op::Choice { input, range, inside, outside } => {
                let (mut within, mut open) = (0, needed);
                if self.narrows && self.graph.nodes[input].narrows {
                    within = self.sure(input, input, needed, |it, _| range::is_inside(it, range));
                    open &= !within
                        & !self.sure(input, input, needed, |it, _| range::is_outside(it, range));
                }
                let input = self.values(input, open);
                within |= those(open, |lane| range::is_inside([input[lane]; 2], range));
                self.compute(inside, needed & !skipped(!within));
                self.compute(outside, needed & !skipped(within));
                return [within, 0];
            }
            Op::Blend { t, ends } => {
                let t = self.values(t, needed);
                let alone =
                    [those(needed, |lane| t[lane] <= 0.0), those(needed, |lane| t[lane] >= 1.0)];
                self.compute(ends[0], needed & !skipped(alone[1]));
                self.compute(ends[1], needed & !skipped(alone[0]));
                return alone;
            }
            Op::Noise(_, ref all) => all.iter().for_each(|it| self.compute(*it, needed)),
            Op::EndIslands(ref all) => all.iter().for_each(|it| self.compute(*it, needed)),
            Op::Spline(_, ref all) => all.iter().for_each(|it| self.compute(*it, needed)),
            Op::Constant(_) | Op::Given | Op::Search { .. } => {}
        }
        [0; 2]
    }

    /// Apart from the recursion, whose frames it would make large.
    #[inline(never)]
    fn finish(&mut self, node: NodeId, needed: Mask, split: [Mask; 2]) {
        vectorised!(self.arch, {
            let done = self.machine.done[node];
            let kept = (done != 0).then(|| self.machine.values[node]);
            self.combine(node, needed, split);
            if let Some(kept) = &kept {
                merge(&mut self.machine.values[node].0, &kept.0, done);
            }
            self.machine.done[node] |= needed;
        })
    }

    #[inline(always)]
    fn combine(&mut self, node: NodeId, needed: Mask, split: [Mask; 2]) {
        let (count, (before, rest)) = (self.count, self.machine.values.split_at_mut(node));
        let (out, of) = (&mut rest[0].0, |it: NodeId| &before[it].0);
        match self.graph.nodes[node].op {
            Op::Constant(value) => *out = [value; LANES],
            Op::Unary(op, it) => {
                let it = of(it);
                specialised!(op: Unary => fill(out, count, |lane| op.of(it[lane])));
                if let (Unary::Clamp(least, most), true) = (op, split != [0; 2]) {
                    merge(out, &[least; LANES], split[0]);
                    merge(out, &[most; LANES], split[1]);
                }
            }
            Op::Binary(op, p, q) => {
                let (p, q) = (of(p), of(q));
                specialised!(op: Binary => fill(out, count, |lane| op.of(p[lane], q[lane])));
                merge(out, p, split[0]);
            }
            Op::Gradient(gradient, y) => {
                let y = of(y);
                fill(out, count, |lane| gradient.at(y[lane]));
            }
            Op::Choice { inside, outside, .. } => {
                *out = *of(outside);
                merge(out, of(inside), split[0]);
            }
            Op::Blend { t, ends } => {
                let (t, ends) = (of(t), ends.map(of));
                fill(out, count, |lane| lerp(t[lane], ends[0][lane], ends[1][lane]));
                merge(out, ends[0], split[0]);
                merge(out, ends[1], split[1]);
            }
            Op::Noise(noise, point) => {
                sample(&self.seeded.noises[noise], self.arch, point.map(of), needed, out)
            }
            Op::EndIslands(point) => each(needed).for_each(|lane| {
                out[lane] =
                    self.seeded.islands.at(point.map(|it| of(it)[lane] as i32), &mut self.islands);
            }),
            Op::Spline(ref spline, ref coordinates) => each(needed).for_each(|lane| {
                let coordinate = |nth: usize| of(coordinates[nth])[lane] as f32;
                out[lane] = match self.tuning.has(Optimisation::OrderOfSums) {
                    true => spline.0.at::<false>(&coordinate).into(),
                    false => spline.0.at::<true>(&coordinate).into(),
                };
            }),
            Op::Given | Op::Search { .. } => unreachable!("the caller gives these"),
        }
    }

    #[inline(never)]
    fn search(
        &mut self,
        node: NodeId,
        needed: Mask,
        [density, upper]: [NodeId; 2],
        lower: i32,
        step: i32,
    ) {
        let (mut ys, lower) =
            (self.values(upper, needed).map(|it| search_start(it, step)), f64::from(lower));
        let mut left = needed;
        loop {
            left = those(left, |lane| ys[lane] >= lower);
            if left == 0 {
                break;
            }
            self.forget(ON_PROBE);
            *self.given(PROBE) = ys;
            let density = self.values(density, left);
            left &= !those(left, |lane| density[lane] > 0.0);
            each(left).for_each(|lane| ys[lane] = search_next(ys[lane], step));
        }
        each(needed).for_each(|lane| {
            self.machine.values[node].0[lane] =
                if ys[lane] >= lower { ys[lane] + 0.0 } else { lower }
        });
        self.machine.done[node] |= needed;
    }
}

/// Packs the lanes that are needed together, so that no vector is half idle.
#[inline(never)]
fn sample(noise: &Noise, arch: Option<Arch>, point: [&Lanes; 3], needed: Mask, out: &mut Lanes) {
    let (count, end) = (needed.count_ones() as usize, LANES - needed.leading_zeros() as usize);
    if count.div_ceil(8) == end.div_ceil(8) {
        return noise.fill(arch, point, end, out);
    }
    let [mut x, mut y, mut z, mut packed] = [[0.0; LANES]; 4];
    for (to, lane) in each(needed).enumerate() {
        [x[to], y[to], z[to]] = [point[0][lane], point[1][lane], point[2][lane]];
    }
    noise.fill(arch, [&x, &y, &z], count, &mut packed);
    each(needed).enumerate().for_each(|(from, lane)| out[lane] = packed[from]);
}
