//! The order in which an area is admitted: row by row, in strips as wide as the budget allows.
//!
//! Rows keep far less alive than rings. The scan holds each task that it creates until the last
//! row that reads it has been admitted, so nothing within a strip is generated twice. If those
//! holds would take too much of the budget, it cuts the strip short and comes back for the rest.

use std::collections::VecDeque;

use chunkboard_board::SlotId;
use chunkboard_stepper::exec::Reach;
use chunkboard_stepper::{Area, ChunkPos};

use super::tasks::Tasks;

/// The share of the board that a new strip's holds may take, in percent.
const HOLD_SHARE: usize = 40;

/// The part of the area from `z` on, between two x.
#[derive(Clone, Copy)]
struct Strip {
    west: i32,
    east: i32,
    z: i32,
}

/// One stage's held tasks, oldest first, each with the request after which it is let go.
struct Holds {
    reach: Reach,
    tasks: VecDeque<(SlotId, (i32, i32))>,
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
    pub fn new(area: Area, cone: &[Reach], stages: usize) -> Self {
        let mut holds = Vec::new();
        let single = area.min() == area.max();
        for &reach in cone.iter().filter(|reach| !single && reach.far != ChunkPos::default()) {
            holds.resize_with(stages, || None);
            holds[reach.stage.index()] = Some(Holds { reach, tasks: VecDeque::new() });
        }
        let strip = Strip { west: area.min().x, east: area.max().x, z: area.min().z };
        let cone = if single { Vec::new() } else { cone.into() };
        let (later, next, widest) = (Vec::new(), None, i32::MAX);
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
        self.widest =
            columns(total.slots, slots).min(columns(total.bytes, bytes)).clamp(1, 1 << 28) as i32;

        let chunk_bytes: usize = self.cone.iter().map(|reach| tasks.typical(reach.stage)).sum();
        self.transient = chunks.saturating_mul(chunk_bytes as u64) > total.bytes as u64 / 2
            || chunks.saturating_mul(self.cone.len() as u64) > total.slots as u64 / 2;
    }

    /// Moves on from the position just admitted, and holds the tasks that it created.
    #[inline]
    pub fn advance(&mut self, tasks: &mut Tasks) {
        let Some(pos) = self.next else { return };
        for index in 0..tasks.created.len() {
            let slot = tasks.created[index];
            let key = tasks.key(slot);
            if let Some(Some(holds)) = self.holds.get_mut(key.stage.index()) {
                let last = holds.reach.last_reader;
                holds.tasks.push_back((slot, (key.pos.z + last.z, key.pos.x + last.x)));
                tasks.pin(slot);
            } else if self.transient {
                tasks.make_transient(slot);
            }
        }
        if pos.y < self.area.max().y {
            self.next = Some(ChunkPos { y: pos.y + 1, ..pos });
            return;
        }
        self.let_go(tasks, (pos.z, pos.x), self.transient);

        // Within a strip, put up with half as much again before cutting it a second time.
        let widest =
            if pos.z == self.strip.z { self.widest } else { self.widest + self.widest / 2 };
        if pos.x - self.strip.west + 1 >= widest && pos.x < self.strip.east {
            self.later.push(Strip { west: pos.x + 1, east: self.strip.east, z: pos.z });
            self.strip.east = pos.x;
        }
        self.next = match pos.x < self.strip.east.min(*self.area.row(pos.z).end()) {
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
            while let Some((slot, _)) = holds.tasks.pop_front_if(|held| held.1 <= admitted) {
                if transient {
                    tasks.make_transient(slot);
                }
                tasks.unpin(slot);
            }
        }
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
