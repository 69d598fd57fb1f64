//! What the keeper is told about a viewer.

use std::sync::Arc;

use chunkboard_stepper::{Area, ChunkPos, StageId};

use crate::types::ids::Place;

pub type Ranking = Arc<dyn Fn(ChunkPos, ChunkPos) -> f32 + Send + Sync>;

#[derive(Clone, Default)]
pub struct Outlook {
    pub pos: ChunkPos,
    pub areas: Vec<(StageId, Area)>,
    /// Lower for a viewer whose last change was earlier.
    pub turn: u64,
    pub velocity: [f32; 3],
    pub ranking: Option<Ranking>,
    /// Whether the caller wants to hear which chunks it enters and exits.
    pub reports: bool,
}

impl Outlook {
    pub fn sees(&self, (stage, pos): Place) -> bool {
        self.areas.iter().any(|(seen, area)| *seen == stage && area.contains(pos))
    }
}
