//! One dimension of some data packs, as the front ends take it.

use std::path::Path;
use std::sync::OnceLock;

use chunkboard::{Area, ChunkPos, Evaluator, Pipeline};
use chunkboard_density::{Generator, Packs};
use chunkboard_formats::anvil::{Dimension, GameVersion, WorldSpec};
use chunkboard_worldgen::Settings;
use serde::{Deserialize, Serialize};

use crate::{Code, Error};

/// Terrain from data packs. Serialized, it holds the files that it is made from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackTerrain {
    packs: Packs,
    dimension: String,
    #[serde(skip)]
    compiled: OnceLock<Generator>,
}

impl PackTerrain {
    /// `None` if there are no packs. See [`Packs`]; the default dimension is the overworld.
    ///
    /// # Errors
    /// Here and below: for the first thing that is wrong with a pack.
    pub fn open(
        paths: &[impl AsRef<Path>],
        dimension: Option<&str>,
        biome_parameters: Option<&Path>,
    ) -> Result<Option<Self>, Error> {
        if paths.is_empty() {
            let is_idle = dimension.is_some() || biome_parameters.is_some();
            return if is_idle {
                Err(Error::invalid("a dimension and biome parameters need data packs"))
            } else {
                Ok(None)
            };
        }
        let packs =
            biome_parameters.into_iter().try_fold(Packs::open(paths)?, Packs::biome_parameters)?;
        let dimension = dimension.unwrap_or("overworld");
        let dimension = dimension.parse().map_or(dimension, |it: Dimension| it.name());
        let generator = Generator::new(&packs, dimension)?;
        let own: Vec<_> = generator.biomes().filter(|it| it.1.is_none()).collect();
        if let Some((first, _)) = own.first() {
            tracing::warn!(
                "{} biomes that the game lacks, such as {first}, shape the terrain but are stored as plains",
                own.len()
            );
        }
        Ok(Some(Self {
            packs: generator.packs().clone(),
            dimension: dimension.into(),
            compiled: generator.into(),
        }))
    }

    /// What makes it.
    pub fn generator(&self) -> Result<&Generator, Error> {
        if let Some(generator) = self.compiled.get() {
            return Ok(generator);
        }
        let generator = Generator::new(&self.packs, &self.dimension)?;
        Ok(self.compiled.get_or_init(|| generator))
    }

    /// Of a built-in generator that only adds its user's features, and light.
    pub(crate) fn settings(&self) -> Result<Settings, Error> {
        let (generator, mut settings) = (self.generator()?, Settings::flat_preset());
        (settings.min_y, settings.height) =
            (generator.height().min_y(), 16 * generator.height().sections() as i32);
        settings.sky_light = generator.has_sky();
        Ok(settings)
    }

    /// What a saved world records of it.
    pub fn spec(&self, seed: i64, game_version: GameVersion) -> Result<WorldSpec<()>, Error> {
        let dimension = self.dimension.parse().map_err(|_| {
            Error::invalid(format_args!(
                "{} cannot be saved: only the game's three dimensions can",
                self.dimension
            ))
        })?;
        let generator = self.generator()?;
        generator.check_for(game_version.release())?;
        let mut spec =
            WorldSpec::new(seed, generator.height(), ()).with_packs(dimension, generator.hash());
        spec.game_version = game_version;
        Ok(spec)
    }

    /// Dry ground within some chunks of a place, or else the air above that place.
    pub fn spawn_point(&self, seed: i64, [x, z]: [i32; 2], within: u32) -> Result<[i32; 3], Error> {
        const TRIES: usize = 16;
        let (generator, mut pipeline) = (self.generator()?, Pipeline::builder("spawn"));
        let blocks = generator.add_stages(&mut pipeline).carvers;
        let (pipeline, middle) = (pipeline.build()?, ChunkPos::new(x >> 4, z >> 4));
        let (mut dry, near) = (Vec::new(), Area::square(middle, within.min(24)));
        for tile in Area::between(
            (near.min().x >> 4, near.min().z >> 4),
            (near.max().x >> 4, near.max().z >> 4),
        )
        .positions()
        {
            let cells = (0..).zip(generator.survey(seed, 4, tile).into_iter().flatten());
            let land = cells.filter(|(_, (cell, _))| cell.fluid.is_none() && !cell.block.is_air());
            dry.extend(
                land.map(|(at, _)| ChunkPos::new(16 * tile.x + at % 16, 16 * tile.z + at / 16)),
            );
        }
        dry.retain(|it| near.contains(*it) && pipeline.limit().contains(*it));
        dry.sort_by_key(|it| (it.x - middle.x).pow(2) + (it.z - middle.z).pow(2));
        let (mut evaluator, height) = (Evaluator::new(&pipeline, seed), generator.height());
        for pos in dry.into_iter().take(TRIES) {
            let column =
                evaluator.get(blocks, pos).map_err(|error| Error::new(Code::Failed, error))?;
            let block = |y: i32| column.block([8, y, 8]);
            let mut floors = (height.min_y()..height.max_y())
                .rev()
                .filter(|&y| !block(y).is_air() && block(y + 1).is_air());
            let floor = floors
                .nth(generator.has_ceiling().into())
                .filter(|&y| block(y).collides() && block(y + 2).is_air());
            if let Some(y) = floor {
                return Ok([16 * pos.x + 8, y + 1, 16 * pos.z + 8]);
            }
        }
        Ok([x, (generator.sea_level() + 1).clamp(height.min_y(), height.max_y()), z])
    }
}
