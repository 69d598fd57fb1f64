//! The few operations that every function comes down to.

use std::sync::Arc;

use crate::math::{Binary, Gradient, Unary};
use crate::model::noises::NoiseId;
use crate::model::spline::Spline;

/// A place in a graph.
pub(crate) type NodeId = usize;

#[derive(Debug)]
pub(crate) enum Op {
    Constant(f64),
    /// Set by the caller: a coordinate, or an interpolated value.
    Given,
    Unary(Unary, NodeId),
    Binary(Binary, NodeId, NodeId),
    Gradient(Gradient, NodeId),
    Noise(NoiseId, [NodeId; 3]),
    EndIslands([NodeId; 2]),
    Choice {
        input: NodeId,
        range: [f64; 2],
        inside: NodeId,
        outside: NodeId,
    },
    /// From one to the other as `t` goes from 0 to 1.
    Blend {
        t: NodeId,
        ends: [NodeId; 2],
    },
    Spline(SplineRef, Vec<NodeId>),
    /// The highest multiple of `step`, from `upper` down to `lower`, at which the density is positive.
    Search {
        density: NodeId,
        upper: NodeId,
        lower: i32,
        step: i32,
    },
}

pub(crate) struct SplineRef(pub Arc<Spline>);

impl std::fmt::Debug for SplineRef {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:p}", self.0)
    }
}

impl Op {
    pub fn operands(&self) -> Vec<NodeId> {
        match *self {
            Self::Constant(_) | Self::Given => vec![],
            Self::Unary(_, a) | Self::Gradient(_, a) => vec![a],
            Self::Binary(_, a, b)
            | Self::EndIslands([a, b])
            | Self::Search { density: a, upper: b, .. } => vec![a, b],
            Self::Noise(_, all) => all.into(),
            Self::Choice { input: a, inside: b, outside: c, .. }
            | Self::Blend { t: a, ends: [b, c] } => vec![a, b, c],
            Self::Spline(_, ref all) => all.clone(),
        }
    }
}
