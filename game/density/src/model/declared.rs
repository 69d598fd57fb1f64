//! The bounds that the game declares for each function.
//!
//! Its `min` and `max` do not compute their second operand when these say that the first wins. A value
//! can lie outside them, so they show in the blocks. The compiler has true ranges of its own.

use super::noises::NoiseSpec;
use super::spline::Spline;
use crate::math::{Binary, Unary, max, min};

/// The least and the most.
pub(crate) type Declared = [f64; 2];

pub(super) const EVERYTHING: Declared = [f64::NEG_INFINITY, f64::INFINITY];
pub(super) const END_ISLANDS: Declared = [-0.84375, 0.5625];

pub(super) fn hull(a: Declared, b: Declared) -> Declared {
    [min(a[0], b[0]), max(a[1], b[1])]
}

pub(super) fn between(a: f64, b: f64) -> Declared {
    hull([a; 2], [b; 2])
}

/// As if each octave of both stacks gave 2, whatever its amplitude's sign.
pub(super) fn noise(noise: &NoiseSpec, times: f64) -> Declared {
    let most = 4.0 * noise.signed_weight * noise.factor * times;
    [-most, most]
}

pub(super) fn unary(op: Unary, [least, most]: Declared) -> Declared {
    let [first, last] = [op.of(least), op.of(most)];
    match op {
        // The least is not squared.
        Unary::Abs | Unary::Square => [max(0.0, least), max(first, last)],
        Unary::Invert if least < 0.0 && most > 0.0 => EVERYTHING,
        Unary::Invert => [last, first],
        Unary::Clamp(least, most) => [least, most],
        Unary::Times(by) | Unary::Over(by) if by < 0.0 => [last, first],
        Unary::Cube
        | Unary::ScaleNegative(_)
        | Unary::Squeeze
        | Unary::Plus(_)
        | Unary::Times(_)
        | Unary::Over(_)
        | Unary::Snap => [first, last],
    }
}

pub(super) fn binary(op: Binary, a: Declared, b: Declared) -> Declared {
    match op {
        Binary::Mul if a[0] > 0.0 && b[0] > 0.0 => [a[0] * b[0], a[1] * b[1]],
        Binary::Mul if a[1] < 0.0 && b[1] < 0.0 => [a[1] * b[1], a[0] * b[0]],
        Binary::Mul => [min(a[0] * b[1], a[1] * b[0]), max(a[0] * b[0], a[1] * b[1])],
        Binary::Add | Binary::Min | Binary::Max => [op.of(a[0], b[0]), op.of(a[1], b[1])],
    }
}

/// Each step is rounded to 32 bits.
pub(super) fn spline(it: &Spline, coordinates: &[Declared]) -> Declared {
    let (at, points) = match it {
        Spline::Constant(value) => return [(*value).into(); 2],
        Spline::Curve { coordinate, points } => {
            (coordinates[*coordinate].map(|it| it as f32), points)
        }
    };
    let values: Vec<_> =
        points.iter().map(|it| spline(&it.value, coordinates).map(|it| it as f32)).collect();
    let mut all = [f64::INFINITY, f64::NEG_INFINITY];
    let mut include = |[least, most]: [f32; 2]| all = hull(all, [least.into(), most.into()]);
    values.iter().for_each(|it| include(*it));

    let last = points.len() - 1;
    for (nth, end, is_beyond) in
        [(0, at[0], at[0] < points[0].location), (last, at[1], at[1] > points[last].location)]
    {
        if is_beyond {
            include(values[nth].map(|value| points[nth].extended(value, end)));
        }
    }
    for (pair, values) in points.windows(2).zip(values.windows(2)) {
        if pair[0].slope != 0.0 || pair[1].slope != 0.0 {
            let width = pair[1].location - pair[0].location;
            let [early, late] = [pair[0].slope * width, pair[1].slope * width];
            let [from, to] = [values[0], values[1]];
            let least = (early - to[1] + from[0]).min(-late + to[0] - from[1]);
            let most = (early - to[0] + from[1]).max(-late + to[1] - from[0]);
            include([from[0].min(to[0]) + 0.25 * least, from[1].max(to[1]) + 0.25 * most]);
        }
    }
    all
}
