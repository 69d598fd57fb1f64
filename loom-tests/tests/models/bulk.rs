//! Tasks that are claimed before their inputs are published, and the bulk lanes' claim order.

use chunkboard_board::{Band, State, WorkerId};

use super::rig::*;
use super::{Plant, must_catch};
use crate::{WEAK_MEMORY, explore};

/// One worker is inside a task, and another has the next in the claim order, which reads it.
fn early_claim(plant: Option<Plant>) {
    explore(4, move || {
        let rig = Rig::new(plant);
        rig.admit(0, SLOTS[0], None, bulk());
        rig.admit(1, SLOTS[1], Some([Some(SLOTS[0]), None]), bulk());
        rig.board.announce_all(bulk(), &SLOTS[..2], 1);
        let mut claimer = rig.board.claimer(WorkerId::new(1), ());
        let claim = claimer.claim().unwrap();
        let other = rig.worker(0, |rig, claimer| claimer.claim().map(|claim| rig.run(claim)));
        rig.run(claim);
        other.join().unwrap();
        rig.drain(&mut claimer);
        rig.expect_runs(&[1, 1]);
    });
}

#[test]
fn a_task_claimed_while_its_input_runs_waits_for_it_and_sees_the_payload() {
    early_claim(None);
}

#[test]
fn an_early_claim_with_weakened_orderings_is_caught() {
    if WEAK_MEMORY {
        must_catch(Plant::WeakOrdering, "an input is missing", early_claim);
        must_catch(Plant::NoFence, "lost", early_claim);
    }
}

#[test]
fn a_stretch_reserves_nothing() {
    explore(3, || {
        let rig = Rig::with(2, Reads::Latest, None);
        (0..3).for_each(|task| rig.admit(task, SLOTS[task], None, bulk()));
        rig.board.announce_all(bulk(), &SLOTS[..3], 3);
        // It takes the whole stretch, runs one task, and never comes back.
        let other = rig.worker(0, |rig, claimer| claimer.claim().map(|claim| rig.run(claim)));
        rig.drain_here();
        other.join().unwrap();
        rig.expect_runs(&[1, 1, 1]);
    });
}

/// A worker clears the queue bits of its stretch after one of its slots has been filled again.
fn late_clear(plant: Option<Plant>) {
    explore(3, move || {
        let rig = Rig::with(2, Reads::Latest, plant);
        rig.admit(0, SLOTS[0], None, bulk());
        rig.board.announce_all(bulk(), &SLOTS[..1], 1);
        let slow = rig.worker(0, Rig::drain);
        let reused = rig.board.status(SLOTS[0]).is(State::Done);
        if reused {
            // In the queue alone, as if its entry had been overwritten.
            rig.admit(1, SLOTS[0], None, bulk());
            rig.board.sweep([SLOTS[0]], 0, &mut Vec::new());
        }
        slow.join().unwrap();
        rig.drain_here();
        rig.expect_runs(&[1, reused.into()]);
    });
}

#[test]
fn clearing_a_stretch_queue_bits_hides_no_later_tenant() {
    late_clear(None);
}

#[test]
fn clearing_them_without_their_version_is_caught() {
    must_catch(Plant::UnversionedClear, "lost", late_clear);
}

#[test]
fn a_worker_leaves_its_stretch_for_any_other_task_of_its_band_or_above() {
    for lane in [immediate(), idle()] {
        explore(1, move || {
            let rig = Rig::new(None);
            (0..2).for_each(|task| rig.admit(task, SLOTS[task], None, bulk()));
            rig.board.announce_all(bulk(), &SLOTS[..2], 2);
            let other = rig.worker(0, |_, _| ());
            let mut claimer = rig.board.claimer(WorkerId::new(2), ());
            let first = rig.run(claimer.claim().unwrap());
            rig.source(2, SLOTS[2], lane);
            let rest = [(); 2].map(|()| rig.run(claimer.claim().unwrap()));
            assert_eq!((first, rest), (0, [2, 1]));
            assert_eq!(rig.board.status(SLOTS[1]).lane().band(), Band::Idle);
            other.join().unwrap();
        });
    }
}

#[test]
fn a_worker_that_parks_while_tasks_are_announced_wakes() {
    explore(3, || {
        let rig = Rig::new(None);
        let sleeper =
            rig.worker(0, |rig, claimer| claimer.claim_or_park(|_| false).map(|it| rig.run(it)));
        rig.admit(0, SLOTS[0], None, bulk());
        rig.board.announce_all(bulk(), &SLOTS[..1], 1);
        assert_eq!(sleeper.join().unwrap(), Some(0));
    });
}
