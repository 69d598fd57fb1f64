//! What an engine needs beside its stages: contexts, flat stages, and chunks that it gets once.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use chunkboard::*;

use crate::common::*;

#[test]
fn each_world_has_its_own_context_and_builds_its_value_once() {
    let builds = Arc::new(AtomicUsize::new(0));
    let counted = builds.clone();
    let generator = PerWorld::new(move |seed, context| {
        counted.fetch_add(1, Relaxed);
        Ok(seed + context.len() as i64)
    });
    let mut pipeline = Pipeline::builder("contexts");
    let stage = pipeline
        .stage("x")
        .plain(move |task, out: &mut i64| generator.get(task).map(|it| *out = *it));
    let pool = Pool::builder(pipeline.build().unwrap())
        .workers(1)
        .priority(Priority::Normal)
        .start()
        .unwrap();
    let open = |context: &[u8]| pool.world_builder(100).context(context).open();
    let worlds =
        [pool.world(100), open(b"end").unwrap(), open(b"nether").unwrap(), open(b"end").unwrap()];
    for x in 0..20 {
        assert_eq!(
            worlds.each_ref().map(|it| *it.get(stage, (x, 0)).unwrap()),
            [100, 103, 106, 103]
        );
    }
    assert_eq!(builds.load(Relaxed), 3);
    worlds[2].reset(200);
    assert_eq!(*worlds[2].get(stage, (0, 0)).unwrap(), 206);

    assert!(open(&[0; 65_537]).unwrap_err().to_string().contains("the limit is 65536"));
    assert_eq!(*open(&[62; 65_536]).unwrap().get(stage, (0, 0)).unwrap(), 65_636);
}

#[test]
fn a_flat_stage_runs_once_a_column_whichever_layers_read_it() {
    let mut pipeline = Pipeline::builder("cubes");
    let heights = pipeline.stage("heights").flat().plain(|task, out: &mut u64| {
        *out = own(task);
        Ok(())
    });
    let cube = pipeline.stage("cube").reads(heights, 1).plain(move |task, out: &mut u64| {
        let around = Radius::from(1).offsets().map(|it| task.input(heights, it).copied());
        *out = around.collect::<Result<Vec<_>, _>>()?.into_iter().fold(own(task), mix);
        Ok(())
    });
    pipeline.layers(3..=42);
    let pipeline = pipeline.build().unwrap();
    let pool = Pool::builder(pipeline.clone()).priority(Priority::Normal).start().unwrap();
    let (world, mut reference) = (pool.world(1), Evaluator::new(&pipeline, 1));
    let area = Area::square((0, 0), 2).with_layers(3..=42);
    for chunk in world.stream(cube, area, Band::Soon).unwrap().map(Result::unwrap) {
        assert_eq!(*chunk, *reference.get(cube, chunk.pos()).unwrap());
    }
    assert_eq!(
        (pool.stats().stage("heights").unwrap().tasks, reference.runs(heights.id())),
        (49, 49)
    );
    assert_eq!(world.get(heights, (0, 30, 0)).unwrap().pos(), ChunkPos::xyz(0, 3, 0));

    let before = *world.get(cube, (1, 40, 1)).unwrap();
    world.edit([Edit::replace(heights, (0, 9, 0), Box::new(7))]).unwrap();
    assert_ne!(*world.get(cube, (1, 40, 1)).unwrap(), before);
}

#[test]
fn a_flat_stage_that_is_misread_is_named() {
    let error = |is_flat: [bool; 2], radius| {
        let mut pipeline = Pipeline::builder("cubes");
        for (name, is_flat) in ["low", "high"].into_iter().zip(is_flat) {
            let stage = pipeline.layers(0..=9).stage(name);
            let stage = if is_flat { stage.flat() } else { stage };
            if name == "high" { stage.reads("low", radius) } else { stage }
                .plain(|_, _: &mut u8| Ok(()));
        }
        pipeline.build().unwrap_err().to_string()
    };
    assert!(error([false, true], Radius::from(1)).contains("reads \"low\", which is not flat"));
    assert!(error([true, false], Radius::cube(1)).contains("vertical radius"));
}

#[test]
fn a_chunk_is_made_and_taken_once_until_it_is_forgotten() {
    let mut pipeline = Pipeline::builder("once");
    let made = pipeline.stage("made").value(64, |task| Ok(task.pos()));
    let last = pipeline.stage("last").handed_over_once(made, |_| 64);
    let pool = Pool::builder(pipeline.build().unwrap()).priority(Priority::Normal).start().unwrap();
    let (world, area) = (pool.world(1), Area::square((0, 0), 2));
    let _viewer = world.viewer((0, 0), [View::new(last, 2)]).unwrap();
    let _tickets = Band::ALL.map(|band| world.request(last, area, band).unwrap());
    let mut taken = Vec::new();
    drain_exactly(&pool, 100, |event| taken.extend(ready(event).get(last).unwrap().take()));
    taken.sort_by_key(|it| (it.z, it.x));
    assert_eq!(taken, area.positions().collect::<Vec<_>>());

    until(|| pool.stats().board.pinned_slots == 0);
    assert_eq!(world.get(last, (1, 1)).unwrap().take(), None);
    world.forget(Area::between((1, 1), (9999, 9999)));
    let again = world.stream(last, area, Band::Soon).unwrap().filter_map(|it| it.unwrap().take());
    assert_eq!((again.count(), pool.stats().stage("made").unwrap().tasks), (4, 29));
}

#[test]
fn there_is_one_more_express_worker_for_every_eight() {
    let express = |workers| {
        let pool = Pool::builder(Toy::new().pipeline).workers(workers).start().unwrap();
        pool.stats().workers.iter().filter(|it| it.express).count()
    };
    assert_eq!([1, 7, 8, 16].map(express), [1, 1, 2, 3]);
}
