//! What the game loads, loads, with the game's result.

use std::collections::BTreeSet;

use chunkboard::{ChunkPos, Evaluator};
use chunkboard_density::{ErrorKind, Generator, PackError, Packs};
use chunkboard_voxel::{Block, Column, ColumnBuf};
use serde_json::{Value, json};

use crate::common::*;

/// A dimension of level stone, for a test to change.
struct Tiny {
    dimension: Value,
    files: Files,
}

fn below(y: i32) -> Value {
    json!({"type": "y_clamped_gradient", "from_y": y - 1, "to_y": y, "from_value": 1, "to_value": -1})
}

fn operation(kind: &str, first: Value, second: Value) -> Value {
    json!({"type": kind, "argument1": first, "argument2": second})
}

impl Tiny {
    fn new() -> Self {
        let routes = "temperature vegetation continents erosion depth ridges barrier fluid_level_floodedness \
            fluid_level_spread lava preliminary_surface_level vein_toggle vein_ridged vein_gap";
        let mut router: Value = routes.split_whitespace().map(|key| (key, 0)).collect();
        router["final_density"] = below(40);
        let settings = json!({
            "sea_level": 0, "default_block": {"Name": "stone"}, "default_fluid": {"Name": "water"},
            "aquifers_enabled": false, "ore_veins_enabled": false, "legacy_random_source": false,
            "noise": {"min_y": 0, "height": 64, "size_horizontal": 1, "size_vertical": 1},
            "noise_router": router, "surface_rule": {"type": "sequence", "sequence": []},
        });
        let dimension = json!({
            "type": {"min_y": 0, "height": 64, "has_skylight": true, "has_ceiling": false},
            "generator": {"type": "noise", "settings": settings, "biome_source": {"type": "fixed", "biome": "t:bare"}},
        });
        Self { dimension, files: Vec::new() }
            .file("t/worldgen/biome/bare", json!({"temperature": 1, "carvers": []}))
    }

    /// `path` has keys between slashes, from the dimension's definition.
    fn set(mut self, path: &str, value: Value) -> Self {
        *path.split('/').fold(&mut self.dimension, |at, key| &mut at[key]) = value;
        self
    }

    fn setting(self, path: &str, value: Value) -> Self {
        self.set(&format!("generator/settings/{path}"), value)
    }

    fn density(self, function: Value) -> Self {
        self.setting("noise_router/final_density", function)
    }

    fn file(mut self, name: &str, text: impl ToString) -> Self {
        self.files.extend(one(&format!("data/{name}.json"), text));
        self
    }

    fn load(self) -> Result<Generator, PackError> {
        let pack =
            folder([one("data/t/dimension/tiny.json", &self.dimension), self.files].concat());
        let generator = Generator::new(&Packs::open([EXAMPLE.as_ref(), pack.path()])?, "t:tiny")?;
        // As a worker process gets it.
        let sent =
            serde_json::from_str(&serde_json::to_string(generator.packs()).unwrap()).unwrap();
        let again = Generator::new(&sent, "t:tiny").unwrap();
        assert!(again.hash() == generator.hash() && chunk(&again, 0) == chunk(&generator, 0));
        Ok(generator)
    }

    /// The blocks of the first column, from the bottom, with how many of each.
    fn column(self) -> Vec<(String, usize)> {
        runs(&chunk(&self.load().unwrap(), 0))
    }

    fn stone(self) -> usize {
        self.column().iter().filter(|(name, _)| name == "stone").map(|(_, count)| count).sum()
    }
}

fn chunk(generator: &Generator, x: i32) -> Box<Column> {
    let (pipeline, stages) = pipeline(generator);
    ColumnBuf::from(Evaluator::new(&pipeline, 1).get(stages.carvers, (x, 0)).unwrap()).to_column()
}

fn runs(chunk: &Column) -> Vec<(String, usize)> {
    let ys = chunk.height().min_y()..=chunk.height().max_y();
    let blocks: Vec<_> = ys.map(|y| chunk.block([0, y, 0])).collect();
    blocks.chunk_by(Block::eq).map(|run| (run[0].to_string(), run.len())).collect()
}

fn named(runs: &[(&str, usize)]) -> Vec<(String, usize)> {
    runs.iter().map(|(name, count)| (name.to_string(), *count)).collect()
}

#[track_caller]
fn warns(generator: &Generator, words: &[&str]) {
    let all = generator.warnings();
    assert!(
        all.iter().any(|it| words.iter().all(|word| it.replace('\\', "/").contains(word))),
        "{all:#?}"
    );
}

