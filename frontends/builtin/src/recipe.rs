//! What a user asks for, and what it comes to once files and the world's folder have been read.

use std::path::{Path, PathBuf};

use chunkboard::{Pipeline, PipelineBuilder};
use chunkboard_formats::anvil::{Edge, GameVersion, Remembered, WorldSpec};
use chunkboard_voxel::Release;
use chunkboard_worldgen::{Generator, GeneratorBuilder, Settings, Simd};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::packs::dimension_name;
use crate::{Builtin, Error, PackTerrain, Source};

/// A front end's options for a world, as its user gave them. All may be left out.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Choices {
    /// A settings file for the built-in world, or a saved world's `chunkboard.json`.
    pub config: Option<PathBuf>,
    /// Data packs, the game's own first. Those of the world that are left out are added, unless one
    /// is given that it lacks.
    pub packs: Vec<PathBuf>,
    /// Of the packs; by default the overworld.
    pub dimension: Option<String>,
    /// The packs' world preset, such as `amplified`.
    pub preset: Option<String>,
    /// For the packs: the game's report of them.
    pub biome_parameters: Option<PathBuf>,
    /// Whether to make more of the packs than their terrain. A world that has them keeps them.
    pub features: bool,
    /// With `features`: as the game's `generate-structures=false`.
    pub no_structures: bool,
    /// Of saved worlds.
    pub game_version: Option<String>,
    /// What the game generates past a saved built-in world.
    pub edge: Option<Edge>,
    /// The world's folder. If it exists, it supplies what is left out above, and the seed.
    pub folder: Option<PathBuf>,
}

/// Everything that a worker process needs to build the same stages.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recipe {
    /// The built-in generator's. With packs, only the seed counts.
    pub settings: Settings,
    /// Of saved worlds.
    pub game_version: GameVersion,
    /// The releases whose clients get packets of their own.
    #[serde(default)]
    pub clients: Vec<Release>,
    /// What takes the place of the built-in terrain and features.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub packs: Option<PackTerrain>,
    /// What the game is to generate past a saved built-in world; `None` keeps each world's.
    #[serde(default)]
    pub edge: Option<Edge>,
    /// Which instructions to use. The blocks are the same either way.
    #[serde(default)]
    pub simd: Simd,
    /// Whether the edge of the world that it was chosen for is blended.
    #[serde(default)]
    was_blended: bool,
}

