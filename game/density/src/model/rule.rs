//! Surface rules as packs write them.

use chunkboard_voxel::Block;

use super::biomes::BiomeInfo;
use super::noises::{NoiseId, Noises};
use super::span::{Span, YS};
use crate::error::Result;
use crate::pack::file::full_name;
use crate::pack::json::At;
use crate::pack::library::Library;

const CONDITIONS: &str = "above_preliminary_surface biome hole noise_threshold not steep \
    stone_depth temperature vertical_gradient water y_above";

pub(crate) enum Rule {
    Block(Block),
    /// The terracotta of badlands, shifted up and down by this noise.
    Bands(NoiseId),
    Sequence(Vec<Rule>),
    /// `condition` is a place in [`Surface::conditions`].
    If {
        condition: usize,
        is_inverted: bool,
        then: Box<Rule>,
    },
}

#[derive(PartialEq)]
pub(crate) enum Condition {
    /// By biome.
    Biome(Vec<bool>),
    Noise {
        noise: NoiseId,
        range: [f64; 2],
        is_3d: bool,
    },
    /// True up to the first y, false from the second, and random between. `random` is a place in
    /// [`Surface::randoms`].
    Gradient {
        random: usize,
        ys: [i32; 2],
    },
    /// Whether the block is at or above `offset`, from y = 0 or from the water's surface.
    Above {
        is_water: bool,
        offset: i32,
        times_depth: i32,
        adds_stone: bool,
    },
    StoneDepth {
        is_ceiling: bool,
        offset: i32,
        adds_depth: bool,
        secondary: Option<(NoiseId, i32)>,
    },
    NearSurface,
    Hole,
    Steep,
    Cold,
}

pub(crate) struct Surface {
    pub rule: Rule,
    /// Each one once.
    pub conditions: Vec<Condition>,
    pub randoms: Vec<String>,
    /// What varies the depth of the surface, if anything goes by it.
    pub depth: Option<NoiseId>,
    /// The noises of their surface, pillar and roof, if the dimension has their biomes.
    pub pillars: Option<[NoiseId; 3]>,
    pub icebergs: Option<[NoiseId; 3]>,
}

impl Surface {
    pub fn read(
        library: &mut Library<'_>,
        noises: &mut Noises,
        biomes: &[BiomeInfo],
        span: Span,
        at: &At<'_>,
    ) -> Result<Self> {
        let (conditions, randoms) = Default::default();
        let mut reader = Reader { library, noises, biomes, span, conditions, randoms };
        let rule = reader.rule(at)?;
        let mut trio = |name: &str, has: fn(&BiomeInfo) -> bool| {
            let mut part = |part| reader.noise(&format!("{name}_{part}"), at);
            let all = || Ok([part("surface")?, part("pillar")?, part("pillar_roof")?]);
            biomes.iter().any(has).then(all).transpose()
        };
        let (pillars, icebergs) =
            (trio("badlands", |it| it.has_pillars)?, trio("iceberg", |it| it.has_icebergs)?);
        let goes_by_depth = |it: &Condition| match *it {
            Condition::Above { times_depth, .. } => times_depth != 0,
            Condition::StoneDepth { adds_depth, .. } => adds_depth,
            Condition::NearSurface | Condition::Hole => true,
            _ => false,
        };
        let needs_depth = icebergs.is_some() || reader.conditions.iter().any(goes_by_depth);
        let depth = needs_depth.then(|| reader.noise("surface", at)).transpose()?;
        Ok(Self {
            rule,
            conditions: reader.conditions,
            randoms: reader.randoms,
            depth,
            pillars,
            icebergs,
        })
    }
}

struct Reader<'a, 'b> {
    library: &'a mut Library<'b>,
    noises: &'a mut Noises,
    biomes: &'a [BiomeInfo],
    span: Span,
    conditions: Vec<Condition>,
    randoms: Vec<String>,
}

