//! Packs as people have them, whole and broken.

use std::io::Write;
use std::path::{Path, PathBuf};

use chunkboard_density::{Generator, PackError, Packs};
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::common::*;

const DEPTH: &str = "data/isles/worldgen/density_function/depth.json";
const SETTINGS: &str = "data/isles/worldgen/noise_settings/isles.json";
const DIMENSION: &str = "data/minecraft/dimension/overworld.json";

fn example_files() -> Files {
    let files =
        walkdir::WalkDir::new(EXAMPLE).into_iter().flatten().filter(|it| it.file_type().is_file());
    let name =
        |path: &Path| path.strip_prefix(EXAMPLE).unwrap().to_str().unwrap().replace('\\', "/");
    files.map(|it| (name(it.path()), std::fs::read(it.path()).unwrap())).collect()
}

fn changed(name: &str, pointer: &str, value: Value) -> Files {
    let mut all = read(name);
    *all.pointer_mut(pointer).unwrap() = value;
    one(name, all)
}

fn zipped(files: Files) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn hash(paths: &[PathBuf]) -> Result<u128, PackError> {
    Ok(Generator::new(&Packs::open(paths)?, "overworld")?.hash())
}

fn over_the_example(files: Files) -> Result<u128, PackError> {
    hash(&[EXAMPLE.into(), folder(files).path().into()])
}

fn of_zip(files: Files) -> Result<u128, PackError> {
    hash(&[folder(vec![("pack.zip".into(), zipped(files))]).path().join("pack.zip")])
}

#[track_caller]
fn says(result: Result<u128, PackError>, words: &[&str]) {
    let message = result.unwrap_err().to_string().replace('\\', "/");
    assert!(words.iter().all(|it| message.contains(it)), "{message}");
}

#[test]
fn the_hash_is_of_meaning_and_never_changes() {
    let same = Ok(example("overworld").hash());
    assert_eq!(same, Ok(0xe725_08f7_5922_6a84_669f_f3de_eeb8_13e7));
    assert_eq!(of_zip(example_files()), same);
    let saved_on_windows = |(name, bytes): (String, Vec<u8>)| {
        let text =
            String::from_utf8(bytes).unwrap().replace('\n', "\r\n").replace(": 1,", ": 1.0,");
        (name.replace('/', "\\"), format!("\u{feff}{text}").into())
    };
    let texts = example_files().into_iter().filter(|(name, _)| !name.ends_with(".nbt"));
    assert_eq!(of_zip(texts.map(saved_on_windows).collect()), same);
    let litter = [
        one("__MACOSX/data/isles/worldgen/noise/._wide.json", "\0"),
        one("data/isles/worldgen/noise/unused.json", "{"),
    ];
    assert_eq!(of_zip([example_files(), litter.concat()].concat()), same);
    assert_ne!(over_the_example(changed(SETTINGS, "/sea_level", json!(62))), same);
}

#[test]
fn a_servers_jar_is_read_through_its_wrapper() {
    let jar = |format: i32| {
        let mut files =
            one("version.json", json!({"pack_version": {"data_major": format, "data_minor": 1}}));
        files.extend(example_files().into_iter().filter(|it| it.0 != "pack.mcmeta"));
        vec![("META-INF/versions/26.2/server-26.2.jar".into(), zipped(files))]
    };
    assert_eq!(of_zip(jar(107)), Ok(example("overworld").hash()));
    let older = folder(vec![("server.jar".into(), zipped(jar(94)))]);
    let packs = Packs::open([older.path().join("server.jar")]).unwrap();
    assert!(packs.sources()[0].is_game);
    let warning = Generator::new(&packs, "overworld").unwrap().warnings()[0].clone();
    assert!(
        warning.contains("server-26.2.jar/version.json: pack_version: this is for pack format 94")
    );
}

#[test]
fn overlays_for_this_version_apply_and_tags_add_up() {
    let lower = changed(SETTINGS, "/sea_level", json!(40));
    let overlaid = |least: i32| {
        let entries = [json!({"directory": "new", "min_format": [least, 0], "max_format": 200})];
        let metadata = json!({"pack": {"pack_format": 48, "supported_formats": [48, 200]}, "overlays": {"entries": entries}});
        over_the_example(
            [one("pack.mcmeta", metadata), vec![(format!("new/{SETTINGS}"), lower[0].1.clone())]]
                .concat(),
        )
    };
    assert_eq!(
        (overlaid(107), overlaid(108)),
        (over_the_example(lower.clone()), over_the_example(one("data/x", "")))
    );

    let carved = |tag: Value| {
        let extra = folder(one("data/isles/tags/block/soft.json", tag));
        let generator =
            Generator::new(&Packs::open([EXAMPLE.as_ref(), extra.path()]).unwrap(), "overworld")
                .unwrap();
        let (pipeline, stages) = pipeline(&generator);
        let mut evaluator = chunkboard::Evaluator::new(&pipeline, 7);
        let mut words = |stage: chunkboard::Stage<chunkboard_voxel::Column>, x: i32| {
            evaluator.get(stage, (x, 0)).unwrap().as_words().to_vec()
        };
        (0..8).any(|x| words(stages.surface, x) != words(stages.carvers, x))
    };
    assert_eq!(
        [carved(json!({"values": []})), carved(json!({"values": [], "replace": true}))],
        [true, false]
    );
}

