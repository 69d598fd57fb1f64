//! Following the workers: what they have finished, and what to do when they die, hang or starve.

mod restarts;

use std::time::Duration;

use chunkboard_board::{Band, Phase, SlotId, WorkerId};
use chunkboard_worker::{Crew, Death, Ending, Overdue};

use crate::channel::event::Event;
use crate::keeper::supervisor::restarts::Restarts;
use crate::table::demand::Table;
use crate::table::tasks::TaskState;
use crate::types::error::{Cause, Failure};
use crate::types::probe;

/// The longest that a stopped worker's unannounced tasks wait for somebody else to announce them.
pub const SWEEP_PERIOD: Duration = Duration::from_millis(50);
/// How many statuses are fetched ahead of the one being read.
const PREFETCH: usize = 8;

pub struct Supervisor {
    pub crew: Crew,
    rescue_after: Option<Duration>,
    /// For an interpreter's workers, whose place no thread of this process can take.
    restarts: Option<Restarts>,
    /// How far each worker's journal has been read.
    journals: Vec<u64>,
    slots: Vec<SlotId>,
    /// The time of the last timed sweep, and of the last turn that saw a task finish.
    swept_at: Duration,
    progressed_at: Duration,
}

impl Supervisor {
    pub fn new(crew: Crew, rescue_after: Option<Duration>, is_interpreted: bool) -> Self {
        let restarts = is_interpreted.then(|| Restarts::new(crew.site().setup.workers));
        let journals = vec![0; crew.site().setup.workers];
        let (swept_at, progressed_at) = Default::default();
        Self { crew, rescue_after, restarts, journals, slots: Vec::new(), swept_at, progressed_at }
    }

    /// Takes in finished tasks, buries the dead, sweeps when due, and starts replacements. Returns
    /// when the next of those is due.
    pub fn step(&mut self, table: &mut Table, now: Duration) -> Option<Duration> {
        if table.tasks.unfinished.len() == 0 {
            (self.swept_at, self.progressed_at) = (now, now);
        }
        let mut sweep = !self.read_journals(table, now);
        while let Some(death) = self.crew.next_death(now) {
            if let Some(restarts) = &mut self.restarts {
                restarts.note(&death, self.journals[death.worker.index()], now);
            }
            bury(table, death);
            sweep = true;
        }
        let is_due = now >= self.swept_at + SWEEP_PERIOD;
        if sweep || is_due {
            table.sweep();
        }
        if is_due {
            self.swept_at = now;
            self.crew.enforce_deadlines(now).into_iter().for_each(|it| report(table, it));
            table.age_batches();
        }
        self.rescue(table, now);
        match &mut self.restarts {
            Some(restarts) => restarts.replace(&mut self.crew, table, now),
            None => self.crew.replace(now),
        }
    }

    /// Returns false if a journal has overflowed.
    fn read_journals(&mut self, table: &mut Table, now: Duration) -> bool {
        let mut is_whole = true;
        for (worker, tail) in self.journals.iter_mut().enumerate() {
            is_whole &=
                table.tasks.board().read_journal(WorkerId::new(worker), tail, &mut self.slots);
        }
        for (nth, &slot) in self.slots.iter().enumerate() {
            self.slots.get(nth + PREFETCH).inspect(|&&later| table.tasks.board().prefetch(later));
            table.examine(slot);
        }
        if !self.slots.is_empty() {
            self.progressed_at = now;
        }
        self.slots.clear();
        is_whole
    }

    /// Bounds priority inversion. A lowered worker on a busy machine may get no CPU for a second,
    /// and cannot be raised again. If immediate work waits for its claim, that task is hidden and
    /// admitted anew in another slot. The starved worker finishes into a slot that nobody reads.
    fn rescue(&mut self, table: &mut Table, now: Duration) {
        let Some(patience) =
            self.rescue_after.filter(|_| table.tasks.unfinished_in(Band::Immediate) > 0)
        else {
            return;
        };
        let express_is_free = (0..self.crew.site().setup.express)
            .any(|id| table.tasks.board().activity(WorkerId::new(id)).phase == Phase::Parked);
        let mut rescued = false;
        for worker in self.crew.background() {
            if let Some(slot) = self.crew.starved_claim(worker, now, patience)
                && express_is_free
                && let Some(node) = table.tasks.in_state(slot, TaskState::Generating)
                && node.is_indexed
                && node.lane.band() == Band::Immediate
            {
                probe::reached("a starved worker's task is run again");
                tracing::debug!(worker = worker.index(), "a starved worker's task is run again");
                table.tasks.shared.tallies.reruns.add(1);
                table.rescue(slot);
                rescued = true;
            }
        }
        // The worker may instead have lost its core between a finish and the announcement.
        if express_is_free && !rescued && now >= self.progressed_at + patience {
            table.sweep();
        }
    }
}

fn bury(table: &mut Table, Death { worker, ending, phase }: Death) {
    tracing::warn!(worker = worker.index(), ?ending, ?phase, "a worker died");
    let tasks = &table.tasks;
    tasks.shared.tallies.deaths[phase as usize].add(1);
    let generating =
        tasks.unfinished.iter().filter(|&it| tasks.in_state(it, TaskState::Generating).is_some());
    let Some(slot) = tasks.board().bury(worker, generating) else { return };
    let (cause, message) = match ending {
        Ending::Crashed(how) if phase == Phase::Running => {
            (Cause::Crash, format!("its worker {how}"))
        }
        // The worker may have moved on to an innocent task before the kill landed.
        Ending::Overran(guilty, how) if guilty == slot => (Cause::Overrun, format!("it {how}")),
        _ => (Cause::Killed, "its worker was killed from outside, time after time".into()),
    };
    table.strike(slot, cause, message);
}

fn report(table: &Table, Overdue { slot, how }: Overdue) {
    let Some(key) = table.tasks.in_state(slot, TaskState::Generating).map(|it| it.key) else {
        return;
    };
    probe::reached("a thread is overdue");
    let message = format!("it {how}, on a thread, which cannot be stopped");
    let failure =
        Failure::new(&table.tasks.graph()[key.stage].name, key.pos, Cause::Overrun, message);
    tracing::error!("{failure}");
    table.tasks.shared.tell(Event::Overdue { failure });
}
