//! What the tests share.

use chunkboard::Pipeline;
use chunkboard_density::{Generator, Packs, Stages};

pub const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/example-pack");

pub fn example(dimension: &str) -> Generator {
    Generator::new(&Packs::open([EXAMPLE]).unwrap(), dimension).unwrap()
}

pub fn pipeline(generator: &Generator) -> (Pipeline, Stages) {
    let mut pipeline = Pipeline::builder("packs");
    let stages = generator.add_stages(&mut pipeline);
    (pipeline.build().unwrap(), stages)
}
