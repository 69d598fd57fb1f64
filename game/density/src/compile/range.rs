//! The least and the most that a value can be.
//!
//! Rounding never reverses an order, so an operation that only rises is bounded by its own results
//! at the ends. The others get a margin. Whatever may be infinite or NaN has the range [`UNKNOWN`],
//! with which every comparison is false, and so has all that is computed from it.

use super::op::{NodeId, Op};
use crate::math::{Binary, Gradient, Unary, search_start};
use crate::model::spline::Spline;

pub(crate) type Range = [f64; 2];

pub(crate) const UNKNOWN: Range = [f64::NAN; 2];
/// The product of two such numbers is finite even in 32 bits.
const LARGEST: f64 = 1e18;

pub(crate) fn is_known(range: Range) -> bool {
    range.iter().all(|it| it.abs() < LARGEST)
}

pub(super) fn checked(range: Range) -> Range {
    if is_known(range) { range } else { UNKNOWN }
}

#[inline(always)]
pub(crate) fn hull(a: Range, b: Range) -> Range {
    [if a[0] < b[0] { a[0] } else { b[0] }, if a[1] > b[1] { a[1] } else { b[1] }]
}

#[inline(always)]
fn sorted(a: f64, b: f64) -> Range {
    hull([a; 2], [b; 2])
}

#[inline(always)]
fn widened([low, high]: Range, by: f64) -> Range {
    [low - by, high + by]
}

#[inline(always)]
fn product(a: Range, b: Range) -> Range {
    hull(sorted(a[0] * b[0], a[0] * b[1]), sorted(a[1] * b[0], a[1] * b[1]))
}

/// Of a `range_choice`, whose upper end is not part of it.
#[inline(always)]
pub(super) fn is_inside([low, high]: Range, choice: [f64; 2]) -> bool {
    (low >= choice[0]) & (high < choice[1])
}

#[inline(always)]
pub(super) fn is_outside([low, high]: Range, choice: [f64; 2]) -> bool {
    (high < choice[0]) | (low >= choice[1])
}

// These four take known ranges, of nodes whose own is known.

#[inline(always)]
pub(super) fn unary(op: Unary, [low, high]: Range) -> Range {
    let [least, most] = sorted(op.of(low), op.of(high));
    match op {
        Unary::Abs | Unary::Square => [if (low < 0.0) & (high > 0.0) { 0.0 } else { least }, most],
        Unary::Squeeze => [least - least.abs() * 1e-14, most + most.abs() * 1e-14],
        _ => [least, most],
    }
}

#[inline(always)]
pub(super) fn binary(op: Binary, a: Range, b: Range) -> Range {
    match op {
        Binary::Mul => product(a, b),
        _ => [op.of(a[0], b[0]), op.of(a[1], b[1])],
    }
}

#[inline(always)]
pub(super) fn gradient(it: Gradient, [low, high]: Range) -> Range {
    let margin = (it.values[0].abs() + it.values[1].abs()) * 1e-14;
    widened(sorted(it.at(low), it.at(high)), if low == high { 0.0 } else { margin })
}

#[inline(always)]
pub(super) fn choice(input: Range, range: [f64; 2], inside: Range, outside: Range) -> Range {
    let either = if is_outside(input, range) { outside } else { hull(inside, outside) };
    if is_inside(input, range) { inside } else { either }
}

pub(super) fn of(op: &Op, range: impl Fn(NodeId) -> Range) -> Range {
    let spreading = match *op {
        Op::Choice { inside, outside, .. } => vec![inside, outside],
        Op::Search { .. } => vec![],
        _ => op.operands(),
    };
    if !spreading.into_iter().all(|it| is_known(range(it))) {
        return UNKNOWN;
    }
    checked(match *op {
        Op::Constant(value) => [value; 2],
        Op::Unary(Unary::Invert, a) if range(a)[0] <= 0.0 && range(a)[1] >= 0.0 => UNKNOWN,
        Op::Unary(op, a) => unary(op, range(a)),
        Op::Binary(op, a, b) => binary(op, range(a), range(b)),
        Op::Gradient(it, _) if it.ys[0] == it.ys[1] || !is_known(it.values) => UNKNOWN,
        Op::Gradient(it, y) => gradient(it, range(y)),
        Op::Choice { input, range: within, inside, outside } => {
            choice(range(input), within, range(inside), range(outside))
        }
        // The ranges of noises have a margin already.
        Op::Blend { ends: [a, b], .. } => hull(range(a), range(b)),
        Op::Spline(ref it, ref coordinates) => spline(&it.0, &|it| range(coordinates[it])),
        Op::Search { upper, lower, step, .. } => {
            [lower.into(), search_start(range(upper)[1].min(f64::MAX), step).max(lower.into())]
        }
        // Far out, the game's square of a distance to the End's middle overflows, and its root is NaN.
        Op::Given | Op::Noise(..) | Op::EndIslands(_) => UNKNOWN,
    })
}

fn spline(it: &Spline, coordinates: &impl Fn(usize) -> Range) -> Range {
    let (at, points) = match it {
        Spline::Constant(value) => return checked([(*value).into(); 2]),
        Spline::Curve { coordinate, points } => (coordinates(*coordinate), points),
    };
    let values: Vec<_> = points.iter().map(|it| spline(&it.value, coordinates)).collect();
    let numbers = |nth: usize| [points[nth].location, points[nth].slope].map(f64::from);
    if !(0..points.len()).all(|nth| is_known(values[nth]) && is_known(numbers(nth))) {
        return UNKNOWN;
    }
    let plus = |a, b| binary(Binary::Add, a, b);
    let beyond = |nth: usize, at: f64| {
        let [location, slope] = numbers(nth);
        widened(plus(values[nth], sorted(0.0, slope * (at - location))), 1e-5 * (slope * at).abs())
    };
    let last = points.len() - 1;
    let mut all =
        hull(beyond(0, at[0].min(numbers(0)[0])), beyond(last, at[1].max(numbers(last)[0])));
    for nth in 0..last {
        // A cubic lies within the hull of its four Bézier points.
        let ([from, left], [to, right]) = (numbers(nth), numbers(nth + 1));
        let early = plus(values[nth], sorted(0.0, left * (to - from) / 3.0));
        let late = plus(values[nth + 1], sorted(0.0, -right * (to - from) / 3.0));
        all = hull(all, hull(early, late));
    }
    checked(widened(all, 1e-5 * (all[0].abs() + all[1].abs()) + 1e-30))
}