#[test]
fn a_flat_dimension_has_its_layers_from_the_bottom_as_far_as_they_fit() {
    let flat = |layers: &[(&str, i32)]| {
        let layers: Vec<_> =
            layers.iter().map(|it| json!({"block": it.0, "height": it.1})).collect();
        let generator =
            json!({"type": "minecraft:flat", "settings": {"biome": 7, "layers": layers}});
        Tiny::new().set("type/min_y", json!(-32)).set("generator", generator)
    };
    let layers = [("bedrock", 1), ("dirt", 0), ("sandstone", 2), ("water", 3)];
    let generator = flat(&layers).load().unwrap();
    let made = chunk(&generator, 5);
    assert_eq!(
        runs(&made),
        named(&[("bedrock", 1), ("sandstone", 2), ("water[level=0]", 3), ("air", 58)])
    );
    assert_eq!(
        (made.biome([0; 3]).name(), made.marks().count(), generator.sea_level()),
        ("plains", 0, -63)
    );
    let (cell, _) = generator.survey(1, 2, ChunkPos::new(3, 3))[0][0];
    assert_eq!(
        (cell.y, cell.block.name(), cell.fluid),
        (-30, "sandstone", Some((-27, Block::WATER)))
    );
    assert_eq!(flat(&[("stone", 4064)]).column(), named(&[("stone", 64)]));
    assert_eq!(flat(&[]).column(), named(&[("air", 64)]));
    assert_eq!(
        flat(&[("stone", 4064), ("dirt", 1)]).load().unwrap_err().kind(),
        ErrorKind::Invalid
    );
}

#[test]
fn a_preset_chooses_the_dimensions_that_no_file_describes() {
    let preset = |block: &str| {
        let settings = json!({"layers": [{"block": block, "height": 1}]});
        let flat =
            json!({"type": "isles:open", "generator": {"type": "flat", "settings": settings}});
        json!({"dimensions": {"minecraft:overworld": flat, "the_nether": flat, "a:first": flat}})
    };
    let pack = folder(
        [
            one("data/minecraft/worldgen/world_preset/normal.json", preset("stone")),
            one("data/t/worldgen/world_preset/sandy.json", preset("sand")),
        ]
        .concat(),
    );
    let usual = Packs::open([EXAMPLE.as_ref(), pack.path()]).unwrap();
    let sandy = usual.clone().preset("t:sandy").unwrap();
    assert_eq!(usual.presets(), ["minecraft:normal", "t:sandy"]);
    let [first, second] = [&usual, &sandy].map(|it| Generator::new(it, "the_nether").unwrap());
    let sent = Generator::new(second.packs(), "the_nether").unwrap();
    assert_eq!(
        [&first, &second, &sent].map(|it| runs(&chunk(it, 0))[0].0.clone()),
        ["stone", "sand", "sand"]
    );
    assert_ne!(first.hash(), second.hash());
    assert_eq!(second.dimension().definition["generator"]["type"], "minecraft:flat");

    let all = sandy.dimensions().unwrap();
    let names: Vec<_> = all.iter().map(|it| (&*it.name, it.is_from_preset)).collect();
    assert_eq!(
        names,
        [
            ("minecraft:overworld", false),
            ("minecraft:the_nether", true),
            ("minecraft:the_end", false),
            ("a:first", true)
        ]
    );
    assert_eq!(&all[1], second.dimension());
    warns(
        &Generator::new(&sandy, "overworld").unwrap(),
        &["overworld.json", "wins over the preset t:sandy"],
    );
    let error = usual.preset("t:sandey").unwrap_err();
    assert!(
        error.kind() == ErrorKind::Input && error.to_string().contains("did you mean \"t:sandy\"?")
    );
}

#[test]
fn a_property_that_a_block_cannot_have_is_ignored_and_the_others_count() {
    let properties = json!({"axis": "y", "type": "top", "waterlogged": true});
    let slab =
        Tiny::new().setting("default_block", json!({"Name": "oak_slab", "Properties": properties}));
    let generator = slab.load().unwrap();
    assert_eq!(runs(&chunk(&generator, 0))[0].0, "oak_slab[type=top,waterlogged=false]");
    warns(&generator, &["default_block.Properties.axis: oak_slab has no such property"]);
    warns(&generator, &["Properties.waterlogged", "keeps \"false\""]);
    for properties in [json!({"axis": "w"}), json!([1])] {
        let log = Tiny::new()
            .setting("default_block", json!({"Name": ":oak_log", "Properties": properties}));
        assert_eq!(log.column()[0].0, "oak_log[axis=y]");
    }
}

