//! Workers build Valence's own `UnloadedChunk`, with trees that cross borders in place. The game
//! takes each by value, ready for `ChunkLayer::insert_chunk`.

use chunkboard::{
    DecorationSeed, DrainBudget, Event, FeatureIndex, Patch, Patching, Pipeline, Pool, RngKind,
    Sight, Step, View,
};
use valence_server::BlockState;
use valence_server::layer::chunk::{Chunk, UnloadedChunk};

const HEIGHT: u32 = 64;
const GROUND: u32 = 16;
/// Valence does not report a chunk's size; this is what one takes at two bytes a block.
const SIZE: usize = 2 * 256 * HEIGHT as usize;

/// The blocks that one run has changed in one chunk.
struct Changes(Vec<([u32; 3], BlockState)>);

impl Patch for Changes {
    type Chunk = UnloadedChunk;

    fn of_changes<'a>(
        new: &UnloadedChunk,
        old: impl FnOnce() -> &'a UnloadedChunk,
    ) -> Option<Self> {
        let old = old();
        let all = (0..256 * HEIGHT).map(|at| [at % 16, at / 256, at / 16 % 16]);
        let blocks = all.map(|[x, y, z]| ([x, y, z], new.block_state(x, y, z)));
        Some(Self(blocks.filter(|&([x, y, z], block)| block != old.block_state(x, y, z)).collect()))
    }

    fn apply(&self, chunk: &mut UnloadedChunk) {
        for &([x, y, z], block) in &self.0 {
            chunk.set_block_state(x, y, z, block);
        }
    }

    fn size(&self) -> usize {
        size_of_val(&self.0[..])
    }
}

fn main() -> Result<(), chunkboard::Error> {
    let mut pipeline = Pipeline::builder("valence");
    let ground = pipeline.stage("ground").value(SIZE, |_| {
        let mut chunk = UnloadedChunk::with_height(HEIGHT);
        chunk.fill_block_state_section(0, BlockState::GRASS_BLOCK);
        Ok(chunk)
    });
    let trees = pipeline.stage("trees").handed_over().patched_values(
        ground,
        Patching::<Changes>::new(Sight::One, 1 << 10).in_one_step(),
        |_| SIZE,
        |task, _, around| {
            let seed = DecorationSeed::new(RngKind::ChaCha8, task.seed(), task.pos());
            let mut rng = seed.feature_rng(
                Step::VegetalDecoration,
                FeatureIndex::new(0).expect("it is below 10,000"),
            );
            let (x, z) = (rng.next_int(16), rng.next_int(16));
            let trunk = (0..5).map(|up| ([x, z], up, BlockState::OAK_LOG));
            let canopy =
                (0..25).map(|at| ([x + at % 5 - 2, z + at / 5 - 2], 4, BlockState::OAK_LEAVES));
            for ([x, z], up, block) in trunk.chain(canopy) {
                let (chunk, [x, z]) =
                    (around.get_mut((x >> 4, z >> 4))?, [x, z].map(|it| it as u32 & 15));
                if block == BlockState::OAK_LOG || chunk.block_state(x, GROUND + up, z).is_air() {
                    chunk.set_block_state(x, GROUND + up, z, block);
                }
            }
            Ok(())
        },
    );

    let pool = Pool::new(pipeline.build()?)?;
    let _player = pool.world(42).viewer((0, 0), [View::new(trees, 4)])?;
    let mut layer = std::collections::HashMap::<valence_server::ChunkPos, UnloadedChunk>::new();
    // In a server, the drain is a system that runs once per tick.
    while layer.len() < 81 && pool.wait(std::time::Duration::from_secs(60)) {
        pool.drain(DrainBudget::default(), |event| {
            if let Event::Ready(chunk) = event
                && let Ok(chunk) = chunk.typed(trees)
            {
                let pos = valence_server::ChunkPos::new(chunk.pos().x, chunk.pos().z);
                layer.extend(chunk.into_value().ok().map(|it| (pos, it)));
            }
        });
    }
    let trunks = |chunk: &UnloadedChunk| {
        (0..256)
            .filter(|at| chunk.block_state(at % 16, GROUND, at / 16) == BlockState::OAK_LOG)
            .count()
    };
    assert_eq!(layer.values().map(trunks).sum::<usize>(), 81);
    println!("Valence has {} chunks, each with its tree", layer.len());
    Ok(())
}
