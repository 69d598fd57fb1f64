//! Going on from a saved frontier, as the game will, on packs of our own.

use std::collections::HashMap;
use std::sync::Arc;

use chunkboard::{Area, ChunkPos, Pipeline, Pool};
use chunkboard_dimension::{ChunkSet, Dimension, Plan, Progress, Serial};
use chunkboard_voxel::{Column, ColumnBuf, SectionView};

use crate::common::*;

const SEED: i64 = 7;

type Chunks = HashMap<ChunkPos, Box<Column>>;

/// Its frontier runs through a hamlet.
fn plan_beside_a_hamlet(dimension: &Dimension) -> Plan {
    let mut planner = dimension.structures().unwrap().planner(SEED);
    let hamlet = planner.sites(Area::square((0, 0), 30), |_| true)[0].chunk();
    let finishing = |distance| {
        let wanted = [hamlet.offset((distance, 0))].into_iter().collect();
        Plan::new(dimension.sight(), &wanted, &ChunkSet::default())
    };
    (3..12).map(finishing).find(|plan| plan.progress(hamlet) == Progress::Carved).unwrap()
}

fn saved_by(dimension: &Dimension, plan: &Plan) -> Chunks {
    let mut pipeline = Pipeline::builder("planned");
    let stages = dimension.add_planned_stages(&mut pipeline, Arc::new(plan.clone()));
    let pool = Pool::new(pipeline.build().unwrap()).unwrap();
    let world = pool.world(SEED);
    let column = |pos| ColumnBuf::from(&*world.get(stages.features, pos).unwrap()).to_column();
    plan.saved().positions().map(|pos| (pos, column(pos))).collect()
}

/// The chunks of `area`, after these runs on top of what was saved.
fn going_on(dimension: &Dimension, saved: &Chunks, runs: &[ChunkPos], area: Area) -> Chunks {
    let mut serial = Serial::new(dimension, SEED);
    saved.iter().for_each(|(pos, column)| serial.begin_with(*pos, column).unwrap());
    runs.iter().for_each(|pos| serial.decorate(*pos, None).unwrap());
    area.positions().map(|pos| (pos, serial.column(pos).unwrap())).collect()
}

/// A [`Serial`] takes no marks, ticks or block entities from a saved chunk.
fn have_the_same_blocks(a: &Column, b: &Column) -> bool {
    let blocks = |column: &Column, index| match column.section(index) {
        SectionView::Uniform(block) => [block; 4096],
        SectionView::Mixed(blocks) => *blocks,
    };
    (0..a.height().sections()).all(|index| blocks(a, index) == blocks(b, index))
}

#[test]
fn going_on_from_the_frontier_gives_the_blocks_of_an_uninterrupted_order() {
    let dimension = samples();
    let plan = plan_beside_a_hamlet(&dimension);
    let saved = saved_by(&dimension, &plan);
    let area = plan.saved().bounds().unwrap();
    let by_rank = dimension.in_order(area);
    let (done, mut left): (Vec<_>, Vec<_>) =
        by_rank.iter().partition(|pos| plan.progress(**pos) >= Progress::Decorated);
    let differing = |saved: &Chunks, runs: &[ChunkPos], expected: &Chunks| {
        let resumed = going_on(&dimension, saved, runs, area);
        area.positions().filter(|pos| !have_the_same_blocks(&resumed[pos], &expected[pos])).count()
    };

    let in_our_order = going_on(&dimension, &Chunks::new(), &by_rank, area);
    assert_eq!(differing(&saved, &left, &in_our_order), 0);
    assert!(plan.finished().positions().all(|pos| saved[&pos] == in_our_order[&pos]));

    // The game goes on wherever its players walk.
    fastrand::Rng::with_seed(1).shuffle(&mut left);
    let in_the_games = going_on(&dimension, &Chunks::new(), &[&done[..], &left].concat(), area);
    assert_eq!(differing(&saved, &left, &in_the_games), 0);

    let mut without_the_carved = saved;
    without_the_carved.retain(|pos, _| plan.progress(*pos) > Progress::Carved);
    let cut = differing(&without_the_carved, &left, &in_the_games);
    assert!(cut > 0, "a frontier that lacks its outer ring would pass");
}
