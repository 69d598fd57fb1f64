//! All that a front end does with a pack.

use std::io::{Cursor, Write};
use std::path::PathBuf;

use chunkboard_density::{Generator, PackError, Packs};
use chunkboard_stepper::{ChunkPos, Evaluator, Pipeline};
use zip::write::SimpleFileOptions;

pub const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/example-pack");

pub fn load(packs: &[PathBuf], dimension: &str) -> Result<Generator, PackError> {
    let packs = Packs::open(packs)?;
    let generator = Generator::new(&packs, dimension)?;
    packs.dimensions()?;
    Ok(generator)
}

/// Makes a chunk, near the origin or at the world's edge. One seed in 16 surveys and finds a spawn too.
pub fn generate(generator: &Generator, seed: i64) {
    let mut pipeline = Pipeline::builder("trial");
    let blocks = generator.add_stages(&mut pipeline).carvers;
    let pipeline = pipeline.build().unwrap();
    let far = Generator::LIMIT as i32 - 16;
    let at = if seed % 5 == 0 { (-far, far) } else { (seed as i32 % 7, 3) };
    Evaluator::new(&pipeline, seed).get(blocks, at).unwrap();
    if seed % 16 == 0 {
        generator.survey(seed, 4, ChunkPos::new(0, 0));
        generator.spawn_near(seed);
    }
}

pub fn zipped<'a>(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}
