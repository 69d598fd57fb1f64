//! `chunkboard mesh`.

use std::path::Path;
use std::process::Command;

use crate::common::*;

#[test]
fn the_file_is_the_same_for_any_workers() {
    let shell = Shell::new();
    let files = ["--workers 1", "--workers 8 --transport threads", "--workers 16"].map(|flags| {
        let report = shell.run(&format!("mesh --seed 42 --radius 3 --out world.glb {flags}"));
        (report["digest"].clone(), std::fs::read(shell.path("world.glb")).unwrap())
    });
    assert!(files.iter().all(|it| *it == files[0]));
    assert_ne!(shell.run("mesh --seed 43 --radius 3")["digest"], files[0].0);
    assert_eq!(shell.snapshot(".").len(), 1);
}

#[test]
fn bad_input_leaves_the_old_file() {
    let shell = Shell::new();
    std::fs::write(shell.path("world.glb"), "old").unwrap();
    shell.fails("mesh --radius 5000", 2, "not blocks");
    shell.fails("mesh --center 1875000,0", 2, "out of range");
    shell.fails("mesh --workers 0", 2, "worker");
    shell.fails("mesh --out absent/world.glb", 2, "cannot write absent/world.glb");
    shell.fails("mesh --out .", 2, "is a directory");
    assert_eq!(shell.snapshot(".").into_values().collect::<Vec<_>>(), [b"old"]);
}

#[test]
#[ignore = "needs npm ci"]
fn the_khronos_validator_finds_no_error() {
    let (shell, here) = (Shell::new(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let validate = || {
        let mut node = Command::new("node");
        result(
            node.arg(here.join("tests/validate-gltf.js"))
                .arg(shell.path("world.glb"))
                .output()
                .unwrap(),
        )
    };
    std::fs::write(shell.path("void.toml"), "flat.layers = [{ block = \"air\" }]").unwrap();
    for flags in [
        "--config void.toml --radius 1",
        "--seed 42 --center -1800000,9 --radius 1",
        "--seed 42 --area -40,0,40,0",
    ] {
        let (quads, found) =
            (shell.run(&format!("mesh {flags}"))["quads"].as_u64().unwrap(), validate());
        let counts = ["numErrors", "numWarnings", "triangles"].map(|it| found[it].as_u64());
        assert_eq!(counts, [0, 0, 2 * quads].map(Some), "{flags}: {found}");
    }
    // The control: the last vertex leaves its accessor's bounds.
    let mut bytes = std::fs::read(shell.path("world.glb")).unwrap();
    bytes.last_chunk_mut::<16>().unwrap()[..4].copy_from_slice(&99f32.to_le_bytes());
    std::fs::write(shell.path("world.glb"), bytes).unwrap();
    assert_ne!(validate()["numErrors"], 0);
}
