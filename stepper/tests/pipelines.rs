//! Declaring pipelines, and what the evaluator makes of them.

use chunkboard_stepper::{Area, ChunkPos, Evaluator, Pipeline, Radius, Step, merge_writes};

#[test]
fn a_cycle_is_refused_with_its_path() {
    let mut pipeline = Pipeline::builder("loop");
    let a = pipeline.stage("a").reads("c", 0).plain::<u8>(|_, _| Ok(()));
    let b = pipeline.stage("b").reads(a, 1).plain::<u8>(|_, _| Ok(()));
    pipeline.stage("c").reads(b, 0).plain::<u8>(|_, _| Ok(()));
    let error = pipeline.build().unwrap_err().to_string();
    assert_eq!(error, "the pipeline is cyclic: a reads c reads b reads a");
}

#[test]
fn bad_declarations_are_refused_by_name() {
    let refusal = |name: &str, read: &str, radius: Radius| {
        let mut pipeline = Pipeline::builder("bad");
        pipeline.stage("a").plain::<u8>(|_, _| Ok(()));
        pipeline.stage(name).reads(read, radius).plain::<u8>(|_, _| Ok(()));
        pipeline.build().unwrap_err().to_string()
    };
    assert_eq!(refusal("a", "a", 0.into()), "two stages are named \"a\"");
    assert!(refusal("b", "nope", 0.into()).contains("\"b\" reads \"nope\", which is not in"));
    assert!(refusal("b", "a", Radius::cube(10)).contains("reads 9261 chunks; the limit is 8192"));
    assert!(Pipeline::builder("none").build().is_err());
}

#[test]
fn a_dropped_overflow_error_still_fails_the_task() {
    let mut pipeline = Pipeline::builder("full");
    let stage = pipeline.stage("a").bytes(2, |_, out| {
        let _ = out.extend_from_slice(b"abc");
        Ok(())
    });
    let error = Evaluator::new(&pipeline.build().unwrap(), 0).get(stage, (0, 0)).unwrap_err();
    assert!(error.message.contains("at least 3 bytes, over the 2"), "{error}");
}

#[test]
fn writes_merge_by_step_then_source_then_sequence() {
    let mut pipeline = Pipeline::builder("writes");
    // Every chunk writes twice per step into block (0, 0) of chunk (0, 0).
    let lists = pipeline.stage("decorate").decoration(64, |task, step, writes| {
        assert_eq!(writes.earlier().len(), 2 * step as usize);
        let at = [-16 * task.pos().x, 5, -16 * task.pos().z];
        (0..2).try_for_each(|sequence| writes.push(at, sequence, 0))
    });
    let merged = pipeline.stage("merge").reads(lists, 1).value(0, move |task| {
        let mut seen = Vec::new();
        merge_writes(task, lists, |from, step, write| {
            assert_eq!((write.x, write.y, write.z), (0, 5, 0));
            seen.push((step, from.z, from.x, write.value));
        })?;
        Ok(seen)
    });
    let mut evaluator = Evaluator::new(&pipeline.build().unwrap(), 0);
    let seen = evaluator.get(merged, (0, 0)).unwrap();
    assert_eq!(seen.len(), Step::ALL.len() * 9 * 2);
    assert!(seen.is_sorted_by(|a, b| a < b));
    let error = evaluator.get(lists, (2, 0)).unwrap_err();
    assert!(error.message.contains("reaches too far"), "{error}");
}

#[test]
fn areas_count_what_they_contain() {
    let circle = Area::circle((-3, 4), 5);
    for area in [circle, Area::square((1, 1), 2).with_layers(-1..=1), Area::between((4, 0), (0, 2))]
    {
        assert_eq!(area.positions().count() as u64, area.count());
        assert!(area.positions().all(|pos| area.contains(pos)));
    }
    assert_eq!(circle.count(), 81);
    assert!(!circle.contains(ChunkPos::new(2, 5)));
    assert_eq!(ChunkPos::of_block(-1, -17), ChunkPos::new(-1, -2));
}
