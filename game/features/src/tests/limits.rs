//! The check of footprints, and the limits on what a pack can ask for.

use chunkboard_density::{Generator, Packs};
use chunkboard_stepper::Step;

use super::examples::{one_block, placed, simply};
use crate::Features;
use crate::testing::*;

/// It claims to write within 1 block and to read within 2.
struct Liar {
    writes: i32,
    reads: i32,
}

impl Feature for Liar {
    fn place(&self, level: &mut Level<'_>, _: &mut Random, origin: Pos) -> bool {
        let found = level.get(origin.offset(0, 0, -self.reads));
        level.set(origin.offset(self.writes, 0, 0), found)
    }

    fn footprint(&self) -> Footprint {
        Footprint::new(1, 2, 2)
    }
}

fn ground(bed: &Bed) -> Ground {
    bed.with_reader(&[json!("sample:no_op")], |reader| bed.ground(&reader.world))
}

#[test]
fn one_block_beyond_a_footprint_is_noticed() {
    let ground = ground(&Bed::default());
    let overreaches = |[writes, reads]: [i32; 2]| {
        let liar = Configured::new("liar", Box::new(Liar { writes, reads }));
        ground.run(0, |level, random| liar.place(level, random, ORIGIN)).overreaches.len()
    };
    assert_eq!([[1, 2], [2, 2], [1, 3]].map(overreaches), [0, 1, 1]);
}

fn counts(counts: &[i32]) -> Value {
    counts.iter().map(|count| json!({"type": "count", "count": count})).collect()
}

#[test]
fn counts_that_multiply_are_refused_with_their_file() {
    let error = Bed::default().error(placed("sample:no_op", counts(&[4096; 3])));
    assert!(error.contains("0.json") && error.contains("limit of 10,000,000,000"), "{error}");
}

#[test]
fn sequences_that_double_are_refused_though_they_end_in_nothing() {
    let mut bed = Bed::default();
    let mut name = "sample:no_op".to_owned();
    for depth in 0..20 {
        let copies = vec![json!({"feature": name, "placement": []}); 4];
        let sequence = json!({"type": "sequence", "config": {"features": copies}});
        let path = format!("deep/worldgen/configured_feature/{depth}.json");
        bed = bed.file(&path, sequence.to_string());
        name = format!("deep:{depth}");
    }
    let error = bed.error(name);
    assert!(error.contains("17.json") && error.contains("limit of 10,000,000,000"), "{error}");
}

#[test]
fn a_predicate_of_thousands_is_refused_however_it_is_nested() {
    let all_of = |part: Value| json!({"type": "all_of", "predicates": vec![part; 64]});
    let predicate = all_of(all_of(json!({"type": "true"})));
    let filter = json!({"type": "block_predicate_filter", "predicate": predicate});
    let error = Bed::default().error(placed("sample:no_op", json!([filter])));
    assert!(error.contains("predicates: it is over the limit of 4096 predicates"), "{error}");
}

fn run(bed: &Bed, feature: Value) -> Run {
    bed.with_reader(&[feature], |reader| {
        let feature = read_nth(reader, 0).unwrap();
        bed.ground(&reader.world).run(0, |level, random| feature.place(level, random, ORIGIN))
    })
}

#[test]
fn a_step_is_stopped_at_its_limit_of_tries() {
    let run = run(&Bed::default(), placed("sample:no_op", counts(&[4096, 4096, 500])));
    assert!(run.refusal.unwrap().contains("limit of 4,000,000 tries"));
}

#[test]
fn a_step_keeps_no_more_events_than_its_limit() {
    let mut ticking = one_block(simply("tuff"));
    ticking["config"]["schedule_tick"] = true.into();
    let run = run(&Bed::default(), placed(ticking, counts(&[4096, 4096])));
    assert_eq!(run.events.len(), 1 << 18);
    assert!(run.refusal.unwrap().contains("limit of 8 MiB"));
}

#[test]
fn features_that_are_each_within_the_limit_fail_together_by_name() {
    // It finds no water, and so does nothing.
    let magma = json!({"type": "underwater_magma", "config": {
        "floor_search_range": 1, "placement_radius_around_floor": 64, "placement_probability_per_valid_position": 1,
    }});
    let heavy = json!({"feature": magma, "placement": counts(&[3000])});
    let biome =
        json!({"temperature": 0.7, "carvers": [], "features": [["test:a"], ["test:b", "test:c"]]});
    let mut bed = Bed::default().biome("minecraft:plains");
    for name in ["a", "b", "c"] {
        bed = bed.file(&format!("test/worldgen/placed_feature/{name}.json"), heavy.to_string());
    }
    bed = bed.file("minecraft/worldgen/biome/plains.json", biome.to_string());
    let features = bed.with_reader(&[], |reader| {
        let packs = Packs::of_stack(reader.library.stack().clone());
        Features::new(&packs, &Generator::new(&packs, "overworld").unwrap()).unwrap()
    });
    ground(&bed).run(0, |level, _| {
        features.run(Step::RawGeneration, level).unwrap();
        let error = features.run(Step::Lakes, level).unwrap_err().to_string();
        assert!(error.starts_with("test:c: ") && error.contains("10,000,000,000"), "{error}");
        true
    });
}
