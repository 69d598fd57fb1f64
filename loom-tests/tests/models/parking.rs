//! No worker stays asleep while a task that it may run is announced. A missed wake is a deadlock.

use chunkboard_board::{Claimer, Role, WorkerId};

use super::memory::Model;
use super::rig::*;
use super::{Plant, must_catch};
use crate::{WEAK_MEMORY, explore};

fn run_one(rig: &Rig, claimer: &mut Claimer<'_, Model>) -> Option<usize> {
    claimer.claim_or_park(|_| false).map(|claim| rig.run(claim))
}

fn park_against_wake(plant: Option<Plant>) {
    explore(3, move || {
        let rig = Rig::new(plant);
        let sleeper = rig.worker(0, run_one);
        rig.source(0, SLOTS[0], idle());
        assert_eq!(sleeper.join().unwrap(), Some(0));
    });
}

#[test]
fn a_worker_that_parks_during_an_announcement_wakes() {
    park_against_wake(None);
}

#[test]
fn a_missed_wake_is_caught() {
    must_catch(Plant::MissedWake, "deadlock", park_against_wake);
    if WEAK_MEMORY {
        must_catch(Plant::NoFence, "deadlock", park_against_wake);
    }
}

#[test]
fn two_tasks_wake_two_sleepers() {
    explore(2, || {
        let rig = Rig::new(None);
        let sleepers = [rig.worker(0, run_one), rig.worker(1, run_one)];
        rig.source(0, SLOTS[0], idle());
        rig.source(1, SLOTS[1], idle());
        sleepers.into_iter().for_each(|sleeper| drop(sleeper.join()));
        rig.expect_runs(&[1, 1]);
    });
}

#[test]
fn a_worker_for_immediate_tasks_swallows_no_wake_and_can_be_stopped() {
    explore(2, || {
        let rig = Rig::new(None);
        rig.board.set_role(WorkerId::new(0), Role::Immediate);
        let (express, other) = (rig.worker(0, run_one), rig.worker(1, run_one));
        rig.source(0, SLOTS[0], idle());
        assert_eq!(other.join().unwrap(), Some(0));
        rig.board.set_role(WorkerId::new(0), Role::Stop);
        assert_eq!(express.join().unwrap(), None);
    });
}
