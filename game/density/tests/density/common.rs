//! What the tests share.

use std::path::Path;

use chunkboard::Pipeline;
use chunkboard_density::{Generator, Packs, Stages};
use serde_json::Value;
use tempfile::TempDir;

pub const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/example-pack");

pub fn example(dimension: &str) -> Generator {
    Generator::new(&Packs::open([EXAMPLE]).unwrap(), dimension).unwrap()
}

pub fn pipeline(generator: &Generator) -> (Pipeline, Stages) {
    let mut pipeline = Pipeline::builder("packs");
    let stages = generator.add_stages(&mut pipeline);
    (pipeline.build().unwrap(), stages)
}

pub type Files = Vec<(String, Vec<u8>)>;

pub fn read(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(Path::new(EXAMPLE).join(name)).unwrap()).unwrap()
}

pub fn one(name: &str, text: impl ToString) -> Files {
    vec![(name.into(), text.to_string().into())]
}

pub fn folder(files: Files) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        std::fs::create_dir_all(folder.path().join(&name).parent().unwrap()).unwrap();
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    folder
}
