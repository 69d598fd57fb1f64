//! Worlds across the game's upgrades and ours.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use fastnbt::{Value, nbt};
use serde_json::json;

use crate::common::*;
use crate::files::{self, chunk, chunk_tags, dimensions, level, put_chunk};

const END: &str = "dimensions/minecraft/the_end/region";
const OVERWORLD: &str = "dimensions/minecraft/overworld/region";

/// A copy, called `w`, of a world that a release wrote.
fn released(shell: &Shell, name: &str) -> PathBuf {
    files::copy(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(name),
        &shell.path("w"),
    );
    shell.path("w")
}

fn generator(world: &Path) -> serde_json::Value {
    dimensions(world)["minecraft:overworld"]["generator"].take()
}

/// All air in the plains, as the game makes void into which it blends our biomes.
fn blended_void() -> Value {
    let section = |y: i8| nbt!({ "Y": y, "block_states": { "palette": [{ "Name": "minecraft:air" }] }, "biomes": { "palette": ["minecraft:plains"] } });
    let sections: Vec<_> = (-4..20).map(section).collect();
    nbt!({ "DataVersion": 4671, "Status": "minecraft:full", "LastUpdate": 100i64, "sections": sections })
}

#[test]
fn a_released_built_in_world_loses_its_inline_settings_and_fills_its_blended_void() {
    for (name, regions) in [("built-in-1.21.1", "region"), ("built-in-26.2", OVERWORLD)] {
        let shell = Shell::new();
        let world = released(&shell, name);
        assert!(generator(&world)["settings"]["noise_router"].is_object());
        files::set_in_level(&world, "Data Time", Value::Long(5));
        put_chunk(&world.join(regions), [1, 0], &blended_void());
        let mut before = level(&world);

        let extended = shell.run("generate --area 0,0,1,0 --out w");
        assert_eq!(extended["generated"], 1);
        assert_eq!(extended["digest"], shell.run("generate --seed 7 --area 0,0,1,0")["digest"]);
        assert_eq!(generator(&world)["type"], "minecraft:flat");
        // All else of a played world is its owner's.
        let mut after = level(&world);
        for data in [&mut before, &mut after] {
            data["WorldGenSettings"]["dimensions"]["minecraft:overworld"].take();
        }
        assert_eq!(after, before);
    }
}

#[test]
fn the_edge_is_void_or_blended_and_can_be_changed() {
    let shell = Shell::new();
    let (world, blending) = (shell.path("w"), json!({ "min_section": -4, "max_section": 20 }));
    let blending_of = |x| chunk(&world.join("region"), [x, 0])["blending_data"].take();
    let first = shell.run("generate --area 0,0,0,0 --out w");
    assert_eq!(generator(&world)["settings"]["biome"], "minecraft:the_void");
    assert_eq!((&level(&world)["allowCommands"], blending_of(0)), (&json!(0), json!(null)));

    assert_eq!(
        shell.run("generate --area 0,0,0,0 --out w --edge blended")["digest"],
        first["digest"]
    );
    shell.run("generate --area 0,0,1,0 --out w");
    assert_eq!(generator(&world)["settings"], "minecraft:overworld");
    assert_eq!([0, 1].map(blending_of), [blending.clone(), blending]);
    shell.run("generate --area 0,0,1,0 --out w --edge void");
    assert_eq!(generator(&world)["type"], "minecraft:flat");

    shell.fails("generate --radius 0 --out w --edge blended --shard 0/2", 2, "without shards");
    std::fs::rename(world.join("level.dat"), world.join("level.dat_old")).unwrap();
    shell.fails("generate --radius 0 --out w", 2, "copy level.dat_old");
}

