//! Replacing an interpreter's workers, which load their code anew and so may no longer start.
//!
//! While any worker is left it does all the work, and a replacement is tried now and then. Once none
//! is left and none starts, every task fails with the last one's words. The pool itself stays up, so
//! that edits can still be saved.

use std::time::Duration;

use chunkboard_board::{Fault, Phase, Role, WorkerId};
use chunkboard_worker::{Crew, Death, Ending};

use crate::table::demand::Table;
use crate::table::tasks::TaskState;
use crate::types::error::Cause;

/// So many failures in a row are each followed by another try at once.
const QUICK_TRIES: u32 = 2;
/// After so many there is no more. It is below the count at which the crew would start a thread.
const MOST_TRIES: u32 = 7;
/// The wait after the quick tries, which doubles each time.
const PAUSE: Duration = Duration::from_secs(30);
/// A worker that has joined and lived this long had started, though it may have had nothing to do.
const PROBATION: Duration = Duration::from_secs(60);

/// The history of one worker id.
#[derive(Clone, Copy, Default)]
struct Record {
    /// Its holders in a row that ended by their own doing before any task.
    failures: u32,
    /// When the last ended, and how far the id's journal had got.
    ended_at: Duration,
    journal: u64,
}

impl Record {
    /// When its next holder may start, if ever.
    fn due(&self, is_anyone_left: bool) -> Option<Duration> {
        match self.failures {
            MOST_TRIES.. => None,
            failures if failures <= QUICK_TRIES || !is_anyone_left => Some(Duration::ZERO),
            failures => Some(self.ended_at + PAUSE * (1 << (failures - QUICK_TRIES - 1))),
        }
    }
}

pub struct Restarts {
    records: Vec<Record>,
    /// How the last failure went.
    reason: String,
}

impl Restarts {
    pub fn new(workers: usize) -> Self {
        Self { records: vec![Record::default(); workers], reason: String::new() }
    }

    pub fn note(&mut self, death: &Death, journal: u64, now: Duration) {
        let record = &mut self.records[death.worker.index()];
        let has_worked = journal != record.journal || death.phase == Phase::Running;
        let started_at = record.due(true).unwrap_or_default().max(record.ended_at);
        if has_worked || death.phase != Phase::Starting && now > started_at + PROBATION {
            record.failures = 0;
        } else if let Ending::Crashed(how) = &death.ending {
            record.failures += 1;
            self.reason.clone_from(how);
        }
        (record.ended_at, record.journal) = (now, journal);
    }

    /// As [`Crew::replace`].
    pub fn replace(
        &mut self,
        crew: &mut Crew,
        table: &mut Table,
        now: Duration,
    ) -> Option<Duration> {
        if self.reason.is_empty() {
            return crew.replace(now);
        }
        let site = crew.site().clone();
        let ids = || (0..self.records.len()).map(WorkerId::new);
        let has_joined = |id| site.board.activity(id).phase != Phase::Starting;
        let is_vacant = |id: &WorkerId| crew.roster().pid(*id).is_none() && !has_joined(*id);

        // Express workers stand in for the others while the work that those may take has no taker.
        let is_wanted = |id: &WorkerId| site.board.role(*id) == Role::All;
        let mut wanted = crew.background().filter(is_wanted).peekable();
        let must_cover = wanted.peek().is_some() && !wanted.any(has_joined);
        let role = if must_cover { Role::All } else { Role::Immediate };
        for id in ids().take(site.setup.express).filter(|&id| site.board.role(id) != role) {
            site.board.set_role(id, role);
        }

        // All load the same code, so the worst record speaks for every vacancy.
        let vacancies = ids().filter(is_vacant).map(|id| self.records[id.index()]);
        let worst = vacancies.max_by_key(|record| record.failures).unwrap_or_default();
        match worst.due(ids().any(has_joined)) {
            Some(due) if due <= now => return crew.replace(now),
            Some(due) => return Some(due),
            None if ids().all(|id| is_vacant(&id)) => self.fail_tasks(crew, table),
            None => {}
        }
        None
    }

    /// Claims what is ready in the name of a worker that is gone, and fails it.
    fn fail_tasks(&self, crew: &Crew, table: &mut Table) {
        let (site, Some(id)) = (crew.site(), crew.background().next()) else { return };
        let mut claimer = site.claimer(id);
        let mut slots = Vec::new();
        while let Some(claim) = claimer.claim() {
            slots.push(claim.slot());
            claim.fail(&Fault::Error("no worker is left".into()), table.now);
        }
        claimer.vacate();
        site.board.bury(id, []);
        for slot in slots {
            // The board has no room for so long a message. An earlier failure may have taken this task.
            if table.tasks.in_state(slot, TaskState::Generating).is_some() {
                let message =
                    format!("no worker is left, and none starts: the last {}", self.reason);
                table.strike(slot, Cause::Error, message);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn die(restarts: &mut Restarts, ending: Ending, phase: Phase, seconds: u64) {
        let death = Death { worker: WorkerId::new(0), ending, phase };
        restarts.note(&death, 0, Duration::from_secs(seconds));
    }

    #[test]
    fn failed_starts_are_tried_ever_more_rarely_and_then_no_more() {
        let mut restarts = Restarts::new(1);
        let waits = [(); 7].map(|()| {
            die(&mut restarts, Ending::Crashed("exited".into()), Phase::Starting, 0);
            [true, false].map(|is_anyone_left| {
                restarts.records[0].due(is_anyone_left).map(|due| due.as_secs())
            })
        });
        assert_eq!(
            waits.map(|it| it[0]),
            [Some(0), Some(0), Some(30), Some(60), Some(120), Some(240), None]
        );
        assert_eq!(
            waits.map(|it| it[1]),
            [Some(0), Some(0), Some(0), Some(0), Some(0), Some(0), None]
        );
    }

    #[test]
    fn only_a_worker_that_ends_by_itself_before_any_work_has_failed_to_start() {
        let (mut restarts, crash) = (Restarts::new(1), || Ending::Crashed("exited".into()));
        let deaths = [
            (Ending::Killed, Phase::Starting, 0, 0),
            (crash(), Phase::Parked, 1, 1),
            (crash(), Phase::Running, 2, 0),
            (crash(), Phase::Starting, 100, 1),
            (crash(), Phase::Parked, 200, 0),
        ];
        for (ending, phase, seconds, failures) in deaths {
            die(&mut restarts, ending, phase, seconds);
            assert_eq!(restarts.records[0].failures, failures, "at {seconds} s");
        }
    }
}
