use std::time::Duration;

use chunkboard::*;

use crate::common::*;

fn near(pos: ChunkPos, center: (i32, i32)) -> bool {
    Area::square(center, 2).contains(pos)
}

/// Occupies the pool's only worker with an immediate task far away.
fn block(toy: &Toy, world: &World) -> Pending<[u64]> {
    toy.log.close(|_, pos| pos.x == 9999);
    let blocker = world.fetch(toy.terrain, (9999, 0), Band::Immediate).unwrap();
    toy.log.await_held(1);
    blocker
}

#[test]
fn an_immediate_request_overtakes_ten_thousand_idle_ones_with_its_whole_cone() {
    for workers in [1, 4] {
        let toy = Toy::new();
        let pool = toy.pool(workers).start().unwrap();
        let world = pool.world(0);
        toy.log.close(|_, _| true);
        let request = |pos| world.request(toy.merge, pos, Band::Idle).unwrap();
        let _idle: Vec<_> = Area::between((0, 0), (99, 99)).positions().map(request).collect();
        toy.log.await_held(workers);

        let urgent = world.fetch(toy.merge, (-50, -50), Band::Immediate).unwrap();
        sync(&pool);
        // Background tasks stay held, so the cone is all that can finish.
        let before = toy.log.starts();
        toy.log.close(move |stage, pos| !near(pos, (-50, -50)) && !before.contains(&(stage, pos)));
        urgent.wait().unwrap();

        let starts = toy.log.starts();
        let first = starts.iter().position(|start| near(start.1, (-50, -50))).unwrap();
        assert_eq!(first, workers, "only the tasks already running came first");
        if workers == 1 {
            assert!(starts[1..36].iter().all(|start| near(start.1, (-50, -50))));
        }
        toy.log.open();
    }
}

#[test]
fn raising_and_lowering_reach_the_whole_cone() {
    let toy = Toy::new();
    let pool = toy.pool(1).start().unwrap();
    let world = pool.world(0);
    let _blocker = block(&toy, &world);
    let lowered = world.request(toy.merge, (0, 0), Band::Immediate).unwrap();
    let _steady = world.request(toy.merge, (10, 0), Band::Soon).unwrap();
    let raised = world.request(toy.merge, (20, 0), Band::Idle).unwrap();
    sync(&pool);
    lowered.set_band(Band::Idle);
    raised.set_band(Band::Immediate);
    sync(&pool);
    toy.log.open();
    drain_exactly(&pool, 3, drop);
    let cones: Vec<i32> = toy.log.starts()[1..].iter().map(|start| (start.1.x + 5) / 10).collect();
    assert_eq!(cones, [[2; 35], [1; 35], [0; 35]].concat());
}

#[test]
fn shared_dependencies_keep_the_most_urgent_band_and_survive_a_cancel() {
    let toy = Toy::new();
    let pool = toy.pool(1).start().unwrap();
    let world = pool.world(0);
    let _blocker = block(&toy, &world);
    let bands = [Band::Immediate; 3];
    let [lowered, _kept, cancelled] =
        [0, 1, 2].map(|x| world.request(toy.merge, (x, 0), bands[x as usize]).unwrap());
    let _between = world.request(toy.merge, (50, 0), Band::Soon).unwrap();
    sync(&pool);
    lowered.set_band(Band::Idle);
    drop(cancelled);
    sync(&pool);
    toy.log.open();
    drain_exactly(&pool, 3, drop);
    let starts = &toy.log.starts()[1..];
    assert!(starts[..35].iter().all(|start| near(start.1, (1, 0))));
    assert!(starts[35..70].iter().all(|start| near(start.1, (50, 0))));
    // What only the lowered request needs: 5 terrain, 3 decorations, 1 merge.
    assert!(starts[70..].iter().all(|start| start.1.x <= 0));
    assert_eq!(starts.len(), 79);
}

