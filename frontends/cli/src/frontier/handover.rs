//! A plan in a file, for shards on other machines.
//!
//! Such a shard has only its own region files. A census of those would give it another stamp than the
//! rest, and it would build into the game's chunks across its edge. So the run that has the whole world
//! plans for all of them.

use std::path::Path;

use anyhow::Context;
use chunkboard::Area;
use chunkboard_builtin::Source;
use chunkboard_dimension::ChunkSet;
use serde::{Deserialize, Serialize};

use super::census::Census;
use super::job::FRONTIER;
use super::records::Planned;
use crate::BadInput;
use crate::selection::grown;

#[derive(Serialize, Deserialize)]
pub struct Handover {
    /// The run that it is for, in words.
    purpose: String,
    /// The corners of the chunks whose regions are dealt out to the shards. The Ray driver reads this.
    reach: [i32; 4],
    planned: Planned,
    kept: ChunkSet,
    finished: ChunkSet,
}

fn purpose(source: &Source, seed: i64, area: Area) -> String {
    format!("{} chunks, {area}, of {} with the seed {seed}", area.count(), source.dimension())
}

impl Handover {
    pub fn new(source: &Source, seed: i64, area: Area, planned: &Planned, census: &Census) -> Self {
        let reach = grown(area, FRONTIER);
        Self {
            purpose: purpose(source, seed, area),
            reach: [reach.min().x, reach.min().z, reach.max().x, reach.max().z],
            planned: planned.clone(),
            kept: census.kept.clone(),
            finished: census.finished.clone(),
        }
    }

    pub fn write(&self, path: &Path) -> anyhow::Result<()> {
        std::fs::write(path, serde_json::to_vec(self)?)
            .with_context(|| format!("{}: the plan cannot be written", path.display()))
    }

    /// Refuses one that was made for another run.
    pub fn read(path: &Path, source: &Source, seed: i64, area: Area) -> Result<Self, BadInput> {
        let refusal = |why: String| BadInput(format!("{}: {why}", path.display()));
        let bytes = std::fs::read(path).map_err(|error| refusal(error.to_string()))?;
        let handover: Self = serde_json::from_slice(&bytes)
            .map_err(|error| refusal(format!("this is not a plan: {error}")))?;
        let wanted = purpose(source, seed, area);
        if handover.purpose != wanted {
            return Err(refusal(format!("this plan is for {}, not {wanted}", handover.purpose)));
        }
        Ok(handover)
    }

    /// The census has only what tells a shard which chunks are there already.
    pub fn into_parts(self) -> (Planned, Census) {
        (self.planned, Census { kept: self.kept, finished: self.finished, ..Census::default() })
    }
}
