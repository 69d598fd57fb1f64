//! Every sample and example with some of its values changed: each is refused, or else placed within
//! its footprint. `FEATURE_MUTATIONS` says how many to try, and `FEATURE_MUTATION_SEED` which.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

use super::examples::{modifiers, one_block, placed, predicates, processors, providers};
use super::examples::{samples, simply};
use crate::testing::*;

const USUAL_COUNT: u64 = 600;
/// How many share a pack.
const BATCH: u64 = 300;
/// One that admits to more work than this is read, but not placed.
const MOST_WORK: u64 = 3_000_000;
/// A footprint counts blocks, each of which may be read with its neighbours, and several times.
const READS_PER_BLOCK: u64 = 64;
/// The corners of the nine chunks and the ends of the world, and places beyond those.
const ODD_ORIGINS: [[i32; 3]; 6] =
    [[-16, 0, -16], [31, 0, 31], [8, -64, 8], [8, 207, 8], [8, -4000, 8], [8, 4000, 8]];
const NUMBERS: [f64; 24] = [
    0.0,
    0.0,
    1.0,
    1.0,
    -1.0,
    2.0,
    -2.0,
    3.0,
    0.5,
    1e-30,
    8.0,
    12.0,
    16.0,
    -16.0,
    24.0,
    32.0,
    64.0,
    128.0,
    256.0,
    4096.0,
    16_777_216.0,
    2_147_483_647.0,
    -2_147_483_648.0,
    1e300,
];
/// Some lack the properties that a feature expects of its blocks, and some have block entities.
const BLOCKS: [&str; 8] =
    ["air", "stone", "water", "chest", "oak_leaves", "vine", "tall_grass", "pointed_dripstone"];

fn beds() -> Vec<Bed> {
    let doorway = ORIGIN.offset(3, 0, 0).between(ORIGIN.offset(4, 1, 0));
    let mut beds = vec![
        Bed::new(&[("stone", 60), ("dirt", 3), ("grass_block", 1)]),
        Bed::new(&[("stone", 60), ("dirt", 4), ("water", 30)]),
        Bed::new(&[("stone", 64), ("air", 8), ("stone", 30)]),
        Bed::new(&[("stone", 64), ("air", 2), ("stone", 30)]),
        Bed::new(&[("netherrack", 64), ("air", 8), ("netherrack", 30)]),
        Bed::new(&[("stone", 64), ("water", 30)]).block(ORIGIN.offset(1, 0, 0), "packed_ice"),
        Bed::new(&[("stone", 64)]).block(ORIGIN.offset(1, 0, 0), "stone"),
        Bed::new(&[("stone", 10)]),
        Bed::new(&[("stone", 180)]),
        Bed::new(&[("stone", 80)]).block(ORIGIN.offset(1, 0, 0), "air"),
        doorway.fold(Bed::new(&[("stone", 80)]), |bed, at| bed.block(at, "air")),
    ];
    let tops = ["crimson_nylium", "warped_nylium", "end_stone", "mycelium", "snow_block", "sand"];
    beds.extend(tops.map(|top| Bed::new(&[("stone", 60), (top, 4)])));
    beds.into_iter().map(|bed| bed.biome("minecraft:snowy_plains")).collect()
}

/// All are placed features, whose work is limited.
fn originals() -> Vec<Value> {
    let samples = samples();
    let mut fossil = samples.iter().find(|(name, _)| name == "fossil").unwrap().1.clone();
    let tuff = || one_block(simply("tuff"));
    let filter = |predicate| json!([{"type": "block_predicate_filter", "predicate": predicate}]);
    let mut all: Vec<_> =
        samples.into_iter().map(|(_, sample)| placed(sample, json!([]))).collect();
    all.extend(modifiers().into_iter().map(|modifier| placed(tuff(), json!([modifier]))));
    all.extend(predicates().into_iter().map(|predicate| placed(tuff(), filter(predicate))));
    all.extend(providers().into_iter().map(|provider| placed(one_block(provider), json!([]))));
    for processor in processors() {
        fossil["config"]["fossil_processors"] = json!([processor]);
        fossil["config"]["overlay_processors"] = json!([]);
        all.push(placed(fossil.clone(), json!([])));
    }
    all
}

/// The JSON pointer of each value within `value`, but for types.
fn pointers(value: &Value, path: &str, all: &mut Vec<String>) {
    let mut enter = |key: &dyn std::fmt::Display, part| {
        all.push(format!("{path}/{key}"));
        pointers(part, &format!("{path}/{key}"), all);
    };
    match value {
        Value::Array(items) => items.iter().enumerate().for_each(|(nth, item)| enter(&nth, item)),
        Value::Object(entries) => {
            let kept = entries.iter().filter(|(key, _)| !key.ends_with("type"));
            kept.for_each(|(key, part)| enter(key, part));
        }
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => {}
    }
}

fn number(rng: &mut Rng) -> f64 {
    rng.choice(NUMBERS).unwrap()
}

