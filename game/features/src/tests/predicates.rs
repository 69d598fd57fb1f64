//! Where each block predicate holds.

use super::examples::{one_block, placed, predicates, simply, state};
use crate::testing::*;

/// Of each, whether it holds at a place of a bed.
fn hold(bed: &Bed, predicates: &[Value], at: Pos) -> Vec<bool> {
    let filtered = |predicate| {
        let filter = json!({"type": "block_predicate_filter", "predicate": predicate});
        placed(one_block(simply("tuff")), json!([filter]))
    };
    let features: Vec<_> = predicates.iter().map(filtered).collect();
    bed.with_reader(&features, |reader| {
        let ground = bed.ground(&reader.world);
        let holds = |nth| {
            let feature = read_nth(reader, nth).unwrap();
            let run = ground.run(0, |level, random| feature.place(level, random, at));
            assert!(run.overreaches.is_empty(), "{:?}", run.overreaches);
            run.succeeded
        };
        (0..features.len()).map(holds).collect()
    })
}

#[test]
fn the_examples_hold_above_stone_in_the_plains() {
    let bed = Bed::new(&[("stone", 64)]).biome("minecraft:plains");
    assert_eq!(hold(&bed, &predicates(), ORIGIN), vec![true; predicates().len()]);
}

#[test]
fn each_fails_where_it_should() {
    let bed = Bed::new(&[("water", 8)]).block(ORIGIN.at_y(-60), "oak_slab[waterlogged=true]");
    let failing = [
        json!({"type": "all_of", "predicates": [{"type": "true"}, {"type": "replaceable"}]}),
        json!({"type": "any_of", "predicates": []}),
        json!({"type": "not", "predicate": {"type": "true"}}),
        json!({"type": "solid", "offset": [1, 0, 0]}),
        json!({"type": "has_sturdy_face", "direction": "up"}),
        json!({"type": "inside_world_bounds", "offset": [0, -5, 0]}),
        json!({"type": "matching_biomes", "biomes": "plains"}),
        json!({"type": "matching_blocks", "blocks": "water"}),
        json!({"type": "matching_block_tag", "tag": "test:none"}),
        json!({"type": "matching_fluids", "fluids": ["empty", "flowing_water", "lava"]}),
        json!({"type": "would_survive", "state": state("torch"), "offset": [0, 1, 0]}),
    ];
    assert_eq!(hold(&bed.biome("minecraft:ocean"), &failing, ORIGIN.at_y(-60)), [false; 11]);
}

#[test]
fn a_tag_matches_every_state_of_its_blocks_and_a_fluid_what_holds_it() {
    let bed = Bed::default().block(ORIGIN, "oak_slab[waterlogged=true]");
    let bed = bed.file("test/tags/block/slabs.json", r#"{"values": ["oak_slab"]}"#);
    let holding = [
        json!({"type": "matching_block_tag", "tag": "test:slabs"}),
        json!({"type": "matching_fluids", "fluids": "water"}),
    ];
    assert_eq!(hold(&bed, &holding, ORIGIN), [true; 2]);
}
