//! Worlds as the game and their owners leave them.

use std::fs;

use chunkboard_voxel::nbt::{Value, Writer};
use serde_json::json;

use crate::common::*;

fn unzipped(shell: &Shell, name: &str) -> Vec<u8> {
    let mut nbt = Vec::new();
    std::io::Read::read_to_end(
        &mut flate2::read::GzDecoder::new(fs::File::open(shell.path(name)).unwrap()),
        &mut nbt,
    )
    .unwrap();
    nbt
}

fn under<'a>(nbt: &'a [u8], path: &str) -> Value<'a> {
    path.split(' ').fold(Value::root(nbt).unwrap(), |it, key| it.get(key).expect(key))
}

#[test]
fn a_world_supplies_what_is_left_out_and_is_followed_when_the_game_moves_it() {
    let shell = Shell::new();
    fs::create_dir(shell.path("w")).unwrap();
    fs::write(shell.path("w/.DS_Store"), "").unwrap();
    fs::write(shell.path("s.toml"), "noise = { sea_level = 40 }").unwrap();
    shell.run("generate --seed 5 --config s.toml --game-version 1.21.11 --radius 0 --out w");
    let level = unzipped(&shell, "w/level.dat");
    assert_eq!(
        under(
            &level,
            "Data WorldGenSettings dimensions minecraft:overworld generator settings sea_level"
        )
        .int(),
        Some(40)
    );

    let moved = shell.path("w/dimensions/minecraft/overworld/region");
    fs::create_dir_all(&moved).unwrap();
    fs::copy(shell.path("w/region/r.0.0.mca"), moved.join("r.0.0.mca")).unwrap();
    let stale = shell.snapshot("w/region");
    assert_eq!(shell.run("generate --radius-blocks 10 --out w")["generated"], 8);
    assert_eq!(
        shell.run("digest w")["digest"],
        shell.run("generate --seed 5 --config s.toml --radius 1")["digest"]
    );
    assert!(shell.snapshot("w/region") == stale);
    assert_eq!(shell.run("digest w --area 0,0,9,9")["chunks"], 4);
    shell.fails("generate --radius 1000000 --out w", 2, "disk space");
}

#[test]
fn each_version_gets_its_blocks_its_folders_and_its_border() {
    let shell = Shell::new();
    fs::write(
        shell.path("pale.toml"),
        "biome = \"pale_garden\"\nflat = { layers = [{ block = \"poplar_log\" }] }",
    )
    .unwrap();
    shell.fails(
        "generate --config pale.toml --game-version 26.2 --out w",
        2,
        "26.2 lacks the block poplar_log",
    );
    let made = shell.run("generate --config pale.toml --game-version 26.3 --radius 1 --out w --map w/map.png --border");
    assert_eq!(shell.run("digest w")["digest"], made["digest"]);
    let border =
        unzipped(&shell, "w/dimensions/minecraft/overworld/data/minecraft/world_border.dat");
    assert_eq!(under(&border, "data size").raw(), 48f64.to_be_bytes());
    for (radius, size) in [(1, 16f64), (3, 80.0)] {
        shell.run(&format!(
            "generate --radius {radius} --shape circle --out old --border --priority normal"
        ));
        assert!(
            under(&unzipped(&shell, "old/level.dat"), "Data BorderSize").raw()
                >= &size.to_be_bytes()[..]
        );
    }
    fs::create_dir(shell.path("old/DIM-1")).unwrap();
    fs::rename(shell.path("old/region"), shell.path("old/DIM-1/region")).unwrap();
    assert!(shell.run("map old --dimension nether")["chunks"].as_u64() > Some(20));
    shell.fails("digest old --dimension the_end", 2, "no region folder for the_end");
}

