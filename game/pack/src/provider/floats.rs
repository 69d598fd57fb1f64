//! Float providers.

use crate::document::At;
use crate::error::Result;
use crate::random::{Bits, Stream};

/// A float provider. Ranges are the least and the most.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Floats {
    Constant(f32),
    Uniform([f32; 2]),
    Trapezoid { range: [f32; 2], plateau: f32 },
    Normal { range: [f32; 2], mean: f32, deviation: f32 },
}

impl Floats {
    /// Reads a number, or an object with a `type`.
    pub fn read(at: At<'_>) -> Result<Self> {
        if !at.is_object() {
            return Ok(Self::Constant(at.float()?));
        }
        let float = |key| at.get(key)?.float();
        let range = |least, most| Ok([float(least)?, float(most)?]);
        Ok(match at.kind()? {
            "constant" => Self::Constant(float("value")?),
            "uniform" => Self::Uniform(range("min_inclusive", "max_exclusive")?),
            "trapezoid" => {
                Self::Trapezoid { range: range("min", "max")?, plateau: float("plateau")? }
            }
            "clamped_normal" => Self::Normal {
                range: range("min", "max")?,
                mean: float("mean")?,
                deviation: float("deviation")?,
            },
            _ => {
                let known = "constant uniform trapezoid clamped_normal";
                return Err(at.unknown_kind("float provider", known));
            }
        })
    }

    /// No draw is above this.
    pub fn most(&self) -> f32 {
        match *self {
            Self::Constant(value) => value,
            Self::Uniform([least, most]) | Self::Normal { range: [least, most], .. } => {
                most.max(least)
            }
            Self::Trapezoid { range: [least, most], plateau } => {
                let side = (most - least - plateau) / 2.0;
                least + (most - least - side).max(0.0) + side.max(0.0)
            }
        }
    }

    /// One value.
    #[inline]
    pub fn draw(&self, random: &mut Stream<impl Bits>) -> f32 {
        match *self {
            Self::Constant(value) => value,
            Self::Uniform([least, most]) => random.float() * (most - least) + least,
            Self::Trapezoid { range: [least, most], plateau } => {
                let side = (most - least - plateau) / 2.0;
                least + random.float() * (most - least - side) + random.float() * side
            }
            Self::Normal { range: [least, most], mean, deviation } => {
                (mean + random.gaussian() as f32 * deviation).min(most).max(least)
            }
        }
    }
}