#[test]
fn a_ticket_is_cancelled_by_its_last_clone_and_frees_its_slots() {
    let toy = Toy::new();
    let pool = toy.pool(1).start().unwrap();
    let world = pool.world(0);
    let blocker = block(&toy, &world);
    let ticket = world.request(toy.merge, (0, 0), Band::Soon).unwrap();
    let clone = ticket.clone();
    drop(ticket);
    until(|| pool.stats().board.used_slots == 36);
    drop(clone);
    until(|| pool.stats().board.used_slots == 1);
    toy.log.open();
    blocker.wait().unwrap();
    assert_eq!(toy.log.starts().len(), 1);
}

#[test]
fn a_decoration_gives_way_at_a_step_boundary() {
    for (grouping, claims) in [(Grouping::Auto, 2), (Grouping::All, 1), (Grouping::Each, 11)] {
        let toy = Toy::new();
        let pool = toy.pool(1).grouping(grouping).start().unwrap();
        let world = pool.world(0);
        toy.log.close(|stage, _| stage == "decorate");
        let _slow = world.request("decorate", (0, 0), Band::Idle).unwrap();
        toy.log.await_held(1);
        let _urgent = world.request(toy.terrain, (50, 0), Band::Immediate).unwrap();
        until(|| pool.stats().board.outstanding_tasks == 2);
        toy.log.open();
        drain_exactly(&pool, 2, drop);
        assert_eq!(pool.stats().stages[1].idle.run.count(), claims);
    }
}

#[test]
fn a_pause_holds_background_work_and_lets_immediate_work_through() {
    for priority in [Priority::BesideGame, Priority::Normal] {
        let toy = Toy::new();
        let pool = toy.pool(2).priority(priority).rescue_after(None).start().unwrap();
        let world = pool.world(0);
        pool.pause();
        let _ticket = world.request(toy.merge, Area::square((0, 0), 2), Band::Soon).unwrap();
        world.get(toy.merge, (50, 50)).unwrap();
        assert_eq!((toy.log.starts().len(), pool.stats().worker_limit), (35, 0.0));
        pool.resume();
        drain_exactly(&pool, 25, |event| drop(ready(event)));
    }
}

#[test]
fn a_rate_of_zero_admits_only_immediate_work() {
    let toy = Toy::new();
    let pool = toy.pool(2).start().unwrap();
    let world = pool.world(0);
    pool.limit_rate(Some(0.0)).unwrap();
    let _ticket = world.request(toy.terrain, Area::square((0, 0), 2), Band::Soon).unwrap();
    world.get(toy.terrain, (50, 50)).unwrap();
    sync(&pool);
    assert_eq!(toy.log.starts().len(), 1);
    pool.limit_rate(Some(500.0)).unwrap();
    drain_exactly(&pool, 25, drop);
}

#[test]
fn late_ticks_make_the_governor_cut_and_immediate_work_still_passes() {
    let toy = Toy::new();
    let pool = toy.pool(4).start().unwrap();
    let world = pool.world(0);
    toy.log.close(|_, pos| pos == ChunkPos::new(0, 0));
    let _ticket = world.request(toy.merge, (0, 0), Band::Idle).unwrap();
    until(|| {
        pool.report_tick(Duration::from_millis(40));
        pool.stats().worker_limit <= 0.5
    });
    world.get(toy.merge, (50, 50)).unwrap();
    toy.log.open();
    drain_exactly(&pool, 1, drop);
}

#[test]
fn every_worker_takes_part_without_a_single_drain() {
    let toy = Toy::new();
    let pool = toy.pool(10).start().unwrap();
    toy.log.close(|_, _| true);
    let _ticket = pool.world(0).request(toy.merge, Area::square((0, 0), 30), Band::Idle).unwrap();
    toy.log.await_held(10);
    assert_eq!(pool.stats().busy_workers, 10);
    toy.log.open();
    until(|| pool.backlog() == 61 * 61);
}
