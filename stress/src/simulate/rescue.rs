//! One schedule, stepped by hand: a task that never succeeds, on a machine so busy that every other
//! try is starved and rescued.

use std::panic::resume_unwind;
use std::time::Duration;

use chunkboard::simulated::{self, Parts};
use chunkboard::{Band, Cause, DrainBudget, Event, Pipeline, Pool};
use chunkboard_board::WorkerId;
use chunkboard_worker::Runner;

use crate::simulate::machine::Scheduler;

#[test]
fn a_rescued_task_keeps_its_strikes() {
    let mut pipeline = Pipeline::builder("doomed");
    let stage = pipeline.stage("doomed").plain(|_, _: &mut u64| resume_unwind(Box::new("always")));
    let builder = Pool::builder(pipeline.build().unwrap()).workers(1).memory(1 << 20);
    let (pool, mut parts) = simulated::start(&builder, Scheduler).unwrap();
    let _ticket = pool.world(0).request(stage, (0, 0), Band::Immediate).unwrap();

    let site = parts.site().clone();
    let lowered = WorkerId::new(1);
    let express = site.claimer(WorkerId::new(0));
    express.show_idle(true);
    let mut claimer = site.claimer(lowered);
    let mut runner = Runner::new(lowered, None);
    let mut now = Duration::ZERO;
    let mut turn = |parts: &mut Parts, is_starved| {
        now += Duration::from_millis(2);
        parts.crew().unwrap().report_starved(lowered, is_starved);
        parts.step_keeper(now, true).unwrap();
    };
    turn(&mut parts, false);
    let mut runs = 0;
    while let Some(claim) = claimer.claim() {
        runs += 1;
        assert!(runs <= 4, "it is rescued for ever");
        turn(&mut parts, runs % 2 == 0);
        runner.run(&site, claim);
        turn(&mut parts, false);
    }
    let is_failure =
        |event| matches!(event, Event::Failed { failure, .. } if failure.cause() == Cause::Panic);
    let mut failures = 0;
    pool.drain(DrainBudget::UNLIMITED, |event| failures += u64::from(is_failure(event)));
    assert_eq!((failures, pool.stats().reruns >= 2), (1, true));
}
