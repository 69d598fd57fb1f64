//! A rule's test of how far a block is from the reference position. All but `always_true` draw once.

use crate::prelude::*;

const TYPES: &str = "always_true axis_aligned_linear_pos linear_pos";
const AXES: [&str; 3] = ["x", "y", "z"];

/// Its chance goes evenly from that at the near distance to that at the far one.
#[derive(Clone)]
pub(super) struct PositionTest {
    /// If it has none, the distances along all three are added.
    axis: Option<usize>,
    chances: [f32; 2],
    distances: [f32; 2],
}

impl PositionTest {
    /// `None` for one that is always true.
    pub fn read(at: At<'_>) -> Result<Option<Self>> {
        let kind = at.get("predicate_type")?;
        let read_axis = |axis: At<'_>| {
            let found = AXES.iter().position(|name| Some(*name) == axis.as_text());
            found.ok_or_else(|| axis.expected("x, y or z"))
        };
        let axis = match kind.name()?.strip_prefix("minecraft:").unwrap_or_default() {
            "always_true" => return Ok(None),
            "axis_aligned_linear_pos" => Some(at.or("axis", 1, read_axis)?),
            "linear_pos" => None,
            _ => return Err(kind.unknown("position test", TYPES.split(' '))),
        };
        let distances = [at.or("min_dist", 0, At::int)?, at.or("max_dist", 0, At::int)?];
        if distances[0] >= distances[1] {
            return Err(at.invalid("its min_dist must be below its max_dist"));
        }
        let chances = [at.or("min_chance", 0.0, At::float)?, at.or("max_chance", 0.0, At::float)?];
        Ok(Some(Self { axis, chances, distances: distances.map(|distance| distance as f32) }))
    }

    pub fn test(&self, at: Pos, reference: Pos, random: &mut impl Bits) -> bool {
        let distance = match self.axis {
            Some(axis) => <[i32; 3]>::from(at - reference)[axis].abs(),
            None => at.manhattan(reference),
        };
        let [near, far] = self.distances;
        let [at_near, at_far] = self.chances;
        let chance = match (distance as f32 - near) / (far - near) {
            share if share < 0.0 => at_near,
            share if share > 1.0 => at_far,
            share => at_near + share * (at_far - at_near),
        };
        random.float() <= chance
    }
}
