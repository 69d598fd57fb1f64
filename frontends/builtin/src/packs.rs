//! One dimension of some data packs, as the front ends take it.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use chunkboard_density::{Generator, PackError, Packs};
use chunkboard_dimension::{Dimension as Decorated, Files, Mods, open_packs};
use chunkboard_formats::anvil::{
    Dimension, DimensionName, Features, GameVersion, PackLists, PackSetup, Remembered, WorldSpec,
};
use chunkboard_worldgen::Simd;
use serde::{Deserialize, Serialize};

use crate::land::Land;
use crate::{Choices, Code, Error};

/// Terrain from data packs. Serialized, it holds the files that it is made from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackTerrain {
    files: MadeFrom,
    dimension: String,
    #[serde(skip)]
    compiled: OnceLock<Land>,
    /// Only the process that opened the packs knows where they lie.
    #[serde(skip)]
    setup: Option<Arc<PackSetup>>,
    #[serde(skip)]
    game_pack: Option<PathBuf>,
}

// Its features are trait objects, which never change once they are read.
impl UnwindSafe for PackTerrain {}
impl RefUnwindSafe for PackTerrain {}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum MadeFrom {
    Terrain(Packs),
    Decorated(Box<Files>),
}

/// With `minecraft:` unless it has another namespace.
pub(crate) fn dimension_name(text: &str) -> Result<DimensionName, Error> {
    Ok(text.parse().or_else(|error| format!("minecraft:{text}").parse().or(Err(error)))?)
}

impl PackTerrain {
    /// `None` if there are no packs. See [`Packs`]; the default dimension is the overworld. What the
    /// packs have that is ignored or doubtful is logged as warnings.
    ///
    /// # Errors
    /// Here and below: for the first thing that is wrong with a pack.
    pub fn open(
        paths: &[impl AsRef<Path>],
        dimension: Option<&str>,
        biome_parameters: Option<&Path>,
    ) -> Result<Option<Self>, Error> {
        let choices = Choices {
            packs: paths.iter().map(|it| it.as_ref().into()).collect(),
            dimension: dimension.map(String::from),
            biome_parameters: biome_parameters.map(PathBuf::from),
            ..Choices::default()
        };
        Self::choose(&choices, &Remembered::default())
    }

    /// The world's own packs and preset stand in for those that `choices` leaves out.
    pub(crate) fn choose(choices: &Choices, world: &Remembered) -> Result<Option<Self>, Error> {
        let Choices { dimension, biome_parameters, preset, .. } = choices;
        let features = match (choices.features, choices.no_structures) {
            (true, false) => Features::WithStructures,
            (true, true) => Features::WithoutStructures,
            (false, false) => world.features,
            (false, true) => {
                return Err(Error::invalid("leaving out structures is a choice within features"));
            }
        };
        let is_whole = world.is_from_packs && !world.needs_game_pack && choices.config.is_none();
        if choices.packs.is_empty() && !is_whole {
            let has_choices = dimension.is_some() || biome_parameters.is_some() || preset.is_some();
            return match has_choices || choices.features {
                false => Ok(None),
                true if world.is_from_packs => Err(Error::invalid(
                    "this world was made from data packs; give the game's jar again",
                )),
                true if !has_choices => Err(Error::invalid("features need data packs")),
                true => Err(Error::invalid(
                    "a dimension, a preset and biome parameters need data packs",
                )),
            };
        }
        let open = |paths: Vec<&PathBuf>| {
            if features == Features::Off { Packs::open(paths) } else { open_packs(paths) }
        };
        let mut packs = open(choices.packs.iter().collect())?;
        if let Some(paths) = with_the_worlds(&packs, &world.packs) {
            packs = open(paths)?;
        }
        if choices.folder.is_some() {
            warn_of_other_packs_in_the_game(&packs, world);
        }
        let preset = preset.clone().or(world.preset.clone());
        let packs = biome_parameters.iter().try_fold(packs, Packs::biome_parameters)?;
        let packs = preset.iter().try_fold(packs, |packs, name| packs.preset(name))?;
        let dimension = dimension.as_deref().unwrap_or("overworld");
        let dimension = dimension.parse().map_or(dimension, |it: Dimension| it.name());
        Ok(Some(Self::compile(&packs, dimension, features, preset, Mods::Refused)?))
    }

    /// `preset` is the one that `packs` have, for a saved world's record.
    pub(crate) fn compile(
        packs: &Packs,
        dimension: &str,
        features: Features,
        preset: Option<String>,
        mods: Mods,
    ) -> Result<Self, PackError> {
        let land = match features {
            Features::Off => Land::Terrain(Generator::new(packs, dimension)?),
            _ => {
                let has_structures = features != Features::WithoutStructures;
                Land::Decorated(Decorated::with_options(packs, dimension, has_structures, mods)?)
            }
        };
        land.warnings().iter().for_each(|warning| tracing::warn!("{warning}"));
        Ok(Self {
            files: match &land {
                Land::Terrain(terrain) => MadeFrom::Terrain(terrain.packs().clone()),
                Land::Decorated(decorated) => MadeFrom::Decorated(decorated.files().into()),
            },
            dimension: dimension.into(),
            setup: Some(setup(packs, land.terrain(), preset).into()),
            game_pack: packs.sources().iter().find(|it| it.is_game).map(|it| it.path.clone()),
            compiled: land.into(),
        })
    }

    /// Has a new world start from these lists and in this mode, and get copies of just these of its packs.
    pub(crate) fn for_server(
        mut self,
        files: &[PathBuf],
        lists: &PackLists,
        is_hardcore: bool,
    ) -> Self {
        if let Some(setup) = self.setup.as_mut().map(Arc::make_mut) {
            setup.packs = files.into();
            setup.initial = lists.clone();
            setup.is_hardcore = is_hardcore;
        }
        self
    }

