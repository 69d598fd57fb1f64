//! Cubic splines whose values may be splines. They compute in 32 bits.

pub(crate) enum Spline {
    Constant(f32),
    /// `coordinate` is a place in the list that the outermost spline has.
    Curve {
        coordinate: usize,
        points: Vec<Point>,
    },
}

pub(crate) struct Point {
    pub location: f32,
    pub slope: f32,
    pub value: Spline,
}

impl Point {
    /// The straight line on from it, where it has `value`.
    #[inline]
    pub fn extended(&self, value: f32, at: f32) -> f32 {
        if self.slope == 0.0 { value } else { value + self.slope * (at - self.location) }
    }
}

/// The first point beyond `at`, by the game's binary search. Packs need not sort their points, and then
/// any other search would find another. Either way `at` lies between it and the point before.
#[inline]
fn next_point(points: &[Point], at: f32) -> usize {
    let (mut from, mut to) = (0, points.len());
    while from < to {
        let probe = from + (to - from) / 2;
        if at < points[probe].location {
            to = probe;
        } else {
            from = probe + 1;
        }
    }
    from
}

/// An end of a spline beyond which it has one value.
pub(crate) struct LevelEnd {
    pub coordinate: usize,
    /// Of that coordinate, before it is rounded to 32 bits. The upper bound is not part of it.
    pub range: [f64; 2],
    pub value: f32,
}

impl Spline {
    pub fn level_ends(&self) -> Vec<LevelEnd> {
        let Self::Curve { coordinate, points } = self else { return Vec::new() };
        let locations = || points.iter().map(|it| it.location);
        let least = locations().fold(f32::INFINITY, f32::min);
        let most = locations().fold(f32::NEG_INFINITY, f32::max);
        let ends = [
            (&points[0], [f32::NEG_INFINITY, least.next_down()]),
            (&points[points.len() - 1], [most, f32::INFINITY]),
        ];
        let level = |(end, range): (&Point, [f32; 2])| match end.value {
            Self::Constant(value) if end.slope == 0.0 => {
                Some(LevelEnd { coordinate: *coordinate, range: range.map(f64::from), value })
            }
            _ => None,
        };
        ends.into_iter().filter_map(level).collect()
    }

    /// `REORDERED` is a planted fault: it adds the last three terms in another order.
    pub fn at<const REORDERED: bool>(&self, coordinates: &impl Fn(usize) -> f32) -> f32 {
        let (at, points) = match self {
            Self::Constant(value) => return *value,
            Self::Curve { coordinate, points } => (coordinates(*coordinate), points),
        };
        let next = next_point(points, at);
        if next == 0 || next == points.len() {
            let end = &points[next.saturating_sub(1)];
            return end.extended(end.value.at::<REORDERED>(coordinates), at);
        }
        let (left, right) = (&points[next - 1], &points[next]);
        let (from, to) =
            (left.value.at::<REORDERED>(coordinates), right.value.at::<REORDERED>(coordinates));
        let (width, rise) = (right.location - left.location, to - from);
        let (early, late) = (left.slope * width - rise, -right.slope * width + rise);
        let t = (at - left.location) / width;
        let bend = t * (1.0 - t) * (early + t * (late - early));
        if REORDERED { from + (t * rise + bend) } else { from + t * rise + bend }
    }
}
