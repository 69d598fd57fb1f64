//! Int providers.

use std::ops::RangeInclusive;

use super::weighted::Weighted;
use crate::document::At;
use crate::error::Result;
use crate::random::{Bits, Draws, Stream};

const TYPES: &str =
    "constant uniform biased_to_bottom clamped clamped_normal trapezoid weighted_list";
/// No number in a provider is further from zero, so that sums of them cannot overflow.
const LIMIT: i32 = 1 << 24;

/// An int provider. Ranges are the least and the most.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Ints {
    Constant(i32),
    Uniform([i32; 2]),
    Biased([i32; 2]),
    Clamped([i32; 2], Box<Ints>),
    Normal { range: [i32; 2], mean: f32, deviation: f32 },
    Trapezoid { range: [i32; 2], plateau: i32 },
    Weighted(Weighted<Ints>),
}

fn limited(at: At<'_>) -> Result<i32> {
    match at.int()? {
        number if (-LIMIT..=LIMIT).contains(&number) => Ok(number),
        _ => Err(at.unsupported(format_args!("{at} is beyond the limit of ±{LIMIT}"))),
    }
}

impl Ints {
    /// Reads a number, or an object with a `type`.
    pub fn read(at: At<'_>) -> Result<Self> {
        if !at.is_object() {
            return Ok(Self::Constant(limited(at)?));
        }
        let ends = |least, most| match [limited(at.get(least)?)?, limited(at.get(most)?)?] {
            range if range.is_sorted() => Ok(range),
            _ => Err(at.invalid(format_args!("{most} is below {least}"))),
        };
        let range = || ends("min_inclusive", "max_inclusive");
        Ok(match at.kind()? {
            "constant" => Self::Constant(limited(at.get("value")?)?),
            "uniform" => Self::Uniform(range()?),
            "biased_to_bottom" => Self::Biased(range()?),
            "clamped" => Self::Clamped(range()?, Self::read(at.get("source")?)?.into()),
            "clamped_normal" => Self::Normal {
                range: range()?,
                mean: at.get("mean")?.float()?,
                deviation: at.get("deviation")?.float()?,
            },
            "trapezoid" => {
                let range @ [least, most] = ends("min", "max")?;
                Self::Trapezoid {
                    range,
                    plateau: at.get("plateau")?.int_in(-LIMIT..=most - least)?,
                }
            }
            "weighted_list" => Self::Weighted(Weighted::read(at.get("distribution")?, Self::read)?),
            _ => return Err(at.unknown_kind("int provider", TYPES)),
        })
    }

    /// The same, for one that the game takes only if it stays within `range`.
    pub fn read_in(at: At<'_>, range: RangeInclusive<i32>) -> Result<Self> {
        let ints = Self::read(at)?;
        if range.contains(&ints.least()) && range.contains(&ints.most()) {
            return Ok(ints);
        }
        Err(at.expected(format_args!("numbers from {} to {}", range.start(), range.end())))
    }

    fn ends(&self) -> [i32; 2] {
        match self {
            Self::Constant(value) => [*value; 2],
            Self::Uniform(range)
            | Self::Biased(range)
            | Self::Normal { range, .. }
            | Self::Trapezoid { range, .. } => *range,
            Self::Clamped([least, most], source) => source.ends().map(|it| it.clamp(*least, *most)),
            Self::Weighted(choices) => choices
                .items()
                .map(Self::ends)
                .fold([i32::MAX, i32::MIN], |[least, most], [low, high]| {
                    [least.min(low), most.max(high)]
                }),
        }
    }

    /// No draw is below this.
    pub fn least(&self) -> i32 {
        self.ends()[0]
    }

    /// No draw is above this.
    pub fn most(&self) -> i32 {
        self.ends()[1]
    }

    /// No draw is further from zero than this.
    pub fn furthest(&self) -> i32 {
        self.most().max(-self.least())
    }

    /// One value.
    #[inline]
    pub fn draw(&self, random: &mut Stream<impl Bits>) -> i32 {
        match *self {
            Self::Constant(value) => value,
            Self::Uniform([least, most]) => random.between(least, most),
            Self::Biased([least, most]) => {
                let limit = random.between(least, most);
                random.between(least, limit)
            }
            Self::Clamped([least, most], ref source) => source.draw(random).clamp(least, most),
            Self::Normal { range: [least, most], mean, deviation } => {
                (mean + random.gaussian() as f32 * deviation).clamp(least as f32, most as f32)
                    as i32
            }
            Self::Trapezoid { range: [least, most], plateau: 0 } if most == -least => {
                random.between(0, most) - random.between(0, most)
            }
            Self::Trapezoid { range: [least, most], plateau } if plateau == most - least => {
                random.between(least, most)
            }
            Self::Trapezoid { range: [least, most], plateau } => {
                let side = (most - least - plateau) / 2;
                least + random.between(0, (most - least - side).max(0)) + random.between(0, side)
            }
            Self::Weighted(ref choices) => choices.draw(random).draw(random),
        }
    }
}