fn place_of<T: PartialEq>(all: &mut Vec<T>, item: T) -> usize {
    all.iter().position(|it| *it == item).unwrap_or_else(|| {
        all.push(item);
        all.len() - 1
    })
}

impl Reader<'_, '_> {
    fn noise(&mut self, name: &str, from: &At<'_>) -> Result<NoiseId> {
        self.noises.named(self.library, name, from)
    }

    fn rule(&mut self, at: &At<'_>) -> Result<Rule> {
        Ok(match at.kind("surface rule", "block bandlands sequence condition")? {
            "block" => Rule::Block(at.get("result_state")?.block()?),
            "bandlands" => Rule::Bands(self.noise("clay_bands_offset", at)?),
            "sequence" => {
                let rules = at.get("sequence")?.list()?;
                Rule::Sequence(rules.iter().map(|it| self.rule(it)).collect::<Result<_>>()?)
            }
            _ => {
                let (mut test, mut is_inverted) = (at.get("if_true")?, false);
                while test.kind("surface condition", CONDITIONS)? == "not" {
                    (test, is_inverted) = (test.get("invert")?, !is_inverted);
                }
                let condition = self.condition(&test)?;
                let condition = place_of(&mut self.conditions, condition);
                Rule::If { condition, is_inverted, then: self.rule(&at.get("then_run")?)?.into() }
            }
        })
    }

    fn condition(&mut self, at: &At<'_>) -> Result<Condition> {
        Ok(match at.kind("surface condition", CONDITIONS)? {
            "biome" => {
                let list = at.get("biome_is")?;
                let names = self.library.names("tags/worldgen/biome", &list)?;
                if !list.value.as_str().is_some_and(|it| it.starts_with('#')) {
                    for it in list.one_or_more() {
                        let name = it.text()?;
                        if name.parse::<chunkboard_voxel::Biome>().is_err() {
                            self.library.get("worldgen/biome", name, &it)?;
                        }
                    }
                }
                Condition::Biome(self.biomes.iter().map(|it| names.contains(&it.name)).collect())
            }
            "noise_threshold" => Condition::Noise {
                noise: at.get("noise").and_then(|it| self.noise(it.text()?, &it))?,
                range: [at.get("min_threshold")?.number()?, at.get("max_threshold")?.number()?],
                is_3d: at.maybe("is_3d").map_or(Ok(false), |it| it.flag())?,
            },
            "vertical_gradient" => Condition::Gradient {
                random: place_of(&mut self.randoms, full_name(at.get("random_name")?.text()?)),
                ys: [
                    self.span.anchor(&at.get("true_at_and_below")?)?,
                    self.span.anchor(&at.get("false_at_and_above")?)?,
                ],
            },
            kind @ ("water" | "y_above") => Condition::Above {
                is_water: kind == "water",
                offset: if kind == "water" {
                    at.get("offset")?.int(YS)?
                } else {
                    self.span.anchor(&at.get("anchor")?)?
                },
                times_depth: at.get("surface_depth_multiplier")?.int(-20..=20)?,
                adds_stone: at.get("add_stone_depth")?.flag()?,
            },
            "stone_depth" => {
                let (side, range) =
                    (at.get("surface_type")?, at.get("secondary_depth_range")?.int(YS)?);
                let secondary =
                    (range != 0).then(|| self.noise("surface_secondary", at)).transpose()?;
                Condition::StoneDepth {
                    is_ceiling: match side.text()? {
                        it @ ("floor" | "ceiling") => it == "ceiling",
                        _ => return Err(side.expected("floor or ceiling")),
                    },
                    offset: at.get("offset")?.int(YS)?,
                    adds_depth: at.get("add_surface_depth")?.flag()?,
                    secondary: secondary.map(|it| (it, range)),
                }
            }
            "above_preliminary_surface" => Condition::NearSurface,
            "hole" => Condition::Hole,
            "steep" => Condition::Steep,
            _ => Condition::Cold,
        })
    }
}
