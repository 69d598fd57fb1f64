//! From functions as packs write them to a graph.

use std::sync::Arc;

use chunkboard_pack::{Error, Result};
use rustc_hash::FxHashMap;

use super::graph::{AXES, Builder, Graph, ON_Y, PROBE};
use super::op::{NodeId, Op, SplineRef};
use super::range::{self, UNKNOWN};
use crate::interpreter::Context;
use crate::math::{Binary, Unary};
use crate::model::Model;
use crate::model::declared::Declared;
use crate::model::function::{Function, Shared, Shift};
use crate::model::noises::NoiseId;
use crate::model::spline::{LevelEnd, Spline};
use crate::tuning::{Optimisation, Tuning};

/// Each takes 3 KiB in every worker.
const MAX_NODES: usize = 16_384;
/// Of functions at their places, which take time even where they fold away.
const MAX_LOWERED: usize = 8 * MAX_NODES;

/// Where a function is being asked for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    at: [NodeId; 3],
    /// Whether x and z are multiples of 4.
    is_aligned: bool,
    context: Context,
}

pub(super) struct Lowering<'a> {
    model: &'a Model,
    tuning: Tuning,
    in_columns: bool,
    builder: Builder,
    /// For what is interpolated.
    corners: Option<Box<Self>>,
    lowered: FxHashMap<(*const Function, Place), NodeId>,
}

impl<'a> Lowering<'a> {
    /// `in_columns` is for points in columns whose x and z are multiples of 4.
    pub fn new(model: &'a Model, tuning: Tuning, in_columns: bool) -> Self {
        let corners = (!in_columns).then(|| Self::new(model, tuning, true).into());
        Self {
            model,
            tuning,
            in_columns,
            builder: Builder::new(tuning),
            corners,
            lowered: FxHashMap::default(),
        }
    }

    pub fn root(&mut self, function: &Shared, context: Context) -> Result<NodeId> {
        self.lower(function, Place { at: AXES, is_aligned: self.in_columns, context })
    }

    /// The graph, and that of its corners.
    pub fn finish(self, roots: impl Iterator<Item = NodeId>) -> (Graph, Graph) {
        let graph = self.builder.finish(&roots.collect::<Vec<_>>(), self.in_columns);
        let sources: Vec<_> = graph.inputs.iter().map(|it| it.source).collect();
        (
            graph,
            self.corners
                .map_or_else(|| Builder::new(self.tuning), |it| it.builder)
                .finish(&sources, true),
        )
    }

    fn lower(&mut self, function: &Shared, place: Place) -> Result<NodeId> {
        let key = (Arc::as_ptr(function), place);
        if let Some(&node) =
            self.lowered.get(&key).filter(|_| self.tuning.has(Optimisation::Sharing))
        {
            return Ok(node);
        }
        let node = self.translate(function, place)?;
        if self.builder.graph.nodes.len() > MAX_NODES || self.lowered.len() > MAX_LOWERED {
            let cause = "its noise_router compiles to more than the limit of 16,384 operations";
            return Err(Error::unsupported(&self.model.origin, cause));
        }
        self.lowered.insert(key, node);
        Ok(node)
    }

    fn translate(&mut self, function: &Function, place: Place) -> Result<NodeId> {
        let ([x, y, z], context) = (place.at, place.context);
        let op = match function {
            Function::Constant(value) => Op::Constant(*value),
            Function::Unary(op, a) => Op::Unary(*op, self.lower(a, place)?),
            Function::Binary(op, a, b) => {
                Op::Binary(*op, self.lower(a, place)?, self.lower(b, place)?)
            }
            Function::Extreme { op, first, second, declared } => {
                let operands = [self.lower(first, place)?, self.lower(second, place)?];
                self.extreme(*op, operands, *declared)
            }
            Function::Gradient(gradient) => Op::Gradient(*gradient, y),
            Function::Noise { noise, scale, shift } => {
                let mut point = self.scaled(place.at, *scale);
                for (axis, shift) in point.iter_mut().zip(shift.iter().flatten()) {
                    let shift = self.lower(shift, place)?;
                    *axis = self.builder.add(Op::Binary(Binary::Add, *axis, shift));
                }
                return Ok(self.noise(*noise, point));
            }
            Function::Shift(shift, noise) => {
                let point = match shift {
                    Shift::Xyz => self.scaled([x, y, z], [0.25; 3]),
                    Shift::X0z => self.scaled([x, y, z], [0.25, 0.0, 0.25]),
                    Shift::Zx0 => self.scaled([z, x, y], [0.25, 0.25, 0.0]),
                };
                Op::Unary(Unary::Times(4.0), self.noise(*noise, point))
            }
            Function::Blended { noises, scale, divisor } => {
                self.blended(*noises, *scale, *divisor, place)
            }
            Function::EndIslands => Op::EndIslands([x, z]),
            Function::RangeChoice { input, range, inside, outside } => Op::Choice {
                input: self.lower(input, place)?,
                range: *range,
                inside: self.lower(inside, place)?,
                outside: self.lower(outside, place)?,
            },
            Function::IntervalSelect { input, thresholds, functions } => {
                let (input, mut outside) =
                    (self.lower(input, place)?, self.lower(&functions[thresholds.len()], place)?);
                for (&below, function) in thresholds.iter().zip(functions).rev() {
                    let inside = self.lower(function, place)?;
                    outside = self.builder.add(Op::Choice {
                        input,
                        range: [f64::NEG_INFINITY, below],
                        inside,
                        outside,
                    });
                }
                return Ok(outside);
            }
            Function::Spline { coordinates, spline } => {
                let coordinates = coordinates.iter().map(|it| self.lower(it, place));
                let coordinates = coordinates.collect::<Result<Vec<_>>>()?;
                return Ok(self.spline(spline, &coordinates));
            }
            Function::TopSurface { density, upper, lower, step } => Op::Search {
                density: self.lower(
                    density,
                    Place { at: [x, PROBE, z], context: context.elsewhere(), ..place },
                )?,
                upper: self.lower(upper, place)?,
                lower: *lower,
                step: *step,
            },
            Function::FlatCache(inner) if context != Context::Far => {
                let [x, z] = [x, z].map(|it| {
                    if place.is_aligned { it } else { self.builder.add(Op::Unary(Unary::Snap, it)) }
                });
                let at = [x, self.builder.add(Op::Constant(0.0)), z];
                return self.lower(inner, Place { at, is_aligned: true, context: Context::Near });
            }
            Function::Interpolated(inner) if context != context.elsewhere() => {
                let corners = self.corners.as_mut().expect("blocks are not in columns");
                let source = corners.root(inner, Context::Near)?;
                return Ok(self.builder.input(
                    source,
                    corners.builder.graph.nodes[source].range,
                    context,
                ));
            }
            Function::FlatCache(inner) | Function::Interpolated(inner) => {
                return self.lower(inner, place);
            }
            Function::CellCache(inner) => {
                return self.lower(inner, Place { context: context.in_cell_cache(), ..place });
            }
        };
        Ok(self.builder.add(op))
    }

