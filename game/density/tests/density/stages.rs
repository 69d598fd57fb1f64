//! The stages on a pool.

use std::collections::BTreeSet;

use chunkboard::{Area, Band, ChunkPos, Evaluator, Pipeline, Pool};
use chunkboard_density::Generator;
use chunkboard_voxel::{Block, Digest, LightKind};

use crate::common::*;

fn digest(generator: &Generator, seed: i64, workers: usize, bounds: Option<Area>) -> Digest {
    let mut pipeline = Pipeline::builder("packs");
    bounds.map(|it| pipeline.bounds(it.min(), it.max()));
    let blocks = generator.add_stages(&mut pipeline).carvers;
    let pool = Pool::builder(pipeline.build().unwrap()).workers(workers).start().unwrap();
    let chunks = pool.world(seed).stream(blocks, Area::square((0, 0), 4), Band::Idle).unwrap();
    let one = |chunk: chunkboard::Chunk<chunkboard_voxel::Column>| {
        let ChunkPos { x, z, .. } = chunk.pos();
        Digest::default()
            .and(bytemuck::bytes_of(&[x, z]))
            .and(bytemuck::cast_slice(chunk.as_words()))
    };
    chunks.map(|it| one(it.unwrap())).sum()
}

#[test]
fn workers_vectors_and_bounds_change_no_block() {
    let generator = example("overworld");
    let first = digest(&generator, 7, 1, None);
    assert_eq!(digest(&generator, 7, 8, None), first);
    assert_eq!(digest(&generator.clone().without_simd(), 7, 2, None), first);
    assert_eq!(digest(&generator, 7, 2, Some(Area::square((0, 0), 4))), first);
    assert_eq!(digest(&Generator::new(generator.packs(), "overworld").unwrap(), 7, 2, None), first);
    assert_ne!(digest(&generator, 8, 2, None), first);
}

#[test]
fn worlds_of_other_seeds_on_the_same_worker_do_not_mix() {
    let (pipeline, stages) = pipeline(&example("overworld"));
    let pool = Pool::builder(pipeline.clone()).workers(1).start().unwrap();
    for seed in (0..20).chain(0..2) {
        let alone = Evaluator::new(&pipeline, seed)
            .get(stages.carvers, (1, 1))
            .unwrap()
            .as_words()
            .to_vec();
        assert!(
            pool.world(seed).get(stages.carvers, (1, 1)).unwrap().as_words() == alone,
            "seed {seed}"
        );
    }
}

/// So that the checks which use it reach every rule, vein, landmark and carver.
#[test]
fn the_example_has_every_block_that_it_could() {
    let (pipeline, stages) = pipeline(&example("overworld"));
    let (pool, mut seen) = (Pool::new(pipeline).unwrap(), BTreeSet::new());
    for chunk in pool.world(7).stream(stages.carvers, Area::square((0, 0), 12), Band::Idle).unwrap()
    {
        let chunk = chunk.unwrap();
        seen.extend(
            (0..256 * 208).step_by(3).map(|at| chunk.block([at % 16, at / 256 - 64, at / 16 % 16])),
        );
    }
    let wanted = "bedrock andesite gravel sand snow_block podzol grass_block dirt calcite dripstone_block tuff water lava \
        cave_air packed_ice terracotta white_terracotta granite copper_ore deepslate_iron_ore raw_iron_block";
    let missing: Vec<_> =
        wanted.split(' ').filter(|it| !seen.contains(&Block::named(it).unwrap())).collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn a_dimension_has_its_own_height_and_light() {
    for (dimension, top, sky) in [("overworld", 207, 15), ("the_end", 127, 0)] {
        let (generator, mut pipeline) = (example(dimension), Pipeline::builder("lit"));
        let blocks = generator.add_stages(&mut pipeline).carvers;
        let light = generator.add_light(&mut pipeline, blocks);
        let light =
            Pool::new(pipeline.build().unwrap()).unwrap().world(1).get(light, (0, 0)).unwrap();
        assert_eq!(
            (light.height().max_y(), light.level(LightKind::Sky, [0, top, 0])),
            (top, Some(sky))
        );
    }
}

#[test]
fn a_survey_is_near_the_ground_that_is_generated() {
    let generator = example("overworld");
    let (pipeline, stages) = pipeline(&generator);
    let (mut evaluator, cells) =
        (Evaluator::new(&pipeline, 7), generator.survey(7, 3, ChunkPos::new(0, 0)));
    let is_near = |at: &i32| {
        let (x, z) = (at % 16 * 8 + 4, at / 16 * 8 + 4);
        let tops =
            evaluator.get(stages.noise, (x >> 4, z >> 4)).unwrap().heightmap(Block::is_opaque);
        (tops[z as usize & 15][x as usize & 15]
            - 1
            - cells[*at as usize / 16][*at as usize % 16].0.y)
            .abs()
            <= 2
    };
    assert!((0..256).filter(is_near).count() >= 240);
}
