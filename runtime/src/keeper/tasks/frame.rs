//! The geometry of a row of chunks and its dependency cone. Pure.

use std::ops::Range;

use chunkboard_stepper::exec::{Access, Graph, Reach};
use chunkboard_stepper::{Area, ChunkPos, StageId};

use super::Key;
use crate::keeper::index::TILE;

/// The most lines that a frame may have, over all stages.
const MOST_LINES: usize = 1 << 12;

/// The chunks from `first` on, east and up.
#[derive(Clone, Copy)]
pub(in crate::keeper) struct Row {
    pub first: Key,
    pub columns: usize,
    pub layers: usize,
}

impl Row {
    pub fn chunks(self) -> usize {
        self.columns * self.layers
    }

    /// The most tasks that it needs of one stage of its cone.
    pub(super) fn tasks(self, reach: &Reach) -> usize {
        let [x, y, z] = axes(reach.far);
        (self.columns + 2 * x) * (self.layers + 2 * y) * (1 + 2 * z)
    }
}

fn axes(far: ChunkPos) -> [usize; 3] {
    [far.x, far.y, far.z].map(|axis| axis as usize)
}

/// What a request for one stage needs.
pub(super) struct Cone {
    /// Each stage comes before those that it reads.
    pub reaches: Vec<Reach>,
    /// The furthest reach on each axis.
    margin: [usize; 3],
    /// Of the whole pipeline.
    stages: usize,
    /// Whether it has an ordered stage, whose tasks wait for each other in chains.
    ordered: bool,
}

impl Cone {
    pub fn new(graph: &Graph, stage: StageId) -> Self {
        let (reaches, stages) = (graph.cone(stage), graph.stages().len());
        let mut inputs = reaches.iter().flat_map(|reach| &graph[reach.stage].inputs);
        let fars = reaches.iter().map(|reach| axes(reach.far));
        let margin = fars.fold([0; 3], |most, far| std::array::from_fn(|n| far[n].max(most[n])));
        let ordered = inputs.any(|input| input.access == Access::Ranked);
        Self { reaches, margin, stages, ordered }
    }

    /// The most columns of `layers` that fit into a frame, wherever they start; none if it is
    /// ordered.
    pub fn widest(&self, layers: usize) -> usize {
        let [x, y, z] = self.margin;
        let lines = (layers + 2 * y).saturating_mul((2 * z + 1) * self.stages);
        if self.ordered || lines > MOST_LINES {
            0
        } else {
            64usize.saturating_sub(TILE - 1 + 2 * x)
        }
    }

    pub fn frame(&self, row: Row) -> Frame {
        let [x, y, z] = self.margin;
        let mut pos = row.first.pos.offset((-(x as i32), -(y as i32), -(z as i32)));
        pos.x -= pos.x.rem_euclid(TILE as i32);
        let height = row.layers + 2 * y;
        let per_stage = height * (2 * z + 1);
        let first = row.first.stage.index() * per_stage + z * height + y;
        Frame {
            corner: Key { pos, ..row.first },
            height,
            per_stage,
            lines: per_stage * self.stages,
            asked_lines: first..first + row.layers,
            asked: u64::MAX >> (64 - row.columns) << (row.first.pos.x - pos.x),
        }
    }
}

/// A row and its margin, cut into lines of 64 positions: by stage, then `z`, then `y`.
pub(super) struct Frame {
    corner: Key,
    height: usize,
    per_stage: usize,
    pub lines: usize,
    /// Where the row itself lies, and its bits in each of those lines.
    pub asked_lines: Range<usize>,
    pub asked: u64,
}

impl Frame {
    pub fn lines_of(&self, stage: StageId) -> Range<usize> {
        stage.index() * self.per_stage..(stage.index() + 1) * self.per_stage
    }

    /// The west end of a line.
    #[inline]
    pub fn start(&self, line: usize) -> Key {
        let (y, z) = (line % self.height, line % self.per_stage / self.height);
        let pos = self.corner.pos.offset((0, y as i32, z as i32));
        Key { stage: StageId::new(line / self.per_stage), pos, ..self.corner }
    }

    /// How many lines on from one of `reader` lies the one of `input` at `offset`.
    #[inline]
    pub fn step(&self, (reader, input): (StageId, StageId), offset: ChunkPos) -> isize {
        (input.index() as isize - reader.index() as isize) * self.per_stage as isize
            + offset.z as isize * self.height as isize
            + offset.y as isize
    }
}

/// A bit for each position of the line from `start` that lies in a box.
pub(super) fn within(bounds: &Area, start: ChunkPos) -> u64 {
    let (min, max) = (bounds.min(), bounds.max());
    let from = |x: i64| u64::MAX.unbounded_shl((x - i64::from(start.x)).clamp(0, 64) as u32);
    match bounds.contains(ChunkPos { x: min.x, ..start }) {
        true => from(min.x.into()) & !from(i64::from(max.x) + 1),
        false => 0,
    }
}
