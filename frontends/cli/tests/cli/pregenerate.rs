//! `pregenerate` and `generate --features --out`: however a world is made, it has the same chunks.

mod contents;
mod played;

use serde_json::{Value, json};

use crate::chunks::{self, Chunks, Rung, square};
use crate::common::*;
use crate::{files, pack_worlds};

fn pregenerate(shell: &Shell, world: &str, flags: &str) -> Value {
    shell.run(&format!("pregenerate {world} {GROVE} {flags}"))
}

fn digest(report: &Value) -> &Value {
    &report["dimensions"]["minecraft:overworld"]["digest"]
}

#[test]
fn an_extended_run_and_either_command_give_the_chunks_of_one_run() {
    let shell = with_features();
    let whole = pregenerate(&shell, "whole", "--radius 5");
    let chunks = Chunks::of(&shell, "whole");
    assert_eq!(chunks.on(Rung::Lit).len(), 121);

    pregenerate(&shell, "grown", "--radius 1 --center 1,0");
    let circle = pregenerate(&shell, "grown", "--radius 4 --shape circle --workers 1");
    let inner = Chunks::of(&shell, "grown");
    inner.assert_no_seam();
    let round = inner.on(Rung::Lit).len();
    assert!(round < 81 && circle["kept"] == 9 && circle["chunks"] == round - 9, "{circle}");
    let rest = shell.run("generate --radius 5 --out grown --transport threads --simd off");
    assert_eq!((&rest["generated"], &rest["digest"]), (&json!(121 - round), digest(&whole)));
    Chunks::of(&shell, "grown").assert_equal(&chunks);

    let unsaved = shell.run(&format!("generate {GROVE} --features --radius 5"));
    assert_eq!(&unsaved["digest"], digest(&whole));
}

#[test]
fn areas_whose_frontiers_overlap_give_the_same_chunks_in_either_order() {
    let shell = with_features();
    let mut areas = ["--area 0,0,3,2", "--area 2,1,5,6", "--area 14,3,15,4"];
    for world in ["forwards", "backwards"] {
        areas.iter().for_each(|area| _ = pregenerate(&shell, world, area));
        areas.reverse();
    }
    let chunks = Chunks::of(&shell, "forwards");
    chunks.assert_equal(&Chunks::of(&shell, "backwards"));
    chunks.assert_no_seam();
    assert_eq!(chunks.on(Rung::Lit).len(), 12 + 24 - 4 + 4);
}

#[test]
fn shards_side_by_side_or_made_apart_and_merged_give_the_chunks_of_one_run() {
    let shell = with_features();
    pregenerate(&shell, "whole", "--radius 2");
    let whole = Chunks::of(&shell, "whole");
    let start = |shard| {
        let args = format!("pregenerate shared {GROVE} --radius 2 --shard {shard}");
        command(shell.0.path(), &args).spawn().unwrap()
    };
    let runs = ["0/2", "1/2"].map(start);
    let finished = runs.map(|run| result(run.wait_with_output().unwrap())["chunks"].clone());
    assert_eq!(finished, [10, 15]);
    Chunks::of(&shell, "shared").assert_equal(&whole);

    pregenerate(&shell, "here", "--radius 2 --shard 0/2");
    pregenerate(&shell, "elsewhere", "--radius 2 --shard 1/2");
    files::copy(&chunks::regions(&shell, "elsewhere"), &chunks::regions(&shell, "here"));
    Chunks::of(&shell, "here").assert_equal(&whole);
    let extended = pregenerate(&shell, "here", "--radius 3");
    assert_eq!([&extended["chunks"], &extended["left_to_the_game"]], [24, 0]);
}

#[test]
fn a_building_that_is_left_to_the_game_lies_in_a_hole_with_a_frontier() {
    let shell = with_features();
    let hut = json!({ "type": "swamp_hut", "biomes": "plains", "step": "surface_structures", "spawn_overrides": {} });
    let placement = json!({ "type": "random_spread", "salt": 1, "spacing": 40, "separation": 30 });
    let set =
        json!({ "structures": [{ "structure": "huts:hut", "weight": 1 }], "placement": placement });
    let pack = [("huts/worldgen/structure/hut", hut), ("huts/worldgen/structure_set/huts", set)];
    pack_worlds::put(&shell, "huts", &pack);
    let packs = GROVE.replace("--transport threads", "--pack huts");
    let found = shell.run(&format!("locate {packs} --area 0,0,39,39 --structure hut"));
    let at: chunks::At = serde_json::from_value(found["structures"][0]["chunk"].clone()).unwrap();

    let report =
        pregenerate(&shell, "w", &format!("--pack huts --radius 4 --center {},{}", at[0], at[1]));
    assert_eq!(report["dimensions"]["minecraft:overworld"]["buildings"], json!({ "huts:hut": 1 }));
    assert_eq!([&report["chunks"], &report["left_to_the_game"]], [81 - 25, 25]);
    let chunks = Chunks::of(&shell, "w");
    assert!(!chunks.0.contains_key(&at));
    for (radius, rung) in [Rung::Uncarved, Rung::Carved, Rung::Decorated].into_iter().enumerate() {
        assert_eq!(square(at, radius as i32).map(|at| chunks.rung(at)).max(), Some(rung));
    }
    chunks.assert_no_seam();
}

