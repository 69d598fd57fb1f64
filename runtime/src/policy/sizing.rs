//! Dividing a memory budget between slots and outputs. Pure.

use std::ops::Add;

use chunkboard_board::{SlotId, page_size};
use chunkboard_stepper::exec::{Access, Graph, Kind, StageInfo};
use chunkboard_stepper::{Area, ChunkPos, Radius, StageId};
use chunkboard_worker::Setup;
use rustc_hash::FxHashSet;

use crate::types::error::Error;

/// An allowance per slot for the keeper's own records: its node, target, index entry and delivery.
const PRIVATE_BYTES: usize = 192;
/// A pinned extent is charged at least this fraction of its size, which bounds the address space
/// needed.
const OVERBOOKING: usize = 5;
/// The address space for extents is so many more budgets than that, for the gaps between them.
const SPARE: usize = 2;

/// Cones are counted exactly only if that means looking at fewer inputs than this.
const MOST_COUNTED: u64 = 30_000_000;

/// An amount of the board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Room {
    pub slots: usize,
    pub bytes: usize,
}

impl Room {
    #[inline]
    pub fn within(self, other: Room) -> bool {
        self.slots <= other.slots && self.bytes <= other.bytes
    }

    fn zip(self, other: Room, with: impl Fn(usize, usize) -> usize) -> Room {
        Room { slots: with(self.slots, other.slots), bytes: with(self.bytes, other.bytes) }
    }
}

impl Add for Room {
    type Output = Room;

    #[inline]
    fn add(self, other: Room) -> Room {
        self.zip(other, usize::saturating_add)
    }
}

/// How one budget is spent.
#[derive(Clone, Debug)]
pub struct Sizing {
    pub total: Room,
    /// The most that one chunk depends on.
    pub largest_cone: Room,
    /// What each slot costs beyond its output.
    pub slot_bytes: usize,
    /// The most that the board can do without and still run any request.
    pub slack: Room,
    /// By band: how full the board may be after admitting its work. The rest is kept for more
    /// urgent bands.
    pub ceilings: [Room; 3],
    pub overbooking: usize,
}

/// What a task counts as until its real size is known.
pub fn max_charge(stage: &StageInfo) -> usize {
    if stage.kind == Kind::Value { stage.max_len } else { Setup::extent_stride(stage) }
}

/// What a small output of a stage takes. Plain data may lie there packed, and still needs its slot.
fn smallish(stage: &StageInfo, setup: &Setup) -> usize {
    let packed = if stage.kind == Kind::Value { 0 } else { setup.packed_stride(stage) };
    let usual = if packed > 0 { packed / 4 } else { max_charge(stage) / 8 };
    usual.min(max_charge(stage) / 8).max(max_charge(stage).min(page_size()))
}

impl Sizing {
    /// Sizes the board, and enters its size in `setup`. `lazy` memory costs nothing until touched.
    pub fn new(graph: &Graph, budget: usize, lazy: bool, setup: &mut Setup) -> Result<Self, Error> {
        let stages = graph.stages();
        let slot_bytes = setup.layout(graph).bytes_per_slot() + PRIVATE_BYTES;
        let cones: Vec<Room> = (0..stages.len()).map(|it| cone(graph, StageId::new(it))).collect();
        let largest = cones.iter().fold(Room::default(), |a, &b| a.zip(b, usize::max));
        let cost = |room: &Room| room.slots.saturating_mul(slot_bytes).saturating_add(room.bytes);
        let needed = cost(&largest);
        let stage =
            cones.iter().zip(stages).max_by_key(|(cone, _)| cost(cone)).map(|it| &it.1.name);
        let stage = stage.cloned().unwrap_or_default();
        if largest.slots > SlotId::LIMIT {
            return Err(Error::Invalid(format!(
                "one chunk of stage \"{stage}\" depends on up to {} tasks; a board holds {}",
                largest.slots,
                SlotId::LIMIT
            )));
        }
        if budget < needed {
            return Err(Error::BudgetTooSmall { budget, needed, stage });
        }

        // Enough slots to fill the budget with smallish outputs, and several cones of both.
        let smallish = |stage| smallish(stage, setup);
        let per_task = slot_bytes + stages.iter().map(smallish).sum::<usize>() / stages.len();
        let several = (budget / needed).min(8);
        let slots = (budget / per_task)
            .clamp(several * largest.slots, (budget - several * largest.bytes) / slot_bytes)
            .min(SlotId::LIMIT);
        let total = Room { slots, bytes: budget - slots * slot_bytes };

        let soon = total.zip(largest, |total, cone| (total - cone).max(cone));
        let idle = soon.zip(largest, |soon, cone| soon - (soon - cone) / 8);
        let sizing = Self {
            total,
            largest_cone: largest,
            slot_bytes,
            slack: idle.zip(largest, |idle, cone| idle - cone),
            ceilings: [total, soon, idle],
            overbooking: if lazy { OVERBOOKING } else { 1 },
        };
        setup.slots = slots;
        let stride = |stage| Setup::extent_stride(stage).max(setup.packed_stride(stage));
        let widest = stages.iter().map(stride).max().unwrap_or(0);
        let most =
            total.bytes.saturating_mul(sizing.overbooking + if lazy { SPARE } else { SPARE / 2 });
        setup.extent_bytes =
            most.min(widest.saturating_mul(SPARE * slots)) / page_size() * page_size();
        Ok(sizing)
    }

