//! Settings and custom code, checked and made ready.

use std::sync::Arc;

use chunkboard_stepper::{FeatureIndex, StageError, Step};
use chunkboard_voxel::{Block, Height, Release};

use crate::biomes::Biomes;
use crate::features::palette::Palette;
use crate::features::{self, Feature};
use crate::relief::{HeightHook, Relief, Source};
use crate::rules::{self, Rule};
use crate::tables::Tables;
use crate::{Decorator, Landscape, Settings, SettingsError, Simd};

/// A world's generator, for any seed. Cheap to clone.
#[derive(Clone)]
pub struct Generator {
    pub(crate) tables: Arc<Tables>,
    /// By step and index.
    pub(crate) features: Arc<[Feature]>,
}

/// A [`Generator`] with code of your own. That code must be pure, and a worker process must add
/// the same.
#[must_use]
pub struct GeneratorBuilder {
    settings: Settings,
    simd: Simd,
    hook: Option<HeightHook>,
    /// What takes the place of the settings' terrain.
    ground: Option<Source>,
    features: Vec<(Step, u16, features::Run)>,
}

impl Generator {
    /// How far from the origin chunks can be asked for: 30 million blocks, as in the game.
    pub const LIMIT: u32 = 1_875_000;

    /// A generator from settings alone.
    ///
    /// # Errors
    /// For the first setting that is impossible.
    pub fn new(settings: Settings) -> Result<Self, SettingsError> {
        Self::builder(settings).build()
    }

    /// Starts adding code to settings.
    pub fn builder(settings: Settings) -> GeneratorBuilder {
        GeneratorBuilder {
            settings,
            simd: Simd::Auto,
            hook: None,
            ground: None,
            features: Vec::new(),
        }
    }

    /// Starts a generator on another's terrain. It has no features but those that you add.
    pub fn over(landscape: impl Landscape) -> GeneratorBuilder {
        let height = landscape.height();
        let settings = Settings {
            min_y: height.min_y(),
            height: 16 * height.sections() as i32,
            sky_light: landscape.has_sky(),
            ..Settings::default()
        };
        GeneratorBuilder {
            ground: Some(Source::Landscape(Box::new(landscape))),
            ..Self::builder(settings)
        }
    }

    /// Its settings, with ores and structures sorted by id.
    pub fn settings(&self) -> &Settings {
        &self.tables.settings
    }

    /// The y below which there is water, if the terrain has a sea.
    pub fn sea_level(&self) -> Option<i32> {
        matches!(self.tables.relief.source, Source::Noise(..) | Source::Landscape(_))
            .then(|| self.tables.relief.sea_level())
    }

    /// Whether a release of the game has every block and biome that the settings would place.
    ///
    /// # Errors
    /// For the first that it lacks, by name.
    pub fn check_for(&self, release: Release) -> Result<(), SettingsError> {
        let Tables { settings, biomes, rules, .. } = &*self.tables;
        let layers = settings.flat.iter().flat_map(|it| &it.layers).map(|it| it.block);
        let ground =
            settings.noise.iter().flat_map(|it| [it.stone, it.filler, it.top, it.beach, it.water]);
        let surface = biomes.looks.iter().flat_map(|it| [it.top, it.filler]).flatten();
        let built =
            rules.iter().flat_map(|it| it.stamp.palette().iter().copied().chain(it.foundation));
        let mut blocks = layers
            .chain(ground)
            .chain(surface)
            .chain(built)
            .chain(settings.ores.iter().map(|it| it.block));
        let checked = blocks.try_for_each(|it| release.state_id(it).map(drop));
        let checked = checked
            .and(biomes.looks.iter().try_for_each(|it| release.biome_id(it.biome).map(drop)));
        checked.map_err(|error| {
            SettingsError::new(format_args!("{error}; choose a later version of the game"))
        })
    }

    /// The world's vertical extent.
    pub fn height(&self) -> Height {
        self.tables.relief.height
    }
}

