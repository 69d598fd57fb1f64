//! What goes wrong on the pool's own threads is said, to everybody who could be waiting.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use chunkboard::*;

use crate::common::*;

/// The keeper logs a task's failure, so a subscriber that panics then is a way to kill it.
struct Fatal;

static IS_ARMED: AtomicBool = AtomicBool::new(false);

impl tracing::Subscriber for Fatal {
    fn enabled(&self, _: &tracing::Metadata<'_>) -> bool {
        true
    }
    fn event(&self, _: &tracing::Event<'_>) {
        assert!(!IS_ARMED.swap(false, Relaxed), "the log is gone");
    }
    fn new_span(&self, _: &tracing::span::Attributes<'_>) -> tracing::span::Id {
        tracing::span::Id::from_u64(1)
    }
    fn record(&self, _: &tracing::span::Id, _: &tracing::span::Record<'_>) {}
    fn record_follows_from(&self, _: &tracing::span::Id, _: &tracing::span::Id) {}
    fn enter(&self, _: &tracing::span::Id) {}
    fn exit(&self, _: &tracing::span::Id) {}
}

#[test]
fn a_keeper_that_dies_says_so_to_every_waiter() {
    let mut pipeline = Pipeline::builder("doomed");
    let stage = pipeline.stage("only").plain::<u8>(|_, _| Err(StageError::new("no")));
    let pool =
        Pool::builder(pipeline.build().unwrap()).transport(Transport::Caller).start().unwrap();
    let world = pool.world(0);
    #[cfg(unix)]
    let fd = pool.ready_fd().unwrap();
    pool.pause();
    let ticket = world.request(stage, (5, 5), Band::Idle).unwrap();
    let pending = world.fetch(stage, (6, 6), Band::Idle).unwrap();
    IS_ARMED.store(true, Relaxed);
    let error = tracing::subscriber::with_default(Fatal, || world.get(stage, (0, 0))).unwrap_err();

    assert_eq!(error.to_string(), "the pool has broken down: the keeper died: the log is gone");
    assert!(matches!(pending.wait(), Err(Error::Broken(_))));
    assert!(matches!(world.edit([]), Err(Error::Broken(_))));
    assert!(pool.wait(Duration::ZERO));
    assert_eq!(
        pool.drain(DrainBudget::UNLIMITED, |it| assert!(matches!(it, Event::Broken { .. }))),
        1
    );
    assert_eq!(ticket.remaining(), 0);
    #[cfg(unix)]
    {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};
        assert_eq!(poll(&mut [PollFd::new(&fd, PollFlags::IN)], Some(&Timespec::default())), Ok(1));
    }
    assert!(matches!(pool.shutdown(), Err(Error::Broken(_))));
}

#[test]
fn a_ranking_that_panics_is_reported_once_and_the_view_still_comes() {
    let toy = Toy::new();
    let pool = toy.pool(1).start().unwrap();
    pool.pause();
    let mut viewer = pool.world(0).viewer((0, 0), [View::new(toy.terrain, 3)]).unwrap();
    viewer.set_ranking(|_, _| std::panic::resume_unwind(Box::new("no order")));
    pool.resume();
    let mut messages = Vec::new();
    drain_exactly(&pool, 50, |event| {
        if let Event::Panicked { message, .. } = event {
            messages.push(message);
        }
    });
    assert_eq!(messages, ["a viewer's ranking panicked: no order"]);
    assert_eq!(pool.shutdown().unwrap_err().to_string(), messages[0]);
}

#[test]
fn a_thread_past_its_deadline_is_reported_and_does_not_hold_up_the_shutdown() {
    let toy = Toy::new();
    let pool = toy.pool(1).deadlines(PATIENCE, Duration::from_millis(1)).start().unwrap();
    toy.log.close(|_, _| true);
    let _ticket = pool.world(0).request(toy.terrain, (3, -4), Band::Idle).unwrap();
    drain_exactly(&pool, 1, |event| {
        let Event::Overdue { failure, .. } = event else { panic!("{event:?}") };
        assert_eq!(
            (failure.stage(), failure.pos(), failure.cause()),
            ("terrain", (3, -4).into(), Cause::Overrun)
        );
    });
    pool.shutdown().unwrap();
    toy.log.await_held(1);
    toy.log.open();
}

#[test]
fn twin_requests_for_a_handed_over_chunk_each_get_their_own() {
    let (log, mut pipeline) = (std::sync::Arc::new(Log::default()), Pipeline::builder("twins"));
    let seen = log.clone();
    let low = pipeline.stage("low").plain(move |task, _: &mut u8| {
        seen.enter("low", task.pos());
        if task.pos().x == 101 { Err(StageError::new("no")) } else { Ok(()) }
    });
    let top = pipeline.stage("top").reads(low, 1).handed_over().value(8, |task| Ok(task.pos().x));
    let pool = Pool::builder(pipeline.build().unwrap()).priority(Priority::Normal).start().unwrap();
    let world = pool.world(0);
    log.close(|_, _| true);
    let [first, dropped, third, failing, twin] =
        [0, 0, 0, 100, 100].map(|x| world.fetch(top, (x, 0), Band::Soon).unwrap());
    until(|| pool.stats().board.outstanding_tasks == 20);
    drop(dropped);
    log.open();
    assert_eq!([first, third].map(|it| it.wait().unwrap().into_value().unwrap()), [0, 0]);
    assert!([failing, twin].into_iter().all(|it| matches!(it.wait(), Err(Error::Failed(_)))));
}

#[test]
fn without_workers_a_request_that_can_never_fit_is_an_error_too() {
    let toy = Toy::with_words(8192);
    let pool = toy.pool(1).transport(Transport::Caller).memory(4 << 20).start().unwrap();
    let (world, mut held) = (pool.world(0), Vec::new());
    let error = (0..).find_map(|x| world.get(toy.terrain, (x, 0)).map(|it| held.push(it)).err());
    assert!(matches!(error, Some(Error::BudgetHeld)));
    assert_eq!(
        world.get(toy.terrain, (0, 0)).unwrap()[0],
        held[0][0],
        "what is held needs no more room"
    );
}
