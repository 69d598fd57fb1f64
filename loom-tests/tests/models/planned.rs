//! Planned tasks, which are Ready before their inputs are published, and which no input lists.

use chunkboard_board::{Band, Flags, State, WorkerId};

use super::rig::*;
use super::{Plant, must_catch};
use crate::{WEAK_MEMORY, explore};

/// One worker is inside a task, and another has the next on the itinerary, which reads it.
fn early_claim(plant: Option<Plant>) {
    for flags in [Flags::QUIET, Flags::empty()] {
        explore(4, move || {
            let rig = Rig::new(plant);
            rig.plan(0, SLOTS[0], flags, &[]);
            rig.plan(1, SLOTS[1], Flags::empty(), &SLOTS[..1]);
            rig.route(&SLOTS[..2], 1);
            let mut seat = rig.board.seat(WorkerId::new(1), ());
            let claim = seat.claim().unwrap();
            let other = rig.worker(0, |rig, seat| seat.claim().map(|claim| rig.run(claim)));
            rig.run(claim);
            other.join().unwrap();
            rig.drain(&mut seat);
            rig.expect_runs(&[1, 1]);
        });
    }
}

#[test]
fn a_task_claimed_while_its_input_runs_waits_for_it_and_sees_the_payload() {
    early_claim(None);
}

#[test]
fn an_input_that_stays_quiet_though_a_task_waits_is_caught() {
    must_catch(Plant::StaysQuiet, "lost", early_claim);
    if WEAK_MEMORY {
        must_catch(Plant::WeakOrdering, "an input is missing", early_claim);
    }
}

#[test]
fn a_dependent_admitted_while_its_quiet_input_finishes_runs() {
    explore(3, || {
        let rig = Rig::new(None);
        rig.plan(0, SLOTS[0], Flags::QUIET, &[]);
        rig.route(&SLOTS[..1], 1);
        let other = rig.worker(0, Rig::drain);
        rig.sink(1, SLOTS[1], &SLOTS[..1]);
        other.join().unwrap();
        rig.drain_here();
        rig.expect_runs(&[1, 1]);
    });
}

#[test]
fn a_leg_reserves_nothing() {
    explore(3, || {
        let rig = Rig::with(2, Reads::Latest, None);
        (0..3).for_each(|task| rig.plan(task, SLOTS[task], Flags::empty(), &[]));
        rig.route(&SLOTS[..3], 3);
        // It takes the whole leg, runs one task, and never comes back.
        let other = rig.worker(0, |rig, seat| seat.claim().map(|claim| rig.run(claim)));
        rig.drain_here();
        other.join().unwrap();
        rig.expect_runs(&[1, 1, 1]);
    });
}

/// A worker clears the queue bits of its leg after one of its slots has been filled again.
fn late_clear(plant: Option<Plant>) {
    explore(3, move || {
        let rig = Rig::with(2, Reads::Latest, plant);
        rig.plan(0, SLOTS[0], Flags::empty(), &[]);
        rig.route(&SLOTS[..1], 1);
        let slow = rig.worker(0, Rig::drain);
        let reused = rig.board.status(SLOTS[0]).is(State::Done);
        if reused {
            // In the queue alone, as if its entry had been overwritten.
            rig.plan(1, SLOTS[0], Flags::empty(), &[]);
            rig.board.sweep([SLOTS[0]], 0, &mut Vec::new());
        }
        slow.join().unwrap();
        rig.drain_here();
        rig.expect_runs(&[1, reused.into()]);
    });
}

#[test]
fn clearing_a_legs_queue_bits_hides_no_later_tenant() {
    late_clear(None);
}

#[test]
fn clearing_them_without_their_version_is_caught() {
    must_catch(Plant::UnversionedClear, "lost", late_clear);
}

#[test]
fn a_worker_leaves_its_leg_for_any_other_task_of_its_band_or_above() {
    for lane in [immediate(), idle()] {
        explore(1, move || {
            let rig = Rig::new(None);
            (0..2).for_each(|task| rig.plan(task, SLOTS[task], Flags::empty(), &[]));
            rig.route(&SLOTS[..2], 2);
            let other = rig.worker(0, |_, _| ());
            let mut seat = rig.board.seat(WorkerId::new(2), ());
            let first = rig.run(seat.claim().unwrap());
            rig.source(2, SLOTS[2], lane);
            let rest = [(); 2].map(|()| rig.run(seat.claim().unwrap()));
            assert_eq!((first, rest), (0, [2, 1]));
            assert_eq!(rig.board.status(SLOTS[1]).lane().band(), Band::Idle);
            other.join().unwrap();
        });
    }
}

#[test]
fn a_worker_that_parks_while_tasks_are_routed_wakes() {
    explore(3, || {
        let rig = Rig::new(None);
        let sleeper =
            rig.worker(0, |rig, seat| seat.claim_or_park(|_| false).map(|it| rig.run(it)));
        rig.plan(0, SLOTS[0], Flags::empty(), &[]);
        rig.route(&SLOTS[..1], 1);
        assert_eq!(sleeper.join().unwrap(), Some(0));
    });
}
