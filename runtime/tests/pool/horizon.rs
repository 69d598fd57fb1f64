//! Levels of detail: what is shown while viewers move and tiles come late.

use std::collections::HashSet;
use std::sync::Arc;

use chunkboard::*;

use crate::common::*;

const NAMES: [&str; 5] = ["0", "1", "2", "3", "4"];

struct Scene {
    pool: Pool,
    horizon: Horizon<Tile>,
    shown: HashSet<Tile>,
    kept: usize,
    log: Arc<Log>,
    others: Vec<Event>,
}

impl Scene {
    fn new() -> Self {
        let (mut pipeline, log) = (Pipeline::builder("levels"), Arc::<Log>::default());
        for name in NAMES.into_iter().chain(["nearby"]) {
            let log = log.clone();
            pipeline.stage(name).plain(move |task, _: &mut u8| {
                log.enter(name, task.pos());
                if task.pos().z == 5000 { Err(StageError::new("not here")) } else { Ok(()) }
            });
        }
        pipeline.stage("terrain").list(1, |_, _: &mut ListWriter<'_, u64>| Ok(())); // For `sync`.
        let pool = Pool::builder(pipeline.build().unwrap())
            .workers(1)
            .priority(Priority::Normal)
            .start()
            .unwrap();
        let mut horizon = Horizon::new(&pool.world(0), NAMES).unwrap();
        horizon.set_rings(1);
        Self { pool, horizon, shown: HashSet::new(), kept: 0, log, others: Vec::new() }
    }

    fn frame(&mut self, events: usize) {
        self.pool.drain(DrainBudget::UNLIMITED.at_most(events), |event| {
            self.others.extend(self.horizon.handle(event, |tile, _, old| {
                self.kept += usize::from(old.is_none());
                tile
            }));
        });
        self.horizon.update(|tile, change| match change {
            TileChange::Show(&value) => assert!(value == tile && self.shown.insert(tile)),
            TileChange::Hide(_) => assert!(self.shown.remove(&tile)),
            _ => {
                assert!(!self.shown.contains(&tile));
                self.kept -= 1;
            }
        });
    }

    fn settle(&mut self) {
        until(|| {
            self.frame(usize::MAX);
            self.horizon.missing() == [0; 5]
        });
    }

    /// The fewest and the most tiles that show any one chunk of `area`.
    fn cover(&self, area: Area) -> (usize, usize) {
        let count = |ChunkPos { x, z, .. }| {
            (0..5)
                .filter(|&level| {
                    self.shown.contains(&Tile { level, pos: ChunkPos::new(x >> level, z >> level) })
                })
                .count()
        };
        area.positions().map(count).fold((9, 0), |(least, most), it| (least.min(it), most.max(it)))
    }
}

#[test]
fn no_hole_opens_while_one_level_replaces_another() {
    let (mut scene, mut pos, mut luck) = (Scene::new(), ChunkPos::new(-3, 2), 1);
    scene.horizon.place(1, pos, [0.0; 3], 3).unwrap();
    scene.settle();
    let area = Area::square(pos, 12);
    assert_eq!(scene.cover(Area::square(pos, 33)), (1, 1));
    for _ in 0..600 {
        luck = mix(luck, 1);
        let step = |bits: u64| (bits % 7) as i32 - 3;
        pos = Some(pos.offset((step(luck >> 20), step(luck >> 30))))
            .filter(|&it| area.contains(it))
            .unwrap_or(pos);
        scene.horizon.place(1, pos, [0.0; 3], 3).unwrap();
        if luck >> 58 == 0 {
            scene.settle();
            assert_eq!(scene.cover(Area::square(pos, 33)), (1, 1));
            assert!(
                Area::square(pos, 2)
                    .positions()
                    .all(|pos| scene.shown.contains(&Tile { level: 0, pos }))
            );
        }
        sync(&scene.pool);
        scene.frame((luck >> 40) as usize % 40);
        assert!(matches!(scene.cover(area), (1, 1 | 2)), "{:?} at {pos}", scene.cover(area));
    }
    // The control: one tile that is not drawn.
    scene.settle();
    let lost = Tile { level: 0, pos };
    scene.shown.remove(&lost);
    assert_eq!(scene.cover(area).0, 0);
    scene.shown.insert(lost);

    scene.horizon.retain(|_| false);
    until(|| {
        scene.frame(usize::MAX);
        scene.kept == 0
    });
    assert!(scene.shown.is_empty() && scene.others.is_empty());
}

#[test]
fn near_work_never_waits_behind_far_work() {
    let mut scene = Scene::new();
    scene.log.close(|stage, _| stage != "0");
    scene.horizon.place(1, ChunkPos::new(0, 0), [0.0; 3], 3).unwrap();
    scene.frame(0);
    until(|| scene.log.count("1") == 1);
    assert_eq!(scene.log.count("0"), 49);

    scene.horizon.place(2, ChunkPos::new(20, 0), [0.0; 3], 3).unwrap();
    scene.frame(0);
    sync(&scene.pool);
    scene.log.open();
    scene.settle();
    assert!(scene.log.starts()[50..99].iter().all(|it| it.0 == "0"));
    assert_eq!(scene.cover(Area::between((-33, -33), (53, 33))), (1, 1));
}

#[test]
fn shapes_come_around_and_ahead_and_a_failed_chunk_holds_nothing_up() {
    let mut scene = Scene::new();
    scene.horizon.set_nearby("nearby", 1);
    scene.horizon.place(1, ChunkPos::new(0, 5002), [50.0, 0.0, 0.0], 2).unwrap();
    scene.settle();
    let ready = |scene: &Scene| -> HashSet<_> {
        scene
            .others
            .iter()
            .filter_map(|it| if let Event::Ready(chunk) = it { Some(chunk.pos()) } else { None })
            .collect()
    };
    until(|| {
        scene.frame(usize::MAX);
        scene.others.len() == 18 + 5
    });
    assert_eq!(ready(&scene), Area::between((-1, 5001), (4, 5003)).positions().collect());
    assert_eq!(scene.cover(Area::between((-9, 5001), (9, 5020))), (1, 1));
    assert!(Horizon::<()>::new(&scene.pool.world(0), ["0"; 18]).is_err());
}