/// Most often another value of the same sort, since that may load.
fn changed(value: &Value, rng: &mut Rng) -> Value {
    let of_another_sort = [json!(null), json!([]), json!({}), json!(""), json!(true), json!(1)];
    match value {
        _ if rng.u8(..12) == 0 => rng.choice(of_another_sort).unwrap(),
        Value::Number(_) if rng.u8(..10) == 0 => {
            json!({"type": "uniform", "min_inclusive": number(rng).min(1.0), "max_inclusive": number(rng)})
        }
        Value::Number(_) => number(rng).into(),
        Value::Bool(flag) => (!flag).into(),
        Value::String(_) => rng.choice(BLOCKS).unwrap().into(),
        Value::Array(_) if rng.bool() => json!([]),
        Value::Array(items) => items.iter().chain(items).cloned().collect(),
        Value::Object(entries) if entries.contains_key("Name") => {
            json!({"Name": rng.choice(BLOCKS)})
        }
        Value::Object(entries) if entries.contains_key("state") && entries.contains_key("type") => {
            rng.choice(providers()).unwrap()
        }
        // Its key is as good as dropped.
        Value::Object(_) | Value::Null => Value::Null,
    }
}

fn mutated(original: &Value, rng: &mut Rng) -> Value {
    let mut mutant = original.clone();
    let placed = &mut mutant["config"]["features"][0];
    for _ in 0..rng.choice([1, 1, 1, 2, 3]).unwrap() {
        let mut all = Vec::new();
        pointers(placed, "", &mut all);
        // Most faults are in numbers, and to drop a whole part is nearly always refused.
        let is_number = |pointer: &&String| placed.pointer(pointer).unwrap().is_number();
        let numbers: Vec<_> = all.iter().filter(is_number).collect();
        let chosen =
            rng.choice(numbers).filter(|_| rng.u8(..4) > 0).or(all.get(rng.usize(..all.len())));
        let value = placed.pointer_mut(chosen.unwrap()).unwrap();
        *value = changed(value, rng);
    }
    if let Some(placement) = placed["placement"].as_array_mut().filter(|_| rng.u8(..10) == 0) {
        placement.extend(rng.choice(modifiers()));
    }
    mutant
}

/// Where a feature writes something.
#[derive(Clone, Copy)]
struct Site {
    ground: usize,
    origin: Pos,
}

fn site_for(feature: &Configured, grounds: &[Ground]) -> Option<Site> {
    let on_each = |y| (0..grounds.len()).map(move |ground| Site { ground, origin: ORIGIN.up(y) });
    [0, -1, 7, -20, 29].into_iter().flat_map(on_each).find(|site| {
        let place =
            |level: &mut Level<'_>, random: &mut _| feature.place(level, random, site.origin);
        (0..2).any(|seed| !grounds[site.ground].run(seed, place).writes.is_empty())
    })
}

#[derive(Debug, Default)]
struct Tally {
    refused: u64,
    too_heavy: u64,
    idle: u64,
    acted: u64,
}

/// Whether it wrote anything. Panics at any fault.
fn try_out(feature: &Configured, ground: &Ground, origin: Pos, seed: usize) -> bool {
    let run = ground.run(seed, |level, random| feature.place(level, random, origin));
    assert!(run.overreaches.is_empty(), "{:?}", run.overreaches);
    let work = feature.footprint().work;
    let visits = run.reads + run.places.len() as u64;
    assert!(visits <= READS_PER_BLOCK * (work + 256), "{visits} visits for a work of {work}");
    !run.writes.is_empty()
}

fn variable(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |text| text.parse().expect(name))
}

#[test]
fn no_mutation_panics_or_leaves_its_footprint() {
    let originals = originals();
    let (grounds, sites) = Bed::default().with_reader(&originals, |reader| {
        let grounds: Vec<_> = beds().iter().map(|bed| bed.ground(&reader.world)).collect();
        let site = |nth| site_for(&read_nth(reader, nth).unwrap(), &grounds);
        let sites: Vec<_> = (0..originals.len()).map(site).collect();
        (grounds, sites)
    });
    let idle = originals.iter().zip(&sites).filter(|(_, site)| site.is_none());
    let idle: Vec<_> = idle.map(|(original, _)| original).collect();
    assert_eq!(idle, [&placed(json!({"type": "no_op", "config": {}}), json!([]))]);

    let count = variable("FEATURE_MUTATIONS", USUAL_COUNT);
    let mut rng = Rng::with_seed(variable("FEATURE_MUTATION_SEED", 0));
    let mut tally = Tally::default();
    let mut faults = Vec::new();
    for _ in 0..count.div_ceil(BATCH) {
        let sources: Vec<_> = (0..BATCH).map(|_| rng.usize(..originals.len())).collect();
        let mutants: Vec<_> =
            sources.iter().map(|nth| mutated(&originals[*nth], &mut rng)).collect();
        Bed::default().with_reader(&mutants, |reader| {
            for (nth, source) in sources.into_iter().enumerate() {
                let site = sites[source].unwrap_or(Site { ground: 0, origin: ORIGIN });
                let odd_ground = &grounds[rng.usize(..grounds.len())];
                let odd_origin = rng.choice(ODD_ORIGINS).unwrap().into();
                let check = || match read_nth(reader, nth) {
                    Err(error) => {
                        assert!(error.to_string().contains(".json"), "{error}");
                        tally.refused += 1;
                    }
                    Ok(feature) if feature.footprint().work > MOST_WORK => tally.too_heavy += 1,
                    Ok(feature) => {
                        try_out(&feature, odd_ground, odd_origin, nth);
                        match try_out(&feature, &grounds[site.ground], site.origin, nth) {
                            true => tally.acted += 1,
                            false => tally.idle += 1,
                        }
                    }
                };
                if catch_unwind(AssertUnwindSafe(check)).is_err() {
                    eprintln!("That was {}", mutants[nth]["config"]["features"][0]);
                    faults.push(source);
                }
            }
        });
    }
    assert_eq!(faults.len(), 0, "mutants failed");
    assert!(tally.refused > count / 5 && tally.acted > count / 5, "{tally:?}");
}
