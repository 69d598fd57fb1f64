//! The order in which an area is admitted: row by row, in strips as wide as the budget allows.
//!
//! Rows keep far less alive than rings. The scan holds each task that it creates until the last
//! row that reads it has been admitted, so nothing within a strip is generated twice. If those
//! holds would take too much of the budget, it cuts the strip short and comes back for the rest.

use std::collections::VecDeque;

use chunkboard_board::SlotId;
use chunkboard_stepper::exec::{Graph, Reach};
use chunkboard_stepper::{Area, ChunkPos};

use super::tasks::Tasks;

/// The share of the board that a new strip's holds may take, in percent.
const HOLD_SHARE: usize = 40;
/// No area is wider.
const WIDEST: i32 = 4 * ChunkPos::LIMIT;

/// The part of the area from `z` on, between two x.
#[derive(Clone, Copy)]
struct Strip {
    west: i32,
    east: i32,
    z: i32,
}

/// One stage's held tasks, oldest first.
struct Holds {
    reach: Reach,
    slots: VecDeque<SlotId>,
    /// The length of each run of them, and the request after which it is let go.
    runs: VecDeque<(usize, (i32, i32))>,
}

pub(super) struct Scan {
    area: Area,
    strip: Strip,
    later: Vec<Strip>,
    next: Option<ChunkPos>,
    /// By stage; `None` for a stage that only one request reads.
    holds: Vec<Option<Holds>>,
    /// By stage, its part in the cone.
    cone: Vec<Reach>,
    widest: i32,
    /// Whether the area would take over half of the cache. Its tasks are then freed while warm.
    transient: bool,
}

impl Scan {
    pub fn new(area: Area, cone: &[Reach], graph: &Graph) -> Self {
        let mut holds: Vec<_> = graph.stages().iter().map(|_| None).collect();
        let is_shared = |it: &&Reach| it.far != ChunkPos::default() && !graph[it.stage].unshared;
        for &reach in cone.iter().filter(is_shared) {
            holds[reach.stage.index()] =
                Some(Holds { reach, slots: VecDeque::new(), runs: VecDeque::new() });
        }
        let strip = Strip { west: area.min().x, east: area.max().x, z: area.min().z };
        let (later, next, cone, widest) = (Vec::new(), None, cone.into(), WIDEST);
        let mut scan = Self { area, strip, later, next, holds, cone, widest, transient: false };
        scan.next = scan.row_start(strip.z);
        scan
    }

    pub fn peek(&self) -> Option<ChunkPos> {
        self.next
    }

    /// Looks again at what tasks cost, which is learnt as they finish.
    pub fn measure(&mut self, tasks: &Tasks, chunks: u64) {
        let (total, layers) = (tasks.sizing.total, self.area.max().y - self.area.min().y + 1);
        let (mut slots, mut bytes) = (0, 0);
        for Holds { reach, .. } in self.holds.iter().flatten() {
            let rows = reach.far.z + reach.last_reader.z + 1;
            let per_column = rows as usize * (layers + 2 * reach.far.y) as usize;
            slots += per_column;
            bytes += per_column * tasks.typical(reach.stage);
        }
        let columns = |total: usize, each: usize| {
            (total * HOLD_SHARE / 100).checked_div(each).unwrap_or(usize::MAX)
        };
        self.widest = columns(total.slots, slots)
            .min(columns(total.bytes, bytes))
            .clamp(1, WIDEST as usize) as i32;

        let chunk_bytes: usize = self.cone.iter().map(|reach| tasks.typical(reach.stage)).sum();
        self.transient = chunks.saturating_mul(chunk_bytes as u64) > total.bytes as u64 / 2
            || chunks.saturating_mul(self.cone.len() as u64) > total.slots as u64 / 2;
    }

