//! Height providers.

use super::span::Span;
use super::weighted::Weighted;
use crate::document::At;
use crate::error::Result;
use crate::random::Bits;

const TYPES: &str =
    "constant uniform trapezoid biased_to_bottom very_biased_to_bottom weighted_list";

/// A height provider. Ranges are the least and the most y.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Heights {
    Constant(i32),
    Uniform([i32; 2]),
    Trapezoid([i32; 2], i32),
    Biased([i32; 2], i32),
    VeryBiased([i32; 2], i32),
    Weighted(Weighted<Heights>),
}

impl Heights {
    /// Reads an anchor, or an object with a `type`.
    pub fn read(span: Span, at: At<'_>) -> Result<Self> {
        if at.maybe("type").is_none() {
            return Ok(Self::Constant(span.anchor(at)?));
        }
        let anchor = |key| span.anchor(at.get(key)?);
        let range = || Ok([anchor("min_inclusive")?, anchor("max_inclusive")?]);
        let inner = || at.maybe("inner").map_or(Ok(1), |it| it.int_in(1..=i32::MAX));
        Ok(match at.kind()? {
            "constant" => Self::Constant(anchor("value")?),
            "uniform" => Self::Uniform(range()?),
            "trapezoid" => {
                let range @ [least, most] = range()?;
                // With a lower one, the game would draw from an empty range.
                let plateaus = -(most - least).abs() - 1..=i32::MAX;
                Self::Trapezoid(range, at.maybe("plateau").map_or(Ok(0), |it| it.int_in(plateaus))?)
            }
            "biased_to_bottom" => Self::Biased(range()?, inner()?),
            "very_biased_to_bottom" => Self::VeryBiased(range()?, inner()?),
            "weighted_list" => {
                Self::Weighted(Weighted::read(at.get("distribution")?, |it| Self::read(span, it))?)
            }
            _ => return Err(at.unknown_kind("height provider", TYPES)),
        })
    }

    /// One y.
    pub fn draw(&self, random: &mut impl Bits) -> i32 {
        let mut between = |least, most| least + random.below(most - least + 1);
        match *self {
            Self::Constant(y) => y,
            Self::Uniform([least, most]) | Self::Trapezoid([least, most], _) if most < least => {
                least
            }
            Self::Biased([least, most], inner) | Self::VeryBiased([least, most], inner)
                if most - least < inner =>
            {
                least
            }
            Self::Uniform([least, most]) => between(least, most),
            Self::Trapezoid([least, most], plateau) if plateau >= most - least => {
                between(least, most)
            }
            Self::Trapezoid([least, most], plateau) => {
                let side = (most - least - plateau) / 2;
                between(least, most - side) + between(0, side)
            }
            Self::Biased([least, most], inner) => {
                let limit = between(least, most - inner);
                between(least, limit + inner - 1)
            }
            Self::VeryBiased([least, most], inner) => {
                // Of a single value, none is drawn.
                let mut between =
                    |least, most| if least < most { between(least, most) } else { least };
                let limit = between(least + inner, most);
                let limit = between(least, limit - 1);
                between(least, limit - 1 + inner)
            }
            Self::Weighted(ref choices) => choices.draw(random).draw(random),
        }
    }
}
