//! The board against the serial decorator, on packs of our own.

use std::collections::{BTreeMap, BTreeSet};

use chunkboard::{
    Area, Band, ChunkPos, Error, Grouping, Pipeline, Pool, PoolBuilder, PurityCheck, Sight, Step,
};
use chunkboard_dimension::{Dimension, Event, Files, Heightmap, Journal, Serial, Stages};
use chunkboard_voxel::{Block, Column, ColumnBuf};
use serde_json::{Value, json};

use crate::common::*;

const SEED: i64 = 7;

type Chunks = BTreeMap<[i32; 2], (Box<Column>, Vec<Event>)>;

fn around_a_hamlet(dimension: &Dimension) -> Area {
    let mut planner = dimension.structures().unwrap().planner(SEED);
    Area::square(planner.sites(Area::square((0, 0), 30), |_| true)[0].chunk(), 2)
}

fn serially(dimension: &Dimension, area: Area, order: &[ChunkPos]) -> Chunks {
    let mut serial = Serial::new(dimension, SEED);
    order.iter().for_each(|pos| serial.decorate(*pos, None).unwrap());
    let chunk = |pos: ChunkPos| {
        let events = serial.decor(pos).unwrap().events().to_vec();
        ([pos.x, pos.z], (serial.column(pos).unwrap(), events))
    };
    area.positions().map(chunk).collect()
}

/// No chain of falling ranks leads more than 7 chunks away.
fn in_rank_order(dimension: &Dimension, area: Area) -> Chunks {
    serially(dimension, area, &dimension.in_order(grown(area, 8)))
}

fn pipeline(dimension: &Dimension) -> (Pipeline, Stages) {
    let mut pipeline = Pipeline::builder("dimension");
    let stages = dimension.add_stages(&mut pipeline);
    dimension.add_light(&mut pipeline, stages.features);
    (pipeline.build().unwrap(), stages)
}

/// Asks for the chunks in a shuffled order, and changes their priorities while they are made.
fn on_the_board(
    dimension: &Dimension,
    area: Area,
    setup: impl Fn(PoolBuilder) -> PoolBuilder,
) -> Chunks {
    let (pipeline, stages) = pipeline(dimension);
    let pool = setup(Pool::builder(pipeline)).start().unwrap();
    let (world, mut rng) = (pool.world(SEED), fastrand::Rng::with_seed(3));
    let all = world.request(stages.features, area, Band::Idle).unwrap();
    let mut order: Vec<_> = area.positions().collect();
    rng.shuffle(&mut order);
    let chunk = |pos: ChunkPos| {
        all.set_band(if rng.bool() { Band::Immediate } else { Band::Idle });
        pool.drain(chunkboard::DrainBudget::new(std::time::Duration::MAX, usize::MAX), drop);
        let column = ColumnBuf::from(&*world.get(stages.features, pos).unwrap()).to_column();
        let decor = world.get(stages.decor, pos).unwrap().decode().unwrap();
        ([pos.x, pos.z], (column, decor.events().to_vec()))
    };
    order.into_iter().map(chunk).collect()
}

#[track_caller]
fn assert_same(a: &Chunks, b: &Chunks) {
    let differing: Vec<_> = a.keys().filter(|pos| a[*pos] != b[*pos]).collect();
    assert!(differing.is_empty(), "{differing:?}");
}

#[test]
fn any_workers_grouping_and_budget_give_the_serial_result() {
    let dimension = samples();
    let area = around_a_hamlet(&dimension);
    let serial = in_rank_order(&dimension, area);
    assert_same(&serial, &on_the_board(&dimension, area, |pool| pool.workers(1)));
    assert_same(
        &serial,
        &on_the_board(&dimension, area, |pool| pool.workers(5).grouping(Grouping::Each)),
    );

    let refusal = Pool::builder(pipeline(&dimension).0).memory(1 << 20).start();
    let Err(Error::BudgetTooSmall { needed, .. }) = refusal else { panic!("1 MiB is enough") };
    let files = serde_json::to_string(&dimension.files()).unwrap();
    let copy = serde_json::from_str::<Files>(&files).unwrap().compile().unwrap();
    assert_eq!(copy.hash(), dimension.hash());
    assert_same(&serial, &on_the_board(&copy, area, |pool| pool.memory(needed)));

    let backwards: Vec<_> = dimension.in_order(grown(area, 1)).into_iter().rev().collect();
    assert!(serially(&dimension, area, &backwards) != serial, "order does not matter here");
}

#[test]
fn the_stages_are_pure() {
    let dimension = samples();
    let area = Area::square(around_a_hamlet(&dimension).min(), 0);
    PurityCheck::new(|| pipeline(&dimension).0).run(SEED, area).unwrap();
}

