//! An engine's own generator, shaped like the game's: one chunk value passes through the stages,
//! and features change their neighbours in place.

use chunkboard::{
    Area, Band, DecorationSeed, FeatureIndex, Pipeline, Pool, PurityCheck, Radius, RngKind, Stage,
    Step, Task,
};

const SIZE: usize = 4096;

#[derive(Clone, Hash)]
struct ProtoChunk {
    structures: usize,
    desert: bool,
    heights: Vec<u8>,
}

fn heap(chunk: &ProtoChunk) -> usize {
    size_of::<ProtoChunk>() + chunk.heights.capacity()
}

fn decoration_seed(task: &Task<'_>) -> DecorationSeed {
    DecorationSeed::new(RngKind::JavaXoroshiro, task.seed(), task.pos())
}

fn pipeline() -> (Pipeline, Stage<(ProtoChunk, u8)>) {
    let mut pipeline = Pipeline::builder("vanilla");
    let starts =
        pipeline.stage("starts").value(1, |task| Ok(decoration_seed(task).get() % 97 == 0));
    let references = pipeline.stage("references").reads(starts, 8).value(SIZE, move |task| {
        let mut structures = 0;
        for offset in Radius::from(8).offsets() {
            structures += usize::from(*task.input(starts, offset)?);
        }
        Ok(ProtoChunk { structures, desert: false, heights: Vec::new() })
    });

    // These four pass the chunk on without a copy.
    type Pass = fn(&Task<'_>, &mut ProtoChunk);
    let passes: [(&str, Pass); 4] = [
        ("biomes", |task, chunk| chunk.desert = task.pos().x > 0),
        ("noise", |task, chunk| chunk.heights = vec![64 + (task.pos().z & 7) as u8; 256]),
        ("surface", |_, chunk| chunk.heights[0] += u8::from(chunk.desert)),
        ("carvers", |_, chunk| chunk.heights[chunk.structures % 256] -= 9),
    ];
    let carved = passes.into_iter().fold(references, |previous, (name, pass)| {
        pipeline.stage(name).consume(previous, SIZE, heap, move |task, mut chunk| {
            pass(task, &mut chunk);
            Ok(chunk)
        })
    });

    let features =
        pipeline.stage("features").ordered_values(carved, 1, SIZE, heap, |task, around| {
            let (seed, index) =
                (decoration_seed(task), FeatureIndex::new(0).expect("it is below 10,000"));
            for step in Step::ALL {
                let mut rng = seed.feature_rng(step, index);
                let neighbour = around.get_mut((rng.between(-1, 1), rng.between(-1, 1)))?;
                // It builds on whatever was built there before.
                let top = neighbour.heights.iter().copied().max().unwrap_or(0);
                neighbour.heights[rng.next_int(256) as usize] = top.saturating_add(1);
            }
            Ok(())
        });
    let light = pipeline.stage("light").reads(features, 1).handed_over().value(SIZE, move |task| {
        let (own, west) = (task.input(features, (0, 0))?, task.input(features, (-1, 0))?);
        Ok((own.clone(), 15 - west.heights[15].saturating_sub(own.heights[0]).min(15)))
    });
    (pipeline.build().expect("the stages are valid"), light)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // In an engine, this belongs in a test.
    PurityCheck::new(|| pipeline().0)
        .comparing::<ProtoChunk>("features")
        .run(42, Area::square((0, 0), 2))?;

    let (pipeline, light) = pipeline();
    let pool = Pool::new(pipeline)?;
    let mut level = Vec::new();
    for chunk in pool.world(42).stream(light, Area::square((0, 0), 8), Band::Soon)? {
        level.extend(chunk?.into_value().ok());
    }
    println!("the engine owns {} chunks", level.len());
    Ok(())
}