#[test]
fn the_chunks_that_would_try_a_mods_feature_are_left_to_the_game() {
    let shell = with_pack();
    let gold = json!({ "type": "simple_state_provider", "state": { "Name": "gold_block" } });
    let placement =
        json!([{ "type": "in_square" }, { "type": "heightmap", "heightmap": "WORLD_SURFACE_WG" }]);
    let dot = json!({ "feature": { "type": "simple_block", "config": { "to_place": gold } }, "placement": placement });
    let biome =
        |features: &[&str]| json!({ "temperature": 0.5, "carvers": [], "features": [features] });
    let packs = |name: &str, kind: &str| {
        let first = json!({ "feature": { "type": kind, "config": {} }, "placement": [] });
        let files = [
            ("test/worldgen/placed_feature/first", first),
            ("test/worldgen/placed_feature/dot", dot.clone()),
            ("minecraft/worldgen/biome/snowy_plains", biome(&["test:first", "test:dot"])),
            ("minecraft/worldgen/biome/plains", biome(&["test:dot"])),
            ("minecraft/worldgen/biome/ocean", biome(&["test:dot"])),
        ];
        pack_worlds::put(&shell, name, &files);
        format!("--pack isles --pack {name} --seed 7 --radius 4")
    };
    let (modded, plain) = (packs("modded", "mod:crystal"), packs("plain", "no_op"));
    shell.fails(&format!("generate {modded} --features"), 2, "needs a mod");

    let report = shell.run(&format!("pregenerate w {modded} --transport processes"));
    assert_eq!([&report["chunks"], &report["left_to_the_game"]], [57, 24]);
    let chunks = Chunks::of(&shell, "w");
    chunks.assert_no_seam();
    let sections = |chunks: &Chunks, at| chunks.json(at)["sections"].to_string();
    assert!(chunks.0.keys().all(|at| !sections(&chunks, *at).contains("snowy_plains")));

    // The mod's feature keeps its place in the order, from which the dots get their seeds.
    shell.run(&format!("pregenerate twin {plain}"));
    let (twin, finished) = (Chunks::of(&shell, "twin"), chunks.on(Rung::Lit));
    assert!(finished.iter().any(|at| sections(&chunks, *at).contains("gold_block")));
    assert!(finished.iter().all(|at| sections(&chunks, *at) == sections(&twin, *at)));

    // A file that only the mod's jar has does as well.
    let listing = biome(&["mod:crystals", "test:dot"]);
    pack_worlds::put(&shell, "modded", &[("minecraft/worldgen/biome/snowy_plains", listing)]);
    assert_eq!(shell.run(&format!("pregenerate other {modded} --dry-run"))["left_to_the_game"], 24);
}

#[test]
fn each_of_several_dimensions_has_its_chunks_and_its_map() {
    let shell = with_features();
    let report =
        pregenerate(&shell, "w", "--radius 1 --dimension all --dimension the_end --map m.png");
    assert_eq!(report["chunks"], 18);
    for (name, picture) in [("overworld", "m.png"), ("the_end", "m-the_end.png")] {
        let drawn = shell.run(&format!("map w --dimension {name} --out again.png"));
        assert_eq!(drawn["digest"], report["dimensions"][format!("minecraft:{name}")]["digest"]);
        let [run, later] = [picture, "again.png"].map(|it| std::fs::read(shell.path(it)).unwrap());
        assert!(run == later, "{name}");
        Chunks::read(&shell.path(&format!("w/dimensions/minecraft/{name}/region")))
            .assert_no_seam();
    }
    assert_ne!(digest(&report), &report["dimensions"]["minecraft:the_end"]["digest"]);
}
