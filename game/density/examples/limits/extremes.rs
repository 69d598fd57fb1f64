//! Packs that sit at each limit, and just past it. Each is a zip file that goes over the example pack.

use std::path::{Path, PathBuf};

use super::trial::{EXAMPLE, zipped};

type Files = Vec<(String, String)>;

pub struct Case {
    pub name: &'static str,
    /// Words of what must come of it.
    pub outcome: &'static str,
    files: fn() -> Files,
}

const fn case(name: &'static str, outcome: &'static str, files: fn() -> Files) -> Case {
    Case { name, outcome, files }
}

const LOADS: &str = "loads";
const MIB: usize = 1 << 20;

pub const ALL: &[Case] = &[
    case("bytes: at", LOADS, || padded(2, 31 * MIB)),
    case("bytes: a file past", "32 MiB", || padded(1, 33 * MIB)),
    case("bytes: the packs past", "64 MiB", || padded(8, 31 * MIB)),
    case("files: at", LOADS, || unused_files(150_000)),
    case("files: past", "16 MiB", || unused_files(250_000)),
    case("values: objects at", LOADS, || junk("{\"\":0}", 495_000)),
    case("values: texts at", LOADS, || junk("\"twenty-five bytes\"", 1_490_000)),
    case("values: past", "1,500,000", || junk("{\"\":0}", 4_400_000)),
    case("values and bytes: at", LOADS, heavy_definition),
    case("definition: past", "100,000 objects", || {
        dimension_with(&list(100_000, |_| "{\"\":0}".into()))
    }),
    case("nesting: at", LOADS, || depth(nested(254, "{\"type\":\"abs\",\"argument\":", "1", "}"))),
    case("nesting: past", "255 levels", || depth("[".repeat(10 * MIB))),
    case("references: at", LOADS, || chain(248, MAX_OF_NEXT)),
    case("references: past", "512 levels", || chain(20_000, MAX_OF_NEXT)),
    case("references: splines at", LOADS, || chain(5, &deep_spline())),
    case("references: splines past", "512 levels", || chain(200, &deep_spline())),
    case("operations: at", LOADS, || depth(sum(2600, &noise))),
    case("operations: past", "16,384", || depth(sum(80_000, &noise))),
    case("operations: folded past", "16,384", || depth(sum(180_000, &|_| "1".into()))),
    case("interpolated: at", LOADS, || tall(interpolated(70))),
    case("interpolated: past", "interpolated", || tall(interpolated(100))),
    case("spline: points", LOADS, || spline(210_000, "0.5")),
    case("spline: coordinates", LOADS, || {
        spline(60_000, &curve("{\"type\":\"end_islands\"}", "1"))
    }),
    case("octaves: at", LOADS, || noises(125, 64)),
    case("octaves: one noise at", LOADS, || noises(1, 8000)),
    case("octaves: past", "8,192", || noises(9000, 1)),
    case("biomes: at", LOADS, || rows(4096, 45_000)),
    case("biomes: past", "4,096", || rows(4097, 5000)),
    case("conditions: at", LOADS, || conditions(8192)),
    case("conditions: past", "8,192", || conditions(8193)),
    case("warnings", LOADS, spare_properties),
    case("tags: at", LOADS, || tags(1990, 1000)),
    case("tags: past", "2,000,000", || tags(100_000, 1000)),
    case("tags: depth past", "512 levels", tag_chain),
    case("carvers: at", LOADS, || carvers(4096, 256, 0.25, 4.0)),
    case("carvers: longest at", LOADS, || carvers(4, 4, 1.0, 64.0)),
    case("carvers: tunnels past", "256 tunnels", || carvers(64, 64, 1.0, 64.0)),
    case("carvers: past", "4,096", || carvers(4097, 256, 0.0, 1.0)),
    case("filter: at", LOADS, || filter(300)),
    case("filter: past", "patterns", || filter(2048)),
    case("overlays", LOADS, overlays),
];

impl Case {
    pub fn write(&self, folder: &Path) -> PathBuf {
        let path = folder.join("pack.zip");
        let files = (self.files)();
        let bytes = zipped(files.iter().map(|(name, text)| (name.as_str(), text.as_bytes())));
        std::fs::write(&path, bytes).unwrap();
        path
    }
}

const DEPTH: &str = "data/isles/worldgen/density_function/depth.json";
const SETTINGS: &str = "data/isles/worldgen/noise_settings/isles.json";
const DIMENSION: &str = "data/minecraft/dimension/overworld.json";
/// A function of the one named `NEXT`, whose noise cannot be bounded.
const MAX_OF_NEXT: &str = r#"{"type":"max","argument1":{"type":"noise","noise":"isles:fine","xz_scale":1e30,"y_scale":1},"argument2":NEXT}"#;

fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    format!("[{}]", (0..count).map(item).collect::<Vec<_>>().join(","))
}