#[test]
fn a_splines_interval_is_the_one_that_the_games_search_finds() {
    // At 0.5, of four points it tries the third and then the second or the fourth.
    let is_solid = |points: &[(f64, i32)]| {
        let points =
            points.iter().map(|it| json!({"location": it.0, "value": it.1, "derivative": 0}));
        let spline = json!({"coordinate": 0.5, "points": points.collect::<Value>()});
        Tiny::new().density(json!({"type": "spline", "spline": spline})).stone() > 0
    };
    assert!(is_solid(&[(9.0, -1), (8.0, -1), (0.0, 1), (1.0, 1)]));
    assert!(is_solid(&[(9.0, -1), (0.0, 1), (1.0, 1), (0.4, -1)]));
    assert!(!is_solid(&[(0.0, 1), (1.0, 1), (0.0, 1), (0.2, -1)]));
    assert!(is_solid(&[(0.5, -1), (0.5, 1)]));
}

fn with_noise(first_octave: i64, amplitudes: Value) -> Tiny {
    Tiny::new()
        .file("t/worldgen/noise/n", json!({"firstOctave": first_octave, "amplitudes": amplitudes}))
}

fn noise(scale: f64) -> Value {
    json!({"type": "noise", "noise": "t:n", "xz_scale": scale, "y_scale": 0})
}

#[test]
fn a_noise_takes_any_octave_and_overflows_where_the_games_does() {
    let ground_if_small = |input| {
        json!({"type": "range_choice", "input": input, "min_inclusive": -3, "max_exclusive": 3,
            "when_in_range": below(40), "when_out_of_range": -1})
    };
    // 2^88 is reached at x = 16, and a little earlier in the second stack.
    let generator = with_noise(84, json!([1])).density(ground_if_small(noise(1.0))).load().unwrap();
    for generator in [generator.clone().without_simd(), generator] {
        let is_solid = |x: i32| !chunk(&generator, x >> 4).block([x, 0, 0]).is_air();
        assert_eq!([-64, -15, 0, 15, 64].map(is_solid), [false, true, true, true, false]);
    }
    for (first_octave, count, stone) in [
        (-5000, 1, 40),
        (i32::MIN.into(), 3, 40),
        (-200, 100, 40),
        (7, 0, 40),
        (i32::MAX.into(), 2, 0),
    ] {
        let tiny =
            with_noise(first_octave, json!(vec![1; count])).density(ground_if_small(noise(1.0)));
        assert_eq!(tiny.stone(), stone, "{first_octave}");
    }
}

#[test]
fn min_and_max_trust_the_bounds_that_the_game_declares() {
    // The square of 0.5 declares 0.5 as its least, so the game never sees that it is below 0.4.
    let is_over_a_third =
        |least| Tiny::new().density(operation("add", json!(-0.33), least)).stone() > 0;
    let square = json!({"type": "square", "argument": 0.5});
    assert!(is_over_a_third(operation("min", json!(0.4), square.clone())));
    assert!(!is_over_a_third(operation("min", square.clone(), json!(0.4))));
    assert!(!is_over_a_third(operation(
        "min",
        json!(0.4),
        json!({"type": "blend_density", "argument": square})
    )));

    let huge = json!({"type": "abs", "argument": {"type": "shifted_noise", "noise": "t:n", "xz_scale": 0,
        "y_scale": 0, "shift_x": 1.01, "shift_y": 0, "shift_z": 0}});
    let is_huge =
        |most| with_noise(88, json!([1])).density(operation("add", json!(-100), most)).stone() > 0;
    assert!(is_huge(operation("max", json!(1), huge.clone())));
    assert!(!is_huge(operation("max", json!(50), huge)));
}

#[test]
fn a_search_for_a_surface_may_start_above_every_world() {
    let found = |density: Value, upper: f64, step: i32| json!({"type": "find_top_surface", "density": density, "upper_bound": upper, "lower_bound": 0, "cell_height": step});
    let equals = |function, wanted: i32| {
        let choice = json!({"type": "range_choice", "input": function, "min_inclusive": wanted,
            "max_exclusive": wanted + 1, "when_in_range": 1, "when_out_of_range": -1});
        Tiny::new().density(json!({"type": "flat_cache", "argument": choice})).stone() > 0
    };
    assert!(equals(found(json!(1), 70_000.7, 1), 70_000));
    assert!(equals(found(json!(1), 70_000.7, 30_000), 60_000));
    assert!(equals(found(below(40), 2e9, 8), 32));
}

