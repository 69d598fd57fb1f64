//! A dimension's biomes, and what chooses between them.

use chunkboard_pack::provider::Span;
use chunkboard_pack::{At, Error, Library, REPORT, Registry, Result, full_name};
use chunkboard_voxel::Biome;
use rustc_hash::FxHashMap;

use super::carver::Carvers;

pub(super) const FOLDER: &str = "worldgen/biome";
const MAX_BIOMES: usize = 4096;
/// What the game needs of a biome, and terrain does not.
const KEYS: &str = "has_precipitation downfall effects features spawners spawn_costs";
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
    /// Places in [`Carvers::all`].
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

pub(super) struct Biomes {
    pub all: Vec<BiomeInfo>,
    pub carvers: Carvers,
    pub ids: FxHashMap<String, BiomeId>,
    /// `None` where nothing is carved.
    span: Option<Span>,
}

/// The game's biome of this full name.
pub(super) fn known(name: &str) -> Option<Biome> {
    name.strip_prefix("minecraft:").and_then(Biome::named)
}

/// For a biome that stands where a name may.
pub(super) fn has_no_name(at: At<'_>) -> Error {
    match at.is_object() {
        true => at.unsupported("a biome needs a file of its own, for chunks to name it"),
        false => at.expected("a biome's name"),
    }
}

pub(super) fn climate(parameters: At<'_>) -> Result<Climate> {
    let quantised = |it: At<'_>| Ok((it.float_in(-2.0..=2.0)? * 10_000.0) as i32);
    let mut climate = [[quantised(parameters.get("offset")?)?; 2]; 7];
    for (range, key) in climate.iter_mut().zip(CLIMATE) {
        let at = parameters.get(key)?;
        let [least, most] = at.bounds(["min", "max"])?;
        *range = [quantised(least)?, quantised(most)?];
        if !range.is_sorted() {
            return Err(at.expected("the lower number first"));
        }
    }
    Ok(climate)
}

impl Biomes {
    pub fn new(span: Option<Span>) -> Self {
        Self { all: Vec::new(), carvers: Carvers::new(), ids: FxHashMap::default(), span }
    }

    pub fn source(&mut self, library: &mut Library<'_>, at: At<'_>) -> Result<Source> {
        match at.kind()? {
            "fixed" => {
                let biome = self.named(library, at.get("biome")?)?;
                Ok(Source::Checkerboard { biomes: vec![biome], shift: 0 })
            }
            "checkerboard" => self.checkerboard(library, at),
            "the_end" => {
                let biomes = END.iter().map(|it| self.biome(library, &full_name(it), at));
                Ok(Source::End(biomes.collect::<Result<_>>()?))
            }
            "multi_noise" => self.multi_noise(library, at),
            _ => Err(at.unknown_kind("biome source", "multi_noise fixed checkerboard the_end")),
        }
    }

    pub fn fixed(&mut self, library: &mut Library<'_>, name: &str, from: At<'_>) -> Result<Source> {
        Ok(Source::Checkerboard { biomes: vec![self.biome(library, name, from)?], shift: 0 })
    }

    fn checkerboard(&mut self, library: &mut Library<'_>, at: At<'_>) -> Result<Source> {
        let set = at.get("biomes")?;
        let mut biomes = Vec::new();
        for member in Registry::new(FOLDER, |it| known(it).is_some()).set(library, set)? {
            let name = member.name.ok_or_else(|| has_no_name(member.at))?;
            biomes.push(self.biome(library, &name, member.at)?);
        }
        if biomes.is_empty() {
            return Err(set.expected("at least one biome"));
        }
        let scale = at.maybe("scale").map_or(Ok(2), |it| it.int_in(0..=62))?;
        // Java shifts by the low five bits.
        Ok(Source::Checkerboard { biomes, shift: (scale + 2) & 31 })
    }

    fn multi_noise(&mut self, library: &mut Library<'_>, at: At<'_>) -> Result<Source> {
        let has_rows =
            at.maybe("biomes").is_some_and(|it| it.is_list() && it.one_or_more().len() > 0);
        let Some(preset) = at.maybe("preset").filter(|_| !has_rows) else {
            return self.nearest(library, at);
        };
        let folder = "worldgen/multi_noise_biome_source_parameter_list";
        let preset = library.follow(folder, preset, |_, it| it.get("preset")?.name())?;
        let report = library.find(REPORT, &preset)?.ok_or_else(|| {
            let cause = format!(
                "the biome parameters of {preset} are in no pack, nor in the game's jar; have the game write them with --reports, and give that folder as the biome parameters"
            );
            Error::input(at.place(), cause)
        })?;
        self.nearest(library, report.root())
    }

    fn nearest(&mut self, library: &mut Library<'_>, at: At<'_>) -> Result<Source> {
        let list = at.get("biomes")?;
        let mut rows = Vec::new();
        for row in list.list()? {
            rows.push((climate(row.get("parameters")?)?, self.named(library, row.get("biome")?)?));
        }
        if rows.is_empty() {
            return Err(list.expected("at least one biome"));
        }
        Ok(Source::Nearest(rows))
    }

    fn named(&mut self, library: &mut Library<'_>, at: At<'_>) -> Result<BiomeId> {
        at.as_text().ok_or_else(|| has_no_name(at))?;
        self.biome(library, &at.name()?, at)
    }

    /// By its full name.
    fn biome(&mut self, library: &mut Library<'_>, name: &str, from: At<'_>) -> Result<BiomeId> {
        if let Some(&id) = self.ids.get(name) {
            return Ok(id);
        }
        if self.all.len() == MAX_BIOMES {
            return Err(from.unsupported("the dimension is over the limit of 4,096 biomes"));
        }
        let document = library.get(FOLDER, name, from)?;
        let at = document.root();
        library.note_missing(at, KEYS);
        let carvers = match self.span {
            Some(span) => self.carvers.of_biome(library, span, at.get("carvers")?)?,
            None => Vec::new(),
        };
        let id = self.all.len() as BiomeId;
        self.all.push(BiomeInfo {
            name: name.into(),
            known: known(name),
            temperature: at.get("temperature")?.float()?,
            is_patchy: at.maybe("temperature_modifier").and_then(At::as_text) == Some("frozen"),
            has_pillars: name == "minecraft:eroded_badlands",
            has_icebergs: ["minecraft:frozen_ocean", "minecraft:deep_frozen_ocean"].contains(&name),
            carvers,
        });
        self.ids.insert(name.into(), id);
        Ok(id)
    }
}
