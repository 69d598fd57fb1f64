//! The interpreter against deepslate, and against values that the game itself printed.

use std::path::Path;
use std::process::Command;

use chunkboard_stepper::{ChunkPos, Evaluator, Pipeline};
use chunkboard_voxel::Column;
use fastrand::Rng;
use serde_json::{Value, json};

use super::{ROUTES, example, graphs, random_pack};
use crate::compile::machine::Machine;
use crate::interpreter::Context;
use crate::model::Route;
use crate::{Generator, Optimisation, Packs};

const CHUNK: [i32; 2] = [3, 7];

/// Odd graphs have the End's islands, which it has right only south-east of the middle one.
fn points(seed: i64) -> Vec<[i32; 3]> {
    let mut rng = Rng::with_seed(seed as u64);
    let across = if seed % 2 == 1 { 0..500 } else { -30_000..30_000 };
    (0..20).map(|_| [rng.i32(across.clone()), rng.i32(-32..32), rng.i32(across.clone())]).collect()
}

/// How many of our values, biomes and blocks differ from its `answer`.
fn differences(generator: &Generator, seed: i64, answer: &Value) -> [usize; 3] {
    let (seeded, mut wrong) = (generator.seeded(seed), [0; 3]);
    let mut interpreter = generator.site(&seeded, ChunkPos::new(0, 0)).interpreter();
    for (route, theirs) in ROUTES.into_iter().zip(answer["values"].as_array().unwrap()) {
        for (at, theirs) in points(seed).into_iter().zip(theirs.as_array().unwrap()) {
            // It multiplies in another order, and keeps 64 bits in places where the game has 32.
            let ours = interpreter.value(generator.model().route(route), at, Context::Cell);
            wrong[0] += usize::from(
                !theirs.as_f64().is_some_and(|it| (it - ours).abs() <= 1e-4 * ours.abs().max(1.0)),
            );
        }
    }
    if answer["biomes"].is_null() {
        return wrong;
    }
    let mut pipeline = Pipeline::builder("check");
    let stages = generator.add_stages(&mut pipeline);
    let (pipeline, pos) = (pipeline.build().unwrap(), (CHUNK[0], CHUNK[1]));
    let (mut evaluator, names) =
        (Evaluator::new(&pipeline, seed), generator.biomes().map(|it| it.0).collect::<Vec<_>>());
    let theirs = |key: &str| answer[key].as_array().unwrap().iter();
    wrong[1] = evaluator
        .get(stages.climate, pos)
        .unwrap()
        .iter()
        .zip(theirs("biomes"))
        .filter(|it| it.1 != names[usize::from(*it.0)])
        .count();
    let differ = |column: &Column, key, rows: i32| {
        let place =
            |nth: i32| [nth % 16, column.height().min_y() + nth / 16 / rows, nth / 16 % rows];
        (0..).zip(theirs(key)).filter(|it| it.1 != column.block(place(it.0)).name()).count()
    };
    wrong[2] = differ(evaluator.get(stages.noise, pos).unwrap(), "noise", 16);
    // It has no pillars or icebergs.
    if !generator.model().biomes.iter().any(|it| it.has_pillars || it.has_icebergs) {
        wrong[2] += differ(evaluator.get(stages.surface, pos).unwrap(), "surface", 1);
    }
    wrong
}

#[test]
fn deepslate_agrees() {
    let all: Vec<_> = graphs(100)
        .map(|it| random_pack::generator(it, true))
        .chain([example("overworld")])
        .collect();
    let ask = |(seed, generator): (i64, &Generator)| {
        let is_small = generator.height().sections() == 4
            && generator.biomes().len() <= 3 + 3 * usize::from(seed % 8 == 0);
        json!({"packs": generator.packs(), "seed": seed, "points": points(seed), "chunk": is_small.then_some(CHUNK)})
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, Value::from_iter((0..).zip(&all).map(ask)).to_string()).unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/deepslate.js");
    let output = Command::new("node").args([script, "answer"]).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let answers: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    let wrong =
        (0..).zip(all.iter().zip(&answers)).map(|(seed, it)| (seed, differences(it.0, seed, it.1)));
    // Its rounding can tip a choice or a biome that is on the edge: one of 300 values, three of 256 biomes.
    let wrong: Vec<_> = wrong.filter(|it| it.1 != [0; 3]).collect();
    let is_slight = |(_, [values, biomes, blocks]): &(i64, [usize; 3])| {
        *values <= 1 && *biomes <= 3 && *blocks == 0
    };
    assert!(wrong.iter().all(is_slight) && 20 * wrong.len() <= all.len(), "{wrong:?}");
    // The control: another seed.
    let controls: Vec<_> = (0..)
        .zip(all.iter().zip(&answers))
        .map(|(seed, it)| differences(it.0, seed + 2, it.1))
        .collect();
    assert!((0..3).all(|kind| controls.iter().any(|it| it[kind] > 20)));
}

/// Each line is a key and a value's bits.
fn printed(folder: &Path, name: &str) -> Vec<(String, u64)> {
    let text = std::fs::read_to_string(folder.join(name)).unwrap();
    let line = |it: &str| {
        it.split_once(' ').map(|(key, bits)| (key.into(), u64::from_str_radix(bits, 16).unwrap()))
    };
    text.lines().filter_map(line).collect()
}

/// How many of the game's values differ from the compiled form's in any bit, and how many there are.
fn differences_from_the_game(generator: &Generator, folder: &Path) -> (usize, usize) {
    let names = "temperature vegetation continents erosion depth ridges barrier";
    let (mut machine, mut wrong, lines) =
        (Machine::default(), 0, printed(folder, "density_jvm.txt"));
    for (key, bits) in &lines {
        let [seed, name, at] = key[3..]
            .replace(']', "")
            .split('.')
            .map(String::from)
            .collect::<Vec<_>>()
            .try_into()
            .unwrap();
        let at = match at.split(',').map(|it| it.parse().unwrap()).collect::<Vec<i32>>()[..] {
            [x, z] => [x, 0, z],
            ref all => all.try_into().unwrap(),
        };
        let route =
            names.split(' ').position(|it| it == name).map_or(Route::Density, |it| ROUTES[it]);
        let seeded = generator.seeded(seed.parse().unwrap());
        let site = generator.site(&seeded, ChunkPos::new(1000, 1000));
        let ours = match route {
            Route::Erosion | Route::Depth | Route::Barrier => {
                site.at_points(&mut machine, route, &[at])[0]
            }
            _ => site.interpreter().value(generator.model().route(route), at, Context::Far),
        };
        wrong += usize::from(ours.to_bits() != *bits);
    }
    (wrong, lines.len())
}

#[test]
#[ignore = "needs the game's data in GAME_PACK and GAME_HASHES"]
fn the_games_own_values_agree_in_every_bit() {
    let [pack, folder] = ["GAME_PACK", "GAME_HASHES"].map(|it| std::env::var_os(it).expect(it));
    let (folder, packs) = (Path::new(&folder), Packs::open([pack]).unwrap());
    let packs =
        packs.biome_parameters(folder.join("multi_noise_biome_source_parameters.json")).unwrap();
    let generator = Generator::new(&packs, "overworld").unwrap();
    assert_eq!(differences_from_the_game(&generator, folder), (0, 5120));
    let (caught, _) =
        differences_from_the_game(&generator.without(Optimisation::OrderOfSums).unwrap(), folder);
    eprintln!("one reordered sum changes {caught} values");
    assert!(caught > 0);
}
