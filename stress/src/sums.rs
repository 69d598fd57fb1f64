//! A pipeline whose outputs count the edits beneath them.

use chunkboard::{PipelineBuilder, Radius, Stage};

/// Declares `ground`, which is 0, and `sum`, which adds up its 3×3 and is returned. With
/// `unshared`, `carried` then makes a value of that, which `taken` consumes and hands over.
pub fn add_stages(pipeline: &mut PipelineBuilder, unshared: bool) -> Stage<u64> {
    let ground = pipeline.stage("ground").plain(|_, _: &mut u64| Ok(()));
    let sum = pipeline.stage("sum").reads(ground, 1).plain(move |task, sum: &mut u64| {
        Radius::from(1)
            .offsets()
            .try_for_each(|offset| task.input(ground, offset).map(|it| *sum += it))
    });
    if unshared {
        let carried = pipeline
            .stage("carried")
            .reads(sum, 0)
            .value(64, move |task| Ok(*task.input(sum, (0, 0))?));
        pipeline.stage("taken").handed_over().consume(carried, 64, |_| 64, |_, sum| Ok(sum));
    }
    sum
}