impl Recipe {
    /// These settings, saved for the default version of the game.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            game_version: GameVersion::default(),
            clients: Vec::new(),
            packs: None,
            edge: None,
            simd: Simd::Auto,
            was_blended: false,
        }
    }

    /// From a settings file and a version's name; each has its default. A saved world's
    /// `chunkboard.json` will do as the file, and gives its seed and version too.
    ///
    /// # Errors
    /// Here and below: for the first setting that is wrong.
    pub fn read(config: Option<&Path>, game_version: Option<&str>) -> Result<Self, Error> {
        Self::load(config, game_version, None)
    }

    /// The same for the world in `folder`. If that exists, its own record supplies the seed, the
    /// settings and the version that are left out.
    pub fn load(
        config: Option<&Path>,
        game_version: Option<&str>,
        folder: Option<&Path>,
    ) -> Result<Self, Error> {
        let recorded = folder.filter(|it| it.is_dir()).map(Self::recorded).transpose()?.flatten();
        let mut recipe = match config {
            None => recorded.clone().unwrap_or_else(|| Self::new(Settings::default_preset())),
            Some(path) if path.ends_with("chunkboard.json") => {
                let absent =
                    || Error::invalid(format_args!("{}: there is no such file", path.display()));
                Self::recorded(path.parent().unwrap_or(path))?.ok_or_else(absent)?
            }
            Some(path) => {
                let game_version = recorded.as_ref().map(|it| it.game_version).unwrap_or_default();
                Self { game_version, ..Self::new(Settings::from_file(path)?) }
            }
        };
        if let Some(recorded) = &recorded {
            recipe.settings.seed = recipe.settings.seed.or(recorded.settings.seed);
            recipe.settings.follow(&recorded.settings);
        }
        if let Some(name) = game_version {
            recipe.game_version = name.parse().map_err(Error::invalid)?;
        }
        Ok(recipe)
    }

    /// The same with terrain from `packs`, if there are any. Their worlds are saved for 26.2 by default.
    pub fn load_with(
        packs: Option<PackTerrain>,
        config: Option<&Path>,
        game_version: Option<&str>,
        folder: Option<&Path>,
    ) -> Result<Self, Error> {
        let Some(packs) = packs else { return Self::load(config, game_version, folder) };
        if config.is_some() {
            return Err(Error::invalid(
                "a settings file is for the built-in terrain, and cannot go with data packs",
            ));
        }
        let recorded = folder.map(WorldSpec::<IgnoredAny>::read_any).transpose()?.flatten();
        let mut settings =
            Generator::over(packs.landscape(Simd::Auto)?).build()?.settings().clone();
        settings.seed = recorded.as_ref().map(|it| it.seed);
        let game_version = match (game_version, recorded) {
            (None, Some(recorded)) => recorded.game_version,
            (name, _) => name.unwrap_or("26.2").parse().map_err(Error::invalid)?,
        };
        Ok(Self { game_version, packs: Some(packs), ..Self::new(settings) })
    }

    /// From everything that a user can choose. What the packs have that is ignored or doubtful is logged
    /// as warnings.
    pub fn choose(choices: &Choices) -> Result<Self, Error> {
        let folder = choices.folder.as_deref();
        let dimension = dimension_name(choices.dimension.as_deref().unwrap_or("overworld"))?;
        let world =
            folder.map(|it| Remembered::read(it, &dimension)).transpose()?.unwrap_or_default();
        let packs = PackTerrain::choose(choices, &world)?;
        if packs.is_some() && choices.edge.is_some() {
            return Err(Error::invalid(
                "an edge is for the built-in terrain; past a world from data packs the game goes on with those packs",
            ));
        }
        let version = choices.game_version.as_deref();
        let recipe = Self::load_with(packs, choices.config.as_deref(), version, folder)?;
        Ok(Self { edge: choices.edge, was_blended: world.edge == Some(Edge::Blended), ..recipe })
    }

    pub(crate) fn is_blended(&self) -> bool {
        self.edge.map_or(self.was_blended, |it| it == Edge::Blended)
    }

    fn recorded(folder: &Path) -> Result<Option<Self>, Error> {
        Ok(WorldSpec::<Settings>::read(folder)?.map(
            |WorldSpec { mut settings, seed, game_version, .. }| {
                settings.seed = Some(seed);
                Self { game_version, ..Self::new(settings) }
            },
        ))
    }

    /// Adds [`clients`](Self::clients) by their names, which have commas or spaces between.
    pub fn with_clients(mut self, names: &str) -> Result<Self, Error> {
        for name in names.split([',', ' ']).filter(|it| !it.is_empty()) {
            self.clients.push(name.parse()?);
        }
        self.clients.sort_unstable();
        self.clients.dedup();
        Ok(self)
    }

    /// What makes its world.
    pub fn source(&self) -> Result<Source, Error> {
        Source::new(self)
    }

    /// Declares the stages in a pipeline that may have more.
    pub fn add_stages(&self, pipeline: &mut PipelineBuilder) -> Result<Builtin, Error> {
        self.add_stages_with(pipeline, |generator| generator)
    }

    pub(crate) fn add_stages_with(
        &self,
        pipeline: &mut PipelineBuilder,
        add_features: impl FnOnce(GeneratorBuilder) -> GeneratorBuilder,
    ) -> Result<Builtin, Error> {
        Builtin::new(self, add_features(Source::builder(self)?).build()?, pipeline)
    }

    /// A pipeline of these stages alone, which `chunkboard-builtin-worker` can run.
    pub fn pipeline(&self) -> Result<(Pipeline, Builtin), Error> {
        let mut pipeline = Pipeline::builder("builtin");
        let settings = serde_json::to_vec(self).map_err(Error::invalid)?;
        let builtin =
            self.add_stages(pipeline.version(env!("CARGO_PKG_VERSION")).settings(settings))?;
        builtin.add_geometry(&mut pipeline, |_| true);
        Ok((pipeline.build()?, builtin))
    }

    /// That pipeline again, from its settings. For [`chunkboard::worker_main`].
    pub fn worker_pipeline(settings: &[u8]) -> Result<Pipeline, Error> {
        Ok(serde_json::from_slice::<Self>(settings).map_err(Error::invalid)?.pipeline()?.0)
    }
}
