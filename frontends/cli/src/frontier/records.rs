//! The stage that makes each chunk's record, with the status that a plan gives it.

use std::sync::Arc;

use anyhow::Context;
use bytemuck::Zeroable;
use chunkboard::{PipelineBuilder, Radius, Stage, Task};
use chunkboard_builtin::Source;
use chunkboard_dimension::{Event, Plan, Progress, Unfinished, What};
use chunkboard_formats::anvil::{Encoder, Extras, Status};
use chunkboard_voxel::{Lighter, ShapedSections};
use serde::{Deserialize, Serialize};

use crate::product::{Summariser, Summary, max_record};

/// What a run is to save.
#[derive(Clone, Serialize, Deserialize)]
pub struct Planned {
    pub plan: Arc<Plan>,
    pub stamp: u64,
    /// Whether finished chunks are saved as `full`.
    pub finish: bool,
}

impl Planned {
    fn status(&self, progress: Progress) -> Option<Status> {
        match progress {
            Progress::Finished if self.finish => Some(Status::Full),
            Progress::Finished => Some(Status::Light),
            Progress::Decorated => Some(Status::InitializeLight),
            Progress::Carved => Some(Status::Carvers),
            _ => None,
        }
    }

    /// The last stage's outputs are a [`Summary`], which counts for finished chunks, and the record.
    pub fn add_stages(
        &self,
        pipeline: &mut PipelineBuilder,
        source: &Source,
        map: bool,
    ) -> anyhow::Result<Stage<[u8]>> {
        let dimension = source.decorated().context("this world has no features")?.clone();
        let stages = dimension.add_planned_stages(pipeline, self.plan.clone());
        let light = dimension.add_light(pipeline, stages.features);
        if let Some(saved) = self.plan.saved().bounds() {
            pipeline.bounds(saved.min(), saved.max());
        }
        let encode = pipeline
            .stage("encode")
            .reads(stages.features, 1)
            .reads(stages.decor, 0)
            .reads(light, 0);
        let (planned, target) = (self.clone(), source.target());
        let summariser = Summariser::new(source, map);
        Ok(encode.bytes(size_of::<Summary>() + max_record(target), move |task, out| {
            let Some(status) = planned.status(planned.plan.progress(task.pos())) else {
                return out.extend_from_slice(bytemuck::bytes_of(&Summary::zeroed()));
            };
            let column = task.input(stages.features, (0, 0))?;
            let mut light = task.input(light, (0, 0))?;
            out.extend_from_slice(bytemuck::bytes_of(&summariser.of(task, column, light)))?;

            let lighter = &mut *task.scratch(Lighter::default);
            if status == Status::InitializeLight {
                let around = task.inputs_around(stages.features)?;
                let shaped =
                    around.map(|column| column.map(ShapedSections::of).unwrap_or_default());
                light = lighter.light_from(
                    &around,
                    &shaped,
                    target.has_sky,
                    planned.finished_around(task),
                );
            }
            let events = Unfinished::events_of(task.input(stages.decor, (0, 0))?);
            let mut extras = extras(&events);
            // Not from their stages, whose room for the largest start would make batches small.
            let records;
            if let Some(structures) = dimension.structures() {
                records = structures.records(task)?;
                extras.starts = Some(&records.0);
                extras.references.extend(records.1.iter().filter_map(|reference| {
                    Some((structures.names().nth(reference.structure())?, reference.chunk()))
                }));
            }
            extras.status = status;
            extras.stamp = Some(planned.stamp);
            Encoder::check(target.version, column)?;
            let encoder = &mut *task.scratch(Encoder::default);
            out.extend_from_slice(encoder.encode_with(target, task.pos(), column, light, &extras))
        }))
    }

    fn finished_around(&self, task: &Task<'_>) -> [bool; 9] {
        let mut around = Radius::from(1).offsets().map(|offset| task.pos().offset(offset));
        [(); 9].map(|()| around.next().is_some_and(|pos| self.plan.finished().contains(pos)))
    }
}

fn extras(events: &[Event]) -> Extras<'_> {
    let mut extras = Extras::default();
    for event in events {
        match &event.what {
            What::BlockTick(block) => extras.block_ticks.push((event.at.into(), *block)),
            What::Entity(data) => extras.entities.push(data),
            _ => {}
        }
    }
    extras.block_ticks.sort_unstable();
    extras.block_ticks.dedup();
    extras
}
