//! One request, and how far it has come.

use chunkboard_board::{Band, Lane};
use chunkboard_stepper::ChunkPos;

use super::admission::{Gate, Refusal};
use super::index::Key;
use super::scan::Scan;
use super::tasks::{Owner, Row, Tasks, WantId};
use crate::TicketId;
use crate::hub::Request;

/// Requests up to this size go before larger ones, which may take hours.
const SMALL: u64 = 1024;

/// An order's place in its band.
pub(super) type Turn = (bool, TicketId);

pub(super) struct Order {
    pub request: Request,
    progress: Progress,
}

enum Progress {
    /// Of a single chunk: its want, once it is admitted.
    Chunk(Option<WantId>),
    Area(Box<AreaProgress>),
}

struct AreaProgress {
    chunks: u64,
    scan: Scan,
    /// Positions that were admitted and withdrawn.
    again: Vec<ChunkPos>,
    wants: Vec<WantId>,
    answered: u64,
}

impl Order {
    #[inline]
    pub fn new(request: Request, tasks: &Tasks) -> Self {
        let area = request.area;
        if area.min() == area.max() {
            return Self { request, progress: Progress::Chunk(None) };
        }
        let scan = Scan::new(area, tasks.cone(request.stage), tasks.graph());
        let (chunks, again, wants) = (area.count(), Vec::new(), Vec::new());
        let progress = AreaProgress { chunks, scan, again, wants, answered: 0 };
        Self { request, progress: Progress::Area(Box::new(progress)) }
    }

    pub fn turn(&self) -> Turn {
        (matches!(&self.progress, Progress::Area(area) if area.chunks > SMALL), self.request.id)
    }

    /// The want of each chunk that is admitted and not yet answered, by place.
    pub fn wants(&self) -> &[WantId] {
        match &self.progress {
            Progress::Chunk(want) => want.as_slice(),
            Progress::Area(area) => &area.wants,
        }
    }

    /// Its chunk, if it is for a single one and has no edit to wait for.
    #[inline]
    pub fn lone_chunk(&self) -> Option<Key> {
        let is_lone = matches!(self.progress, Progress::Chunk(_)) && self.request.is_due();
        is_lone.then(|| self.request.key(self.request.area.min()))
    }

    /// Notes that its [lone chunk](Self::lone_chunk) has been admitted.
    #[inline]
    pub fn admitted(&mut self, want: WantId) {
        self.progress = Progress::Chunk(Some(want));
    }

    /// Admits as much of an area as the gate allows. Returns whether all is admitted.
    pub fn admit_area(&mut self, tasks: &mut Tasks, gate: &mut Gate) -> Result<bool, Refusal> {
        match &mut self.progress {
            Progress::Area(area) if self.request.is_due() => area.admit(&self.request, tasks, gate),
            _ => Ok(false),
        }
    }

    /// Notes the answer to the want at `place`. Returns whether that was the last.
    #[inline]
    pub fn answer(&mut self, tasks: &mut Tasks, place: usize) -> bool {
        let Progress::Area(area) = &mut self.progress else { return true };
        area.remove_want(tasks, self.request.id, place);
        area.answered += 1;
        area.answered == area.chunks
    }

    /// Notes that the want at `place` was withdrawn, and must be admitted again.
    pub fn take_back(&mut self, tasks: &mut Tasks, place: usize, pos: ChunkPos) {
        match &mut self.progress {
            Progress::Chunk(want) => *want = None,
            Progress::Area(area) => {
                area.remove_want(tasks, self.request.id, place);
                area.again.push(pos);
            }
        }
    }

    pub fn drop_holds(&mut self, tasks: &mut Tasks) {
        if let Progress::Area(area) = &mut self.progress {
            area.scan.drop_holds(tasks);
        }
    }
}

impl Request {
    /// Immediate requests are the most urgent of all; others come after their band's views.
    pub(super) fn lane(&self) -> Lane {
        Lane::new(self.band, if self.band == Band::Soon { u32::MAX } else { 1 })
    }

    fn is_due(&self) -> bool {
        self.after_edits <= self.source.epoch.edits_applied.get()
    }

    fn key(&self, pos: ChunkPos) -> Key {
        Key { realm: self.source.epoch.realm, stage: self.stage, pos }
    }
}

impl AreaProgress {
    /// How many more chunks may be started before the reader of a mailbox takes some.
    fn allowance(&self, request: &Request, tasks: &Tasks) -> usize {
        if request.mailbox.is_none() {
            return usize::MAX;
        }
        let total = tasks.sizing.total;
        let fitting = total.bytes.checked_div(tasks.typical(request.stage)).unwrap_or(usize::MAX);
        let taken = self.chunks.saturating_sub(request.source.remaining());
        let untaken = self.wants.len() + self.answered.saturating_sub(taken) as usize;
        (fitting.min(total.slots) / 4).max(1).saturating_sub(untaken)
    }

    fn admit(
        &mut self,
        request: &Request,
        tasks: &mut Tasks,
        gate: &mut Gate,
    ) -> Result<bool, Refusal> {
        let (&Request { id, stage, band, .. }, lane) = (request, request.lane());
        let (seed, mut allowance) = (request.source.epoch.seed, self.allowance(request, tasks));
        self.scan.measure(tasks, self.chunks);
        while allowance > 0
            && let Some(pos) = self.again.last().copied().or(self.scan.peek())
        {
            gate.check(tasks, stage, band)?;
            let (first, before) = (request.key(pos), self.wants.len());
            let retried = self.again.pop().is_some();
            let (columns, layers) = if retried { (0, 1) } else { self.scan.row() };
            let most = allowance.min(gate.longest_row());
            let (row, wants) = (Row { first, columns, layers }, &mut self.wants);
            let row = tasks.admit_row(row, most, (seed, lane), |tasks, slot| {
                wants.push(tasks.want_slot(slot, lane, Owner::Order(id, wants.len())));
            });
            if !retried {
                self.scan.advance(tasks, row.map(|row| row.columns));
            }
            allowance -= self.wants.len() - before;
            gate.count(tasks, band, self.wants.len() - before);
        }
        Ok(self.again.is_empty() && self.scan.peek().is_none())
    }

    #[inline]
    fn remove_want(&mut self, tasks: &mut Tasks, id: TicketId, place: usize) {
        self.wants.swap_remove(place);
        if let Some(&moved) = self.wants.get(place) {
            tasks.set_owner(moved, Owner::Order(id, place));
        }
    }
}
