//! What a world from data packs holds beside its blocks.

use std::fs;

use serde_json::{Value, json};

use crate::common::*;
use crate::files::{self, chunk, dimensions, level};

/// Writes files into a pack, by their paths under `data`.
pub fn put(shell: &Shell, pack: &str, files: &[(&str, Value)]) {
    for (name, contents) in files {
        let path = shell.path(&format!("{pack}/data/{name}.json"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents.to_string()).unwrap();
    }
    let metadata = json!({ "pack": { "description": "", "min_format": 107, "max_format": 107 } });
    fs::write(shell.path(&format!("{pack}/pack.mcmeta")), metadata.to_string()).unwrap();
}

fn flat(kind: Value, biome: &str, stone: u32) -> Value {
    let settings =
        json!({ "biome": biome, "layers": [{ "block": "minecraft:stone", "height": stone }] });
    json!({ "type": kind, "generator": { "type": "minecraft:flat", "settings": settings } })
}

#[test]
fn a_packs_own_dimension_and_biome_are_saved_under_their_names_with_its_own_heights() {
    let shell = with_pack();
    let kind = json!({ "min_y": -128, "height": 512, "has_skylight": false, "has_ceiling": false });
    put(
        &shell,
        "deep",
        &[
            ("deep/dimension_type/tall", kind),
            ("deep/worldgen/biome/salt", json!({ "temperature": 0.5, "carvers": [] })),
            ("deep/dimension/mines/first", flat(json!("deep:tall"), "deep:salt", 5)),
        ],
    );
    let made = shell.run(
        "generate --pack isles --pack deep --dimension deep:mines/first --area 0,0,1,0 --out w",
    );
    assert_eq!(shell.run("map w --dimension deep:mines/first")["digest"], made["digest"]);
    let saved = chunk(&shell.path("w/dimensions/deep/mines/first/region"), [1, 0]);
    assert_eq!(saved["sections"][0]["biomes"]["palette"], json!(["deep:salt"]));
    let heights = saved["Heightmaps"]["WORLD_SURFACE"].as_array().unwrap();
    assert_eq!(
        (&saved["yPos"], heights.len(), heights[0].as_i64().unwrap() & 1023),
        (&json!(-8), 43, 5)
    );
    assert!(saved["sections"].as_array().unwrap().iter().all(|it| it["SkyLight"].is_null()));
    assert_eq!(dimensions(&shell.path("w"))["deep:mines/first"]["type"], "deep:tall");
    shell.fails("digest w --dimension deep:../../x", 2, "unknown dimension");

    // The spawn is the game's to choose until there is an overworld.
    assert_eq!(level(&shell.path("w"))["initialized"], 0);
    fs::remove_dir_all(shell.path("deep")).unwrap();
    let overworld = shell.run("generate --radius 1 --out w");
    assert_eq!(
        overworld["digest"],
        shell.run("generate --pack isles --radius 1 --out alone")["digest"]
    );
    let [both, alone] = ["w", "alone"].map(|it| level(&shell.path(it)));
    assert_eq!((&both["spawn"], &both["initialized"]), (&alone["spawn"], &json!(1)));
    assert_eq!(both["DataPacks"]["Enabled"], json!(["vanilla", "file/isles", "file/deep"]));
    let more =
        shell.run("generate --pack isles --dimension deep:mines/first --area 0,0,2,0 --out w");
    assert_eq!(more["generated"], 1);
}

#[test]
fn a_preset_is_recorded_and_what_it_has_inline_gets_a_name() {
    let shell = with_pack();
    let read = |name: &str| -> Value {
        serde_json::from_slice(
            &fs::read(shell.path(&format!("isles/data/isles/{name}.json"))).unwrap(),
        )
        .unwrap()
    };
    let (kind, settings) = (read("dimension_type/dark"), read("worldgen/noise_settings/afloat"));
    let source = json!({ "type": "minecraft:fixed", "biome": "minecraft:plains" });
    let generator =
        json!({ "type": "minecraft:noise", "settings": settings, "biome_source": source });
    let preset = json!({ "dimensions": { "minecraft:overworld": { "type": kind, "generator": generator } } });
    put(&shell, "isles", &[("isles/worldgen/world_preset/sky", preset)]);
    fs::remove_file(shell.path("isles/data/minecraft/dimension/overworld.json")).unwrap();

    let made = shell.run("generate --pack isles --preset isles:sky --radius 1 --out w");
    assert_eq!(shell.run("generate --radius 1 --out w")["digest"], made["digest"]);
    let name = "chunkboard:minecraft/overworld";
    let recorded = &dimensions(&shell.path("w"))["minecraft:overworld"];
    assert_eq!(
        (&recorded["type"], &recorded["generator"]["settings"]),
        (&json!(name), &json!(name))
    );
    assert_eq!(level(&shell.path("w"))["DataPacks"]["Enabled"][2], "file/chunkboard-dimensions");
    // A game that goes by the level file and the enabled packs makes the same land.
    put(&shell, "as-the-game", &[("minecraft/dimension/overworld", recorded.clone())]);
    let packs =
        "--pack w/datapacks/isles --pack w/datapacks/chunkboard-dimensions --pack as-the-game";
    assert_eq!(shell.run(&format!("generate {packs} --radius 1"))["digest"], made["digest"]);
    shell.fails("generate --preset amplified", 2, "--pack");
    shell.fails(
        "generate --pack isles --edge void --out w",
        2,
        "an edge is for the built-in terrain",
    );
}

#[test]
fn packs_that_a_world_has_are_never_changed() {
    let shell = with_pack();
    put(&shell, "w/datapacks/isles", &[("other/tags/block/x", json!({ "values": [] }))]);
    shell.run("generate --pack isles --radius 0 --out w");
    assert_eq!(level(&shell.path("w"))["DataPacks"]["Enabled"], json!(["vanilla", "file/isles-2"]));
    assert!(shell.path("w/datapacks/isles/data/other/tags/block/x.json").exists());

    files::copy(&shell.path("isles"), &shell.path("prepared/datapacks/hills"));
    shell.run("generate --pack prepared/datapacks/hills --radius 0 --out prepared");
    assert_eq!(fs::read_dir(shell.path("prepared/datapacks")).unwrap().count(), 1);
    // A world within its pack is not copied into itself.
    shell.run("generate --pack isles --radius 0 --out isles/w");
    assert!(!shell.path("isles/w/datapacks/isles/w").exists());
}

#[test]
fn a_dimension_that_paper_has_moved_is_read_and_extended_there() {
    let shell = with_pack();
    let run = "generate --pack isles --dimension the_end --game-version 1.21.11 --out world";
    shell.run(&format!("{run} --radius 0"));
    fs::create_dir(shell.path("world_the_end")).unwrap();
    fs::rename(shell.path("world/DIM1"), shell.path("world_the_end/DIM1")).unwrap();
    fs::copy(shell.path("world/level.dat"), shell.path("world_the_end/level.dat")).unwrap();

    let extended = shell.run(&format!("{run} --radius 1"));
    assert!(extended["generated"] == 8 && !shell.path("world/DIM1").exists());
    for place in ["world_the_end", "world/ --dimension the_end"] {
        assert_eq!(shell.run(&format!("digest {place}"))["digest"], extended["digest"], "{place}");
    }
    shell.fails(
        "generate --pack isles --dimension the_end --out world_the_end",
        2,
        "name that world's folder",
    );
}

#[test]
fn shards_of_two_dimensions_create_one_world_side_by_side() {
    let shell = with_pack();
    let runs = ["overworld 0/2", "the_end 0/2", "overworld 1/2", "the_end 1/2"].map(|it| {
        let flags = it.replace(' ', " --shard ");
        let run = format!("generate --pack isles --area 31,0,32,0 --out w --dimension {flags}");
        command(shell.0.path(), &run).spawn().unwrap()
    });
    assert_eq!(runs.map(|it| result(it.wait_with_output().unwrap())["chunks"].clone()), [1; 4]);
    let (types, level) = (dimensions(&shell.path("w")), level(&shell.path("w")));
    assert_eq!(types["minecraft:overworld"]["type"], "isles:open");
    assert_eq!(types["minecraft:the_end"]["type"], "isles:dark");
    assert_eq!(level["DataPacks"]["Enabled"], json!(["vanilla", "file/isles"]));
    assert_eq!(level["initialized"], 1);
}
