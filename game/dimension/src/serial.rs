//! The plain reference: one chunk after another, on the calling thread.

use std::collections::HashMap;

use chunkboard_features::internal::{Changes, Plot};
use chunkboard_features::{Journal, Level, SetOrder, Unfinished};
use chunkboard_stepper::{ChunkPos, Evaluator, Patch, Pipeline, Radius, Step};
use chunkboard_structures::Planner;
use chunkboard_voxel::{Column, ColumnBuf};

use crate::Dimension;
use crate::dimension::Ground;

/// Why a [`Serial`] could not make a chunk.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SerialError(String);

impl SerialError {
    fn of(cause: impl ToString) -> Self {
        Self(cause.to_string())
    }
}

struct Chunk {
    terrain: Box<Column>,
    biomes: Vec<u16>,
    decor: Unfinished,
}

/// Decorates chunks in whatever order you name them, as the game does. It keeps every chunk that it has
/// touched.
pub struct Serial {
    dimension: Dimension,
    seed: i64,
    evaluator: Evaluator,
    stages: Ground,
    planner: Option<Planner>,
    chunks: HashMap<ChunkPos, Chunk>,
    set_order: SetOrder,
}

impl Serial {
    /// For the world with this seed, of which nothing is decorated yet.
    pub fn new(dimension: &Dimension, seed: i64) -> Self {
        let mut pipeline = Pipeline::builder("serial");
        let stages = dimension.add_ground(&mut pipeline);
        Self {
            dimension: dimension.clone(),
            seed,
            evaluator: Evaluator::new(
                &pipeline.build().expect("the terrain's stages are valid"),
                seed,
            ),
            stages,
            planner: dimension.structures().map(|structures| structures.planner(seed)),
            chunks: HashMap::new(),
            set_order: SetOrder::default(),
        }
    }

    /// With another order for sets of positions than the game's.
    pub fn set_order(self, set_order: SetOrder) -> Self {
        Self { set_order, ..self }
    }

    fn chunk(&mut self, pos: ChunkPos) -> Result<&mut Chunk, SerialError> {
        if !self.chunks.contains_key(&pos) {
            let terrain = self.evaluator.get(self.stages.terrain, pos).map_err(SerialError::of)?;
            let terrain = ColumnBuf::from(terrain).to_column();
            let biomes =
                self.evaluator.get(self.stages.climate, pos).map_err(SerialError::of)?.into();
            self.chunks.insert(pos, Chunk { terrain, biomes, decor: Unfinished::default() });
        }
        Ok(self.chunks.get_mut(&pos).expect("it was just made"))
    }

    /// Has a chunk that it has not touched yet begin with these blocks, such as those of a saved one.
    ///
    /// # Errors
    /// Here and below: if a chunk is beyond the world's edge, or a structure there is over a limit.
    pub fn begin_with(
        &mut self,
        pos: impl Into<ChunkPos>,
        blocks: &Column,
    ) -> Result<(), SerialError> {
        let Chunk { terrain, decor, .. } = self.chunk(pos.into())?;
        *decor = Unfinished::between(terrain, blocks);
        Ok(())
    }

    /// Runs the 11 steps of one chunk, which changes it and its eight neighbours. A journal learns who
    /// wrote each block.
    pub fn decorate(
        &mut self,
        pos: impl Into<ChunkPos>,
        journal: Option<&mut Journal>,
    ) -> Result<(), SerialError> {
        let pos = pos.into();
        let around: Vec<_> = Radius::from(1).offsets().map(|offset| pos.offset(offset)).collect();
        around.iter().try_for_each(|pos| self.chunk(*pos).map(drop))?;
        let chunks = self.chunks.get_disjoint_mut::<_, 9>(std::array::from_fn(|nth| &around[nth]));
        let plots = chunks.map(|chunk| {
            let Chunk { terrain, biomes, decor } = chunk?;
            Changes::clear_log(decor);
            Some(Plot { terrain, biomes, decor })
        });
        let world = self.dimension.features.world();
        let mut level = Level::new(world, self.seed, pos, plots).observed(self.set_order, journal);
        for step in Step::ALL {
            self.dimension.run(step, &mut level, self.planner.as_mut()).map_err(SerialError::of)?;
        }
        Ok(())
    }

    /// A chunk's blocks as they are now.
    pub fn column(&mut self, pos: impl Into<ChunkPos>) -> Result<Box<Column>, SerialError> {
        let chunk = self.chunk(pos.into())?;
        let mut out = ColumnBuf::new(chunk.terrain.height());
        chunk.decor.finish(&chunk.terrain, &mut out).map_err(SerialError::of)?;
        Ok(out.to_column())
    }

    /// All that has been put into it, with its entities and ticks.
    pub fn decor(&mut self, pos: impl Into<ChunkPos>) -> Result<&Unfinished, SerialError> {
        Ok(&self.chunk(pos.into())?.decor)
    }
}

impl std::fmt::Debug for Serial {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Serial({} chunks)", self.chunks.len())
    }
}
