//! Unloading chunks that the game keeps by value: whatever the order, it gets each once.

use chunkboard::*;

use crate::common::*;

struct Engine {
    pool: Pool,
    world: World,
    last: Stage<Gift<ChunkPos>>,
}

impl Engine {
    fn new() -> Self {
        let mut pipeline = Pipeline::builder("engine");
        let made = pipeline.stage("made").value(64, |task| Ok(task.pos()));
        let last = pipeline.stage("last").handed_over_once(made, |_| 64);
        let pool = Pool::builder(pipeline.build().unwrap()).priority(Priority::Normal);
        let pool = pool.start().unwrap();
        Self { world: pool.world(1), pool, last }
    }

    fn viewer(&self) -> Viewer {
        self.world.viewer((0, 0), [View::new(self.last, 0)]).unwrap()
    }

    fn next(&self) -> Event {
        let mut next = None;
        drain_exactly(&self.pool, 1, |event| next = Some(event));
        next.unwrap()
    }

    fn take_next(&self) -> Option<ChunkPos> {
        ready(self.next()).get(self.last).unwrap().take()
    }

    /// Returns once the keeper has obeyed everything so far, and delivered what that needs no task for.
    fn settle(&self) {
        self.pool.world(0).close().wait().unwrap();
        self.pool.world(0).close().wait().unwrap();
    }

    /// Drains what has come by then, and returns how many events that was.
    fn rest(&self) -> usize {
        self.settle();
        self.pool.drain(DrainBudget::UNLIMITED, drop)
    }

    /// Has the game take the chunk at the origin, and then has that leave and come back.
    fn leave_and_return(&self) -> Viewer {
        let first = self.viewer();
        assert!(self.take_next().is_some());
        assert_eq!(self.rest(), 0);
        drop(first);
        until(|| self.pool.backlog() == 1);
        let second = self.viewer();
        until(|| self.pool.backlog() == 2);
        assert!(matches!(self.next(), Event::Left { .. }));
        second
    }
}

#[test]
fn a_chunk_that_comes_back_before_it_is_forgotten_is_given_again() {
    let engine = Engine::new();
    let _viewer = engine.leave_and_return();
    assert_eq!(engine.take_next(), None);
    engine.world.forget((0, 0));
    assert!(engine.take_next().is_some());
}

#[test]
fn its_empty_gift_is_taken_back_if_that_has_not_been_drained() {
    let engine = Engine::new();
    let _viewer = engine.leave_and_return();
    engine.world.forget((0, 0));
    engine.settle();
    assert!(engine.take_next().is_some());
    assert_eq!(engine.rest(), 0);
}

#[test]
fn a_gift_that_is_taken_after_a_forget_counts_as_given() {
    let engine = Engine::new();
    let chunk = engine.world.get(engine.last, (0, 0)).unwrap();
    engine.world.forget((0, 0));
    engine.settle();
    assert!(chunk.take().is_some());
    drop(chunk);
    engine.settle();
    assert_eq!(engine.world.get(engine.last, (0, 0)).unwrap().take(), None);
}

#[test]
fn forgetting_a_chunk_that_has_stayed_in_view_sends_nothing() {
    let engine = Engine::new();
    let _viewer = engine.viewer();
    assert!(engine.take_next().is_some());
    engine.world.forget(Area::circle((0, 0), u32::MAX));
    engine.settle();
    until(|| engine.pool.stats().board.outstanding_tasks == 0);
    assert_eq!((engine.rest(), engine.pool.stats().tasks()), (0, 2));
    assert!(engine.world.get(engine.last, (0, 0)).unwrap().take().is_some());
}
