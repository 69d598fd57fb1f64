//! What the tests share.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use chunkboard::Area;
use chunkboard_density::PackError;
use chunkboard_dimension::{Dimension, open_packs};
use chunkboard_structures::Extent;

pub const DIMENSIONS: [&str; 3] = ["overworld", "the_nether", "the_end"];

pub fn variable(name: &str) -> PathBuf {
    std::env::var_os(name).expect(name).into()
}

/// A dimension of the game's own pack.
pub fn game(name: &str) -> Dimension {
    game_with(&[], name)
}

/// The same with other packs on top.
pub fn game_with(others: &[&Path], name: &str) -> Dimension {
    let parameters = variable("GAME_HASHES").join("multi_noise_biome_source_parameters.json");
    let packs = open_packs([&[variable("GAME_PACK").as_path()], others].concat()).unwrap();
    let packs = packs.biome_parameters(parameters).unwrap();
    Dimension::new(&packs, name).unwrap()
}

pub fn grown(area: Area, by: i32) -> Area {
    Area::between(area.min().offset((-by, -by)), area.max().offset((by, by)))
}

/// The chunks within `margin` of what a building that is left to the game may touch.
pub fn near_buildings(
    dimension: &Dimension,
    seed: i64,
    area: Area,
    margin: i32,
) -> BTreeSet<[i32; 2]> {
    let mut planner = dimension.structures().unwrap().planner(seed);
    let mut near = BTreeSet::new();
    for pos in grown(area, margin).positions() {
        if planner.reaching(pos).unwrap().iter().any(|start| start.extent() != Extent::Pieces) {
            near.extend(Area::square(pos, margin as u32).positions().map(|it| [it.x, it.z]));
        }
    }
    near
}

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../density/example-pack");
pub const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../features/sample-pack");

/// The example's overworld with a feature of every type, and with these files on top, by their paths
/// within `data`.
pub fn samples_with(files: &[(&str, serde_json::Value)]) -> Result<Dimension, PackError> {
    layered(&[EXAMPLE.as_ref(), SAMPLES.as_ref()], files)
}

/// The same without those features.
pub fn example_with(files: &[(&str, serde_json::Value)]) -> Result<Dimension, PackError> {
    layered(&[EXAMPLE.as_ref()], files)
}

fn layered(packs: &[&Path], files: &[(&str, serde_json::Value)]) -> Result<Dimension, PackError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, json) in files {
        let path = folder.path().join("data").join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, json.to_string()).unwrap();
    }
    let own = (!files.is_empty()).then(|| folder.path());
    Dimension::new(&open_packs(packs.iter().copied().chain(own))?, "overworld")
}

pub fn samples() -> Dimension {
    samples_with(&[]).unwrap()
}
