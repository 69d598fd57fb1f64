//! Carvers, and the random numbers and heights that configure them.

use chunkboard_voxel::Block;

use super::span::Span;
use crate::error::Result;
use crate::pack::json::At;
use crate::pack::library::Library;
use crate::random::Legacy;

/// Beyond these, one tunnel is larger than the chunks that it may reach.
const SIZES: std::ops::RangeInclusive<f64> = -64.0..=64.0;

pub(crate) struct Carver {
    pub probability: f32,
    pub y: Heights,
    pub y_scale: Floats,
    pub lava_level: i32,
    /// By block id.
    pub replaces: Vec<bool>,
    pub shape: Shape,
}

pub(crate) enum Shape {
    Cave { is_nether: bool, across: Floats, up: Floats, floor: Floats },
    Canyon(Canyon),
}

pub(crate) struct Canyon {
    pub pitch: Floats,
    pub length: Floats,
    pub thickness: Floats,
    pub smoothness: i32,
    pub across: Floats,
    /// Everywhere, and what is added towards the middle.
    pub up: [f32; 2],
}

impl Carver {
    pub fn read(library: &mut Library<'_>, span: Span, at: &At<'_>) -> Result<Self> {
        let (kind, at) = (at.kind("carver", "cave nether_cave canyon")?, at.get("config")?);
        let floats = |at: &At<'_>, key| Floats::read(&at.get(key)?);
        let shape = if kind == "canyon" {
            let shape = at.get("shape")?;
            let size = |key| Ok(shape.get(key)?.number_in(SIZES)? as f32);
            Shape::Canyon(Canyon {
                pitch: floats(&at, "vertical_rotation")?,
                length: floats(&shape, "distance_factor")?,
                thickness: floats(&shape, "thickness")?,
                smoothness: shape.get("width_smoothness")?.int(1..=i32::MAX)?,
                across: floats(&shape, "horizontal_radius_factor")?,
                up: [
                    size("vertical_radius_default_factor")?,
                    size("vertical_radius_center_factor")?,
                ],
            })
        } else {
            Shape::Cave {
                is_nether: kind == "nether_cave",
                across: floats(&at, "horizontal_radius_multiplier")?,
                up: floats(&at, "vertical_radius_multiplier")?,
                floor: floats(&at, "floor_level")?,
            }
        };
        let replaceable = at.get("replaceable")?;
        if !replaceable.value.as_str().is_some_and(|it| it.starts_with('#')) {
            for it in replaceable.one_or_more() {
                it.text()?.parse::<Block>().map_err(|error| it.error(error))?;
            }
        }
        let names = library.names("tags/block", &replaceable)?;
        let names: rustc_hash::FxHashSet<_> =
            names.iter().filter_map(|it| it.parse().ok().map(Block::name)).collect();
        Ok(Self {
            probability: at.get("probability")?.number_in(0.0..=1.0)? as f32,
            y: Heights::read(span, &at.get("y")?)?,
            y_scale: floats(&at, "yScale")?,
            lava_level: span.anchor(&at.get("lava_level")?)?,
            replaces: (0..)
                .map_while(Block::from_any_id)
                .map(|it| names.contains(it.name()))
                .collect(),
            shape,
        })
    }
}

pub(crate) enum Floats {
    Constant(f32),
    Uniform([f32; 2]),
    Trapezoid { range: [f32; 2], plateau: f32 },
    Normal { range: [f32; 2], mean: f32, deviation: f32 },
}

impl Floats {
    fn read(at: &At<'_>) -> Result<Self> {
        if !at.value.is_object() {
            return Ok(Self::Constant(at.number_in(SIZES)? as f32));
        }
        let float = |key| Ok(at.get(key)?.number_in(SIZES)? as f32);
        Ok(match at.kind("float provider", "constant uniform trapezoid clamped_normal")? {
            "constant" => Self::Constant(float("value")?),
            "uniform" => Self::Uniform([float("min_inclusive")?, float("max_exclusive")?]),
            "trapezoid" => Self::Trapezoid {
                range: [float("min")?, float("max")?],
                plateau: float("plateau")?,
            },
            _ => Self::Normal {
                range: [float("min")?, float("max")?],
                mean: float("mean")?,
                deviation: float("deviation")?,
            },
        })
    }

    pub fn draw(&self, random: &mut Legacy) -> f32 {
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

pub(crate) enum Heights {
    Constant(i32),
    Uniform([i32; 2]),
    Trapezoid([i32; 2], i32),
    Biased([i32; 2], i32),
    VeryBiased([i32; 2], i32),
    /// Each with the sum of the weights up to it.
    Weighted(Vec<(i32, Heights)>),
}

impl Heights {
    fn read(span: Span, at: &At<'_>) -> Result<Self> {
        if at.maybe("type").is_none() {
            return Ok(Self::Constant(span.anchor(at)?));
        }
        let range = || {
            Ok([span.anchor(&at.get("min_inclusive")?)?, span.anchor(&at.get("max_inclusive")?)?])
        };
        let at_least = |key, least| at.maybe(key).map_or(Ok(least), |it| it.int(least..=8192));
        let kinds =
            "constant uniform trapezoid biased_to_bottom very_biased_to_bottom weighted_list";
        Ok(match at.kind("height provider", kinds)? {
            "constant" => Self::Constant(span.anchor(&at.get("value")?)?),
            "uniform" => Self::Uniform(range()?),
            "trapezoid" => Self::Trapezoid(range()?, at_least("plateau", 0)?),
            "biased_to_bottom" => Self::Biased(range()?, at_least("inner", 1)?),
            "very_biased_to_bottom" => Self::VeryBiased(range()?, at_least("inner", 1)?),
            _ => {
                let (list, mut sum, mut choices) = (at.get("distribution")?, 0, Vec::new());
                for it in list.list()? {
                    sum += it.get("weight")?.int(0..=i32::MAX - sum)?;
                    choices.push((sum, Self::read(span, &it.get("data")?)?));
                }
                (sum > 0)
                    .then_some(Self::Weighted(choices))
                    .ok_or_else(|| list.expected("some weight"))?
            }
        })
    }

    pub fn draw(&self, random: &mut Legacy) -> i32 {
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
            Self::Weighted(ref choices) => {
                let drawn = between(1, choices[choices.len() - 1].0);
                choices[choices.partition_point(|it| it.0 < drawn)].1.draw(random)
            }
        }
    }
}
