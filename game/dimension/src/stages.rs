//! A dimension as stages of a pipeline.
//!
//! Decoration is a patched stage whose chunks start empty and hold only what is written. A run reads
//! the carved terrain in place, beneath them.

use std::sync::Arc;

use chunkboard_features::internal::{Changes, Plot};
use chunkboard_features::{Level, Unfinished};
use chunkboard_stepper::{
    ChunkPos, Encoded, Neighbourhood, Patching, PipelineBuilder, Stage, StageError, Step, Task,
};
use chunkboard_structures::Reference;
use chunkboard_voxel::{Column, ColumnBuf, Light};

use crate::dimension::Ground;
use crate::{Dimension, Plan, Progress};

/// What a section's changes take if all its blocks were written.
const SECTION_BYTES: usize = 8709;
/// For the marks, ticks, block entities and entities of one chunk, or of one run. A run's changes have
/// that and the room for all of one chunk's blocks, which the game's largest use under half of.
const EVENT_BYTES: usize = 288 << 10;

/// The stages of a dimension, each under the name of its field. Others serve them: `levels` and
/// `aquifers` for the terrain, `blank`, and `decor/patches`, in which the 11 steps run.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Stages {
    /// As [the terrain's own](chunkboard_density::Stages::climate).
    pub climate: Stage<[u16]>,
    /// The carved terrain, bent around the structures.
    pub carvers: Stage<Column>,
    /// As [the structures' own](chunkboard_structures::Stages::starts), unless it is without those.
    pub starts: Option<Stage<[u8]>>,
    /// Likewise.
    pub references: Option<Stage<[Reference]>>,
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
        self.add_some_runs(
            pipeline,
            move |pos| plan.progress(pos) >= Progress::Decorated,
            |_, _, _| Ok(()),
        )
    }

    fn add_some_runs(
        &self,
        pipeline: &mut PipelineBuilder,
        runs: impl Fn(ChunkPos) -> bool + Send + Sync + 'static,
        own: impl Fn(&Task<'_>, Step, &mut Level<'_>) -> Result<(), StageError> + Send + Sync + 'static,
    ) -> Stages {
        let ground @ Ground { climate, terrain } = self.add_ground(pipeline);
        let (starts, references) = self.structures().map(|all| all.add_records(pipeline)).unzip();
        let height = self.terrain().height();
        let most = height.sections() * SECTION_BYTES + EVENT_BYTES;
        let patching = Patching::<Changes>::new(self.sight(), most).max_chunk_bytes(most);

        let blank = pipeline.stage("blank").encoded(1, |_| Ok(Unfinished::default()));
        let dimension = self.clone();
        let decor = pipeline.stage("decor").reads(terrain, 1).reads(climate, 1);
        let decor = decor.patched(blank, patching, move |task, step, around| {
            if !runs(task.pos()) {
                return Ok(());
            }
            let mut level = dimension.level(task, ground, around)?;
            let mut planner = dimension.structures().map(|structures| structures.planner_of(task));
            dimension.run(step, &mut level, planner.as_deref_mut()).map_err(StageError::new)?;
            own(task, step, &mut level)
        });

        let features = pipeline.stage("features").reads(terrain, 0).reads(decor, 0);
        let features = features.wrapped_list(Column::max_words(height), move |task, out| {
            let chunk = &mut *task.scratch(|| ColumnBuf::new(height));
            let decor = task.input(decor, (0, 0))?.decode()?;
            decor.finish(task.input(terrain, (0, 0))?, chunk)?;
            chunk.pack(|words| out.extend_from_slice(words))
        });
        Stages { climate, carvers: terrain, starts, references, decor, features }
    }

    fn level<'a>(
        &'a self,
        task: &'a Task<'_>,
        ground: Ground,
        around: &'a mut Neighbourhood<'_, Unfinished>,
    ) -> Result<Level<'a>, StageError> {
        let mut plots = [const { None }; 9];
        for (offset, decor) in around.iter_mut() {
            plots[(3 * offset.z + offset.x + 4) as usize] = Some(Plot {
                terrain: task.input(ground.terrain, offset)?,
                biomes: task.input(ground.climate, offset)?,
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
