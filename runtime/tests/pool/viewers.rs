use std::collections::HashSet;
use std::time::Duration;

use chunkboard::*;

use crate::common::*;

/// The order in which one worker makes a view of terrain at distance 3.
fn order_of(set_up: impl FnOnce(&mut Viewer)) -> Vec<ChunkPos> {
    let toy = Toy::new();
    let pool = toy.pool(1).start().unwrap();
    let world = pool.world(0);
    toy.log.close(|_, _| true);
    let _blocker = world.fetch(toy.terrain, (9999, 0), Band::Immediate).unwrap();
    toy.log.await_held(1);
    // 49 chunks, all within one window.
    let mut viewer = world.viewer((0, 0), [View::new(toy.terrain, 3)]).unwrap();
    set_up(&mut viewer);
    sync(&pool);
    toy.log.open();
    drain_exactly(&pool, 49, drop);
    toy.log.starts()[1..].iter().map(|start| start.1).collect()
}

#[test]
fn a_view_comes_nearest_first() {
    let order = order_of(|_| {});
    assert_eq!(order[0], ChunkPos::new(0, 0));
    assert!(order.iter().map(|pos| (pos.x * pos.x + pos.z * pos.z).isqrt()).is_sorted());
}

#[test]
fn a_moving_viewer_gets_what_lies_ahead_first() {
    let order = order_of(|viewer| viewer.set_velocity([2.5, 0.0, 0.0]));
    let place = |x| order.iter().position(|&pos| pos == ChunkPos::new(x, 0)).unwrap();
    assert!(place(-1) < place(3) && place(3) < place(-2));
}

#[test]
fn a_users_ranking_orders_all_but_the_ring_underfoot() {
    let order = order_of(|viewer| viewer.set_ranking(|_, chunk| (chunk.z + 4) as f32));
    assert!(order[..9].iter().all(|&pos| Area::square((0, 0), 1).contains(pos)));
    assert!(order[9..].iter().map(|pos| pos.z).is_sorted());
}

#[test]
fn a_teleport_cancels_what_nobody_wants() {
    let toy = Toy::new();
    let pool = toy.pool(1).start().unwrap();
    toy.log.close(|_, _| true);
    let mut viewer = pool.world(0).viewer((0, 0), [View::new(toy.merge, 8)]).unwrap();
    toy.log.await_held(1);
    viewer.move_to((1000, 0));
    sync(&pool);
    toy.log.open();
    drain_exactly(&pool, 289, |event| assert!(ready(event).pos().x > 900));
    assert_eq!(toy.log.starts().iter().filter(|start| start.1.x < 900).count(), 1);
}

#[test]
fn what_the_game_holds_always_ends_up_as_the_union_of_the_views() {
    let toy = Toy::with_words(1024);
    let pool = toy.pool(3).memory(4 << 20).start().unwrap();
    let (world, mut reference) = (pool.world(9), Toy::reference(9));
    let mut rng = FeatureRng::new(RngKind::ChaCha8, 1);
    let views = [View::new(toy.merge, 3), View::new(toy.terrain, 4).round()];
    let mut viewers: Vec<_> =
        (0..4).map(|_| world.viewer((0, 0), views.clone()).unwrap()).collect();
    let mut held = HashSet::new();
    let mut apply = |held: &mut HashSet<_>, event| match event {
        Event::Ready(chunk) => {
            assert!(held.insert((chunk.stage(), chunk.pos())), "{chunk:?} came twice");
            chunk.get(toy.merge).inspect(|words| assert_eq!(words[0], reference(chunk.pos())));
        }
        Event::Left { stage, pos, .. } => assert!(held.remove(&(stage, pos)), "{pos} left unseen"),
        other => panic!("{other:?}"),
    };
    for round in 0..600 {
        let viewer = &mut viewers[rng.next_int(4) as usize];
        let reach = if rng.chance(0.1) { 12 } else { 1 };
        viewer
            .move_to(viewer.pos().offset((rng.between(-reach, reach), rng.between(-reach, reach))));
        let budget = DrainBudget::new(Duration::MAX, rng.next_int(20) as usize);
        pool.drain(budget, |event| apply(&mut held, event));
        if round % 20 == 19 {
            let areas = viewers.iter().flat_map(|viewer| {
                let pos = viewer.pos();
                [(toy.merge.id(), Area::square(pos, 3)), (toy.terrain.id(), Area::circle(pos, 4))]
            });
            let wanted: HashSet<_> = areas
                .flat_map(|(stage, area)| area.positions().map(move |pos| (stage, pos)))
                .collect();
            until(|| {
                pool.drain(DrainBudget::UNLIMITED, |event| apply(&mut held, event));
                held == wanted
            });
        }
    }
    drop(viewers);
    until(|| {
        pool.drain(DrainBudget::UNLIMITED, |event| apply(&mut held, event));
        held.is_empty() && pool.stats().board.pinned_slots == 0
    });
}

#[test]
fn viewers_whose_margins_do_not_all_fit_take_turns() {
    let toy = Toy::with_words(1024);
    let pool = toy.pool(2).memory(20 << 20).start().unwrap();
    let world = pool.world(0);
    pool.pause();
    let viewers = (0..20).map(|it| world.viewer((100 * it, 0), [View::new(toy.merge, 8)]).unwrap());
    let _viewers: Vec<_> = viewers.collect();
    pool.resume();
    drain_exactly(&pool, 20 * 17 * 17, drop);
    let (runs, least) = (toy.log.count("terrain"), 20 * 21 * 21);
    assert!(pool.stats().evictions > 0 && runs < 2 * least, "{runs} runs where {least} would do");
}

#[test]
fn a_view_has_a_vertical_distance_and_stops_at_the_bounds() {
    let mut pipeline = Pipeline::builder("cubes");
    let cube = pipeline.layers(0..=15).stage("cube").plain::<u8>(|_, _| Ok(()));
    let pool = Pool::new(pipeline.build().unwrap()).unwrap();
    let _viewer = pool.world(0).viewer((0, 1, 0), [View::new(cube, 4).vertical(2)]).unwrap();
    let mut seen = HashSet::new();
    drain_exactly(&pool, 81 * 4, |event| assert!(seen.insert(ready(event).pos())));
    assert_eq!(seen, Area::square((0, 0), 4).with_layers(0..=3).positions().collect());
}

#[test]
fn a_second_viewer_at_the_same_place_hears_of_the_chunks_that_it_enters_and_exits() {
    let toy = Toy::new();
    let pool = toy.pool(2).start().unwrap();
    let world = pool.world(1);
    let first = world.viewer((0, 0), [View::new(toy.merge, 2)]).unwrap();
    drain_exactly(&pool, 25, |event| drop(ready(event)));
    let mut second = world.viewer((0, 0), [View::new(toy.merge, 2)]).unwrap();
    let id = second.id();
    let heard = |count| {
        let mut kinds = [0; 4];
        drain_exactly(&pool, count, |event| match event {
            Event::Ready(_) => kinds[0] += 1,
            Event::Entered { viewer, .. } if viewer == id => kinds[1] += 1,
            Event::Exited { viewer, .. } if viewer == id => kinds[2] += 1,
            Event::Left { .. } => kinds[3] += 1,
            other => panic!("{other:?}"),
        });
        kinds
    };
    second.report_chunks();
    assert_eq!(heard(25), [0, 25, 0, 0]);
    second.move_to((1, 0));
    assert_eq!(heard(15), [5, 5, 5, 0]);
    drop(second);
    assert_eq!(heard(30), [0, 0, 25, 5]);
    assert_ne!(first.id(), id);
}