fn nested(levels: usize, open: &str, middle: &str, close: &str) -> String {
    [&open.repeat(levels), middle, &close.repeat(levels)].concat()
}

/// One of the example's files, with other JSON at some places.
fn changed(name: &str, changes: &[(&str, &str)]) -> (String, String) {
    let text = std::fs::read_to_string(Path::new(EXAMPLE).join(name)).unwrap();
    let mut value: serde_json::Value = text.parse().unwrap();
    for (pointer, _) in changes {
        *pointer.split('/').fold(&mut value, |value, key| &mut value[key]) =
            format!("@{pointer}").into();
    }
    let fill = |text: String, (pointer, new): &(&str, &str)| {
        text.replace(&format!(":\"@{pointer}\""), &format!(":{new}"))
    };
    (name.into(), changes.iter().fold(value.to_string(), fill))
}

fn depth(function: String) -> Files {
    vec![(DEPTH.into(), function)]
}

fn function_file(nth: usize, text: String) -> (String, String) {
    (format!("data/x/worldgen/density_function/{nth}.json"), text)
}

fn sum(count: usize, term: &dyn Fn(usize) -> String) -> String {
    let mut terms: Vec<_> = (0..count).map(term).collect();
    while terms.len() > 1 {
        let add = |pair: &[String]| match pair {
            [a, b] => format!(r#"{{"type":"add","argument1":{a},"argument2":{b}}}"#),
            _ => pair[0].clone(),
        };
        terms = terms.chunks(2).map(add).collect();
    }
    terms.remove(0)
}

fn noise(nth: usize) -> String {
    format!(r#"{{"type":"noise","noise":"isles:fine","xz_scale":{nth}.5,"y_scale":1}}"#)
}

fn padded(files: usize, bytes: usize) -> Files {
    let text = format!(r#"{{"type":"constant","argument":1,"note":"{}"}}"#, "x".repeat(bytes));
    let parts = (0..files).map(|nth| function_file(nth, text.clone()));
    parts.chain(depth(sum(files, &|nth| format!("\"x:{nth}\"")))).collect()
}

fn unused_files(count: usize) -> Files {
    (0..count).map(|nth| (format!("data/x/tags/block/{nth}.json"), "{}".into())).collect()
}

fn junk(item: &str, count: usize) -> Files {
    vec![changed(DEPTH, &[("junk", &list(count, |_| item.into()))])]
}

fn dimension_with(junk: &str) -> Files {
    vec![changed(DIMENSION, &[("generator/junk", junk)])]
}

/// A definition is kept whole, for a world to record.
fn heavy_definition() -> Files {
    let entries =
        |nth| (0..7).map(move |key| format!(r#""key {nth:07} {key}":"of twenty-five bytes each""#));
    let junk = list(99_000, |nth| format!("{{{}}}", entries(nth).collect::<Vec<_>>().join(",")));
    [dimension_with(&junk), padded(1, 31 * MIB)].concat()
}

fn chain(length: usize, link: &str) -> Files {
    let next = |nth: usize| if nth < length { format!("\"x:{nth}\"") } else { noise(0) };
    let links = (0..length).map(|nth| function_file(nth, link.replace("NEXT", &next(nth + 1))));
    links.chain(depth(next(0))).collect()
}

fn curve(coordinate: &str, value: &str) -> String {
    format!(
        r#"{{"coordinate":{coordinate},"points":[{{"location":0,"derivative":1,"value":{value}}}]}}"#
    )
}

fn deep_spline() -> String {
    let spline = (0..80).fold(curve("NEXT", "1"), |inner, _| curve("1", &inner));
    format!(r#"{{"type":"spline","spline":{spline}}}"#)
}

fn spline(points: usize, value: &str) -> Files {
    let points =
        list(points, |nth| format!(r#"{{"location":{nth},"derivative":1,"value":{value}}}"#));
    depth(format!(
        r#"{{"type":"spline","spline":{{"coordinate":"isles:land","points":{points}}}}}"#
    ))
}

fn interpolated(count: usize) -> String {
    sum(count, &|nth| format!(r#"{{"type":"interpolated","argument":{}}}"#, noise(nth)))
}

/// As high as a dimension can be, with the smallest cells.
fn tall(density: String) -> Files {
    let size = r#"{"min_y":-2032,"height":4064,"size_horizontal":1,"size_vertical":1}"#;
    vec![
        changed("data/isles/dimension_type/open.json", &[("min_y", "-2032"), ("height", "4064")]),
        changed(SETTINGS, &[("noise", size), ("noise_router/final_density", &density)]),
    ]
}

fn noises(count: usize, octaves: usize) -> Files {
    let text = format!(r#"{{"firstOctave":-60,"amplitudes":{}}}"#, list(octaves, |_| "1".into()));
    let files = (0..count).map(|nth| (format!("data/x/worldgen/noise/{nth}.json"), text.clone()));
    files
        .chain(depth(sum(count, &|nth| format!(r#"{{"type":"shift_a","argument":"x:{nth}"}}"#))))
        .collect()
}

fn biome_files(count: usize, carvers: impl Fn(usize) -> String) -> Files {
    let text = |nth| format!(r#"{{"temperature":0,"carvers":{}}}"#, carvers(nth));
    (0..count).map(|nth| (format!("data/x/worldgen/biome/{nth}.json"), text(nth))).collect()
}

fn rows(biomes: usize, rows: usize) -> Files {
    let row = |nth: usize| {
        let mut rng = fastrand::Rng::with_seed(nth as u64);
        let keys = ["temperature", "humidity", "continentalness", "erosion", "weirdness"];
        let climate =
            keys.map(|key| format!(r#""{key}":[{:.3},{:.3}],"#, -rng.f32(), rng.f32())).concat();
        format!(
            r#"{{"biome":"x:{}","parameters":{{{climate}"depth":0,"offset":0}}}}"#,
            nth % biomes
        )
    };
    let source = changed(DIMENSION, &[("generator/biome_source/biomes", &list(rows, row))]);
    [biome_files(biomes, |_| "[]".into()), vec![source]].concat()
}

fn surface_rules(rules: &str) -> (String, String) {
    changed(SETTINGS, &[("surface_rule", &format!(r#"{{"type":"sequence","sequence":{rules}}}"#))])
}

fn conditions(count: usize) -> Files {
    let rule = |nth: usize| {
        let test =
            format!(r#"{{"type":"biome","biome_is":["x:{}","x:{}"]}}"#, nth % 4096, nth / 4096);
        format!(r#"{{"type":"condition","if_true":{test},"then_run":{{"type":"bandlands"}}}}"#)
    };
    [rows(4096, 4096), vec![surface_rules(&list(count, rule))]].concat()
}

fn spare_properties() -> Files {
    let rule = r#"{"type":"block","result_state":{"Name":"oak_log","Properties":{"axis":"w"}}}"#;
    vec![surface_rules(&list(130_000, |_| rule.into()))]
}

fn tag_file(name: &str, values: &str) -> (String, String) {
    (format!("data/isles/tags/block/{name}.json"), format!(r#"{{"values":{values}}}"#))
}

fn tags(uses: usize, blocks: usize) -> Files {
    let all = (0..).map_while(chunkboard_voxel::Block::from_any_id).map(|it| it.name());
    let names: Vec<_> = all.collect::<std::collections::BTreeSet<_>>().into_iter().collect();
    vec![
        tag_file("soft", &list(uses, |_| "\"#isles:soil\"".into())),
        tag_file("soil", &list(blocks, |nth| format!("{:?}", names[nth]))),
    ]
}

fn tag_chain() -> Files {
    let link = |name: &str, next: usize| tag_file(name, &format!("[\"#isles:{next}\"]"));
    (0..20_000).map(|nth| link(&nth.to_string(), nth + 1)).chain([link("soft", 0)]).collect()
}

fn carvers(count: usize, in_biome: usize, probability: f32, length: f32) -> Files {
    let (probability, length) = (probability.to_string(), length.to_string());
    let changes =
        [("config/probability", &*probability), ("config/shape/distance_factor", &*length)];
    let (_, canyon) = changed("data/isles/worldgen/configured_carver/gorge.json", &changes);
    let files = (0..count)
        .map(|nth| (format!("data/x/worldgen/configured_carver/{nth}.json"), canyon.clone()));
    let biomes = count.div_ceil(in_biome);
    let set =
        |biome: usize| list(in_biome, |nth| format!("\"x:{}\"", (biome * in_biome + nth) % count));
    let names = list(biomes, |nth| format!("\"x:{nth}\""));
    let source = format!(r#"{{"type":"checkerboard","biomes":{names}}}"#);
    let dimension = changed(DIMENSION, &[("generator/biome_source", &source)]);
    files.chain(biome_files(biomes, set)).chain([dimension]).collect()
}

fn metadata(more: &str) -> Files {
    vec![(
        "pack.mcmeta".into(),
        format!(r#"{{"pack":{{"description":"","pack_format":107}},{more}}}"#),
    )]
}

fn filter(patterns: usize) -> Files {
    let entry = |nth| format!(r#"{{"path":"(?:.?){{100}}%{nth}"}}"#);
    metadata(&format!(r#""filter":{{"block":{}}}"#, list(patterns, entry)))
}

fn overlays() -> Files {
    let entry = |nth| format!(r#"{{"directory":"{nth}","min_format":1,"max_format":999}}"#);
    metadata(&format!(r#""overlays":{{"entries":{}}}"#, list(200_000, entry)))
}
