use chunkboard::*;

use crate::common::*;

/// 64 KiB outputs.
const WORDS: usize = 8192;

fn least_budget(toy: &Toy) -> usize {
    match toy.pool(1).memory(1).start() {
        Err(Error::BudgetTooSmall { needed, stage, .. }) if stage == "merge" => needed,
        other => panic!("{other:?}"),
    }
}

#[test]
fn the_size_named_in_a_refusal_is_exactly_enough() {
    let toy = Toy::with_words(WORDS);
    let needed = least_budget(&toy);
    assert!(toy.pool(2).memory(needed - 1).start().is_err());
    let pool = toy.pool(2).memory(needed).start().unwrap();
    let (world, mut reference) = (pool.world(1), Toy::reference(1));
    for chunk in world.stream(toy.merge, Area::square((0, 0), 4), Band::Idle).unwrap() {
        let chunk = chunk.unwrap();
        assert_eq!(chunk[WORDS - 1], reference(chunk.pos()));
    }
    assert!(world.get(toy.merge, (100, 100)).is_ok());
    assert!(pool.stats().board.peak_bytes <= needed as u64);
}

#[test]
fn an_area_far_larger_than_the_budget_is_generated_in_strips_with_little_redone() {
    let toy = Toy::with_words(WORDS);
    let pool = toy.pool(2).memory(24 << 20).start().unwrap();
    let (mut reference, mut seen) = (Toy::reference(1), std::collections::HashSet::new());
    for chunk in pool.world(1).stream(toy.merge, Area::square((0, 0), 50), Band::Idle).unwrap() {
        let chunk = chunk.unwrap();
        assert_eq!(chunk[WORDS - 1], reference(chunk.pos()));
        assert!(seen.insert(chunk.pos()));
    }
    assert_eq!((seen.len(), toy.log.count("merge")), (101 * 101, 101 * 101));
    assert!(toy.log.count("terrain") <= 105 * 105 * 110 / 100, "{}", toy.log.count("terrain"));
    assert!(pool.stats().board.peak_bytes <= 24 << 20);
}

#[test]
fn evicted_chunks_come_back_with_the_same_bytes() {
    let toy = Toy::with_words(WORDS);
    let pool = toy.pool(2).memory(8 << 20).start().unwrap();
    let world = pool.world(1);
    let first = world.get(toy.merge, (0, 0)).unwrap().to_vec();
    (1..40).for_each(|far| drop(world.get(toy.merge, (10 * far, 0)).unwrap()));
    assert_eq!(*world.get(toy.merge, (0, 0)).unwrap(), first);
    assert_eq!(toy.log.count("merge"), 41);
    assert!(pool.stats().evictions > 0 && pool.stats().board.peak_bytes <= 8 << 20);
}

#[test]
fn undrained_results_push_back_but_leave_room_for_immediate_work() {
    let toy = Toy::with_words(WORDS);
    let pool = toy.pool(2).memory(16 << 20).start().unwrap();
    let world = pool.world(1);
    let ticket = world.request(toy.merge, Area::square((0, 0), 20), Band::Idle).unwrap();
    // Nothing is drained, so admission cannot be paced by frames: most of the budget fills.
    until(|| pool.backlog() > 64 && pool.stats().board.outstanding_tasks == 0);
    sync(&pool);
    assert!(pool.backlog() < 256);

    assert_eq!(world.get(toy.merge, (500, 500)).unwrap()[0], Toy::reference(1)((500, 500).into()));
    drain_exactly(&pool, 41 * 41, |event| drop(ready(event)));
    assert_eq!(ticket.remaining(), 0);
    assert!(pool.stats().board.peak_bytes <= 16 << 20);
}

#[test]
fn immediate_work_displaces_paused_background_work_on_the_smallest_board() {
    let toy = Toy::with_words(WORDS);
    let pool = toy.pool(1).memory(least_budget(&toy)).start().unwrap();
    let world = pool.world(1);
    pool.pause();
    let background = world.fetch(toy.merge, (0, 0), Band::Idle).unwrap();
    until(|| pool.stats().board.outstanding_tasks == 35);
    drop(world.get(toy.merge, (50, 50)).unwrap());
    pool.resume();
    assert_eq!(background.wait().unwrap()[0], Toy::reference(1)((0, 0).into()));
}

#[test]
fn a_cancelled_tickets_undrained_results_give_their_room_back() {
    let toy = Toy::with_words(WORDS);
    let pool = toy.pool(2).memory(8 << 20).start().unwrap();
    let world = pool.world(1);
    let ticket = world.request(toy.terrain, Area::square((0, 0), 20), Band::Idle).unwrap();
    until(|| pool.backlog() > 64 && pool.stats().board.outstanding_tasks == 0);
    drop(ticket);
    assert_eq!(
        world.stream(toy.merge, Area::square((99, 0), 5), Band::Idle).unwrap().flatten().count(),
        121
    );
    assert_eq!(pool.drain(DrainBudget::UNLIMITED, drop), 0);
}

#[test]
fn two_streams_can_be_read_in_step() {
    let toy = Toy::with_words(WORDS);
    let pool = toy.pool(2).memory(24 << 20).start().unwrap();
    let stream =
        |seed| pool.world(seed).stream(toy.merge, Area::square((0, 0), 12), Band::Idle).unwrap();
    assert_eq!(stream(1).zip(stream(2)).filter(|(a, b)| a.is_ok() && b.is_ok()).count(), 625);
}

#[test]
fn keeping_more_chunks_than_fit_is_an_error_and_not_a_hang() {
    let toy = Toy::with_words(WORDS);
    let pool = toy.pool(2).memory(8 << 20).start().unwrap();
    let stream = pool.world(1).stream(toy.merge, Area::square((0, 0), 20), Band::Idle).unwrap();
    assert!(matches!(stream.collect::<Result<Vec<_>, _>>(), Err(Error::BudgetHeld)));
}
