//! Structures as stages of a pipeline.
//!
//! In the game a chunk reads the starts of all chunks within 8. As an input, that would make each chunk
//! wait for 289 others, and for every village among them. So these stages read nothing: each asks a
//! [`Planner`] for just the starts that can reach its chunk.

use std::ops::DerefMut;

use chunkboard_density::ground::Bend;
use chunkboard_features::Footprint;
use chunkboard_stepper::{ChunkPos, ListWriter, PipelineBuilder, Pod, Stage, StageError, Task};
use chunkboard_voxel::nbt::Writer;

use crate::structure::Structure;
use crate::{Extent, Planner, Reference, Structures, bending};

/// Of the starts of one chunk, as NBT.
const MAX_START_BYTES: usize = 2 << 20;
/// Of one chunk.
const MAX_REFERENCES: usize = 4096;
const MAX_BENDS: usize = 4096;

/// The stages of a dimension with structures. One more, `bending`, gives `noise` the pieces and
/// junctions near its chunk.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Stages {
    /// The payload of the NBT compound that the game saves as a chunk's `structures.starts`. It lacks the
    /// buildings that are left to the game.
    pub starts: Stage<[u8]>,
    /// What [`Planner::reaching`] gives, those buildings included.
    pub references: Stage<[Reference]>,
    /// The terrain, bent around the structures.
    pub terrain: chunkboard_density::Stages,
}

impl Structures {
    /// Declares the stages, in place of [the terrain's own](chunkboard_density::Generator::add_stages).
    pub fn add_stages(&self, pipeline: &mut PipelineBuilder) -> Stages {
        let (starts, references) = self.add_records(pipeline);
        let bends = self.shared.catalogue.structures.iter().any(|it| it.bends());
        let bending = bends.then(|| self.add_stage(pipeline, "bending", MAX_BENDS, bending));
        Stages { starts, references, terrain: self.terrain.add_bent_stages(pipeline, bending) }
    }

    /// Declares `starts` and `references` alone.
    #[doc(hidden)]
    pub fn add_records(&self, pipeline: &mut PipelineBuilder) -> (Stage<[u8]>, Stage<[Reference]>) {
        let starts = self.add_stage(pipeline, "starts", MAX_START_BYTES, starts);
        (starts, self.add_stage(pipeline, "references", MAX_REFERENCES, references))
    }

    /// What those two stages give for a task's chunk.
    #[doc(hidden)]
    pub fn records(&self, task: &Task<'_>) -> Result<(Vec<u8>, Vec<Reference>), StageError> {
        let starts = self.run_in(task, MAX_START_BYTES, starts)?;
        Ok((starts, self.run_in(task, MAX_REFERENCES, references)?))
    }

    /// What bends the ground of a task's chunk.
    #[doc(hidden)]
    pub fn bends(&self, task: &Task<'_>) -> Result<Vec<Bend>, StageError> {
        self.run_in(task, MAX_BENDS, bending)
    }

    /// How far beyond its chunk [`Planner::place`] can read and write. Its `work` counts only the features
    /// of pools.
    pub fn footprint(&self) -> Footprint {
        let catalogue = &self.shared.catalogue;
        let each = catalogue.structures.iter().map(|structure| structure.kind.footprint());
        each.fold(catalogue.pools.footprint(), Footprint::or)
    }

    /// Whether a piece may [remember](chunkboard_features::Level::remember) something, such as that a
    /// corridor has its spawner. A chunk must then hear of the runs up to two chunks away.
    pub fn remembers(&self) -> bool {
        self.shared.catalogue.structures.iter().any(|structure| structure.kind.remembers())
    }

    /// The planner that a task's worker keeps, turned to that task's world. Not part of the stable API.
    #[doc(hidden)]
    pub fn planner_of<'t>(&self, task: &'t Task<'_>) -> impl DerefMut<Target = Planner> + 't {
        let mut planner = task.scratch(|| self.planner(task.seed()));
        planner.turn_to(&self.shared, &self.ground, task.seed());
        planner
    }

    fn add_stage<T: Pod>(
        &self,
        pipeline: &mut PipelineBuilder,
        name: &'static str,
        most: usize,
        run: Run<T>,
    ) -> Stage<[T]> {
        let structures = self.clone();
        pipeline.stage(name).list(most, move |task: &Task<'_>, out: &mut ListWriter<'_, T>| {
            out.extend_from_slice(&structures.run_in(task, most, run)?)
        })
    }

    fn run_in<T>(&self, task: &Task<'_>, most: usize, run: Run<T>) -> Result<Vec<T>, StageError> {
        let items = run(&mut self.planner_of(task), task.pos(), &|| task.checkpoint().is_ok());
        let items = items.map_err(|error| StageError::new(error.to_string()))?;
        if items.len() > most {
            let unit = if size_of::<T>() == 1 { "bytes" } else { "entries" };
            let cause = format!("the packs' structures there are over its limit of {most} {unit}");
            return Err(StageError::new(cause));
        }
        Ok(items)
    }
}

/// A stage's work for a chunk. The last argument says whether its output is still wanted.
type Run<T> = fn(&mut Planner, ChunkPos, &dyn Fn() -> bool) -> chunkboard_pack::Result<Vec<T>>;

fn starts(
    planner: &mut Planner,
    chunk: ChunkPos,
    goes_on: &dyn Fn() -> bool,
) -> chunkboard_pack::Result<Vec<u8>> {
    let mut out = Writer::default();
    for site in planner.sites(chunkboard_stepper::Area::square(chunk, 0), |_| true) {
        let start = planner.lay_out(&site, goes_on)?;
        if start.extent == Extent::Pieces {
            start.write(&mut out);
        }
    }
    out.end();
    Ok(out.0)
}

fn references(
    planner: &mut Planner,
    chunk: ChunkPos,
    goes_on: &dyn Fn() -> bool,
) -> chunkboard_pack::Result<Vec<Reference>> {
    let starts = planner.referred_to(chunk, |_| true, goes_on)?;
    Ok(starts.iter().map(|start| Reference::to(start)).collect())
}

fn bending(
    planner: &mut Planner,
    chunk: ChunkPos,
    goes_on: &dyn Fn() -> bool,
) -> chunkboard_pack::Result<Vec<Bend>> {
    let starts = planner.referred_to(chunk, Structure::bends, goes_on)?;
    Ok(bending::bends(starts.iter().map(|start| &**start), [chunk.x, chunk.z]))
}
