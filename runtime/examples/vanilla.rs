//! An engine's own generator, shaped like the game's: one chunk value passes through the stages,
//! and features change their neighbours in place.

use chunkboard::{
    Area, Band, DecorationSeed, FeatureIndex, Patch, Patching, Pipeline, Pool, PurityCheck, Radius,
    RngKind, Sight, Stage, Task,
};

const SIZE: usize = 4096;

#[derive(Clone, Hash)]
struct ProtoChunk {
    structures: usize,
    desert: bool,
    heights: Vec<u8>,
    light: u8,
}

/// What features changed in one chunk: columns, and their new heights.
struct Built(Vec<(usize, u8)>);

impl Patch for Built {
    type Chunk = ProtoChunk;

    fn of_changes<'a>(new: &ProtoChunk, old: impl FnOnce() -> &'a ProtoChunk) -> Option<Self> {
        let columns = old().heights.iter().zip(&new.heights).enumerate();
        Some(Self(columns.filter(|(_, it)| it.0 != it.1).map(|(at, it)| (at, *it.1)).collect()))
    }

    fn apply(&self, chunk: &mut ProtoChunk) {
        self.0.iter().for_each(|&(at, height)| chunk.heights[at] = height);
    }

    fn size(&self) -> usize {
        size_of_val(&self.0[..])
    }
}

/// The light that reached a chunk. The brightest wins, so the order does not matter.
struct Lit(u8);

impl Patch for Lit {
    type Chunk = ProtoChunk;

    fn of_changes<'a>(new: &ProtoChunk, _: impl FnOnce() -> &'a ProtoChunk) -> Option<Self> {
        Some(Self(new.light))
    }

    fn apply(&self, chunk: &mut ProtoChunk) {
        chunk.light = chunk.light.max(self.0);
    }

    fn size(&self) -> usize {
        1
    }
}

fn heap(chunk: &ProtoChunk) -> usize {
    size_of::<ProtoChunk>() + chunk.heights.capacity()
}

fn decoration_seed(task: &Task<'_>) -> DecorationSeed {
    DecorationSeed::new(RngKind::JavaXoroshiro, task.seed(), task.pos())
}

fn pipeline() -> (Pipeline, Stage<ProtoChunk>) {
    let mut pipeline = Pipeline::builder("vanilla");
    let starts =
        pipeline.stage("starts").value(1, |task| Ok(decoration_seed(task).get() % 97 == 0));
    let references = pipeline.stage("references").reads(starts, 8).value(SIZE, move |task| {
        let mut structures = 0;
        for offset in Radius::from(8).offsets() {
            structures += usize::from(*task.input(starts, offset)?);
        }
        Ok(ProtoChunk { structures, desert: false, heights: Vec::new(), light: 0 })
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
            task.checkpoint()?;
            pass(task, &mut chunk);
            Ok(chunk)
        })
    });

    let patching = Patching::<Built>::new(Sight::One, 11 * 16);
    let features =
        pipeline.stage("features").patched_values(carved, patching, heap, |task, step, around| {
            let index = FeatureIndex::new(0).expect("it is below 10,000");
            let mut rng = decoration_seed(task).feature_rng(step, index);
            let neighbour = around.get_mut((rng.between(-1, 1), rng.between(-1, 1)))?;
            // It builds on whatever it sees there.
            let top = neighbour.heights.iter().copied().max().unwrap_or(0);
            neighbour.heights[rng.next_int(256) as usize] = top.saturating_add(1);
            Ok(())
        });
    let patching = Patching::<Lit>::new(Sight::Zero, 9).in_one_step();
    let light = pipeline.stage("light").handed_over().patched_values(
        features,
        patching,
        heap,
        |_, _, around| {
            let glow = around.get((0, 0))?.heights[0] % 16;
            around.iter_mut().for_each(|(_, chunk)| chunk.light = chunk.light.max(glow));
            Ok(())
        },
    );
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
