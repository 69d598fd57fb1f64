//! A place where a structure is known to start.

use std::sync::{Arc, OnceLock};

use chunkboard_stepper::ChunkPos;

use crate::jigsaw::Beginning;
use crate::plan::{Outcome, Plan};
use crate::structure::Structure;
use crate::{Bounds, Start};

/// Where a structure starts. Its pieces may not have been [laid out](crate::Planner::start) yet.
pub struct Site {
    pub(crate) structure: Arc<Structure>,
    pub(crate) chunk: [i32; 2],
    anchor: [i32; 3],
    /// No piece lies outside it.
    pub(crate) reach: Bounds,
    pub(crate) progress: Progress,
}

pub(crate) enum Progress {
    Whole(Arc<Start>),
    Jigsaw(Beginning, OnceLock<Arc<Start>>),
}

impl Site {
    pub(crate) fn new(structure: Arc<Structure>, chunk: [i32; 2], outcome: Outcome) -> Self {
        let whole = |start: Start| (start.bounds, Progress::Whole(start.into()));
        let (reach, progress) = match outcome.plan {
            Plan::Pieces(pieces) => whole(Start::of_pieces(structure.clone(), chunk, pieces)),
            Plan::LeftToTheGame(bounds, extent) => {
                let structure = structure.clone();
                whole(Start { structure, chunk, bounds, extent, pieces: Vec::new() })
            }
            Plan::Jigsaw(begun) => (begun.reach(), Progress::Jigsaw(begun, OnceLock::new())),
        };
        Self { structure, chunk, anchor: outcome.anchor, reach, progress }
    }

    /// Its structure's name, such as `minecraft:village_plains`.
    pub fn name(&self) -> &str {
        &self.structure.name
    }

    /// The chunk that it belongs to.
    pub fn chunk(&self) -> ChunkPos {
        ChunkPos::new(self.chunk[0], self.chunk[1])
    }

    /// The block whose biome allowed it. For most kinds that is on the ground, in or beside its first piece.
    pub fn position(&self) -> [i32; 3] {
        self.anchor
    }

    pub(crate) fn laid_out(&self) -> Option<&Arc<Start>> {
        match &self.progress {
            Progress::Whole(start) => Some(start),
            Progress::Jigsaw(_, start) => start.get(),
        }
    }
}

impl std::fmt::Debug for Site {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} at {:?}", self.name(), self.anchor)
    }
}
