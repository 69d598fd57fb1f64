//! The numbers from which every process of a pool derives the same layout.

use chunkboard_board::{Layout, Shape, StageShape, page_size};
use chunkboard_stepper::exec::{Graph, Kind, StageInfo};
use serde::{Deserialize, Serialize};

use crate::meter;

/// Outputs up to this size lie in their slot.
const INLINE_LIMIT: usize = 1024;

/// How a pool is laid out and how its workers behave.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    /// Slots on the board.
    pub slots: usize,
    /// Worker ids, the express worker's included.
    pub workers: usize,
    /// How many of them, from 0 on, keep their normal priority and take only immediate tasks.
    pub express: usize,
    /// Address space for extents.
    pub extent_bytes: usize,
    /// See `Grouping::cuts`.
    pub cuts: Option<u16>,
    /// Whether workers lower their priority.
    pub lowered: bool,
    /// Nanoseconds after which a lowered worker offers its core to others.
    pub yield_every: Option<u64>,
    /// Nanoseconds after which a timer makes a lowered worker process do so, whatever it is running.
    pub interrupt_every: Option<u64>,
    /// Outputs are packed only if their stage declares at least this size.
    pub pack_from: usize,
    /// Whether workers record a span per claim.
    pub trace: bool,
}

impl Setup {
    /// The bytes of whole pages that each task of `stage` needs; 0 if its output is elsewhere.
    pub fn extent_stride(stage: &StageInfo) -> usize {
        let inline = stage.max_len <= INLINE_LIMIT && stage.align <= Layout::INLINE_ALIGN;
        match stage.kind == Kind::Value || inline {
            true => 0,
            false => stage.max_len.max(1).next_multiple_of(page_size()),
        }
    }

    /// The same for a packed output of `stage`; 0 if none is ever packed. A value's size is only an
    /// estimate, so it gets some room whatever that is.
    pub fn packed_stride(&self, stage: &StageInfo) -> usize {
        let room = match stage.kind {
            _ if !stage.can_pack || stage.unshared || stage.is_gift => 0,
            Kind::Value => (stage.max_len / 3).max(self.pack_from.saturating_mul(4)),
            _ if stage.max_len < self.pack_from => 0,
            // Copies must save addresses too, and few outputs of a large stage are near its limit.
            _ => (stage.max_len / 3).min((stage.max_len / 8).max(self.pack_from.saturating_mul(2))),
        };
        room.min(stage.max_len.max(1 << 20)).next_multiple_of(page_size())
    }

    /// The board's layout for a pipeline.
    pub fn layout(&self, graph: &Graph) -> Layout {
        let stages = graph.stages();
        let inline =
            stages.iter().filter(|it| it.kind != Kind::Value && Self::extent_stride(it) == 0);
        let places = |stage: &StageInfo| {
            let reads = stage.inputs.iter().flat_map(|input| {
                let first = graph[input.stage].input_count + input.first_dependent;
                let starts = (first..).step_by(input.links).take(input.radius.volume());
                starts.map(|start| start..start + input.links)
            });
            reads.collect()
        };
        Layout::new(Shape {
            stages: stages
                .iter()
                .map(|it| StageShape { inputs: it.input_count, dependents: it.dependent_count })
                .collect(),
            places: stages.iter().map(places).collect(),
            slots: self.slots,
            workers: self.workers,
            inline_bytes: inline.map(|stage| stage.max_len).max().unwrap_or(0),
            extent_bytes: self.extent_bytes + crate::worlds::AREA,
            annex_bytes: meter::annex_bytes(stages.len(), self.trace),
            journal: self.slots.next_power_of_two().min(1 << 14),
            order: self.slots.min(self.workers << 14).next_power_of_two(),
            fan_bits: 5,
        })
    }

    pub(crate) fn fingerprint(graph: &Graph) -> u64 {
        xxhash_rust::xxh3::xxh3_64(graph.describe().as_bytes())
    }
}