impl GeneratorBuilder {
    /// The indices from here up to 9,999 are for your features; lower ones are the built-in ones'.
    pub const FIRST_INDEX: u16 = 100;
    /// The writes per chunk that are set aside for each of your features.
    pub const WRITES_PER_FEATURE: usize = 16_384;

    /// Which instructions to use.
    pub fn simd(self, simd: Simd) -> Self {
        Self { simd, ..self }
    }

    /// Changes the noise terrain's heights: `hook(seed, [x, z], height)`. Its result is rounded and
    /// clipped to the world.
    pub fn height_hook(
        self,
        hook: impl Fn(i64, [i32; 2], f32) -> f32 + Send + Sync + 'static,
    ) -> Self {
        Self { hook: Some(Box::new(hook)), ..self }
    }

    /// Takes the place of flat or noise terrain: `fill(seed, [x, z], column)` gets a column of air,
    /// from the bottom of the world up. Its highest opaque block is the ground.
    pub fn columns(
        self,
        fill: impl Fn(i64, [i32; 2], &mut [Block]) + Send + Sync + 'static,
    ) -> Self {
        Self { ground: Some(Source::Columns(Box::new(fill))), ..self }
    }

    /// Adds a feature to a step. Its `index` orders and seeds it, so other features can come and go
    /// without moving it.
    pub fn feature(
        mut self,
        step: Step,
        index: u16,
        run: impl Fn(&mut Decorator<'_, '_, '_>) -> Result<(), StageError> + Send + Sync + 'static,
    ) -> Self {
        self.features.push((step, index, Box::new(run)));
        self
    }

    /// Checks everything.
    ///
    /// # Errors
    /// For an impossible setting, or a feature index that is out of range or taken.
    pub fn build(self) -> Result<Generator, SettingsError> {
        let Self { mut settings, simd, hook, ground, features: custom } = self;
        settings.check().map_err(SettingsError::new)?;
        settings.ores.sort_by(|a, b| a.id.cmp(&b.id));
        settings.structures.sort_by(|a, b| a.id.cmp(&b.id));
        let height = Height::new(settings.min_y, settings.height).expect("it was checked");
        let source = match (ground, &settings.flat) {
            (Some(ground), _) => ground,
            (None, Some(flat)) => Source::Flat(
                flat.layers.iter().flat_map(|it| vec![it.block; it.height.into()]).collect(),
            ),
            (None, None) => {
                Source::Noise(settings.noise.clone().unwrap_or_default(), settings.shaping.clone())
            }
        };
        if hook.is_some() && !matches!(source, Source::Noise(..)) {
            return Err(SettingsError::new("a height hook needs noise terrain"));
        }

        let rules = rules::rules(&settings);
        // Under one block in twenty is over a threshold of 0.5, but a coarse vein can fill a chunk.
        let sparse = settings.ores.len() <= 8
            && settings.ores.iter().all(|it| it.threshold >= 0.6 && it.scale >= 0.1);
        let max_writes = features::MOST_WRITES
            + settings.height as usize * if sparse { 64 } else { 256 }
            + rules.iter().map(Rule::most_starts).sum::<usize>()
            + custom.len() * Self::WRITES_PER_FEATURE;

        let mut features = features::built_in(&settings);
        for (step, number, run) in custom {
            let free = features.iter().all(|it| (it.step, it.index.get()) != (step, number));
            let index = FeatureIndex::new(number).filter(|_| free && number >= Self::FIRST_INDEX);
            let taken = || {
                SettingsError::new(format_args!(
                    "feature index {number} in step {} is taken, or outside 100 to 9999",
                    step.name()
                ))
            };
            features.push(Feature { step, index: index.ok_or_else(taken)?, run });
        }
        features.sort_by_key(|it| (it.step, it.index));
        let (relief, biomes, palette) =
            (Relief { source, hook, height }, Biomes::new(&settings), Palette::new());
        let tables = Tables { settings, simd, relief, biomes, palette, rules, max_writes };
        Ok(Generator { tables: Arc::new(tables), features: features.into() })
    }
}

impl std::fmt::Debug for Generator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Generator({} features)", self.features.len())
    }
}
