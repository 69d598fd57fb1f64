//! Surface rules as packs write them.

use chunkboard_pack::provider::Span;
use chunkboard_pack::{At, Library, Registry, Result, full_name};
use chunkboard_voxel::Block;
use rustc_hash::FxHashMap;

use super::biomes::{self, BiomeInfo, Biomes};
use super::noises::{NoiseId, Noises};
use crate::math::FAR;

/// The game's overworld has about 100.
const MAX_CONDITIONS: usize = 8192;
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

impl Default for Rule {
    fn default() -> Self {
        Self::Sequence(Vec::new())
    }
}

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

#[derive(Default)]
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
    pub(super) fn read(
        library: &mut Library<'_>,
        noises: &mut Noises,
        biomes: &Biomes,
        span: Span,
        at: At<'_>,
    ) -> Result<Self> {
        let mut reader = Reader {
            library,
            noises,
            biomes,
            registry: Registry::new(biomes::FOLDER, |it| biomes::known(it).is_some()),
            span,
            surface: Self::default(),
            places: FxHashMap::default(),
        };
        let rule = reader.rule(at)?;
        let mut trio = |name: &str, has: fn(&BiomeInfo) -> bool| {
            let mut part = |part| reader.noise(&format!("{name}_{part}"), at);
            let all = || Ok([part("surface")?, part("pillar")?, part("pillar_roof")?]);
            biomes.all.iter().any(has).then(all).transpose()
        };
        let pillars = trio("badlands", |it| it.has_pillars)?;
        let icebergs = trio("iceberg", |it| it.has_icebergs)?;
        let goes_by_depth = |it: &Condition| match *it {
            Condition::Above { times_depth, .. } => times_depth != 0,
            Condition::StoneDepth { adds_depth, .. } => adds_depth,
            Condition::NearSurface | Condition::Hole => true,
            _ => false,
        };
        let needs_depth = icebergs.is_some() || reader.surface.conditions.iter().any(goes_by_depth);
        let depth = needs_depth.then(|| reader.noise("surface", at)).transpose()?;
        Ok(Self { rule, depth, pillars, icebergs, ..reader.surface })
    }
}

struct Reader<'a, 'b> {
    library: &'a mut Library<'b>,
    noises: &'a mut Noises,
    biomes: &'a Biomes,
    registry: Registry,
    span: Span,
    /// With the conditions and the random names so far.
    surface: Surface,
    /// Of those conditions, by their JSON.
    places: FxHashMap<String, usize>,
}

impl Reader<'_, '_> {
    /// One that the game's code names.
    fn noise(&mut self, name: &str, from: At<'_>) -> Result<NoiseId> {
        self.noises.named(self.library, &full_name(name), from)
    }

    fn rule(&mut self, at: At<'_>) -> Result<Rule> {
        Ok(match at.kind()? {
            "block" => Rule::Block(at.get("result_state")?.block_state(self.library)?),
            "bandlands" => Rule::Bands(self.noise("clay_bands_offset", at)?),
            "sequence" => {
                let rules = at.get("sequence")?.list()?;
                Rule::Sequence(rules.map(|it| self.rule(it)).collect::<Result<_>>()?)
            }
            "condition" => {
                let (mut test, mut is_inverted) = (at.get("if_true")?, false);
                while test.kind()? == "not" {
                    (test, is_inverted) = (test.get("invert")?, !is_inverted);
                }
                let condition = self.place_of(test)?;
                Rule::If { condition, is_inverted, then: self.rule(at.get("then_run")?)?.into() }
            }
            _ => return Err(at.unknown_kind("surface rule", "block bandlands sequence condition")),
        })
    }

    fn place_of(&mut self, at: At<'_>) -> Result<usize> {
        let key = at.to_string();
        if let Some(&place) = self.places.get(&key) {
            return Ok(place);
        }
        let place = self.places.len();
        if place == MAX_CONDITIONS {
            return Err(at.unsupported("the rule is over the limit of 8,192 different conditions"));
        }
        let condition = self.condition(at)?;
        self.surface.conditions.push(condition);
        self.places.insert(key, place);
        Ok(place)
    }

    fn condition(&mut self, at: At<'_>) -> Result<Condition> {
        Ok(match at.kind()? {
            "biome" => self.biome(at.get("biome_is")?)?,
            "noise_threshold" => Condition::Noise {
                noise: self.noises.at(self.library, at.get("noise")?)?,
                range: [at.get("min_threshold")?.number()?, at.get("max_threshold")?.number()?],
                is_3d: at.maybe("is_3d").map_or(Ok(false), At::flag)?,
            },
            "vertical_gradient" => {
                self.surface.randoms.push(at.get("random_name")?.name()?);
                Condition::Gradient {
                    random: self.surface.randoms.len() - 1,
                    ys: [
                        self.span.anchor(at.get("true_at_and_below")?)?,
                        self.span.anchor(at.get("false_at_and_above")?)?,
                    ],
                }
            }
            "water" => above(at, true, offset(at)?)?,
            "y_above" => above(at, false, self.span.anchor(at.get("anchor")?)?)?,
            "stone_depth" => self.stone_depth(at)?,
            "above_preliminary_surface" => Condition::NearSurface,
            "hole" => Condition::Hole,
            "steep" => Condition::Steep,
            "temperature" => Condition::Cold,
            _ => return Err(at.unknown_kind("surface condition", CONDITIONS)),
        })
    }

    fn biome(&mut self, set: At<'_>) -> Result<Condition> {
        let is_tag = set.as_text().is_some_and(|it| it.starts_with('#'));
        let mut wanted = vec![false; self.biomes.all.len()];
        for member in self.registry.set(self.library, set)? {
            let name = member.name.ok_or_else(|| member.at.expected("a biome's name"))?;
            if !is_tag && biomes::known(&name).is_none() {
                self.library.get(biomes::FOLDER, &name, member.at)?;
            }
            if let Some(&id) = self.biomes.ids.get(&*name) {
                wanted[usize::from(id)] = true;
            }
        }
        Ok(Condition::Biome(wanted))
    }

    fn stone_depth(&mut self, at: At<'_>) -> Result<Condition> {
        let side = at.get("surface_type")?;
        let range = at.get("secondary_depth_range")?.int()?;
        let secondary = (range != 0).then(|| self.noise("surface_secondary", at)).transpose()?;
        Ok(Condition::StoneDepth {
            is_ceiling: match side.text()? {
                "floor" => false,
                "ceiling" => true,
                _ => return Err(side.expected("floor or ceiling")),
            },
            offset: offset(at)?,
            adds_depth: at.get("add_surface_depth")?.flag()?,
            secondary: secondary.map(|noise| (noise, range)),
        })
    }
}

fn offset(at: At<'_>) -> Result<i32> {
    Ok(at.get("offset")?.int()?.clamp(-FAR, FAR))
}

fn above(at: At<'_>, is_water: bool, offset: i32) -> Result<Condition> {
    Ok(Condition::Above {
        is_water,
        offset,
        times_depth: at.get("surface_depth_multiplier")?.int_in(-20..=20)?,
        adds_stone: at.get("add_stone_depth")?.flag()?,
    })
}