#[test]
fn heights_may_be_anything_that_the_game_takes() {
    let at = |min_y: i32, height: i32| {
        Tiny::new().setting("noise/min_y", json!(min_y)).setting("noise/height", json!(height))
    };
    assert_eq!(at(16, 256).column(), named(&[("air", 16), ("stone", 24), ("air", 24)]));
    assert_eq!([at(0, 0).stone(), at(64, 64).stone()], [0, 0]);
    // Only whole cells of 12 are filled.
    assert_eq!(at(0, 64).setting("noise/size_vertical", json!(3.9)).density(json!(1)).stone(), 60);
    // An anchor counts from the bottom plus the lesser height, which here is above the world.
    let anchor = json!({"type": "y_above", "anchor": {"below_top": 49}, "surface_depth_multiplier": 0, "add_stone_depth": false});
    let rule = json!({"type": "condition", "if_true": anchor, "then_run": {"type": "block", "result_state": {"Name": "dirt"}}});
    assert_eq!(at(16, 256).setting("surface_rule", rule).stone(), 14);
    let sea = |level: i32| {
        Tiny::new().setting("sea_level", json!(level)).setting("aquifers_enabled", json!(level < 0))
    };
    assert_eq!(sea(i32::MAX).column(), named(&[("stone", 40), ("water[level=0]", 24)]));
    assert_eq!(sea(i32::MIN).column(), named(&[("stone", 40), ("air", 24)]));
}

#[test]
fn a_tag_may_stand_for_any_set_and_keeps_its_order() {
    let optional = |name: &str| json!({"id": name, "required": false});
    let board = |biomes: Value| {
        let tiny = Tiny::new().set(
            "generator/biome_source",
            json!({"type": "checkerboard", "biomes": biomes, "scale": 0}),
        );
        let values =
            json!(["t:bare", optional("t:absent"), "#t:inner", optional("#t:broken"), "plains"]);
        tiny.file("t/tags/worldgen/biome/all", json!({"values": values}))
            .file("t/tags/worldgen/biome/inner", json!({"values": ["ocean", "t:bare"]}))
            .file("t/tags/worldgen/biome/broken", json!({"values": ["snowy_plains", "t:absent"]}))
    };
    let generator = board(json!("#t:all")).load().unwrap();
    assert_eq!(
        Vec::from_iter(generator.biomes().map(|it| it.0)),
        ["t:bare", "minecraft:ocean", "minecraft:plains"]
    );
    let listed = board(json!(["t:bare", "ocean", "plains"])).load().unwrap();
    assert!((0..4).all(|x| chunk(&generator, x) == chunk(&listed, x)));

    let carved = |carvers: Value| {
        let tiny = Tiny::new()
            .density(json!(1))
            .set("type/height", json!(128))
            .setting("noise/height", json!(128));
        let tiny =
            tiny.file("t/worldgen/biome/bare", json!({"temperature": 1, "carvers": carvers}));
        let tag = json!({"values": ["isles:gorge", optional("t:absent"), "isles:cave"]});
        let generator = tiny.file("t/tags/worldgen/configured_carver/both", tag).load().unwrap();
        [0, 3, 6].map(|x| chunk(&generator, x))
    };
    let inline = read("data/isles/worldgen/configured_carver/cave.json");
    assert!(carved(json!("#t:both")) == carved(json!(["isles:gorge", inline])));
    assert!(carved(json!("#t:both")) != carved(json!(["isles:cave", "isles:gorge"])));
}

#[test]
fn a_packs_own_biome_keeps_its_name() {
    let made = chunk(&Tiny::new().load().unwrap(), 0);
    assert_eq!(made.biome_name(made.biome([0; 3])), "t:bare");
}

