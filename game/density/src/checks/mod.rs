//! Tests that look at single values, which the public API does not give.

mod compiled;
mod outside;
mod random_pack;

use serde_json::Value;

use crate::model::Route;
use crate::{Generator, Packs};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/example-pack");
const ROUTES: [Route; 15] = {
    use Route::*;
    [
        Temperature,
        Humidity,
        Continents,
        Erosion,
        Depth,
        Weirdness,
        Barrier,
        Floodedness,
        Spread,
        Lava,
        SurfaceLevel,
        Density,
        VeinToggle,
        VeinRidged,
        VeinGap,
    ]
};

fn example(dimension: &str) -> Generator {
    Generator::new(&Packs::open([EXAMPLE]).unwrap(), dimension).unwrap()
}

/// The example's overworld, with some files put over its own.
fn layered(files: impl IntoIterator<Item = (String, Value)>) -> Generator {
    let folder = tempfile::tempdir().unwrap();
    for (name, value) in files {
        let path = folder.path().join(format!("data/{name}.json"));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, value.to_string()).unwrap();
    }
    Generator::new(&Packs::open([EXAMPLE.as_ref(), folder.path()]).unwrap(), "overworld").unwrap()
}

/// `DENSITY_GRAPHS` asks for more.
fn graphs(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("DENSITY_GRAPHS").map_or(usual, |it| it.parse().unwrap())
}
