//! The keeper never sleeps through news. No timeout passes in a model, so that is a deadlock.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use chunkboard_board::{Board, Memory, State, Wait};

use super::memory::Model;
use super::rig::*;
use super::{Plant, must_catch};
use crate::{WEAK_MEMORY, explore};

/// Takes turns until `has_news`. A nap ends by itself, so it is left out.
fn keep(board: &Board<Model>, wait: Wait, has_news: impl Fn() -> bool) {
    let nap = Duration::from_nanos(1);
    while !has_news() {
        if let Some(waiting) = board.begin_wait(wait, nap).filter(|it| it.timeout != Some(nap)) {
            board.sleep(waiting);
        }
        board.end_wait();
    }
}

fn command(plant: Option<Plant>) {
    let rings: [fn(&Board<Model>); 3] = [Board::ring, Board::ring_soon, Board::ring_lazily];
    for ring in rings {
        explore(4, move || {
            let rig = Rig::new(plant);
            let news = rig.board.layout().inline(SLOTS[0]);
            // A bell that still rings from earlier news is the case that needs the fences.
            ring(&rig.board);
            let caller = rig.worker(0, move |rig, _| {
                rig.board.memory().store(news, 1, Relaxed);
                ring(&rig.board);
            });
            keep(&rig.board, Wait::Sleep, || rig.board.memory().load(news, Relaxed) == 1);
            caller.join().unwrap();
        });
    }
}

#[test]
fn a_keeper_that_goes_to_sleep_as_a_command_comes_sees_it() {
    command(None);
    must_catch(Plant::MissedWake, "deadlock", command);
    if WEAK_MEMORY {
        must_catch(Plant::NoFence, "deadlock", command);
    }
}

#[test]
fn a_keeper_that_dozes_off_as_a_watched_task_ends_sees_it() {
    explore(3, || {
        let rig = Rig::new(None);
        rig.source(0, SLOTS[0], immediate());
        let worker = rig.worker(0, |rig, claimer| rig.run(claimer.claim().unwrap()));
        rig.board.watch(SLOTS[0]);
        keep(&rig.board, Wait::Doze(Duration::MAX), || rig.board.status(SLOTS[0]).is(State::Done));
        worker.join().unwrap();
    });
}
