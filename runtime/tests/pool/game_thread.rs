use std::time::Duration;

use chunkboard::*;

use crate::common::*;

#[test]
fn a_drain_keeps_to_its_count_and_gives_the_most_urgent_first() {
    let toy = Toy::new();
    let pool = toy.pool(2).start().unwrap();
    let world = pool.world(0);
    let mut tickets = Vec::new();
    for (index, band) in [Band::Idle, Band::Soon, Band::Immediate].into_iter().enumerate() {
        tickets
            .push(world.request(toy.merge, Area::square((20 * index as i32, 0), 2), band).unwrap());
        until(|| pool.backlog() == 25 * (index + 1));
    }
    assert_eq!(pool.drain(DrainBudget::new(Duration::MAX, 0), drop), 0);
    let mut order = Vec::new();
    let mut note = |event| order.push(ready(event).ticket().unwrap());
    assert_eq!(pool.drain(DrainBudget::new(Duration::ZERO, 100), &mut note), 1);
    let counts: Vec<_> =
        (0..9).map(|_| pool.drain(DrainBudget::new(Duration::MAX, 10), &mut note)).collect();
    assert_eq!(counts, [10, 10, 10, 10, 10, 10, 10, 4, 0]);
    assert_eq!(order, [2, 1, 0].map(|index| [tickets[index].id(); 25]).concat());
}

#[test]
fn the_start_up_budget_lasts_until_the_first_view_is_drained() {
    let toy = Toy::new();
    let pool = toy.pool(2).start().unwrap();
    let budget = DrainBudget::new(Duration::MAX, 2).at_startup(Duration::MAX, 12);
    let mut viewer = pool.world(0).viewer((0, 0), [View::new(toy.merge, 2)]).unwrap();
    until(|| pool.backlog() > 25);
    assert_eq!([(); 3].map(|()| pool.drain(budget, drop)), [12, 12, 1]);
    assert!(!pool.is_starting_up());
    viewer.move_to((100, 0));
    until(|| pool.backlog() == 50);
    assert_eq!(pool.drain(budget, drop), 2);
}

#[test]
fn draining_and_dropping_chunks_allocates_nothing() {
    let toy = Toy::new();
    let pool = toy.pool(2).start().unwrap();
    let world = pool.world(0);
    let _ticket = world.request(toy.merge, Area::square((0, 0), 40), Band::Idle).unwrap();
    let _viewer = world.viewer((500, 0), [View::new(toy.merge, 9)]).unwrap();
    let counted = allocation_counter::measure(|| drain_exactly(&pool, 81 * 81 + 19 * 19, drop));
    assert_eq!(counted.count_total, 0);
    let control = allocation_counter::measure(|| drop(std::hint::black_box(Box::new(1))));
    assert_eq!(control.count_total, 1);
}
