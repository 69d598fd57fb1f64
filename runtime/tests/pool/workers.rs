//! What a worker does per task.

use std::sync::atomic::{AtomicU64, Ordering};

use chunkboard::*;
use chunkboard_board::{Lane, SlotId, TaskRecord, WorkerId};
use chunkboard_worker::{Crew, CrewOptions, Deadlines, Launch, Runner, Setup};

/// The worker's own loop, on this thread, where allocations can be counted.
#[test]
fn claiming_running_and_finishing_allocate_nothing() {
    static RUNS: AtomicU64 = AtomicU64::new(0);
    let mut pipeline = Pipeline::builder("pairs");
    let first = pipeline.stage("first").plain(|_, _: &mut u64| Ok(()));
    pipeline.stage("second").reads(first, 0).decoration(1, move |task, _, _| {
        RUNS.fetch_add(1 + task.input(first, (0, 0))? + *task.scratch(|| 0u64), Ordering::Relaxed);
        Ok(())
    });
    let setup = Setup {
        slots: 2000,
        workers: 1,
        express: 0,
        extent_bytes: 0,
        cuts: Some(0b10),
        lowered: false,
        yield_every: None,
        interrupt_every: None,
        pack_from: usize::MAX,
        trace: true,
    };
    let deadlines = Deadlines { cpu: Default::default(), wall: Default::default() };
    let crew = Crew::start(
        pipeline.build().unwrap(),
        setup,
        CrewOptions { launch: Launch::Nobody, deadlines },
    )
    .unwrap();
    let site = crew.site();
    let slots: Vec<_> = (0..2000).map(SlotId::new).collect();
    // Every other pair is in the bulk lane, last first, so that half of its tasks are put back.
    let lane_of =
        |slot: SlotId| if slot.index() % 4 < 2 { Lane::LAST } else { Lane::last_of(Band::Idle) };
    for &slot in &slots {
        let (stage, first) = (slot.index() % 2, SlotId::new(slot.index() & !1));
        let task = TaskRecord { extent: site.board.layout().inline(slot), ..Default::default() };
        site.board.admit(
            slot,
            (stage, lane_of(slot)),
            &task,
            std::iter::repeat_n(Some(first), stage),
            0,
        );
    }
    for lane in [Lane::LAST, Lane::last_of(Band::Idle)] {
        let slots: Vec<_> = slots.iter().rev().copied().filter(|&it| lane_of(it) == lane).collect();
        site.board.announce_all(lane, &slots, 16);
    }

    let (mut claimer, mut runner) =
        (site.claimer(WorkerId::new(0)), Runner::new(WorkerId::new(0), None));
    let mut run = |claims| (0..claims).for_each(|_| runner.run(site, claimer.claim().unwrap()));
    assert!(
        allocation_counter::measure(|| run(30)).count_total > 0,
        "the scratch value is made once"
    );
    assert_eq!(allocation_counter::measure(|| run(2970)).count_total, 0);
    assert_eq!(RUNS.load(Ordering::Relaxed), 11_000);
}
