//! Cubic splines whose values may be splines. They compute in 32 bits.

use crate::error::Result;
use crate::pack::json::At;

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

impl Spline {
    pub fn read(at: &At<'_>, coordinate: &mut dyn FnMut(&At<'_>) -> Result<usize>) -> Result<Self> {
        if !at.value.is_object() {
            return Ok(Self::Constant(at.float()?));
        }
        let (list, mut points) = (at.get("points")?, Vec::new());
        for it in list.list()? {
            let (location, slope) = (it.get("location")?.float()?, it.get("derivative")?.float()?);
            points.push(Point {
                location,
                slope,
                value: Self::read(&it.get("value")?, coordinate)?,
            });
        }
        if points.is_empty() || !points.is_sorted_by_key(|it| it.location) {
            return Err(
                list.error("a spline needs at least one point, and their locations must rise")
            );
        }
        Ok(Self::Curve { coordinate: coordinate(&at.get("coordinate")?)?, points })
    }

    /// `REORDERED` is a planted fault: it adds the last three terms in another order.
    pub fn at<const REORDERED: bool>(&self, coordinates: &impl Fn(usize) -> f32) -> f32 {
        let (at, points) = match self {
            Self::Constant(value) => return *value,
            Self::Curve { coordinate, points } => (coordinates(*coordinate), points),
        };
        let next = points.iter().position(|it| at < it.location).unwrap_or(points.len());
        if next == 0 || next == points.len() {
            let end = &points[next.saturating_sub(1)];
            let value = end.value.at::<REORDERED>(coordinates);
            return if end.slope == 0.0 { value } else { value + end.slope * (at - end.location) };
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