#[test]
fn biome_parameters_come_in_any_of_their_shapes() {
    let rows = read(DIMENSION)["generator"]["biome_source"]["biomes"].clone();
    let source = json!({"type": "multi_noise", "preset": {"preset": "minecraft:overworld"}});
    let pack = folder(changed(DIMENSION, "/generator/biome_source", source));
    let packs = || Packs::open([EXAMPLE.as_ref(), pack.path()]).unwrap();
    let report = "generated/reports/biome_parameters/minecraft/overworld.json";
    let files = folder(
        [
            one(report, json!({"biomes": rows})),
            one("all.json", json!({"minecraft:overworld": rows})),
        ]
        .concat(),
    );
    let with = |path| {
        Ok(Generator::new(&packs().biome_parameters(files.path().join(path))?, "overworld")?.hash())
    };
    assert!(with("all.json").is_ok());
    assert!(["", "generated/reports", report].iter().all(|it| with(it) == with("all.json")));
    says(Generator::new(&packs(), "overworld").map(|it| it.hash()), &["biome_source", "--reports"]);
    says(with("absent"), &["absent"]);
}

#[test]
fn a_broken_pack_gives_its_file_the_place_and_the_cause() {
    let rule = "/surface_rule/sequence/0/then_run/result_state";
    let broken: [(Files, &[&str]); 12] = [
        (
            changed(DEPTH, "/argument1/type", json!("y_clamped_gradiant")),
            &["depth.json: argument1.type", "\"y_clamped_gradient\"?"],
        ),
        (
            changed(DEPTH, "/argument2", json!("isles:hieght")),
            &["depth.json: argument2", "hieght.json", "\"isles:height\"?"],
        ),
        (
            changed(DEPTH, "/argument2", json!("isles:ground")),
            &["cycle: isles:depth -> isles:ground -> isles:depth"],
        ),
        (
            changed(DEPTH, "/argument1/from_y", json!("low")),
            &["argument1.from_y: expected a number"],
        ),
        (one(DEPTH, r#"{"type": "abs"}"#), &["depth.json: \"argument\" is missing"]),
        (one(DEPTH, "{\n\"type\": \"abs\",}"), &["depth.json: it is not valid JSON", "line 2"]),
        (one(DEPTH, "1\0.\x005\0"), &["depth.json: it is not UTF-8"]),
        (
            changed(SETTINGS, rule, json!({"Name": "bedrok"})),
            &["isles.json: surface_rule.sequence[0].then_run.result_state", "\"bedrock\"?"],
        ),
        (
            changed(SETTINGS, "/noise/height", json!(100)),
            &["noise: min_y and height must be multiples of 16"],
        ),
        (
            changed(DIMENSION, "/generator/biome_source/biomes/2/biome", json!("tundra")),
            &["biomes[2].biome", "biome/tundra.json"],
        ),
        (
            one("data/isles/tags/block/soil.json", r##"{"values": ["#isles:soft"]}"##),
            &["soil.json: values[0]", "cycle"],
        ),
        (one("mine/pack.mcmeta", "{}"), &["no data pack", "its folder \"mine\""]),
    ];
    broken.into_iter().for_each(|(files, words)| says(over_the_example(files), words));
    says(hash(&[folder(one("data/x", "")).path().into()]), &["give the game's jar first"]);
    says(hash(&[Path::new(EXAMPLE).join("pack.mcmeta")]), &["a folder, a zip file or a jar"]);
}

#[test]
fn a_pack_at_the_limits_runs_and_one_past_them_is_refused() {
    let chain = |length: usize, link: fn(String) -> Value| {
        let file = |nth: usize| {
            one(
                &format!("data/c/worldgen/density_function/{nth}.json"),
                if nth == length { json!("isles:land") } else { link(format!("c:{}", nth + 1)) },
            )
        };
        (0..=length).flat_map(file).chain(one(DEPTH, json!("c:0"))).collect::<Files>()
    };
    // Each link is used twice, so without sharing this would never end.
    let twice = |next| json!({"type": "min", "argument1": next, "argument2": {"type": "abs", "argument": next}});
    let deep = folder(chain(160, twice));
    let generator =
        Generator::new(&Packs::open([EXAMPLE.as_ref(), deep.path()]).unwrap(), "overworld")
            .unwrap();
    let (pipeline, stages) = pipeline(&generator);
    assert_eq!(
        chunkboard::Pool::new(pipeline)
            .unwrap()
            .world(1)
            .get(stages.carvers, (0, 0))
            .unwrap()
            .block([0, 200, 0])
            .name(),
        "air"
    );

    says(over_the_example(chain(180, twice)), &["over the limit of 512 levels"]);
    says(over_the_example(chain(3000, Value::from)), &["over the limit of 512 levels"]);
    says(over_the_example(one(DEPTH, "[".repeat(100_000))), &["depth.json", "255 levels"]);
    says(of_zip(one(DEPTH, " ".repeat(33 << 20))), &["depth.json", "32 MiB"]);
    let mut wide: Vec<_> = (0..6000)
        .map(|it| json!({"type": "noise", "noise": "isles:fine", "xz_scale": it, "y_scale": 1}))
        .collect();
    while wide.len() > 1 {
        wide = wide
            .chunks(2)
            .map(|it| json!({"type": "add", "argument1": it[0], "argument2": it.last()}))
            .collect();
    }
    says(over_the_example(one(DEPTH, &wide[0])), &["isles.json", "16,384 operations"]);
}
