//! What the tests share.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use chunkboard::{Area, Evaluator, Pipeline};
use chunkboard_density::{Generator, PackError};
use chunkboard_structures::{Site, Stages, Structures, open_packs};
use fastnbt::Value as Nbt;
use serde_json::Value;

pub const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../density/example-pack");
pub const HAMLET: &str = "isles/worldgen/structure/hamlet.json";
pub const HAMLETS: &str = "isles/worldgen/structure_set/hamlets.json";

/// By their paths within `data`.
pub type Files = Vec<(String, Vec<u8>)>;

pub fn file(path: &str, json: Value) -> (String, Vec<u8>) {
    (path.into(), json.to_string().into())
}

/// One of the example's files, with some of its keys replaced.
pub fn changed(path: &str, keys: Value) -> (String, Vec<u8>) {
    let bytes = std::fs::read(Path::new(EXAMPLE).join("data").join(path)).unwrap();
    let mut json: Value = serde_json::from_slice(&bytes).unwrap();
    json.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    file(path, json)
}

/// The example's overworld, with some files put over its own.
pub fn layered(files: Files) -> Result<Structures, PackError> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("data")).unwrap();
    for (name, bytes) in files {
        let path = folder.path().join("data").join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let paths = [EXAMPLE.as_ref(), folder.path()];
    let packs =
        open_packs(&paths[..1 + folder.path().join("data").read_dir().unwrap().count().min(1)])?;
    Structures::new(&packs, &Generator::new(&packs, "overworld")?)
}

pub fn example() -> Structures {
    layered(Vec::new()).unwrap()
}

pub fn pipeline(structures: &Structures) -> (Pipeline, Stages) {
    let mut pipeline = Pipeline::builder("structures");
    let stages = structures.add_stages(&mut pipeline);
    (pipeline.build().unwrap(), stages)
}

pub fn sites(structures: &Structures, seed: i64, radius: u32) -> Vec<std::sync::Arc<Site>> {
    structures.planner(seed).sites(Area::square((0, 0), radius), |_| true)
}

/// A compound's payload, through a reader that is not ours.
pub fn compound(payload: &[u8]) -> HashMap<String, Nbt> {
    fastnbt::from_bytes(&[&[10, 0, 0], payload].concat()).unwrap()
}

pub fn field<'a>(compound: &'a Nbt, key: &str) -> &'a Nbt {
    let Nbt::Compound(entries) = compound else { panic!("{compound:?} has no {key}") };
    &entries[key]
}

pub fn children(start: &Nbt) -> &[Nbt] {
    let Nbt::List(pieces) = field(start, "Children") else { panic!("{start:?} has no list") };
    pieces
}

/// The saved form of a site's pieces.
pub fn saved_pieces(structures: &Structures, seed: i64, site: &Site) -> Vec<Nbt> {
    let (pipeline, stages) = pipeline(structures);
    let starts =
        compound(Evaluator::new(&pipeline, seed).get(stages.starts, site.chunk()).unwrap());
    children(&starts[site.name()]).to_vec()
}

pub fn variable(name: &str) -> PathBuf {
    std::env::var_os(name).expect(name).into()
}

/// A dimension of the game's own pack.
pub fn game(dimension: &str) -> Structures {
    let parameters = variable("GAME_HASHES").join("multi_noise_biome_source_parameters.json");
    let packs = open_packs([variable("GAME_PACK")]).unwrap().biome_parameters(parameters).unwrap();
    Structures::new(&packs, &Generator::new(&packs, dimension).unwrap()).unwrap()
}
