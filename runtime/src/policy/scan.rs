//! The order in which an area is admitted: row by row, in strips as wide as the budget allows.
//!
//! Rows keep far less alive than rings. What later rows will read, the strip's margin, waits in the
//! cache. If it would take too much of the budget, the scan cuts the strip short and comes back for
//! the rest.

use chunkboard_stepper::{Area, ChunkPos, StageId};

use crate::policy::cone::Cone;
use crate::policy::sizing::Room;

/// The share of the board that a new strip's margin may take, in percent.
const MARGIN_SHARE: usize = 40;
/// No area is wider.
const WIDEST: i32 = 4 * ChunkPos::LIMIT;

/// The part of the area from `z` on, between two x.
#[derive(Clone, Copy)]
struct Strip {
    west: i32,
    east: i32,
    z: i32,
    /// Whether its east side has been cut off.
    is_cut: bool,
}

/// A row of a strip, whose last chunk a scan has just passed.
pub struct Row {
    pub area: Area,
    /// Whether the scan now goes back for another strip.
    pub is_abandoned: bool,
    /// Whether strips are so short that the margin between two can wait in the cache.
    pub is_short: bool,
}

pub struct Scan {
    area: Area,
    pub chunks: u64,
    strip: Strip,
    later: Vec<Strip>,
    next: Option<ChunkPos>,
    widest: i32,
    /// How many chunks it has passed.
    started: u64,
    /// What the strip's margin takes.
    pub margin: Room,
    /// Whether the area would take over half of the cache. What no later row reads is then freed
    /// while it is warm.
    pub is_transient: bool,
}

/// The first half of some chunks. It ends with a whole column, unless they are all in one.
pub fn first_half(chunks: &[ChunkPos]) -> Option<&[ChunkPos]> {
    let columns = chunks.chunk_by(|a, b| (a.x, a.z) == (b.x, b.z));
    let len = match columns.clone().count() {
        1 => chunks.len().div_ceil(2),
        count => columns.take(count.div_ceil(2)).map(<[_]>::len).sum(),
    };
    (len < chunks.len()).then(|| &chunks[..len])
}

/// How long an edge the cache can keep the margin of, if that takes `column` for each column.
pub fn fitting_columns(column: Room, total: Room) -> usize {
    let columns = |total: usize, each: usize| {
        (total / 100 * MARGIN_SHARE).checked_div(each).unwrap_or(usize::MAX)
    };
    columns(total.slots, column.slots).min(columns(total.bytes, column.bytes))
}

impl Scan {
    pub fn new(area: Area) -> Self {
        let mut scan = Self {
            area,
            chunks: area.count(),
            strip: Strip { west: area.min().x, east: area.max().x, z: area.min().z, is_cut: false },
            later: Vec::new(),
            next: None,
            widest: WIDEST,
            started: 0,
            margin: Room::default(),
            is_transient: false,
        };
        scan.next = scan.row_start(area.min().z);
        scan
    }

    pub fn is_over(&self) -> bool {
        self.next.is_none()
    }

    /// How many chunks the caller has yet to take, of those started, if `remaining` are left in all.
    pub fn untaken(&self, remaining: u64) -> usize {
        self.started.saturating_sub(self.chunks.saturating_sub(remaining)) as usize
    }

    /// Looks again at what a finished task of each stage takes, which is learnt as they finish. Until
    /// one `has_finished`, that is its declared size, for which no strip is cut.
    pub fn measure(
        &mut self,
        cone: &Cone,
        total: Room,
        typical: impl Fn(StageId) -> usize,
        has_finished: impl Fn(StageId) -> bool,
    ) {
        let learnt = |stage| if has_finished(stage) { typical(stage) } else { 0 };
        let widest = fitting_columns(cone.margin_per_column(self.layers(), learnt), total);
        self.widest = widest.clamp(1, WIDEST as usize) as i32;
        let column = cone.margin_per_column(self.layers(), &typical);
        let chunk_bytes = cone.levels.iter().map(|it| typical(it.reach.stage) as u64).sum();
        let fitting = fitting_columns(column, total);
        let width = fitting.min((self.strip.east - self.strip.west) as usize + 1);
        self.margin = Room { slots: width * column.slots, bytes: width * column.bytes };
        self.is_transient = self.chunks.saturating_mul(chunk_bytes) > total.bytes as u64 / 2
            || self.chunks.saturating_mul(cone.levels.len() as u64) > total.slots as u64 / 2;
    }

