//! What makes a world, whether that is built in or from data packs.

use std::path::Path;

use chunkboard::{PipelineBuilder, Stage};
use chunkboard_dimension::Dimension;
use chunkboard_formats::anvil::{
    Access, AnvilWorld, DimensionName, Edge, GameVersion, Target, WorldSpec,
};
use chunkboard_structures::Structures;
use chunkboard_voxel::{Column, Light, Release};
use chunkboard_worldgen::{Generator, GeneratorBuilder, Landscape, Settings, Simd};

use crate::{Code, Error, PackTerrain, Recipe};

/// One dimension of a world, for any seed: its stages, its shape, its spawn and its save folder. Every
/// front end gets one from [`Recipe::source`], and none needs to know which kind it is.
#[derive(Clone, Debug)]
pub struct Source {
    generator: Generator,
    packs: Option<PackTerrain>,
    decorated: Option<Dimension>,
    simd: Simd,
    dimension: DimensionName,
    has_ceiling: bool,
    target: Target,
    edge: Option<Edge>,
}

/// The stages with a world's finished chunks.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Finished {
    /// Their blocks.
    pub blocks: Stage<Column>,
    /// Their light.
    pub light: Stage<Light>,
}

impl Source {
    pub(crate) fn new(recipe: &Recipe) -> Result<Self, Error> {
        let generator = Self::builder(recipe)?.build()?;
        let mut source = Self {
            generator,
            packs: recipe.packs.clone(),
            decorated: None,
            simd: recipe.simd,
            dimension: DimensionName::default(),
            has_ceiling: false,
            target: Target::new(recipe.game_version),
            edge: recipe.edge,
        };
        match &recipe.packs {
            None => source.target.is_blended = recipe.is_blended(),
            Some(packs) => {
                let terrain = packs.generator()?;
                source.decorated = packs.landscape(recipe.simd)?.decorated().cloned();
                source.dimension = packs.dimension()?;
                source.has_ceiling = terrain.has_ceiling();
                source.target.height = terrain.height();
                source.target.has_sky = terrain.has_sky();
            }
        }
        Ok(source)
    }

    /// Its generator, to which features can still be added.
    pub(crate) fn builder(recipe: &Recipe) -> Result<GeneratorBuilder, Error> {
        let builder = match &recipe.packs {
            Some(packs) => Generator::over(packs.landscape(recipe.simd)?),
            None => {
                let mut settings = recipe.settings.clone();
                settings.seed = None;
                Generator::builder(settings)
            }
        };
        Ok(builder.simd(recipe.simd))
    }

    /// What tells its height, surveys its ground, and declares its meshes and decorated stages.
    pub fn generator(&self) -> &Generator {
        &self.generator
    }

    /// Its features and structures, if it has those.
    pub fn decorated(&self) -> Option<&Dimension> {
        self.decorated.as_ref()
    }

    /// What finds the structures of its data packs, if it has those.
    pub fn structures(&self) -> Option<&Structures> {
        self.decorated.as_ref()?.structures()
    }

    /// Which dimension of the game it is.
    pub fn dimension(&self) -> &DimensionName {
        &self.dimension
    }

    /// Whether it has a roof, as the Nether does.
    pub fn has_ceiling(&self) -> bool {
        self.has_ceiling
    }

    /// What an encoder needs to save its chunks.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The path of the game's own pack, if it is made from that. A saved world holds all else that it
    /// is made from, but for the biome parameters.
    pub fn game_pack(&self) -> Option<&Path> {
        self.packs.as_ref()?.game_pack()
    }

    /// What it leaves out that a user might expect.
    pub fn caveat(&self) -> Option<&'static str> {
        (self.packs.is_some() && self.decorated.is_none()).then_some(
            "Terrain only: the packs' features and structures, such as trees, ores and villages, are not made.",
        )
    }

    /// The most tiles on a side that can be [surveyed](Generator::survey) in a few seconds.
    pub fn survey_side(&self) -> u32 {
        if self.packs.is_some() { 40 } else { 80 }
    }

    /// Declares the fewest stages that make its blocks and light.
    ///
    /// # Errors
    /// Here and below: if a pack is wrong.
    pub fn add_stages(&self, pipeline: &mut PipelineBuilder) -> Result<Finished, Error> {
        let Some(packs) = &self.packs else {
            let stages = self.generator.add_stages(pipeline);
            return Ok(Finished { blocks: stages.merge, light: stages.light });
        };
        let land = packs.landscape(self.simd)?;
        let blocks = land.add_stages(pipeline);
        Ok(Finished { blocks, light: land.add_own_light(pipeline, blocks) })
    }

    /// Refuses a release of the game that lacks a block or biome of this world, by its name.
    pub fn check_for(&self, release: Release) -> Result<(), Error> {
        match &self.packs {
            Some(packs) => Ok(packs.generator()?.check_for(release)?),
            None => Ok(self.generator.check_for(release)?),
        }
    }

    /// Where a player can stand, within some chunks of a block's x and z. It generates up to 17 chunks
    /// on this thread.
    ///
    /// # Errors
    /// If one of them fails.
    pub fn spawn_point(&self, seed: i64, near: [i32; 2], within: u32) -> Result<[i32; 3], Error> {
        let found = self.generator.spawn_point(seed, near, within);
        found.map_err(|error| Error::new(Code::Failed, error))
    }

    /// What a saved world records of it. Packs have no settings.
    fn spec(&self, seed: i64) -> Result<WorldSpec<Option<Settings>>, Error> {
        if self.decorated.is_some() && self.target.version != GameVersion::V26_2 {
            return Err(Error::invalid(
                "a world with features can be saved for 26.2 alone; the game upgrades it from there",
            ));
        }
        self.check_for(self.target.version.release())?;
        let mut spec = match &self.packs {
            Some(packs) => packs.spec_with(seed, None)?,
            None => WorldSpec::new(
                seed,
                self.generator.height(),
                Some(self.generator.settings().clone()),
            ),
        };
        spec.game_version = self.target.version;
        spec.sea_level = self.generator.sea_level();
        spec.edge = self.edge;
        Ok(spec)
    }

    /// Whether `folder` has this dimension already. Nothing is changed.
    ///
    /// # Errors
    /// If it is not a world of chunkboard's, or has another seed, settings or packs.
    pub fn is_saved_in(&self, folder: &Path, seed: i64) -> Result<bool, Error> {
        Ok(AnvilWorld::check(folder, &self.spec(seed)?)?)
    }

    /// Opens it in `folder` to be written, which creates or mends the world as need be. A new world's
    /// spawn is found as by [`spawn_point`](Self::spawn_point).
    ///
    /// # Errors
    /// Likewise, and if another process has locked the world.
    pub fn open_in(
        &self,
        folder: &Path,
        seed: i64,
        access: Access,
        near: [i32; 2],
        within: u32,
    ) -> Result<AnvilWorld, Error> {
        AnvilWorld::try_create(folder, &self.spec(seed)?, access, || {
            self.spawn_point(seed, near, within)
        })
    }
}
