//! Float providers that the game takes only within a range.

use std::ops::RangeInclusive;

use crate::prelude::*;

pub fn floats_in(at: At<'_>, allowed: RangeInclusive<f32>) -> Result<Floats> {
    let floats = Floats::read(at)?;
    let ends = match floats {
        Floats::Constant(value) => [value; 2],
        Floats::Uniform(range) | Floats::Normal { range, .. } => range,
        Floats::Trapezoid { plateau, .. } if plateau < 0.0 => {
            return Err(at.unsupported("its plateau is below the limit of 0"));
        }
        Floats::Trapezoid { range: [least, most], plateau } if plateau > most - least => {
            return Err(at.invalid("its plateau is wider than its range"));
        }
        Floats::Trapezoid { range, .. } => range,
    };
    if ends.iter().all(|end| allowed.contains(end)) {
        return Ok(floats);
    }
    Err(at.expected(format_args!("numbers from {} to {}", allowed.start(), allowed.end())))
}
