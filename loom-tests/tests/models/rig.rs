//! A tiny board, tasks that check their inputs, and run counts kept outside the checker.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use chunkboard_board::*;

pub use super::memory::Reads;
use super::memory::{Model, Plant, Shared};
use crate::checker::thread::{JoinHandle, spawn};

pub const SLOTS: [SlotId; 4] = [SlotId::new(0), SlotId::new(1), SlotId::new(2), SlotId::new(3)];
/// The stages: one without inputs, and one that reads it.
const SOURCE: usize = 0;
const SINK: usize = 1;

/// One thread's view of the board.
pub struct Rig {
    pub board: Board<Model>,
    shared: Arc<Shared>,
    /// By task number, the times that a run of it has begun.
    runs: Arc<[AtomicUsize; 8]>,
}

pub fn idle() -> Lane {
    Lane::new(Band::Idle, 1)
}

pub fn immediate() -> Lane {
    Lane::new(Band::Immediate, 1)
}

fn record(task: usize) -> TaskRecord {
    TaskRecord { seed: task as i64, ..Default::default() }
}

impl Rig {
    pub fn new(plant: Option<Plant>) -> Self {
        Self::with(2, Reads::Stale, plant)
    }

    pub fn with(inputs: usize, reads: Reads, plant: Option<Plant>) -> Self {
        let layout = Layout::new(Shape {
            stages: vec![
                StageShape { inputs: 0, dependents: 1 },
                StageShape { inputs, dependents: 0 },
            ],
            places: vec![vec![], vec![0; inputs]],
            slots: SLOTS.len(),
            workers: 3,
            inline_bytes: 8,
            extent_bytes: 0,
            annex_bytes: 0,
            journal: 1,
            itinerary: SLOTS.len(),
            // Two levels of queue words under the root.
            fan_bits: 1,
        });
        let shared = Shared::new(layout.clone(), 84 + inputs, reads, plant);
        Self { board: Board::create(shared.access(), layout, 0), shared, runs: Arc::default() }
    }

    /// Runs `body` as worker `id` on a thread of its own.
    pub fn worker<T: Send + 'static>(
        &self,
        id: usize,
        body: impl FnOnce(&Rig, &mut Seat<'_, Model>) -> T + Send + 'static,
    ) -> JoinHandle<T> {
        let board = Board::open(self.shared.access(), self.board.layout().clone(), 0).unwrap();
        let rig = Self { board, shared: self.shared.clone(), runs: self.runs.clone() };
        spawn(move || body(&rig, &mut rig.board.seat(WorkerId::new(id), ())))
    }

    /// Admits and commits task number `task`, with no inputs.
    pub fn source(&self, task: usize, slot: SlotId, lane: Lane) {
        self.admit(task, slot, (SOURCE, lane), &[]);
    }

    /// Likewise for a task whose first and last inputs are `inputs`, as the keeper would.
    pub fn sink(&self, task: usize, slot: SlotId, inputs: &[SlotId]) {
        let edge = |input: Option<SlotId>| match input {
            None => Edge::Absent,
            Some(input) if self.board.status(input).is(State::Done) => Edge::Published(input),
            Some(input) => Edge::Pending(input),
        };
        let edges: Vec<_> = self.spread(inputs).into_iter().map(edge).collect();
        self.admit(task, slot, (SINK, idle()), &edges);
    }

    /// Plans an idle task: a source, or with `inputs` a sink.
    pub fn plan(&self, task: usize, slot: SlotId, flags: Flags, inputs: &[SlotId]) {
        let (stage, inputs) =
            if inputs.is_empty() { (SOURCE, Vec::new()) } else { (SINK, self.spread(inputs)) };
        let tasks = [(slot, record(task), inputs.into_iter())];
        self.board.plan((stage, Band::Idle, flags), tasks.into_iter(), 0);
    }

    /// Routes and commits planned tasks.
    pub fn route(&self, slots: &[SlotId], leg: usize) {
        let mut batch = Batch::default();
        self.board.route(&mut batch, Band::Idle, slots, leg);
        self.board.commit(&mut batch, 0);
    }

    /// Takes a cancelled sink out of its first input.
    pub fn unlink(&self, input: SlotId, sink: SlotId) {
        self.board.unlink(input, (sink, SINK), 0);
    }

    fn spread(&self, inputs: &[SlotId]) -> Vec<Option<SlotId>> {
        let mut all = vec![None; self.board.layout().shape().stages[SINK].inputs];
        inputs.iter().zip([0, all.len() - 1]).for_each(|(&input, index)| all[index] = Some(input));
        all
    }

    fn admit(&self, task: usize, slot: SlotId, stage_and_lane: (usize, Lane), edges: &[Edge]) {
        let mut batch = Batch::default();
        self.board.admit(&mut batch, slot, stage_and_lane, &record(task), edges, 0);
        self.board.commit(&mut batch, 0);
    }

    /// Checks that every input is there in full, and writes the output. Outputs are Relaxed words,
    /// so that only the protocol's orderings can make them visible.
    pub fn begin(&self, claim: &Claim<'_, '_, Model>) -> usize {
        let (board, slot) = (&self.board, claim.slot());
        let task = board.task(slot).seed as usize;
        self.runs[task].fetch_add(1, Relaxed);
        for input in board.inputs(slot, claim.status().stage()).flatten() {
            let output = board.memory().load(board.layout().inline(input), Relaxed);
            assert_eq!(output, board.task(input).seed as u64 + 100, "an input is missing");
        }
        board.memory().store(board.layout().inline(slot), task as u64 + 100, Relaxed);
        task
    }

    /// Runs a task to its end, and returns its number.
    pub fn run(&self, claim: Claim<'_, '_, Model>) -> usize {
        let task = self.begin(&claim);
        claim.finish(8, 0);
        task
    }

    /// Runs tasks until it finds none.
    pub fn drain(&self, seat: &mut Seat<'_, Model>) {
        while let Some(claim) = seat.claim() {
            self.run(claim);
        }
    }

    /// The same on the calling thread, as the last worker.
    pub fn drain_here(&self) {
        self.drain(&mut self.board.seat(WorkerId::new(2), ()));
    }

    pub fn runs(&self, task: usize) -> usize {
        self.runs[task].load(Relaxed)
    }

    /// Checks how often each task has run, from number 0 on.
    #[track_caller]
    pub fn expect_runs(&self, expected: &[usize]) {
        for (task, &expected) in expected.iter().enumerate() {
            assert!(self.runs(task) >= expected, "task {task} was lost");
            assert!(self.runs(task) <= expected, "task {task} was duplicated");
        }
    }
}
