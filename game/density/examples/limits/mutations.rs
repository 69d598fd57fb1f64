//! The example pack with seeded changes: to its values, to its bytes, and to the bytes of its zip file.

use std::collections::BTreeMap;
use std::path::Path;

use chunkboard_density::{Generator, PackError};
use fastrand::Rng;
use serde_json::{Value, json};

use super::trial::{self, EXAMPLE};

const NUMBERS: &str = "0 -0.0 1 -1 2 3 4 16 -16 0.5 1e-9 1e-320 64 88 -64 255 1024 2031 -2032 4064 -4064 \
    65536 1e6 -1e6 2147483647 -2147483648 4294967296 9223372036854775807 1e19 3e38 1e39 1e308 -1e308";

/// A value in one of the files.
struct Place {
    file: String,
    pointer: String,
}

pub struct Mutator {
    files: BTreeMap<String, Value>,
    places: Vec<Place>,
    /// What a value may become, by the key that such a value has in the pack.
    by_key: BTreeMap<String, Vec<Value>>,
    folder: tempfile::TempDir,
}

fn pointers(value: &Value, pointer: &str, all: &mut Vec<String>) {
    let mut visit =
        |key: &dyn std::fmt::Display, part| pointers(part, &format!("{pointer}/{key}"), all);
    match value {
        Value::Array(items) => items.iter().enumerate().for_each(|(nth, it)| visit(&nth, it)),
        Value::Object(entries) => entries.iter().for_each(|(key, it)| visit(key, it)),
        _ => {}
    }
    all.push(pointer.into());
}

/// The last that is no index. All kinds of argument count as one.
fn key_of(pointer: &str) -> &str {
    let key = pointer.rsplit('/').find(|it| it.parse::<usize>().is_err()).unwrap_or_default();
    key.trim_end_matches(['1', '2'])
}

/// What the example pack has no use for.
fn add_extras(files: &mut BTreeMap<String, Value>) {
    let metadata = files.get_mut("pack.mcmeta").unwrap();
    metadata["overlays"] =
        json!({"entries": [{"directory": "new", "min_format": [107, 0], "max_format": 200}]});
    metadata["filter"] = json!({"block": [{"namespace": "^other$", "path": "noise/.*"}]});
    let range = json!([-0.5, 0.5]);
    files.get_mut("data/isles/worldgen/noise_settings/isles.json").unwrap()["spawn_target"] = json!([{
        "temperature": range, "humidity": range, "continentalness": 0.3, "erosion": range, "depth": 0,
        "weirdness": {"min": 0, "max": 1}, "offset": 0,
    }]);
    let layers = json!([{"block": "bedrock", "height": 1}, {"block": "water", "height": 30}]);
    let flat = json!({"type": "isles:open", "generator": {"type": "flat", "settings": {"biome": "ocean", "layers": layers}}});
    files.insert(
        "data/minecraft/worldgen/world_preset/normal.json".into(),
        json!({"dimensions": {"the_nether": flat}}),
    );
}

impl Mutator {
    pub fn new() -> Self {
        let mut files = BTreeMap::new();
        let is_terrain = |it: &walkdir::DirEntry| {
            !["structure", "structure_set", "template_pool"]
                .iter()
                .any(|name| it.file_name() == *name)
        };
        for entry in walkdir::WalkDir::new(EXAMPLE).into_iter().filter_entry(is_terrain).flatten() {
            if entry.file_type().is_file() {
                let name = entry.path().strip_prefix(EXAMPLE).unwrap().to_str().unwrap();
                let value = serde_json::from_slice(&std::fs::read(entry.path()).unwrap()).unwrap();
                files.insert(name.replace('\\', "/"), value);
            }
        }
        add_extras(&mut files);
        let folder = tempfile::tempdir().unwrap();
        let mut places = Vec::new();
        let mut by_key = BTreeMap::<_, Vec<_>>::new();
        for (name, value) in &files {
            write(&folder.path().join("pack").join(name), value.to_string().as_bytes());
            let mut all = Vec::new();
            pointers(value, "", &mut all);
            for pointer in all {
                let part = value.pointer(&pointer).unwrap().clone();
                by_key.entry(key_of(&pointer).into()).or_default().push(part);
                places.push(Place { file: name.clone(), pointer });
            }
        }
        Self { files, places, by_key, folder }
    }

