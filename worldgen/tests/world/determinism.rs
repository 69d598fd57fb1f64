//! The same bytes, however they are asked for.

use chunkboard::*;
use chunkboard_voxel::Digest;
use chunkboard_worldgen::{Generator, Settings, Simd};

use crate::common::*;

fn pool(land: &Land) -> PoolBuilder {
    Pool::builder(land.pipeline.clone()).priority(Priority::Normal)
}

/// The digest of `positions`, each asked for by itself, in that order.
fn on_board(land: &Land, pool: &Pool, positions: &[ChunkPos]) -> Digest {
    let world = pool.world(42);
    let lights: Vec<_> = positions
        .iter()
        .map(|&pos| world.fetch(land.stages.light, pos, Band::Idle).unwrap())
        .collect();
    let digest = |light: Pending<_>| {
        let light: Chunk<chunkboard_voxel::Light> = light.wait().unwrap();
        Digest::of(
            [light.pos().x, light.pos().z],
            &world.get(land.stages.merge, light.pos()).unwrap(),
            &light,
        )
    };
    lights.into_iter().map(digest).sum()
}

#[test]
fn presets_keep_their_digests_on_every_instruction_set() {
    let presets = [
        (Settings::default_preset(), "18575ec284c6df67257d863df9d618d1"),
        (Settings::flat_preset(), "35fbb408c6d5ebc5c3e62107793c61fb"),
        (Settings::default(), "f0f6af729bbc9d9ef00be84ed967304c"),
    ];
    for simd in [Simd::Auto, Simd::Portable, Simd::Off] {
        let digests = presets.clone().map(|(settings, _)| {
            let mut land = Land::new(Generator::builder(settings).simd(simd).build().unwrap(), 42);
            // Sea, forest, desert and peaks; then the edge of the world.
            let places = [(0, 0), (-30, 12), (15, -10), (-10, -48), (1_874_000, -1_874_000)];
            places
                .map(|center| land.digest(Area::square(center, 3)))
                .into_iter()
                .sum::<Digest>()
                .to_string()
        });
        assert_eq!(digests, presets.clone().map(|it| it.1), "{simd:?}");
    }
}

#[test]
fn any_number_of_workers_and_any_order_give_the_evaluators_digest() {
    let (mut land, area) = (Land::preset(42), Area::square((-2, 3), 5));
    let (expected, mut positions) = (land.digest(area), area.positions().collect::<Vec<_>>());
    for workers in [1, 2, 3, 8, 16] {
        fastrand::Rng::with_seed(workers as u64).shuffle(&mut positions);
        assert_eq!(
            on_board(&land, &pool(&land).workers(workers).start().unwrap(), &positions),
            expected
        );
    }
    assert_ne!(Land::preset(43).digest(area), expected);
}

#[test]
fn all_1024_groupings_give_the_same_writes_and_blocks() {
    // So dense that every step writes in every chunk.
    let mut settings = Settings::default_preset();
    (settings.min_y, settings.height) = (0, 96);
    let dense = "noise = { sea_level = 60, base_height = 66, amplitude = 3 }\nbiome = \"snowy_taiga\"\n\
        features = { spires = 0.5, water_lakes = 1, boulders = 1, dungeons = 1, dripstone = 40, springs = 40, snow = true }";
    let dense = Settings::from_toml(dense).unwrap();
    (settings.noise, settings.biome, settings.biomes, settings.features) =
        (dense.noise, dense.biome, Vec::new(), dense.features);
    settings
        .structures
        .iter_mut()
        .for_each(|it| (it.spacing, it.separation, it.y) = (40, 0, it.y.map(|_| 9)));
    let mut land = Land::new(Generator::new(settings).unwrap(), 42);

    let steps = std::sync::Arc::new(std::sync::Mutex::new(std::collections::BTreeSet::new()));
    let (mut spy, seen) = (Pipeline::builder("spy"), steps.clone());
    let lists = land.generator.add_stages(&mut spy).decorate;
    let spied = spy.stage("spy").reads(lists, 1).plain(move |task, _: &mut u8| {
        merge_writes(task, lists, |_, step, _| _ = seen.lock().unwrap().insert(step))
    });
    let mut evaluator = Evaluator::new(&spy.build().unwrap(), 42);
    let area = Area::square((0, 0), 1);
    area.positions().for_each(|pos| _ = evaluator.get(spied, pos).unwrap());
    assert_eq!(steps.lock().unwrap().len(), 11);

    let expected = land.digest((0, 0));
    for cuts in 0..1024 {
        let pool =
            pool(&land).workers(2).memory(64 << 20).grouping(Grouping::Cuts(cuts)).start().unwrap();
        assert_eq!(on_board(&land, &pool, &[ChunkPos::new(0, 0)]), expected, "cuts {cuts:010b}");
        assert_eq!(
            pool.stats().stages[1].all_bands().run.count(),
            25 * u64::from(1 + cuts.count_ones())
        );
    }
}

#[test]
fn a_chunk_alone_equals_the_chunk_in_a_region() {
    let land = Land::preset(42);
    let pool = pool(&land).start().unwrap();
    for center in [(0, 0), (-7, -300), (1_800_000, -1_800_000)] {
        let world = pool.world(42);
        let region: Vec<_> =
            world.stream(land.stages.light, Area::square(center, 3), Band::Idle).unwrap().collect();
        let inside = region.iter().flatten().find(|it| it.pos() == center.into()).unwrap();
        let inside = Digest::of(
            [center.0, center.1],
            &world.get(land.stages.merge, center).unwrap(),
            inside,
        );
        assert_eq!(on_board(&land, &pool, &[center.into()]), inside);
    }
}

#[test]
fn eight_by_eight_merges_cost_144_terrain_tasks_and_100_decorations() {
    let land = Land::preset(42);
    assert!(land.pipeline.stage::<chunkboard_voxel::Column>("merge").is_some());
    let pool = pool(&land).start().unwrap();
    let world = pool.world(42);
    let areas = [
        Area::between((0, 0), (7, 7)),
        Area::between((0, 0), (7, 7)),
        Area::between((2, 3), (7, 5)),
    ];
    let streams = areas.map(|area| world.stream(land.stages.merge, area, Band::Soon).unwrap());
    assert_eq!(streams.map(|stream| stream.flatten().count()), [64, 64, 18]);
    assert_eq!(
        pool.stats().stages.iter().map(|it| it.tasks).collect::<Vec<_>>(),
        [144, 100, 64, 0]
    );
}
