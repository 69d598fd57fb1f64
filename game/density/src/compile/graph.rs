//! The compiled form: numbers and operations, each after its operands.

use rustc_hash::FxHashMap;

use super::op::{NodeId, Op};
use super::range::{self, Range};
use crate::interpreter::Context;
use crate::math::{Binary, Unary};
use crate::tuning::{Optimisation, Tuning};

/// The first nodes of every graph: x, y, z, and the y that a [`Op::Search`] is trying.
pub(crate) const AXES: [NodeId; 3] = [0, 1, 2];
pub(crate) const PROBE: NodeId = 3;

/// What a node's value depends on, as bits.
pub(crate) const ON_XZ: u8 = 1;
pub(crate) const ON_Y: u8 = 2;
pub(crate) const ON_PROBE: u8 = 4;

pub(crate) struct Node {
    pub op: Op,
    pub depends: u8,
    /// Wherever it is computed, and for any seed.
    pub range: Range,
    /// Whether some points can be given a narrower range than that.
    pub narrows: bool,
}

/// A node that is interpolated between a cell's corners.
#[derive(Clone, Copy)]
pub(crate) struct Input {
    pub node: NodeId,
    /// In the graph of corners.
    pub source: NodeId,
    pub context: Context,
}

pub(crate) struct Graph {
    pub nodes: Vec<Node>,
    pub inputs: Vec<Input>,
    /// The largest parts that do not depend on y, which are computed once for a column.
    pub hoisted: Vec<NodeId>,
}

impl Graph {
    /// Whether each node is a part of any of `roots`.
    pub fn parts(&self, roots: &[NodeId]) -> Vec<bool> {
        let (mut reached, mut next) = (vec![false; self.nodes.len()], roots.to_vec());
        while let Some(id) = next.pop() {
            if !std::mem::replace(&mut reached[id], true) {
                next.extend(self.nodes[id].op.operands());
            }
        }
        reached
    }
}

pub(super) struct Builder {
    pub graph: Graph,
    /// By the operation as text, which tells every two numbers apart.
    shared: FxHashMap<String, NodeId>,
    tuning: Tuning,
}

impl Builder {
    pub fn new(tuning: Tuning) -> Self {
        let graph = Graph { nodes: Vec::new(), inputs: Vec::new(), hoisted: Vec::new() };
        let mut builder = Self { graph, shared: FxHashMap::default(), tuning };
        for depends in [ON_XZ, ON_Y, ON_XZ, ON_PROBE] {
            builder.given(depends, [i32::MIN.into(), i32::MAX.into()]);
        }
        builder
    }

    fn given(&mut self, depends: u8, range: Range) -> NodeId {
        let id = self.graph.nodes.len();
        self.graph.nodes.push(Node { op: Op::Given, depends, range, narrows: false });
        id
    }

    pub fn input(&mut self, source: NodeId, range: Range, context: Context) -> NodeId {
        let same = self.graph.inputs.iter().find(|it| (it.source, it.context) == (source, context));
        same.map(|it| it.node).unwrap_or_else(|| {
            let node = self.given(ON_XZ | ON_Y, range);
            self.graph.inputs.push(Input { node, source, context });
            node
        })
    }

    pub fn add(&mut self, op: Op) -> NodeId {
        let range = range::of(&op, |it| self.graph.nodes[it].range);
        self.add_within(op, range)
    }

    pub fn add_within(&mut self, op: Op, range: Range) -> NodeId {
        if let Some(simpler) =
            self.tuning.has(Optimisation::Folding).then(|| self.fold(&op)).flatten()
        {
            return simpler;
        }
        let (nodes, key) = (&mut self.graph.nodes, format!("{op:?}"));
        if let Some(&same) =
            self.shared.get(&key).filter(|_| self.tuning.has(Optimisation::Sharing))
        {
            return same;
        }
        let depends = match op {
            Op::Search { density, upper, .. } => {
                nodes[density].depends & !ON_PROBE | nodes[upper].depends
            }
            _ => op.operands().iter().fold(0, |all, it| all | nodes[*it].depends),
        };
        self.shared.insert(key, nodes.len());
        nodes.push(Node { op, depends, range, narrows: false });
        nodes.len() - 1
    }

    /// Only what changes no bit: `x + 0` stays, since it makes −0 positive.
    fn fold(&mut self, op: &Op) -> Option<NodeId> {
        let nodes = &self.graph.nodes;
        let known =
            |it: NodeId| if let Op::Constant(value) = nodes[it].op { Some(value) } else { None };
        let is_below = |a: NodeId, b: NodeId| nodes[a].range[1] < nodes[b].range[0];
        let simpler = match *op {
            Op::Unary(Unary::Times(1.0), a) => return Some(a),
            Op::Unary(Unary::Plus(zero), a) if zero.to_bits() == (-0f64).to_bits() => {
                return Some(a);
            }
            Op::Unary(op, a) => Op::Constant(op.of(known(a)?)),
            Op::Gradient(gradient, y) => Op::Constant(gradient.at(known(y)?)),
            Op::Binary(Binary::Min, a, b) if is_below(a, b) || is_below(b, a) => {
                return Some(if is_below(a, b) { a } else { b });
            }
            Op::Binary(Binary::Max, a, b) if is_below(a, b) || is_below(b, a) => {
                return Some(if is_below(a, b) { b } else { a });
            }
            Op::Binary(op, a, b) => match (op, known(a), known(b)) {
                (_, Some(a), Some(b)) => Op::Constant(op.of(a, b)),
                (Binary::Mul, Some(0.0), _) => Op::Constant(0.0),
                (Binary::Mul, Some(a), _) => Op::Unary(Unary::Times(a), b),
                (Binary::Add, Some(a), _) => Op::Unary(Unary::Plus(a), b),
                (Binary::Add, _, Some(b)) => Op::Unary(Unary::Plus(b), a),
                _ => return None,
            },
            Op::Choice { input, range, inside, outside } => {
                let within = nodes[input].range;
                return range::is_inside(within, range)
                    .then_some(inside)
                    .or(range::is_outside(within, range).then_some(outside));
            }
            _ => return None,
        };
        Some(self.add(simpler))
    }

    /// `hoists` says whether its points will come in columns.
    pub fn finish(self, roots: &[NodeId], hoists: bool) -> Graph {
        let (mut graph, mut is_hoisted) = (self.graph, Vec::new());
        is_hoisted.resize(graph.nodes.len(), false);
        if hoists && self.tuning.has(Optimisation::Hoisting) {
            let reached = graph.parts(roots);
            let upright =
                graph.nodes.iter().zip(reached).filter(|it| it.1 && it.0.depends & ON_Y != 0);
            for id in upright.flat_map(|it| it.0.op.operands()).chain(roots.iter().copied()) {
                is_hoisted[id] = graph.nodes[id].depends == ON_XZ && id > PROBE;
            }
        }
        for (id, is_hoisted) in is_hoisted.into_iter().enumerate() {
            let node = &graph.nodes[id];
            let can_narrow = match node.op {
                Op::Given => id != PROBE,
                Op::Unary(..) | Op::Binary(..) | Op::Gradient(..) | Op::Choice { .. } => {
                    node.op.operands().iter().any(|it| graph.nodes[*it].narrows)
                }
                _ => false,
            };
            graph.nodes[id].narrows = (can_narrow || is_hoisted) && range::is_known(node.range);
            graph.hoisted.extend(is_hoisted.then_some(id));
        }
        graph
    }
}