    /// Loads the pack of this seed.
    pub fn load(&self, seed: u64) -> Result<Generator, PackError> {
        let rng = &mut Rng::with_seed(seed);
        let mut changed = BTreeMap::new();
        for _ in 0..rng.usize(1..=4) {
            let Place { file, pointer } = &self.places[rng.usize(..self.places.len())];
            let whole = changed.entry(file.as_str()).or_insert_with(|| self.files[file].clone());
            if let Some(value) = whole.pointer_mut(pointer) {
                *value = self.mutated(rng, key_of(pointer), value.take());
            }
        }
        let has = |part| changed.keys().any(|it| it.contains(part));
        let dimension = match () {
            () if has("preset") => "the_nether",
            () if has("afloat") || has("the_end") || has("dark") => "the_end",
            () => "overworld",
        };
        let mut texts: BTreeMap<_, _> = changed
            .into_iter()
            .map(|(name, value)| (name, value.to_string().into_bytes()))
            .collect();
        match rng.u8(..20) {
            0 => return self.load_damaged_zip(rng, dimension),
            1 => texts.values_mut().for_each(|text| damage(rng, text)),
            _ => {}
        }
        let root = self.folder.path().join("pack");
        texts.iter().for_each(|(name, text)| write(&root.join(name), text));
        let outcome =
            std::panic::catch_unwind(|| trial::load(std::slice::from_ref(&root), dimension));
        texts
            .keys()
            .for_each(|name| write(&root.join(name), self.files[*name].to_string().as_bytes()));
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn load_damaged_zip(&self, rng: &mut Rng, dimension: &str) -> Result<Generator, PackError> {
        let texts: Vec<_> = self.files.iter().map(|(name, it)| (name, it.to_string())).collect();
        let mut bytes =
            trial::zipped(texts.iter().map(|(name, it)| (name.as_str(), it.as_bytes())));
        damage(rng, &mut bytes);
        let path = self.folder.path().join("pack.zip");
        write(&path, &bytes);
        trial::load(&[path], dimension)
    }

    /// Mostly something of the same sort, so that many packs get as far as a chunk.
    fn mutated(&self, rng: &mut Rng, key: &str, value: Value) -> Value {
        let numbers: Vec<_> = NUMBERS.split_whitespace().collect();
        let extreme: Value = numbers[rng.usize(..numbers.len())].parse().unwrap();
        let pick = |rng: &mut Rng, all: &[Value]| all[rng.usize(..all.len())].clone();
        match (rng.u8(..16), value) {
            (0, _) => {
                let all = self.by_key.values().nth(rng.usize(..self.by_key.len())).unwrap();
                pick(rng, all)
            }
            (1, _) => pick(
                rng,
                &[
                    json!(null),
                    json!([]),
                    json!({}),
                    json!(""),
                    json!("#"),
                    json!("é:ü"),
                    json!(true),
                ],
            ),
            (2..12, Value::Number(_)) => extreme,
            (12..14, Value::Number(number)) => {
                json!(number.as_f64().unwrap() * [-1.0, 16.0, 0.0625, 1000.0][rng.usize(..4)])
            }
            (2..12, Value::Bool(flag)) => json!(!flag),
            (2..10, Value::Array(mut items)) => {
                let count = [0, 1, 2, 2 * items.len(), 40 * items.len()][rng.usize(..5)];
                rng.shuffle(&mut items);
                items.iter().cycle().take(count).cloned().collect()
            }
            (2..8, value)
                if ["argument", "input", "coordinate", "final_density"].contains(&key) =>
            {
                match ["invert", "cube", "interpolated", "flat_cache", "mul", "min"][rng.usize(..6)]
                {
                    kind @ ("mul" | "min") => {
                        json!({"type": kind, "argument1": extreme, "argument2": value})
                    }
                    kind => json!({"type": kind, "argument": value}),
                }
            }
            _ => pick(rng, &self.by_key[key]),
        }
    }
}

fn damage(rng: &mut Rng, bytes: &mut Vec<u8>) {
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..bytes.len());
        match rng.u8(..8) {
            0 => bytes.truncate(at + 1),
            1 => bytes.insert(at, rng.u8(..)),
            2 | 3 => bytes[at..].iter_mut().take(4).for_each(|it| *it = 0xff),
            _ => bytes[at] ^= 1 << rng.u8(..8),
        }
    }
}

fn write(path: &Path, bytes: &[u8]) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, bytes).unwrap();
}