    /// Up to `most` of the next chunks: whole columns of one row, or a part of one column.
    pub fn peek(&self, most: usize) -> Option<Area> {
        let (first, top) = (self.next.filter(|_| most > 0)?, self.area.max().y);
        let columns = if first.y == self.area.min().y { most / self.layers() } else { 0 };
        if columns == 0 {
            let y = top.min(first.y + most as i32 - 1);
            return Some(Area::between(first, ChunkPos { y, ..first }));
        }
        let cut = self.first_cut().unwrap_or(i32::MAX).max(first.x);
        let x = self.row_end(first.z).min(cut).min(first.x + columns as i32 - 1);
        Some(Area::between(first, ChunkPos::xyz(x, top, first.z)))
    }

    /// Moves past what [`peek`](Self::peek) gave, or a first part of it. Returns the row that this ends.
    pub fn advance(&mut self, part: Area) -> Option<Row> {
        let last = part.max();
        self.started += part.count();
        if last.y < self.area.max().y {
            self.next = Some(last.offset((0, 1, 0)));
            return None;
        }
        if self.first_cut().is_some_and(|x| last.x >= x) && last.x < self.strip.east {
            self.cut_after(last);
        }
        if last.x < self.row_end(last.z) {
            self.next = Some(ChunkPos::xyz(last.x + 1, self.area.min().y, last.z));
            return None;
        }
        let area = Area::between(self.row_start(last.z).expect("it has this chunk"), last);
        let west = self.strip.west;
        self.next = self.next_row(last.z + 1);
        Some(Row {
            area,
            is_abandoned: self.next.is_some_and(|it| (self.strip.west, it.z) != (west, last.z + 1)),
            is_short: self.area.max().z - self.area.min().z < self.widest,
        })
    }

    /// Leaves what lies east of `last` for later, from its row on.
    fn cut_after(&mut self, last: ChunkPos) {
        self.later.push(Strip { west: last.x + 1, z: last.z, is_cut: false, ..self.strip });
        (self.strip.east, self.strip.is_cut) = (last.x, true);
    }

    /// The first position of the strip from row `z` on, or else of a later strip.
    fn next_row(&mut self, mut z: i32) -> Option<ChunkPos> {
        loop {
            match (self.row_start(z), self.cut()) {
                (Some(first), None) => return Some(first),
                (Some(first), Some(x)) => {
                    self.cut_after(ChunkPos { x, ..first });
                    z = first.z;
                }
                (None, _) => {
                    self.strip = self.later.pop()?;
                    z = self.strip.z;
                }
            }
        }
    }

    fn layers(&self) -> usize {
        self.area.max().y.abs_diff(self.area.min().y) as usize + 1
    }

    /// The x after which the strip should be cut. It cuts off no sliver, and puts up with half as much
    /// again before a second cut.
    fn cut(&self) -> Option<i32> {
        let Strip { west, east, is_cut, .. } = self.strip;
        let slack = self.widest / if is_cut { 2 } else { 4 };
        (east - west >= self.widest + slack).then(|| west + self.widest - 1)
    }

    /// Only a first cut may fall within a row, since sizes are learnt during the area's first.
    fn first_cut(&self) -> Option<i32> {
        self.cut().filter(|_| !self.strip.is_cut)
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

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    /// Returns how many strips it took. `widest` gives their limit after so many steps.
    fn strips(area: Area, widest: impl Fn(usize) -> i32) -> usize {
        let (mut scan, mut seen, mut strips) = (Scan::new(area), HashSet::new(), 1);
        for step in 0.. {
            scan.widest = widest(step);
            let Some(part) = scan.peek(16) else { break };
            assert!(part.positions().all(|pos| area.contains(pos) && seen.insert(pos)));
            strips += usize::from(scan.advance(part).is_some_and(|row| row.is_abandoned));
        }
        assert_eq!(seen.len() as u64, area.count());
        strips
    }

    #[test]
    fn a_circle_takes_about_as_many_strips_as_its_square() {
        let learnt = |step| if step < 3 { WIDEST } else { 50 };
        assert_eq!(strips(Area::square((7, -3), 155), learnt), 6);
        assert!((6..=8).contains(&strips(Area::circle((7, -3), 155), learnt)));
    }

    #[test]
    fn a_limit_that_falls_slowly_cuts_off_no_slivers() {
        let falling = |step: usize| (90 - step as i32 / 8).max(50);
        assert!(strips(Area::circle((0, 0), 120), falling) <= 6);
    }

    #[test]
    fn every_chunk_comes_once_however_the_limit_changes() {
        for seed in 0..200 {
            let widest = |step| fastrand::Rng::with_seed(1000 * seed + step as u64 / 5).i32(1..30);
            strips(Area::circle((0, 0), seed as u32 % 25).with_layers(0..=seed as i32 % 3), widest);
        }
    }
}