#[test]
fn an_error_says_whether_the_game_would_refuse_it_too() {
    use ErrorKind::{Input, Invalid, Unsupported};
    let typed = |kind: &str| Tiny::new().density(json!({"type": kind}));
    let biome = |biome: Value| Tiny::new().set("generator/biome_source/biome", biome);
    let carvers = |set: Value| {
        Tiny::new().file("t/worldgen/biome/bare", json!({"temperature": 1, "carvers": set}))
    };
    let inline_noise = json!({"type": "shift", "argument": {"firstOctave": 0, "amplitudes": [1]}});
    let cases = [
        (typed("sine"), Invalid, "unknown density function \"sine\""),
        (typed("somemod:sine"), Unsupported, "\"somemod:sine\" needs a mod"),
        (typed("weird_scaled_sampler"), Invalid, "before 26.2"),
        (Tiny::new().density(inline_noise), Invalid, "a file of its own"),
        (
            Tiny::new().setting("default_block/Name", json!("somemod:stone")),
            Unsupported,
            "needs a mod",
        ),
        (Tiny::new().setting("noise/size_horizontal", json!(3)), Unsupported, "cells of 12"),
        (Tiny::new().setting("noise/size_horizontal", json!(5)), Invalid, "from 1 to 4"),
        (Tiny::new().set("generator/type", json!("debug")), Unsupported, "every block"),
        (biome(json!("t:nowhere")), Invalid, "no pack has data/t/worldgen/biome/nowhere.json"),
        (biome(json!("desert")), Input, "give its jar first"),
        (biome(json!({"temperature": 1})), Unsupported, "a file of its own"),
        (carvers(json!({"air": []})), Invalid, "one list"),
        (carvers(json!("#t:nowhere")), Invalid, "tags/worldgen/configured_carver/nowhere.json"),
        (carvers(json!(["#t:nowhere"])), Invalid, "a tag cannot stand in a list"),
        (carvers(json!(vec!["isles:cave"; 257])), Unsupported, "256 carvers"),
    ];
    for (tiny, kind, words) in cases {
        let error = tiny.load().unwrap_err();
        let message = error.to_string();
        assert!(
            error.kind() == kind && message.contains(words) && !message.contains("did you mean"),
            "{message}"
        );
        assert_eq!(message.contains("the game would refuse this too"), kind == Invalid);
        assert_eq!(message.contains("does not support this"), kind == Unsupported);
    }
}

#[test]
fn what_only_the_game_needs_is_a_warning() {
    let generator = Tiny::new().setting("spawn_target", json!([{}])).load().unwrap();
    warns(
        &generator,
        &[
            "would not open",
            "tiny.json: type (has_ender_dragon_fight",
            "bare.json (has_precipitation",
        ],
    );
    warns(&generator, &["spawn_target[0]: \"offset\" is missing", "the game would refuse"]);
}

#[test]
fn fluids_that_the_surface_places_or_that_lie_between_aquifers_are_marked() {
    let top = json!({"type": "stone_depth", "offset": 0, "add_surface_depth": false, "secondary_depth_range": 0, "surface_type": "floor"});
    let rule = json!({"type": "condition", "if_true": top, "then_run": {"type": "block", "result_state": {"Name": "lava"}}});
    let pools =
        Tiny::new().setting("sea_level", json!(50)).setting("surface_rule", rule).load().unwrap();
    let marks: Vec<_> = chunk(&pools, 0).marks().collect();
    assert!(marks.len() == 256 && marks.iter().all(|[_, y, _]| *y == 39));

    let (pipeline, stages) = pipeline(&example("overworld"));
    let mut evaluator = Evaluator::new(&pipeline, 7);
    let (mut by_noise, mut by_carvers) = (0, 0);
    for at in (0..64).map(|nth| (nth % 8, nth / 8)) {
        let noise = evaluator.get(stages.noise, at).unwrap();
        assert!(noise.marks().all(|it| noise.block(it).has_fluid()));
        let before: BTreeSet<_> = noise.marks().collect();
        let after: BTreeSet<_> = evaluator.get(stages.carvers, at).unwrap().marks().collect();
        assert!(before.is_subset(&after));
        by_noise += before.len();
        by_carvers += after.len() - before.len();
    }
    assert!(by_noise > 0 && by_carvers > 0);
}

#[test]
fn the_spawn_is_sought_where_the_climate_suits() {
    let targeting = |temperature: Value| {
        let any = json!([-2, 2]);
        let target = json!({"temperature": temperature, "humidity": any, "continentalness": any,
            "erosion": any, "depth": 0, "weirdness": any, "offset": 0});
        let tiny = Tiny::new().setting("spawn_target", json!([target]));
        // It is warm only on the island in the middle, which is 100 blocks wide.
        tiny.setting("noise_router/temperature", json!({"type": "end_islands"}))
            .load()
            .unwrap()
            .spawn_near(1)
    };
    assert_eq!(targeting(json!([0, 2])), [0, 0]);
    let [x, z] = targeting(json!([-2, -0.5]));
    assert!((150 * 150..=192 * 192).contains(&(x * x + z * z)), "{x}, {z}");
}
