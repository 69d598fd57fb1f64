//! A two-stage generator.

use chunkboard::{Area, Band, FeatureRng, Pipeline, Pool, Radius, RngKind};

fn main() -> Result<(), chunkboard::Error> {
    let mut pipeline = Pipeline::builder("hills");
    let peak = pipeline.stage("peak").plain(|task, height: &mut i32| {
        let place = i64::from(task.pos().x) << 32 ^ i64::from(task.pos().z);
        *height = FeatureRng::new(RngKind::ChaCha8, task.seed() ^ place).between(40, 120);
        Ok(())
    });
    let smooth = pipeline.stage("smooth").reads(peak, 1).plain(move |task, height: &mut i32| {
        for offset in Radius::from(1).offsets() {
            *height += task.input(peak, offset)? / 9;
        }
        Ok(())
    });

    let pool = Pool::new(pipeline.build()?)?;
    let world = pool.world(42);
    println!("the origin is {} high", *world.get(smooth, (0, 0))?);
    for chunk in world.stream(smooth, Area::square((0, 0), 100), Band::Idle)? {
        assert!((36..=120).contains(&*chunk?));
    }
    Ok(())
}