    /// How many chunks make an eighth of the board, if each takes `room`. At least one.
    pub fn eighth(&self, room: Room) -> usize {
        let by_bytes = self.total.bytes.checked_div(room.bytes).unwrap_or(usize::MAX);
        (by_bytes.min(self.total.slots / room.slots) / 8).max(1)
    }
}

/// The most that one chunk of a stage needs at once.
fn cone(graph: &Graph, target: StageId) -> Room {
    let boxes = boxes(graph, target);
    let ranked = graph.cone(target).into_iter().flat_map(|it| &graph[it.stage].inputs);
    let tiles = ranked.filter(|it| it.access == Access::Ranked).map(|it| it.radius);
    // Ranks repeat every two tiles, so every shape of cone is found within a common multiple.
    let period = |axis: fn(Radius) -> u8| {
        let fits =
            |&period: &i32| tiles.clone().all(|it| period % (2 * i32::from(axis(it))).max(1) == 0);
        (1..64).find(fits).map(|period| period - 1)
    };
    let last = || Some((period(|it| it.x)?, period(|it| it.y)?, period(|it| it.z)?));
    let inputs = graph.stages().iter().map(|it| it.input_count).max().unwrap_or(0) as u64;
    let is_quick = |it: &Area| {
        it.count().saturating_mul(inputs).saturating_mul(boxes.slots as u64) < MOST_COUNTED
    };
    let starts = last().map(|last| Area::between((0, 0, 0), last));
    let Some(starts) = starts.filter(|it| it.count() > 1 && is_quick(it)) else { return boxes };
    let largest = starts
        .positions()
        .map(|it| counted(graph, target, it))
        .fold(Room::default(), |a, b| a.zip(b, usize::max));
    largest.zip(boxes, usize::min)
}

/// The cone of one chunk, task by task, as if the world had no bounds.
fn counted(graph: &Graph, target: StageId, pos: ChunkPos) -> Room {
    let (mut seen, mut open, mut room) =
        (FxHashSet::default(), vec![(target, pos)], Room::default());
    while let Some((stage, from)) = open.pop() {
        room = room + Room { slots: 1, bytes: max_charge(&graph[stage]) };
        for input in &graph[stage].inputs {
            let read = input.positions(from).filter(|&it| input.reaches(from, it));
            open.extend(read.map(|it| (input.stage, it)).filter(|&it| seen.insert(it)));
        }
    }
    room
}

/// The box around each stage's part in any cone. Without ranks, a cone fills its boxes.
fn boxes(graph: &Graph, target: StageId) -> Room {
    let (min, max) = (graph.bounds().min(), graph.bounds().max());
    let span =
        |far: i32, low: i32, high: i32| (2 * far as usize).min(high.abs_diff(low) as usize) + 1;
    graph.cone(target).iter().fold(Room::default(), |room, reach| {
        let slots =
            (span(reach.far.x, min.x, max.x).saturating_mul(span(reach.far.y, min.y, max.y)))
                .saturating_mul(span(reach.far.z, min.z, max.z));
        room + Room { slots, bytes: slots.saturating_mul(max_charge(&graph[reach.stage])) }
    })
}
