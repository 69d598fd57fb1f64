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

pub fn bulk() -> Lane {
    Lane::last_of(Band::Idle)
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
                StageShape { inputs: 0, dependents: 2 },
                StageShape { inputs, dependents: 0 },
            ],
            places: vec![vec![], (0..inputs).map(|index| index.min(1)..index.min(1) + 1).collect()],
            slots: SLOTS.len(),
            workers: 3,
            inline_bytes: 8,
            extent_bytes: 0,
            annex_bytes: 0,
            journal: 1,
            order: SLOTS.len(),
            // Two levels of queue words under the root.
            fan_bits: 1,
        });
        let shared = Shared::new(layout.clone(), 100 + inputs, reads, plant);
        Self { board: Board::create(shared.access(), layout, 0), shared, runs: Arc::default() }
    }

    /// Runs `body` as worker `id` on a thread of its own.
    pub fn worker<T: Send + 'static>(
        &self,
        id: usize,
        body: impl FnOnce(&Rig, &mut Claimer<'_, Model>) -> T + Send + 'static,
    ) -> JoinHandle<T> {
        let board = Board::open(self.shared.access(), self.board.layout().clone(), 0).unwrap();
        let rig = Self { board, shared: self.shared.clone(), runs: self.runs.clone() };
        spawn(move || body(&rig, &mut rig.board.claimer(WorkerId::new(id), ())))
    }

    /// Admits and announces task number `task`, with no inputs.
    pub fn source(&self, task: usize, slot: SlotId, lane: Lane) {
        self.admit(task, slot, None, lane);
        self.board.announce_all(lane, &[slot], 1);
    }

    /// Likewise for a task with this first and last input.
    pub fn sink(&self, task: usize, slot: SlotId, inputs: [Option<SlotId>; 2], lane: Lane) {
        self.admit(task, slot, Some(inputs), lane);
        self.board.announce_all(lane, &[slot], 1);
    }

    /// The same, and the last worker claims it before any idle task, and so puts it back.
    pub fn waiting_sink(&self, task: usize, slot: SlotId, inputs: [Option<SlotId>; 2]) {
        let id = WorkerId::new(2);
        self.sink(task, slot, inputs, immediate());
        self.board.set_role(id, Role::Immediate);
        self.drain_here();
        self.board.set_role(id, Role::All);
        self.board.set_lane(slot, idle(), 0);
    }

    /// Admits a source, or with `inputs` a sink, without announcing it.
    pub fn admit(
        &self,
        task: usize,
        slot: SlotId,
        inputs: Option<[Option<SlotId>; 2]>,
        lane: Lane,
    ) {
        let stage = if inputs.is_some() { SINK } else { SOURCE };
        let mut all = vec![None; self.board.layout().shape().stages[stage].inputs];
        if let (Some(inputs), [first, .., last]) = (inputs, &mut all[..]) {
            [*first, *last] = inputs;
        }
        self.board.admit(slot, (stage, lane), &record(task), all.into_iter(), 0);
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
    pub fn drain(&self, claimer: &mut Claimer<'_, Model>) {
        while let Some(claim) = claimer.claim() {
            self.run(claim);
        }
    }

    /// The same on the calling thread, as the last worker.
    pub fn drain_here(&self) {
        self.drain(&mut self.board.claimer(WorkerId::new(2), ()));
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