    /// The whole columns that come next in this row, and how many layers they have.
    pub fn row(&self) -> (usize, usize) {
        let layers = self.area.max().y.abs_diff(self.area.min().y) as usize + 1;
        let columns = self.next.filter(|pos| pos.y == self.area.min().y).map_or(0, |pos| {
            let cut = self.strip.west + self.widest_at(pos.z) - 1;
            self.row_end(pos.z).min(cut.max(pos.x)) - pos.x + 1
        });
        (columns as usize, layers)
    }

    /// Moves on from the position just admitted, or from that many whole `columns`, and holds the
    /// tasks that were created.
    #[inline]
    pub fn advance(&mut self, tasks: &mut Tasks, columns: Option<usize>) {
        let Some(mut pos) = self.next else { return };
        if let Some(columns) = columns {
            pos = ChunkPos::xyz(pos.x + columns as i32 - 1, self.area.max().y, pos.z);
        }
        let mut run = 0..0;
        for index in 0..tasks.created.runs.len() {
            let (key, len) = tasks.created.runs[index];
            run = run.end..run.end + len;
            if let Some(holds) = &mut self.holds[key.stage.index()] {
                let last = holds.reach.last_reader;
                // The row at hand also adds the readers that rows outside the strip would have.
                holds.runs.push_back((len, (pos.z.max(key.pos.z + last.z), key.pos.x + last.x)));
                holds.slots.extend(&tasks.created.slots[run.clone()]);
                tasks.pin_created(run.clone());
            } else if self.transient {
                run.clone().for_each(|index| tasks.make_transient(tasks.created.slots[index]));
            }
        }
        if pos.y < self.area.max().y {
            self.next = Some(ChunkPos { y: pos.y + 1, ..pos });
            return;
        }
        self.let_go(tasks, (pos.z, pos.x), self.transient);

        if pos.x - self.strip.west + 1 >= self.widest_at(pos.z) && pos.x < self.strip.east {
            self.later.push(Strip { west: pos.x + 1, east: self.strip.east, z: pos.z });
            self.strip.east = pos.x;
        }
        self.next = match pos.x < self.row_end(pos.z) {
            true => Some(ChunkPos::xyz(pos.x + 1, self.area.min().y, pos.z)),
            false => self.row_start(pos.z + 1),
        };
        while self.next.is_none() {
            self.let_go(tasks, (i32::MAX, i32::MAX), self.transient);
            let Some(strip) = self.later.pop() else { break };
            self.strip = strip;
            self.next = self.row_start(strip.z);
        }
    }

    /// Leaves everything held to the cache.
    pub fn drop_holds(&mut self, tasks: &mut Tasks) {
        self.let_go(tasks, (i32::MAX, i32::MAX), false);
    }

    #[inline]
    fn let_go(&mut self, tasks: &mut Tasks, admitted: (i32, i32), transient: bool) {
        for holds in self.holds.iter_mut().flatten() {
            while let Some((len, _)) = holds.runs.pop_front_if(|run| run.1 <= admitted) {
                let (front, back) = holds.slots.as_slices();
                let front = &front[..len.min(front.len())];
                tasks.unpin_all(front, transient);
                if front.len() < len {
                    tasks.unpin_all(&back[..len - front.len()], transient);
                }
                holds.slots.drain(..len);
            }
        }
    }

    /// Within a strip, it puts up with half as much again before cutting it a second time.
    fn widest_at(&self, z: i32) -> i32 {
        if z == self.strip.z { self.widest } else { self.widest + self.widest / 2 }
    }

    fn row_end(&self, z: i32) -> i32 {
        self.strip.east.min(*self.area.row(z).end())
    }

    /// The strip's first position from row `from` on.
    fn row_start(&self, from: i32) -> Option<ChunkPos> {
        (from..=self.area.max().z).find_map(|z| {
            let (start, end) = self.area.row(z).into_inner();
            let x = start.max(self.strip.west);
            (x <= end.min(self.strip.east)).then(|| ChunkPos::xyz(x, self.area.min().y, z))
        })
    }
}
