//! A dimension's biomes, and what chooses between them.

use chunkboard_voxel::Biome;
use rustc_hash::FxHashMap;

use super::carver::Carver;
use super::span::Span;
use crate::error::Result;
use crate::pack::file::{REPORT, full_name};
use crate::pack::json::At;
use crate::pack::library::Library;

const MAX_BIOMES: usize = 4096;
const CLIMATE: [&str; 6] =
    ["temperature", "humidity", "continentalness", "erosion", "depth", "weirdness"];
const END: [&str; 5] =
    ["the_end", "end_highlands", "end_midlands", "end_barrens", "small_end_islands"];

/// A place in [`Biomes::all`].
pub(crate) type BiomeId = u16;

pub(crate) struct BiomeInfo {
    pub name: String,
    /// `None` for a pack's own.
    pub known: Option<Biome>,
    pub temperature: f32,
    /// Whether it has patches that are warmer.
    pub is_patchy: bool,
    pub has_pillars: bool,
    pub has_icebergs: bool,
    /// Places in [`Biomes::carvers`].
    pub carvers: Vec<usize>,
}

/// For each measure of climate, then for the offset, the least and the most, in ten-thousandths.
pub(crate) type Climate = [[i32; 2]; 7];

pub(crate) enum Source {
    /// Squares of 2 to the power `shift` quarts. With one biome it is `fixed`.
    Checkerboard {
        biomes: Vec<BiomeId>,
        shift: i32,
    },
    Nearest(Vec<(Climate, BiomeId)>),
    /// The middle, then from the highest land to none.
    End(Vec<BiomeId>),
}

pub(crate) struct Biomes {
    pub all: Vec<BiomeInfo>,
    pub carvers: Vec<Carver>,
    ids: FxHashMap<String, BiomeId>,
    carver_ids: FxHashMap<String, usize>,
    span: Span,
}

impl Biomes {
    pub fn new(span: Span) -> Self {
        let (ids, carver_ids) = Default::default();
        Self { all: Vec::new(), carvers: Vec::new(), ids, carver_ids, span }
    }

    pub fn source(&mut self, library: &mut Library<'_>, at: &At<'_>) -> Result<Source> {
        Ok(match at.kind("biome source", "multi_noise fixed checkerboard the_end")? {
            "fixed" => Source::Checkerboard {
                biomes: vec![self.named(library, &at.get("biome")?)?],
                shift: 0,
            },
            "checkerboard" => {
                let list = at.get("biomes")?;
                let biomes = list.one_or_more().into_iter().map(|it| self.named(library, &it));
                let biomes: Vec<_> = biomes.collect::<Result<_>>()?;
                biomes.first().ok_or_else(|| list.expected("at least one biome"))?;
                let scale = at.maybe("scale").map_or(Ok(2), |it| it.int(0..=62))?;
                Source::Checkerboard { biomes, shift: (scale + 2) & 31 }
            }
            "the_end" => Source::End(
                END.iter().map(|it| self.biome(library, it, at)).collect::<Result<_>>()?,
            ),
            _ if at.maybe("biomes").is_some() => self.nearest(library, at)?,
            _ => {
                let kind = "worldgen/multi_noise_biome_source_parameter_list";
                let preset = library.follow(kind, &at.get("preset")?, |_, it| {
                    Ok(full_name(it.get("preset")?.text()?))
                })?;
                let report = library.find(REPORT, &preset)?.ok_or_else(|| {
                    at.error(format_args!(
                        "the biome parameters of {preset} are in no pack, nor in the game's jar; have the game write them with --reports, and give that folder as the biome parameters"
                    ))
                })?;
                self.nearest(library, &report.root())?
            }
        })
    }

    fn nearest(&mut self, library: &mut Library<'_>, at: &At<'_>) -> Result<Source> {
        let (list, mut rows) = (at.get("biomes")?, Vec::new());
        let quantised = |it: &At<'_>| Ok((it.number_in(-2.0..=2.0)? as f32 * 10_000.0) as i32);
        for row in list.list()? {
            let parameters = row.get("parameters")?;
            let mut climate = [[quantised(&parameters.get("offset")?)?; 2]; 7];
            for (range, key) in climate.iter_mut().zip(CLIMATE) {
                let at = parameters.get(key)?;
                let [least, most] = at.bounds(["min", "max"])?;
                *range = [quantised(&least)?, quantised(&most)?];
                range
                    .is_sorted()
                    .then_some(())
                    .ok_or_else(|| at.expected("the lower number first"))?;
            }
            rows.push((climate, self.named(library, &row.get("biome")?)?));
        }
        rows.first().ok_or_else(|| list.expected("at least one biome"))?;
        Ok(Source::Nearest(rows))
    }

    fn named(&mut self, library: &mut Library<'_>, at: &At<'_>) -> Result<BiomeId> {
        self.biome(library, at.text()?, at)
    }

    fn biome(&mut self, library: &mut Library<'_>, name: &str, from: &At<'_>) -> Result<BiomeId> {
        let name = full_name(name);
        if let Some(&id) = self.ids.get(&name) {
            return Ok(id);
        }
        if self.all.len() == MAX_BIOMES {
            return Err(
                from.error(format_args!("the dimension is over the limit of {MAX_BIOMES} biomes"))
            );
        }
        let document = library.get("worldgen/biome", &name, from)?;
        let at = document.root();
        let carvers =
            at.get("carvers")?.one_or_more().into_iter().map(|it| self.carver(library, &it));
        let info = BiomeInfo {
            carvers: carvers.collect::<Result<_>>()?,
            known: name.strip_prefix("minecraft:").and_then(Biome::named),
            temperature: at.get("temperature")?.float()?,
            is_patchy: at.value["temperature_modifier"] == "frozen",
            has_pillars: name == "minecraft:eroded_badlands",
            has_icebergs: ["minecraft:frozen_ocean", "minecraft:deep_frozen_ocean"]
                .contains(&&*name),
            name: name.clone(),
        };
        self.all.push(info);
        Ok(*self.ids.entry(name).or_insert(self.all.len() as BiomeId - 1))
    }

    fn carver(&mut self, library: &mut Library<'_>, at: &At<'_>) -> Result<usize> {
        let key = at.value.as_str().map_or_else(|| at.value.to_string(), full_name);
        if let Some(&id) = self.carver_ids.get(&key) {
            return Ok(id);
        }
        let read = |library: &mut Library<'_>, it: At<'_>| Carver::read(library, self.span, &it);
        let carver = library.follow("worldgen/configured_carver", at, read)?;
        self.carvers.push(carver);
        Ok(*self.carver_ids.entry(key).or_insert(self.carvers.len() - 1))
    }
}