    /// Packs confine a function to a band of heights with a spline that is level above and below it.
    /// As choices, those ends have ranges of their own, and need none of the spline's other coordinates.
    fn spline(&mut self, spline: &Arc<Spline>, coordinates: &[NodeId]) -> NodeId {
        let mut outside =
            self.builder.add(Op::Spline(SplineRef(spline.clone()), coordinates.into()));
        for LevelEnd { coordinate, range, value } in spline.level_ends() {
            let input = coordinates[coordinate];
            if self.builder.graph.nodes[input].depends & ON_Y != 0 {
                let inside = self.builder.add(Op::Constant(value.into()));
                outside = self.builder.add(Op::Choice { input, range, inside, outside });
            }
        }
        outside
    }

    /// Where the second operand keeps within what is `declared` for it, the game's shortcut changes nothing.
    fn extreme(&mut self, op: Binary, [first, second]: [NodeId; 2], declared: Declared) -> Op {
        let [low, high] = self.builder.graph.nodes[second].range;
        let keeps_within = if op == Binary::Min { low >= declared[0] } else { high <= declared[1] };
        let (plain, range) = (Op::Binary(op, first, second), op.decided(declared));
        if keeps_within || range[0] >= range[1] || range.iter().any(|it| it.is_nan()) {
            return plain;
        }
        Op::Choice { input: first, range, inside: first, outside: self.builder.add(plain) }
    }

    /// A noise is the same at −0 as at 0, so a scale of zero frees it from that axis.
    fn scaled(&mut self, at: [NodeId; 3], by: [f64; 3]) -> [NodeId; 3] {
        let op = |axis: usize| {
            if by[axis] == 0.0 {
                Op::Constant(0.0)
            } else {
                Op::Unary(Unary::Times(by[axis]), at[axis])
            }
        };
        [0, 1, 2].map(|axis| self.builder.add(op(axis)))
    }

    fn noise(&mut self, noise: NoiseId, point: [NodeId; 3]) -> NodeId {
        let nodes = &self.builder.graph.nodes;
        let spec = &self.model.noises[noise];
        let is_tame = |it: &NodeId| nodes[*it].range.iter().all(|it| spec.is_tame(it.abs()));
        let reach = spec.reach();
        let range =
            if point.iter().all(is_tame) { range::checked([-reach, reach]) } else { UNKNOWN };
        self.builder.add_within(Op::Noise(noise, point), range)
    }

    fn blended(
        &mut self,
        [lower, upper, chooser]: [NoiseId; 3],
        scale: [f64; 3],
        divisor: [f64; 3],
        place: Place,
    ) -> Op {
        let point = self.scaled(place.at, scale);
        let coarse = [0, 1, 2]
            .map(|axis| self.builder.add(Op::Unary(Unary::Over(divisor[axis]), point[axis])));
        let (chooser, steps) =
            (self.noise(chooser, coarse), [Unary::Over(10.0), Unary::Plus(1.0), Unary::Times(0.5)]);
        let t = steps.into_iter().fold(chooser, |node, op| self.builder.add(Op::Unary(op, node)));
        let ends = [lower, upper].map(|it| {
            let noise = self.noise(it, point);
            self.builder.add(Op::Unary(Unary::Times(1.0 / 512.0), noise))
        });
        Op::Unary(Unary::Times(1.0 / 128.0), self.builder.add(Op::Blend { t, ends }))
    }
}
