//! Single columns against the chunks that hold them.

use chunkboard::Evaluator;
use chunkboard_density::ground::Ground;
use chunkboard_voxel::Block;

use crate::common::*;

#[test]
fn a_probe_finds_the_blocks_and_heights_of_the_noise() {
    for dimension in ["overworld", "the_end"] {
        let generator = example(dimension);
        let (pipeline, stages) = pipeline(&generator);
        let (mut evaluator, mut rng) = (Evaluator::new(&pipeline, 7), fastrand::Rng::with_seed(1));
        let (mut probe, height) = (Ground::new(&generator).unwrap().probe(7), generator.height());
        // A probe has stone in place of veins.
        let kind = |block: Block| Some(block).filter(|it| !it.blocks_motion());
        let mut fluids = 0;
        for _ in 0..60 {
            let (x, z) = (rng.i32(-300..300), rng.i32(-300..300));
            let chunk = evaluator.get(stages.noise, (x, z)).unwrap();
            for _ in 0..6 {
                let at @ [x, z] = [16 * x + rng.i32(0..16), 16 * z + rng.i32(0..16)];
                let ys = rng.i32(height.min_y() - 9..40)..=rng.i32(40..height.max_y() + 9);
                let wanted: Vec<_> = ys.clone().map(|y| kind(chunk.block([x, y, z]))).collect();
                assert_eq!(
                    Vec::from_iter(probe.column(at, ys).into_iter().map(kind)),
                    wanted,
                    "{at:?}"
                );
                fluids += usize::from(wanted.contains(&Some(Block::WATER)));
                for counts in [Block::blocks_motion, Block::has_fluid, |it: Block| !it.is_air()] {
                    let top = chunk.heightmap(counts)[z as usize & 15][x as usize & 15];
                    assert_eq!(probe.first_free(at, counts), i32::from(top), "{at:?}");
                }
            }
        }
        assert!(fluids > 30 || dimension == "the_end");
    }
}
