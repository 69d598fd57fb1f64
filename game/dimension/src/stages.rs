//! A dimension as stages of a pipeline.
//!
//! Decoration is a patched stage whose chunks start empty and hold only what is written. A run reads
//! the carved terrain in place, beneath them.

use std::sync::Arc;

use chunkboard_features::internal::{Changes, Plot};
use chunkboard_features::{Level, Unfinished};
use chunkboard_stepper::{ChunkPos, Encoded, Neighbourhood, Patching, PipelineBuilder, Stage, StageError, Step, Task};
use chunkboard_voxel::{Column, ColumnBuf, Light};

use crate::{Dimension, Plan, Progress};

/// What a section's changes take if all its blocks were written.
const SECTION_BYTES: usize = 8707;
/// For the marks, ticks, block entities and entities of one chunk, or of one run.
const EVENT_BYTES: usize = 384 << 10;
/// One run may write as many blocks as so many chunks have.
const CHUNKS_A_RUN: usize = 2;

/// The stages of a dimension, each under the name of its field. Two more serve them: `blank`, and
/// `decor/patches`, in which the 11 steps run.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Stages {
    /// The terrain, bent around the structures.
    pub terrain: chunkboard_density::Stages,
    /// The starts of the structures and the references to them, unless it is without.
    pub structures: Option<chunkboard_structures::Stages>,
    /// What its own run and its neighbours' have put into a chunk, with the entities and the ticks.
    pub decor: Stage<Encoded<Unfinished>>,
    /// The finished blocks, with their block entities.
    pub features: Stage<Column>,
}

impl Dimension {
    /// Declares the stages. Add stages of your own that read them, and then [light](Self::add_light).
    pub fn add_stages(&self, pipeline: &mut PipelineBuilder) -> Stages {
        self.add_stages_with(pipeline, |_, _, _| Ok(()))
    }

    /// The same, and `own` is called at the end of each of a chunk's 11 steps. It sees what the packs
    /// have placed, and their later steps see what it writes. If it reaches further than the
    /// [`footprint`](Self::footprint), see [`with_sight`](Self::with_sight).
    pub fn add_stages_with(
        &self,
        pipeline: &mut PipelineBuilder,
        own: impl Fn(&Task<'_>, Step, &mut Level<'_>) -> Result<(), StageError> + Send + Sync + 'static,
    ) -> Stages {
        self.add_some_runs(pipeline, |_| true, own)
    }

    /// The same as [`add_stages`](Self::add_stages), but only the chunks that a plan has decorated run.
    pub fn add_planned_stages(&self, pipeline: &mut PipelineBuilder, plan: Arc<Plan>) -> Stages {
        self.add_some_runs(pipeline, move |pos| plan.progress(pos) >= Progress::Decorated, |_, _, _| Ok(()))
    }

    fn add_some_runs(
        &self,
        pipeline: &mut PipelineBuilder,
        runs: impl Fn(ChunkPos) -> bool + Send + Sync + 'static,
        own: impl Fn(&Task<'_>, Step, &mut Level<'_>) -> Result<(), StageError> + Send + Sync + 'static,
    ) -> Stages {
        let (terrain, structures) = self.add_terrain(pipeline);
        let height = self.terrain().height();
        let blocks = height.sections() * SECTION_BYTES;
        let patching = Patching::<Changes>::new(self.sight(), CHUNKS_A_RUN * blocks + EVENT_BYTES)
            .max_chunk_bytes(blocks + EVENT_BYTES);

        let blank = pipeline.stage("blank").encoded(1, |_| Ok(Unfinished::default()));
        let dimension = self.clone();
        let decor = pipeline.stage("decor").reads(terrain.carvers, 1).reads(terrain.climate, 1);
        let decor = decor.patched(blank, patching, move |task, step, around| {
            if !runs(task.pos()) {
                return Ok(());
            }
            let mut level = dimension.level(task, terrain, around)?;
            let mut planner = dimension.structures().map(|structures| structures.planner_of(task));
            dimension.run(step, &mut level, planner.as_deref_mut()).map_err(StageError::new)?;
            own(task, step, &mut level)
        });

        let features = pipeline.stage("features").reads(terrain.carvers, 0).reads(decor, 0);
        let features = features.wrapped_list(Column::max_words(height), move |task, out| {
            let chunk = &mut *task.scratch(|| ColumnBuf::new(height));
            let decor = task.input(decor, (0, 0))?.decode()?;
            decor.finish(task.input(terrain.carvers, (0, 0))?, chunk)?;
            chunk.pack(|words| out.extend_from_slice(words))
        });
        Stages { terrain, structures, decor, features }
    }

    fn level<'a>(
        &'a self,
        task: &'a Task<'_>,
        terrain: chunkboard_density::Stages,
        around: &'a mut Neighbourhood<'_, Unfinished>,
    ) -> Result<Level<'a>, StageError> {
        let mut plots = [const { None }; 9];
        for (offset, decor) in around.iter_mut() {
            plots[(3 * offset.z + offset.x + 4) as usize] = Some(Plot {
                terrain: task.input(terrain.carvers, offset)?,
                biomes: task.input(terrain.climate, offset)?,
                decor,
            });
        }
        Ok(Level::new(self.features.world(), task.seed(), task.pos(), plots))
    }

    /// Declares `light`: the sky and block light of `blocks`, which it reads at radius 1.
    pub fn add_light(&self, pipeline: &mut PipelineBuilder, blocks: Stage<Column>) -> Stage<Light> {
        self.terrain().add_light_with_shapes(pipeline, blocks)
    }
}
