//! Exactly once and in order, with no fault and no sweep.

use chunkboard_board::WorkerId;

use super::rig::*;
use super::{Plant, must_catch};
use crate::{WEAK_MEMORY, explore};

fn racing_claims(plant: Option<Plant>) {
    explore(3, move || {
        let rig = Rig::new(plant);
        rig.source(0, SLOTS[0], idle());
        let other = rig.worker(0, Rig::drain);
        rig.drain_here();
        other.join().unwrap();
        rig.expect_runs(&[1]);
    });
}

#[test]
fn of_two_racing_claims_one_wins() {
    racing_claims(None);
}

#[test]
fn a_store_in_place_of_the_exchange_is_caught() {
    must_catch(Plant::StoredClaim, "duplicated", racing_claims);
}

#[test]
fn two_finishers_on_one_counter_release_it_once() {
    // With 65 inputs, the two bits lie in different words.
    for (inputs, depth) in [(2, 3), (65, 2)] {
        explore(depth, move || {
            let rig = Rig::with(inputs, Reads::Stale, None);
            rig.source(0, SLOTS[0], idle());
            rig.source(1, SLOTS[1], idle());
            rig.waiting_sink(2, SLOTS[2], [Some(SLOTS[0]), Some(SLOTS[1])]);
            let other = rig.worker(0, Rig::drain);
            rig.drain_here();
            other.join().unwrap();
            rig.expect_runs(&[1, 1, 1]);
        });
    }
}

fn late_dependent(plant: Option<Plant>) {
    explore(2, move || {
        let rig = Rig::new(plant);
        rig.source(0, SLOTS[0], idle());
        let other = rig.worker(0, Rig::drain);
        rig.sink(1, SLOTS[1], [Some(SLOTS[0]), None], idle());
        rig.drain_here();
        other.join().unwrap();
        rig.drain_here();
        rig.expect_runs(&[1, 1]);
    });
}

#[test]
fn a_dependent_added_while_its_input_finishes_runs_and_sees_the_payload() {
    late_dependent(None);
}

#[test]
fn weakened_orderings_are_caught_where_memory_is_weak() {
    if WEAK_MEMORY {
        must_catch(Plant::WeakOrdering, "an input is missing", late_dependent);
    }
}

#[test]
fn a_task_that_changes_lanes_runs_once() {
    explore(3, || {
        let rig = Rig::new(None);
        rig.source(0, SLOTS[0], idle());
        rig.waiting_sink(1, SLOTS[1], [Some(SLOTS[0]), None]);
        let other = rig.worker(0, Rig::drain);
        rig.board.set_lane(SLOTS[0], immediate(), 0);
        rig.board.set_lane(SLOTS[1], immediate(), 0);
        rig.board.set_lane(SLOTS[0], idle(), 0);
        other.join().unwrap();
        rig.drain_here();
        rig.expect_runs(&[1, 1]);
    });
}

/// One worker clears the stale bits of the immediate lane while a task is announced in it.
fn priority(plant: Option<Plant>) {
    explore(4, move || {
        let rig = Rig::with(2, Reads::Latest, plant);
        rig.source(0, SLOTS[0], immediate());
        rig.run(rig.board.claimer(WorkerId::new(2), ()).claim().unwrap());
        rig.source(1, SLOTS[2], idle());
        rig.source(2, SLOTS[3], idle());
        let other = rig.worker(0, |_, claimer| claimer.claim().is_some());
        rig.source(3, SLOTS[1], immediate());
        let claimed = rig.board.claimer(WorkerId::new(2), ()).claim().unwrap().slot();
        let taken = rig.board.status(SLOTS[1]).owner().is_some();
        assert!(taken, "{claimed:?} went ahead of the immediate task");
        other.join().unwrap();
    });
}

#[test]
fn no_search_passes_over_an_announced_immediate_task() {
    priority(None);
}

#[test]
fn clearing_a_queue_bit_without_its_version_is_caught() {
    must_catch(Plant::UnversionedClear, "went ahead", priority);
}