#[test]
fn the_samples_act_on_real_terrain_and_keep_to_their_footprints() {
    let dimension = samples();
    let (mut serial, mut journal) = (Serial::new(&dimension, SEED), Journal::default());
    for pos in grown(around_a_hamlet(&dimension), 6).positions() {
        serial.decorate(pos, Some(&mut journal)).unwrap();
    }
    assert_eq!(journal.overreaches, BTreeSet::new());
    assert!(journal.acted.len() >= 40, "{:?}", journal.acted);
    assert!(journal.writes.iter().any(|(_, _, author)| author.contains("hamlet")));
}

fn plains_with(feature: Value, placement: Value) -> [(&'static str, Value); 1] {
    let features = json!([[{"feature": feature, "placement": placement}]]);
    let biome = json!({"temperature": 0.7, "carvers": [], "features": features});
    [("minecraft/worldgen/biome/plains.json", biome)]
}

fn pillar() -> Value {
    let provider = json!({"type": "simple_state_provider", "state": {"Name": "glass"}});
    json!({"type": "block_column", "config": {
        "layers": [{"height": 2, "provider": provider}],
        "direction": "up", "allowed_placement": {"type": "true"}, "prioritize_tip": false,
    }})
}

/// Pillars that stand on each other, up to so many blocks from their chunk.
fn scattered(reach: i32) -> Dimension {
    let spread = json!({"type": "uniform", "min_inclusive": -reach, "max_inclusive": reach});
    let placement = json!([
        {"type": "count", "count": 300},
        {"type": "in_square"},
        {"type": "random_offset", "xz_spread": spread, "y_spread": 0},
        {"type": "heightmap", "heightmap": "WORLD_SURFACE"},
    ]);
    let mut files = plains_with(pillar(), placement).to_vec();
    let no_hamlets = json!({"structures": [], "placement": {"type": "random_spread", "salt": 1, "spacing": 9, "separation": 1}});
    files.push(("isles/worldgen/structure_set/hamlets.json", no_hamlets));
    example_with(&files).unwrap()
}

#[test]
fn the_sight_is_the_least_that_gives_the_serial_result() {
    let area = around_a_hamlet(&samples());
    for (reach, sight) in [(0, Sight::Zero), (8, Sight::One), (14, Sight::Two)] {
        let dimension = scattered(reach);
        assert_eq!((dimension.footprint().reads, dimension.sight()), (reach, sight));
        assert_same(&in_rank_order(&dimension, area), &on_the_board(&dimension, area, |pool| pool));
    }
    let short = scattered(14).with_sight(Sight::One);
    assert!(in_rank_order(&short, area) != on_the_board(&short, area, |pool| pool));
}

#[test]
fn a_step_of_the_users_sees_the_packs_features_and_is_seen_by_them() {
    let on_top = json!([{"type": "heightmap", "heightmap": "WORLD_SURFACE"}]);
    let mut files = plains_with(pillar(), on_top);
    let once = files[0].1["features"][0].clone();
    files[0].1["features"] = json!([once, once]);
    let dimension = example_with(&files).unwrap();
    let mut pipeline = Pipeline::builder("own");
    let stages = dimension.add_stages_with(&mut pipeline, |_, step, level| {
        let corner = level.origin();
        let top = corner.at_y(level.height(Heightmap::WorldSurface, corner.x, corner.z));
        if step == Step::RawGeneration {
            level.set(top, Block::SAND);
        }
        Ok(())
    });
    let pool = Pool::new(pipeline.build().unwrap()).unwrap();
    let chunk = pool.world(SEED).get(stages.features, around_a_hamlet(&dimension).min()).unwrap();
    let top = i32::from(chunk.heightmap(|block| !block.is_air())[0][0]);
    let names = [5, 4, 3, 2, 1].map(|depth| chunk.block([0, top - depth, 0]).name());
    assert_eq!(names, ["glass", "glass", "sand", "glass", "glass"]);
}

#[test]
fn absurd_counts_a_mods_type_and_a_cycle_are_refused_by_name() {
    let error = |files: &[(&str, Value)]| example_with(files).unwrap_err().to_string();
    let many = json!({"type": "count", "count": 4096});
    let absurd = error(&plains_with(pillar(), json!([many, many, many])));
    assert!(absurd.contains("plains.json: features[0][0]") && absurd.contains("limit"), "{absurd}");

    let modded = error(&plains_with(json!({"type": "mod:crystal", "config": {}}), json!([])));
    assert!(modded.contains("mod:crystal") && modded.contains("needs a mod"), "{modded}");

    let placed = json!({"feature": pillar(), "placement": []});
    let biome = |order: [&str; 2]| json!({"temperature": 0.5, "carvers": [], "features": [order]});
    let cycle = error(&[
        ("test/worldgen/placed_feature/a.json", placed.clone()),
        ("test/worldgen/placed_feature/b.json", placed),
        ("minecraft/worldgen/biome/plains.json", biome(["test:a", "test:b"])),
        ("minecraft/worldgen/biome/ocean.json", biome(["test:b", "test:a"])),
    ]);
    assert!(["test:a", "test:b", "plains", "ocean"].iter().all(|it| cycle.contains(it)), "{cycle}");
}