#[test]
fn a_released_world_from_packs_gets_its_heights_its_packs_and_its_spawn() {
    let shell = with_pack();
    let world = released(&shell, "packs");
    // The game has saved this one: `yPos` is right, and the heights are still wrong.
    let mut played = chunk_tags(&world.join(END), [1, 1]);
    files::set(&mut played, "yPos", Value::Int(0));
    files::set(&mut played, "InhabitedTime", Value::Long(77));
    put_chunk(&world.join(END), [1, 1], &played);
    let digests =
        || ["the_end", "overworld"].map(|it| shell.run(&format!("digest w --dimension {it}")));
    let before = digests();
    for dimension in ["overworld", "the_end"] {
        shell.run(&format!(
            "generate --pack isles --seed 7 --area 0,0,1,1 --dimension {dimension} --out new"
        ));
    }
    let heights = |world: &Path| {
        [END, OVERWORLD].map(|regions| {
            let chunks = [[0, 0], [0, 1], [1, 0], [1, 1]].map(|at| chunk(&world.join(regions), at));
            chunks.map(|it| [it["yPos"].clone(), it["Heightmaps"].clone()])
        })
    };
    let right = heights(&shell.path("new"));
    assert_ne!(heights(&world)[0], right[0]);

    assert_eq!(shell.run("generate --pack isles --area 0,0,1,1 --out w")["generated"], 0);
    assert_eq!((heights(&world), digests()), (right, before));
    assert_eq!(chunk(&world.join(END), [1, 1])["InhabitedTime"], 77);
    assert_eq!(generator(&world), generator(&shell.path("new")));
    for key in ["spawn", "DataPacks", "allowCommands"] {
        assert_eq!(level(&world)[key], level(&shell.path("new"))[key]);
    }
}

#[test]
fn mending_can_be_killed_at_any_moment() {
    let shell = with_pack();
    let regions = released(&shell, "packs").join(END);
    let old = chunk_tags(&regions, [0, 0]);
    let places: Vec<_> = (0..400).map(|it| [it % 20 + 32 * (it / 200), it / 20]).collect();
    fs::copy(regions.join("r.0.0.mca"), regions.join("r.1.0.mca")).unwrap();
    places.iter().for_each(|&at| put_chunk(&regions, at, &old));
    let before = shell.run("digest w --dimension the_end");
    let mended = || places.iter().filter(|&&at| chunk(&regions, at)["yPos"] == 0).count();
    let stamps = || shell.snapshot(&format!("w/{END}"));

    // Each run is killed a little after it has first changed a region.
    let run =
        "generate --pack isles --dimension the_end --area 0,0,1,1 --out w --transport threads";
    let (mut rng, mut kills) = (fastrand::Rng::with_seed(3), 0);
    while kills < 6 && mended() < places.len() {
        let (unchanged, mut child) = (stamps(), command(shell.0.path(), run).spawn().unwrap());
        let start = Instant::now();
        while stamps() == unchanged && child.try_wait().unwrap().is_none() {
            assert!(start.elapsed() < Duration::from_secs(120), "it hangs");
            std::thread::sleep(Duration::from_millis(1));
        }
        std::thread::sleep(Duration::from_micros(rng.u64(..20_000)));
        child.kill().and_then(|()| child.wait()).unwrap();
        kills += 1;
        assert_eq!(shell.run("digest w --dimension the_end"), before);
    }
    shell.run(run);
    assert_eq!((mended(), shell.run("digest w --dimension the_end")), (places.len(), before));
    assert_eq!(dimensions(&shell.path("w"))["minecraft:the_end"]["type"], "isles:dark");
}

#[test]
fn extending_keeps_the_structures_that_the_game_has_begun_in_any_version() {
    let shell = Shell::new();
    shell.run("generate --area 0,0,0,0 --out w");
    let regions = shell.path("w/region");
    let structures =
        nbt!({ "References": {}, "starts": { "minecraft:igloo": { "id": "minecraft:igloo" } } });
    for (x, version) in [(1, 3955), (2, 5023)] {
        let begun = nbt!({ "DataVersion": version, "Status": "minecraft:structure_starts", "structures": structures });
        put_chunk(&regions, [x, 0], &begun);
    }
    shell.fails(
        "generate --area 0,0,2,0 --out w",
        0,
        "2 that the game has not finished are replaced",
    );
    for chunk in [1, 2].map(|x| chunk(&regions, [x, 0])) {
        assert_eq!(chunk["Status"], "minecraft:full");
        assert_eq!(chunk["structures"]["starts"]["minecraft:igloo"]["id"], "minecraft:igloo");
    }
}

#[test]
fn a_map_is_the_box_around_the_finished_chunks() {
    let shell = Shell::new();
    shell.run("generate --area 3,4,4,4 --out w");
    for at in [[0, 4], [31, 31], [3, 0]] {
        put_chunk(
            &shell.path("w/region"),
            at,
            &nbt!({ "DataVersion": 3955, "Status": "minecraft:biomes" }),
        );
    }
    shell.run("map w --out m.png");
    assert_eq!(fs::read(shell.path("m.png")).unwrap()[16..24], [0, 0, 0, 32, 0, 0, 0, 16]);
}