#[test]
fn what_the_game_skips_is_counted_and_damage_fails_after_the_rest_is_drawn() {
    let shell = Shell::new();
    shell.run("generate --area 0,0,3,0 --out w");
    let path = shell.path("w/region/r.0.0.mca");
    let mut file = fs::read(&path).unwrap();
    let start = |file: &[u8], x: usize| 4096 * usize::from(file[4 * x + 2]);
    let (mut old, at) = (Writer::default(), start(&file, 1));
    old.raw(&[0, 0, 0, 30, 3]).compound("").int("DataVersion", 2730).end();
    file[at..][..old.0.len()].copy_from_slice(&old.0);
    file[3] = 0;
    fs::write(&path, &file).unwrap();
    // The game goes by a chunk's place in its file, and by the file's name.
    fs::write(path.with_file_name("r.1.0.mca"), &file).unwrap();
    fs::write(path.with_file_name("r.0.0 (copy).mca"), &file).unwrap();
    let read = shell.run("digest w");
    assert_eq!((&read["chunks"], &read["left_out"]), (&json!(4), &json!({ "old": 2, "empty": 2 })));
    shell.fails("digest w", 0, "r.0.0 (copy).mca");

    let at = start(&file, 2);
    file[at + 40] ^= 0x55;
    fs::write(&path, &file).unwrap();
    shell.fails("map w --out m.png", 1, "3 chunks were read");
    assert!(shell.path("m.png").exists());
    fs::write(path.with_extension("linear"), "").unwrap();
    shell.fails("digest w", 2, ".linear");
}

#[test]
fn a_preview_is_drawn_and_the_disk_space_is_foreseen() {
    let shell = Shell::new();
    assert_eq!(shell.run("preview --radius-blocks 700")["blocks_per_pixel"], 2);
    assert!(fs::metadata(shell.path("preview.png")).unwrap().len() > 100_000);
    let expected =
        shell.run("generate --seed 42 --radius 20 --out w")["expected_bytes"].as_f64().unwrap();
    let written: usize = shell.snapshot("w/region").values().map(Vec::len).sum();
    assert!((0.75..1.25).contains(&(expected / written as f64)), "{expected} for {written}");
    shell.fails("generate --seed", 2, "--seed has no value before --json");
}

#[cfg(target_os = "linux")]
#[test]
fn closed_streams_full_disks_and_few_descriptors() {
    let shell = Shell::new();
    let sh = |script: &str| {
        let mut sh = std::process::Command::new("bash");
        sh.current_dir(shell.0.path())
            .args(["-c", script, env!("CARGO_BIN_EXE_chunkboard")])
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!(sh("\"$0\" generate --radius 1 --out w --map m.png 2>/dev/full"), Some(0));
    assert_eq!(sh("\"$0\" digest w --json >/dev/full"), Some(1));
    for (limit, flag) in [("-v 500000", "-v"), ("-f 1000", "-f")] {
        assert_eq!(
            sh(&format!(
                "ulimit {limit}; \"$0\" generate --radius 0 2>&1 | grep -q 'ulimit {flag}'"
            )),
            Some(0)
        );
    }
    assert_eq!(
        sh("ulimit -v 2700000; MALLOC_ARENA_MAX=1 \"$0\" generate --radius 2 --workers 2"),
        Some(0)
    );
    let picture = fs::read(shell.path("m.png")).unwrap();
    assert_eq!(sh("trap '' XFSZ; ulimit -f 1; \"$0\" map w --out m.png"), Some(1));
    assert_eq!(fs::read(shell.path("m.png")).unwrap(), picture);
    fs::write(shell.path("flat.toml"), "height = 16\nflat = { layers = [{ block = \"stone\" }] }")
        .unwrap();
    assert_eq!(
        sh(
            "ulimit -n 64; \"$0\" generate --config flat.toml --area 0,0,3000,0 --out long && \"$0\" digest long"
        ),
        Some(0)
    );
    assert_eq!(
        sh(
            "mkfifo said; nohup \"$0\" generate --radius 20 2>said & exec 3<said; read <&3; kill -HUP $!; wait $!"
        ),
        Some(0)
    );
}
