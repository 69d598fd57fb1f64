//! Slots that are freed and filled again under workers that still act on their last tenants.

use chunkboard_board::{Cancel, State};

use super::rig::*;
use crate::explore;

#[test]
fn a_cancel_and_a_claim_never_both_win() {
    explore(3, || {
        let rig = Rig::new(None);
        rig.source(0, SLOTS[0], idle());
        let other = rig.worker(0, Rig::drain);
        let cancelled = matches!(rig.board.cancel(SLOTS[0]), Cancel::Freed(_));
        // The new tenant's status word is the very one that the worker may have read.
        rig.source(1, SLOTS[usize::from(!cancelled)], idle());
        other.join().unwrap();
        rig.drain_here();
        rig.expect_runs(&[usize::from(!cancelled), 1]);
    });
}

#[test]
fn a_slow_finisher_cannot_start_the_next_tenant_of_its_dependents_slot_early() {
    explore(3, || {
        let rig = Rig::with(2, Reads::Latest, None);
        rig.source(0, SLOTS[0], idle());
        rig.waiting_sink(1, SLOTS[1], [Some(SLOTS[0]), None]);
        let slow = rig.worker(0, Rig::drain);
        let cancelled = matches!(rig.board.cancel(SLOTS[1]), Cancel::Freed(_));
        if cancelled {
            rig.source(2, SLOTS[2], idle());
            rig.waiting_sink(3, SLOTS[1], [Some(SLOTS[2]), None]);
            rig.drain_here();
        }
        slow.join().unwrap();
        rig.drain_here();
        rig.expect_runs(&[true, !cancelled, cancelled, cancelled].map(usize::from));
    });
}

#[test]
fn a_slow_finisher_cannot_release_the_dependents_of_its_own_slots_next_tenant_early() {
    explore(3, || {
        let rig = Rig::new(None);
        rig.source(0, SLOTS[0], idle());
        let slow = rig.worker(0, Rig::drain);
        let evicted = rig.board.status(SLOTS[0]).is(State::Done);
        if evicted {
            rig.source(1, SLOTS[0], idle());
            rig.waiting_sink(2, SLOTS[1], [Some(SLOTS[0]), None]);
            rig.drain_here();
        }
        slow.join().unwrap();
        rig.drain_here();
        rig.expect_runs(&[true, evicted, evicted].map(usize::from));
    });
}
