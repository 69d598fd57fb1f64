//! A worker dies before each of its atomic operations in turn, and the keeper recovers beside a
//! live one.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use chunkboard_board::{Claimer, Role, State, WorkerId};

use super::memory::{Killed, Model};
use super::rig::*;
use super::{Plant, must_catch};
use crate::explore;

/// The task that reads the two others. It runs in two steps, under two claims.
const LAST: usize = 2;

fn work(rig: &Rig, claimer: &mut Claimer<'_, Model>) {
    while let Some(claim) = claimer.claim_or_park(|_| false) {
        match (rig.begin(&claim), claim.status().progress()) {
            (LAST, 0) => claim.suspend(1, 8, 0),
            (LAST, _) => return claim.finish(8, 0),
            _ => claim.finish(8, 0),
        }
    }
}

/// Returns whether the victim died in any schedule.
fn die_after(operations: usize, in_bulk: bool, plant: Option<Plant>) -> bool {
    let died = Arc::new(AtomicBool::new(false));
    let outcome = died.clone();
    explore(2, move || {
        let (rig, died) = (Rig::with(2, Reads::Latest, plant), died.clone());
        let (board, tasks) = (&rig.board, || SLOTS.into_iter().take(3));
        let sweep = || {
            if plant != Some(Plant::NoSweep) {
                board.sweep(tasks(), 0, &mut Vec::new());
            }
        };
        if in_bulk {
            (0..2).for_each(|task| rig.admit(task, SLOTS[task], None, bulk()));
            rig.admit(LAST, SLOTS[2], Some([Some(SLOTS[0]), Some(SLOTS[1])]), bulk());
            // The sink comes too early, so that somebody has to put it back.
            rig.board.announce_all(bulk(), &[SLOTS[0], SLOTS[2], SLOTS[1]], 3);
        } else {
            rig.source(0, SLOTS[0], idle());
            rig.source(1, SLOTS[1], idle());
            rig.waiting_sink(LAST, SLOTS[2], [Some(SLOTS[0]), Some(SLOTS[1])]);
        }

        let victim = rig.worker(0, move |rig, claimer| {
            rig.board.memory().fuse.store(operations, Relaxed);
            match catch_unwind(AssertUnwindSafe(|| work(rig, claimer))) {
                Err(panic) if panic.is::<Killed>() => died.store(true, Relaxed),
                other => other.unwrap_or_else(|panic| resume_unwind(panic)),
            }
        });
        let survivor = rig.worker(1, |rig, claimer| {
            work(rig, claimer);
            rig.board.set_role(WorkerId::new(0), Role::Stop);
        });

        // The timer's sweep, which cannot know of the death.
        sweep();
        victim.join().unwrap();
        let held = board.bury(WorkerId::new(0), tasks());
        held.inspect(|&slot| board.requeue(slot, idle(), 0));
        sweep();
        if board.status(SLOTS[2]).is(State::Done) {
            board.set_role(WorkerId::new(1), Role::Stop);
        }
        survivor.join().unwrap();

        for (task, slot) in tasks().enumerate() {
            assert!(board.status(slot).is(State::Done), "task {task} was lost");
            let claims = if task == LAST { 2 } else { 1 };
            let allowed = claims..=claims + usize::from(held == Some(slot));
            assert!(allowed.contains(&rig.runs(task)), "task {task} ran {} times", rig.runs(task));
        }
    });
    outcome.load(Relaxed)
}

fn death_at_every_step(in_bulk: bool, plant: Option<Plant>) {
    let steps = (0..).take_while(|&operations| die_after(operations, in_bulk, plant)).count();
    assert!(steps > 100, "only {steps} operations were tried");
}

#[test]
fn a_death_at_any_step_costs_at_most_the_claim_held() {
    death_at_every_step(false, None);
}

#[test]
fn a_death_among_bulk_tasks_costs_no_more() {
    death_at_every_step(true, None);
}

#[test]
fn recovery_without_the_sweep_is_caught() {
    must_catch(Plant::NoSweep, "deadlock", |plant| death_at_every_step(false, plant));
}

#[test]
fn a_decrement_that_is_not_idempotent_is_caught() {
    must_catch(Plant::CountingDecrement, "deadlock", |plant| death_at_every_step(false, plant));
}
