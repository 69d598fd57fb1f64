//! The ways in which a task ends, each against a dependent that is being put back.

use std::sync::atomic::Ordering::Relaxed;

use chunkboard_board::{Fault, Memory, State, TaskRecord, WorkerId};

use super::rig::*;
use super::{Plant, must_catch};
use crate::{WEAK_MEMORY, explore};

/// The finisher keeps one dependent for itself, and must wake a sleeper for the other.
fn several_dependents(plant: Option<Plant>) {
    explore(2, move || {
        let rig = Rig::with(2, Reads::Latest, plant);
        rig.source(0, SLOTS[0], idle());
        rig.waiting_sink(1, SLOTS[1], [Some(SLOTS[0]), None]);
        rig.waiting_sink(2, SLOTS[2], [None, Some(SLOTS[0])]);
        let mut claimer = rig.board.claimer(WorkerId::new(2), ());
        let claim = claimer.claim().unwrap();
        let other = rig.worker(0, |rig, it| it.claim_or_park(|_| false).map(|it| rig.run(it)));
        rig.run(claim);
        let theirs = other.join().unwrap().unwrap();
        assert_eq!(rig.run(claimer.claim().unwrap()), 3 - theirs);
        rig.expect_runs(&[1, 1, 1]);
    });
}

#[test]
fn a_finish_that_releases_two_dependents_keeps_one_and_announces_the_other() {
    several_dependents(None);
    must_catch(Plant::MissedWake, "deadlock", several_dependents);
}

fn supply(plant: Option<Plant>) {
    explore(3, move || {
        let rig = Rig::new(plant);
        rig.board.reserve(SLOTS[0], 0, idle(), &TaskRecord::default());
        rig.sink(1, SLOTS[1], [Some(SLOTS[0]), None], idle());
        let other = rig.worker(0, Rig::drain);
        rig.board.memory().store(rig.board.layout().inline(SLOTS[0]), 100, Relaxed);
        rig.board.supply(SLOTS[0], 0, 8, 0);
        other.join().unwrap();
        rig.drain_here();
        rig.expect_runs(&[0, 1]);
    });
}

#[test]
fn a_supplied_output_releases_a_dependent_that_is_being_put_back() {
    supply(None);
    if WEAK_MEMORY {
        must_catch(Plant::WeakOrdering, "an input is missing", supply);
    }
}

fn fail(plant: Option<Plant>) {
    explore(3, move || {
        let (rig, fault) = (Rig::new(plant), || Fault::Panic("no ore".into()));
        rig.source(0, SLOTS[0], idle());
        rig.waiting_sink(1, SLOTS[1], [Some(SLOTS[0]), None]);
        let other = rig.worker(0, move |_, claimer| claimer.claim().unwrap().fail(&fault(), 0));
        let is_seen = rig.board.status(SLOTS[0]).is(State::Faulted);
        assert!(!is_seen || rig.board.fault(SLOTS[0]) == fault(), "the message is missing");
        other.join().unwrap();
        rig.drain_here();
        rig.expect_runs(&[0, 0]);
        rig.board.requeue(SLOTS[0], idle(), 0);
        rig.drain_here();
        rig.expect_runs(&[1, 1]);
    });
}

#[test]
fn a_failed_task_leaves_its_message_and_holds_its_dependent_until_it_is_retried() {
    fail(None);
    if WEAK_MEMORY {
        must_catch(Plant::WeakOrdering, "the message is missing", fail);
    }
}