    /// What makes its terrain.
    pub fn generator(&self) -> Result<&Generator, Error> {
        Ok(self.land()?.terrain())
    }

    pub(crate) fn land(&self) -> Result<&Land, Error> {
        if let Some(land) = self.compiled.get() {
            return Ok(land);
        }
        let land = match &self.files {
            MadeFrom::Terrain(packs) => Land::Terrain(Generator::new(packs, &self.dimension)?),
            MadeFrom::Decorated(files) => Land::Decorated(files.compile()?),
        };
        Ok(self.compiled.get_or_init(|| land))
    }

    /// Which of the paths that were given is the game's own pack, which no world holds a copy of.
    pub(crate) fn game_pack(&self) -> Option<&Path> {
        self.game_pack.as_deref()
    }

    pub(crate) fn dimension(&self) -> Result<DimensionName, Error> {
        dimension_name(&self.dimension)
    }

    pub(crate) fn landscape(&self, simd: Simd) -> Result<Land, Error> {
        let land = self.land()?.clone();
        Ok(if simd == Simd::Off { land.without_simd() } else { land })
    }

    /// What a saved world records of it.
    pub fn spec(&self, seed: i64, game_version: GameVersion) -> Result<WorldSpec<()>, Error> {
        self.generator()?.check_for(game_version.release())?;
        let mut spec = self.spec_with(seed, ())?;
        spec.game_version = game_version;
        Ok(spec)
    }

    pub(crate) fn spec_with<S>(&self, seed: i64, settings: S) -> Result<WorldSpec<S>, Error> {
        let (generator, dimension) = (self.generator()?, self.dimension()?);
        let mut spec = WorldSpec::new(seed, generator.height(), settings);
        let land = self.land()?;
        spec.features = land.features();
        spec.sight = land.decorated().map(|decorated| decorated.sight() as u8);
        match (&self.setup, dimension.known()) {
            (Some(setup), _) => Ok(spec.with_pack_setup(dimension, land.hash(), (**setup).clone())),
            (None, Some(known)) => Ok(spec.with_packs(known, land.hash())),
            (None, None) => Err(Error::invalid(format_args!(
                "{dimension} can only be saved by the process that opened its packs"
            ))),
        }
    }

    /// Dry ground within some chunks of a place, or else the air above that place.
    pub fn spawn_point(&self, seed: i64, near: [i32; 2], within: u32) -> Result<[i32; 3], Error> {
        let generator =
            chunkboard_worldgen::Generator::over(self.landscape(Simd::Auto)?).build()?;
        generator.spawn_point(seed, near, within).map_err(|error| Error::new(Code::Failed, error))
    }
}

/// What a pack and the world's copy of it have in common. A folder's name may have dots.
fn name_of(pack: &Path) -> Option<&std::ffi::OsStr> {
    if pack.is_dir() { pack.file_name() } else { pack.file_stem() }
}

/// If some of the world's packs were left out and no other was given: the game's pack, then all of the
/// world's in its order. One that was given stands in for the world's copy of it.
fn with_the_worlds<'a>(given: &'a Packs, worlds: &'a [PathBuf]) -> Option<Vec<&'a PathBuf>> {
    let paths =
        |is_game| given.sources().iter().filter(move |it| it.is_game == is_game).map(|it| &it.path);
    let given_as = |copy: &PathBuf| paths(false).find(|it| name_of(it) == name_of(copy));
    let has_other = paths(false).any(|path| worlds.iter().all(|it| name_of(it) != name_of(path)));
    let is_short = worlds.iter().any(|it| given_as(it).is_none());
    let all = paths(true).chain(worlds.iter().map(|it| given_as(it).unwrap_or(it)));
    (is_short && !has_other).then(|| all.collect())
}

fn setup(packs: &Packs, generator: &Generator, preset: Option<String>) -> PackSetup {
    let mut setup = PackSetup::default();
    for source in packs.sources() {
        match source.is_game {
            true => setup.needs_game_pack = true,
            false => setup.packs.push(source.path.clone()),
        }
    }
    // What is wrong in another dimension's file does not stop this one from being made.
    let others = packs.dimensions().unwrap_or_else(|error| {
        tracing::warn!("{error}");
        vec![generator.dimension().clone()]
    });
    let named = others.into_iter().filter_map(|it| Some((it.name.parse().ok()?, it.definition)));
    setup.dimensions = named.collect();
    setup.preset = preset;
    setup.format = Packs::FORMAT;
    setup.has_sky = generator.has_sky();
    setup.has_ceiling = generator.has_ceiling();
    setup
}

/// Past the edge the game goes on with the packs that it loads, so those should be the same.
fn warn_of_other_packs_in_the_game(packs: &Packs, world: &Remembered) {
    for source in packs.sources().iter().filter(|it| !it.is_game && !it.has_metadata) {
        tracing::warn!(
            "{} has no pack.mcmeta, so the game will not load it",
            source.path.display()
        );
    }
    for source in packs.sources().iter().filter(|it| !it.is_game && world.adds_dimension) {
        if !world.holds(&source.path) {
            tracing::warn!(
                "{} is new to this world, and the game will load it for every dimension; if it changes one that is saved, disable it before you play",
                source.path.display()
            );
        }
    }
    for pack in &world.enabled {
        if packs.sources().iter().all(|it| name_of(&it.path) != name_of(pack)) {
            tracing::warn!(
                "the game will load {}, which is not among these packs, and may go on with other terrain past the edge",
                pack.display()
            );
        }
    }
}
