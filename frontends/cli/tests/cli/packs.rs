//! Terrain from data packs.

use crate::common::*;

const RUN: &str = "generate --pack isles --seed 7 --radius 3";

#[test]
fn every_way_of_running_gives_one_digest() {
    let shell = with_pack();
    for options in
        ["", "--simd off", "--workers 1 --transport threads", "--workers 8 --memory 64MiB"]
    {
        assert_eq!(
            shell.run(&format!("{RUN} {options}"))["digest"],
            "dd700f07567c847c5f82a18189d8e8aa",
            "{options}"
        );
    }
}

#[test]
fn a_world_is_resumed_in_each_dimension_and_with_no_other_packs() {
    let shell = with_pack();
    for dimension in ["the_end", "overworld"] {
        let whole = shell.run(&format!("{RUN} --dimension {dimension} --map whole.png"));
        shell.run(&format!(
            "generate --pack isles --seed 7 --radius 1 --dimension {dimension} --out w"
        ));
        let resumed = shell.run(&format!("generate --pack isles --radius 3 --dimension {dimension} --out w --border --map resumed.png"));
        assert_eq!((&resumed["digest"], &resumed["generated"]), (&whole["digest"], &40.into()));
        assert_eq!(
            shell.run(&format!("digest w --dimension {dimension}"))["digest"],
            whole["digest"]
        );
        assert!(
            std::fs::read(shell.path("whole.png")).unwrap()
                == std::fs::read(shell.path("resumed.png")).unwrap()
        );
        assert!(
            shell.path(&format!("w/dimensions/minecraft/{dimension}/region/r.0.0.mca")).exists()
        );
    }
    shell.run("generate --seed 7 --radius 0 --out plain");
    shell.run("generate --pack isles --dimension the_end --radius 0 --out end");
    let before = ["w", "plain", "end"].map(|it| shell.snapshot(it));
    shell.fails("generate --config plain/chunkboard.json --out w", 2, "made from data packs");
    shell.fails("generate --pack isles --seed 8 --out w", 2, "seed = 7");
    shell.fails("generate --pack isles --seed 8 --out end", 2, "the seed 0 for version 26.2");
    shell.fails("generate --pack isles --out plain", 2, "the built-in generator");
    std::fs::write(shell.path("isles/data/isles/worldgen/density_function/height.json"), "0.1")
        .unwrap();
    shell.fails("generate --pack isles --out w", 2, "other data packs");
    assert!(before == ["w", "plain", "end"].map(|it| shell.snapshot(it)));
}

#[test]
fn a_pack_that_comes_with_a_later_dimension_gets_a_warning() {
    let shell = with_pack();
    let warns = |dimension: &str, out: &str| {
        let args = format!("generate --pack isles --dimension {dimension} --radius 0 --out {out}");
        let output = command(shell.0.path(), &args).output().unwrap();
        assert!(output.status.success());
        String::from_utf8_lossy(&output.stderr).contains("is new to this world")
    };
    #[cfg(unix)]
    std::os::unix::fs::symlink("nowhere", shell.path("isles/dangling")).unwrap();
    assert!(!warns("overworld", "v") && !warns("overworld", "w") && !warns("the_end", "v"));
    std::fs::write(shell.path("isles/notes.txt"), "another version").unwrap();
    assert!(warns("the_end", "w"));
}

#[test]
fn meshes_and_previews_show_the_packs_terrain() {
    let shell = with_pack();
    assert_ne!(
        shell.run("mesh --pack isles --radius 1")["digest"],
        shell.run("mesh --radius 1")["digest"]
    );
    let pictures = ["--pack isles", ""].map(|it| {
        assert_eq!(shell.run(&format!("preview --radius 8 {it}"))["blocks_per_pixel"], 1);
        std::fs::read(shell.path("preview.png")).unwrap()
    });
    assert!(pictures[0] != pictures[1]);
}

#[test]
fn mistakes_are_bad_input() {
    let shell = with_pack();
    shell.fails("generate --pack absent.jar", 2, "absent.jar");
    shell.fails("generate --dimension the_end", 2, "--pack");
    shell.fails("generate --pack isles --dimension the_nether", 2, "no pack describes it");
    std::fs::write(shell.path("isles/data/isles/worldgen/noise/fine.json"), "{}").unwrap();
    shell.fails(RUN, 2, "fine.json: \"amplitudes\" is missing");
}
