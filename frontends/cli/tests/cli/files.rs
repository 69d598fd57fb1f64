//! A world's files through an independent reader, and changed as the game would change them.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use fastnbt::Value;
use serde_json::Value as Json;

pub fn copy(from: &Path, to: &Path) {
    for file in
        walkdir::WalkDir::new(from).into_iter().flatten().filter(|it| it.file_type().is_file())
    {
        let to = to.join(file.path().strip_prefix(from).unwrap());
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        fs::copy(file.path(), to).unwrap();
    }
}

fn read(path: &Path) -> Value {
    let mut nbt = Vec::new();
    flate2::read::GzDecoder::new(File::open(path).unwrap()).read_to_end(&mut nbt).unwrap();
    fastnbt::from_bytes(&nbt).unwrap()
}

/// Arrays of numbers become lists.
pub fn json(value: &Value) -> Json {
    match value {
        Value::Compound(all) => all.iter().map(|(key, it)| (key.clone(), json(it))).collect(),
        Value::List(all) => all.iter().map(json).collect(),
        Value::ByteArray(all) => all.to_vec().into(),
        Value::IntArray(all) => all.to_vec().into(),
        Value::LongArray(all) => all.to_vec().into(),
        other => serde_json::to_value(other).unwrap(),
    }
}

pub fn level(world: &Path) -> Json {
    json(&read(&world.join("level.dat")))["Data"].take()
}

/// Each dimension's type and generator.
pub fn dimensions(world: &Path) -> Json {
    match Some(world.join("data/minecraft/world_gen_settings.dat")).filter(|it| it.exists()) {
        Some(path) => json(&read(&path))["data"]["dimensions"].take(),
        None => level(world)["WorldGenSettings"]["dimensions"].take(),
    }
}

/// Sets the tag at a path with spaces between its keys.
pub fn set(root: &mut Value, path: &str, value: Value) {
    let slot = path.split(' ').fold(root, |it, key| match it {
        Value::Compound(all) => {
            all.entry(key.into()).or_insert(Value::Compound(Default::default()))
        }
        _ => panic!("{key} lies in no compound"),
    });
    *slot = value;
}

pub fn set_in_level(world: &Path, path: &str, value: Value) {
    let (file, mut root) = (world.join("level.dat"), read(&world.join("level.dat")));
    set(&mut root, path, value);
    let mut out = flate2::write::GzEncoder::new(File::create(file).unwrap(), Default::default());
    out.write_all(&fastnbt::to_bytes(&root).unwrap()).unwrap();
}

fn region(folder: &Path, [x, z]: [usize; 2]) -> fastanvil::Region<File> {
    let path = folder.join(format!("r.{}.{}.mca", x / 32, z / 32));
    fastanvil::Region::from_stream(File::options().read(true).write(true).open(path).unwrap())
        .unwrap()
}

/// From a folder of regions.
pub fn chunk_tags(folder: &Path, at @ [x, z]: [usize; 2]) -> Value {
    fastnbt::from_bytes(&region(folder, at).read_chunk(x % 32, z % 32).unwrap().unwrap()).unwrap()
}

pub fn chunk(folder: &Path, at: [usize; 2]) -> Json {
    json(&chunk_tags(folder, at))
}

pub fn put_chunk(folder: &Path, at @ [x, z]: [usize; 2], tags: &Value) {
    region(folder, at).write_chunk(x % 32, z % 32, &fastnbt::to_bytes(tags).unwrap()).unwrap();
}
